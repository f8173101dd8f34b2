//! Where results, messages and progress go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use ferulic_spectra::{ids_path, is_spectrum_file};
use ferulic_tables::{AtomicFile, printable};
use flate2::Compression;
use flate2::write::GzEncoder;
use indicatif::{ProgressBar, ProgressStyle};

use crate::Usage;

/// Whether the command has files to write, and so goes on when its standard output is closed.
static HAS_FILES: AtomicBool = AtomicBool::new(false);

/// Extensions by which other programs would expect something else than text.
const UNWRITTEN: [&str; 9] = [
    "xlsx", "xls", "ods", "parquet", "h5ad", "zip", "bz2", "xz", "zst",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArguments {
    /// Write the result to this file, instead of standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,

    /// Write one JSON object
    #[arg(long)]
    pub json: bool,
}

impl OutputArguments {
    pub fn open(&self, inputs: &[&Path]) -> Result<Output> {
        match &self.out {
            Some(path) => Output::file(path, inputs),
            None => Ok(Output::standard()),
        }
    }
}

/// Standard output, or a file that appears only when it is whole.
pub(crate) enum Output {
    Standard(BufWriter<Pipe>),
    File(AtomicFile, PathBuf),
    Gzip(Box<GzEncoder<Self>>),
}

impl Output {
    pub fn standard() -> Self {
        Self::Standard(BufWriter::new(Pipe(io::stdout())))
    }

    /// Refuses a spectrum, and a path that is one of `taken`: the command's inputs and other outputs.
    pub fn file(path: &Path, taken: &[&Path]) -> Result<Self> {
        let destination = resolved(path);
        let is_it = |other: &Path| resolved(other) == destination;
        let holds_its_ids =
            |other: &Path| other.exists() && has_extension(other, "npy") && is_it(&ids_path(other));
        let is_gzip = has_extension(path, "gz");
        let is_packed_array = is_gzip && has_extension(&path.with_extension(""), "npy");
        let problem = if taken
            .iter()
            .any(|other| is_it(other) || holds_its_ids(other))
        {
            Some("is already an input or output of this command")
        } else if is_spectrum_file(path) {
            Some("is a spectrum, which an output never replaces")
        } else {
            (is_packed_array || UNWRITTEN.iter().any(|kind| has_extension(path, kind))).then_some(
                "would not be what its name says, since tables are written as CSV, or as .csv.gz",
            )
        };
        if let Some(problem) = problem.filter(|_| !is_device(path)) {
            return Err(Usage(format!("{} {problem}; choose another name", path.display())).into());
        }
        HAS_FILES.store(true, Ordering::Relaxed);
        let file = Self::File(AtomicFile::create(path)?, path.into());
        Ok(match is_gzip {
            true => Self::Gzip(Box::new(GzEncoder::new(file, Compression::fast()))),
            false => file,
        })
    }

    /// Opens a further output, if it was asked for, and adds it to `taken`.
    pub fn extra<'a>(path: &'a Option<PathBuf>, taken: &mut Vec<&'a Path>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let output = Self::file(path, taken)?;
        taken.push(path);
        Ok(Some(output))
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Standard(mut out) => Ok(out.flush()?),
            Self::File(file, _) => Ok(file.commit()?),
            Self::Gzip(encoder) => encoder.finish()?.finish(),
        }
    }

    pub fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.finish()
    }

    pub fn finish_with_json(self, value: &impl serde::Serialize) -> Result<()> {
        self.finish_with((serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Standard(out) => out.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::File(file, path) => file.write(bytes).map_err(|cause| {
                io::Error::new(
                    cause.kind(),
                    format!("cannot write {}: {cause}", path.display()),
                )
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Standard(out) => out.flush(),
            Self::Gzip(encoder) => encoder.flush(),
            Self::File(file, _) => file.flush(),
        }
    }
}

/// Standard output, whose reader may leave early, as `head` does.
pub(crate) struct Pipe(io::Stdout);

impl Pipe {
    fn unless_closed<T>(outcome: io::Result<T>, instead: T) -> io::Result<T> {
        match outcome {
            Err(cause)
                if cause.kind() == io::ErrorKind::BrokenPipe
                    && HAS_FILES.load(Ordering::Relaxed) =>
            {
                Ok(instead)
            }
            other => other,
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::unless_closed(self.0.flush(), ())
    }
}

/// The first failure among outputs that have all been tried, so that none is lost for another's sake.
pub(crate) fn all_of<const N: usize>(outcomes: [Result<()>; N]) -> Result<()> {
    let mut failures = outcomes.into_iter().filter_map(Result::err);
    let first = failures.next();
    failures.for_each(|failure| error(&failure));
    first.map_or(Ok(()), Err)
}

/// The path without links or dots, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        Some(
            Path::new(".")
                .join(path.parent()?)
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    path.canonicalize()
        .ok()
        .or_else(in_folder)
        .unwrap_or_else(|| path.into())
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(crate) fn is_device(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub(crate) fn note(message: impl Display) {
    let message = crate::arguments::as_flags(&message.to_string());
    // Nothing more can be said if standard error itself is closed.
    let _ = writeln!(io::stderr(), "{}", printable(&message));
}

pub(crate) fn warn(message: impl Display) {
    note(format!("warning: {message}"));
}

pub(crate) fn error(error: &anyhow::Error) {
    format!("error: {error:#}").lines().for_each(note);
}

/// A bar that counts `what`. It shows on a terminal only.
pub(crate) fn progress(total: Option<u64>, what: &str) -> ProgressBar {
    match total {
        Some(total) => styled(
            ProgressBar::new(total),
            &format!("{{bar:30}} {{pos}}/{{len}} {what}, {{eta}} left"),
        ),
        None => styled(
            ProgressBar::no_length(),
            &format!("{{spinner}} {{pos}} {what}"),
        ),
    }
}

pub(crate) fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are fixed");
    bar.with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
