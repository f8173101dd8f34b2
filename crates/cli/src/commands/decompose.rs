//! `ferulic decompose`: the entropy decomposition of anyone's ensemble.

use std::path::{Path, PathBuf};

use ferulic_decompose::{
    Ensemble, Error, MemberFile, MemberOptions, Options, Summary, read_label_map,
};
use ferulic_tables::Encoding;

use crate::output::{self, Output, OutputArguments};
use crate::report::{self, ReportArguments};
use crate::{Outcome, Usage};

/// The most members that standard error lists; the summary file has them all.
const MEMBERS_LISTED: usize = 20;

const EXAMPLES: &str = "\
MEMBER is one of the files, with or without its folder and extension. Without it, an option applies
to every file.

Examples:
  ferulic decompose seed*.csv --units bits --out entropy.csv
  ferulic decompose models/*.csv --column y_pred --classes S,R
  ferulic decompose scanvi.csv azimuth.csv celltypist.csv singler.csv \\
      --kind probabilities,probabilities,one-vs-rest,labels --transpose=azimuth \\
      --map azimuth:NK-CD56bright=NK_CD56bright";

/// Split any ensemble's uncertainty into disagreement between members and ambiguity within them
///
/// `within` is within-model predictive ambiguity, not proof of biological ambiguity. A low
/// `between` does not show that an answer is right, and a high one may only mean a fragile fit.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A table or .npy array for each member, or one array of members × samples × labels
    #[arg(required = true, value_name = "MEMBER")]
    members: Vec<PathBuf>,
    /// A relative weight for each member; equal by default
    #[arg(
        long,
        value_name = "W,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    weights: Option<Vec<f64>>,
    /// The units of the entropies
    #[arg(long, value_enum, default_value = "normalised")]
    units: Units,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
    /// Also write the summary of members, groups and disputed samples, as JSON
    #[arg(long, value_name = "FILE.json")]
    summary: Option<PathBuf>,
    /// Summarise by this column (donor, cluster) of a member or of the metadata
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Write the summary by group here, instead of on standard error
    #[arg(long, value_name = "FILE.csv", requires = "group")]
    group_out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingArguments,
    #[command(flatten)]
    provenance: ProvenanceArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading and aligning the members")]
struct ReadingArguments {
    /// What the files hold: one kind for all, or one for each
    #[arg(long, value_enum, value_name = "KIND,...", value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Read just this column: the probability of the second of two classes, or the label
    #[arg(long, value_name = "[MEMBER:]COLUMN")]
    column: Vec<String>,
    /// Read just the columns whose headings start with this
    #[arg(long, value_name = "[MEMBER:]PREFIX")]
    prefix: Vec<String>,
    /// The worksheet to read [default: one named for probabilities, else the first with a table]
    #[arg(long, value_name = "[MEMBER:]NAME")]
    worksheet: Vec<String>,
    /// The encoding of text files without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// These files, or all, have a row for each label and a column for each sample
    #[arg(long, value_name = "MEMBER,...", num_args = 0.., require_equals = true, value_delimiter = ',')]
    transpose: Option<Vec<String>>,
    /// Names for columns without headings; of a table with headings, the columns to read
    #[arg(long, value_name = "LABEL,...", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// The column of ids, if it is neither `id` nor the first
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// A sheet with a row for each sample, for its groups, and for the ids of an array
    #[arg(long, value_name = "SHEET")]
    metadata: Option<PathBuf>,
    /// Rename a label; labels given one name are merged
    #[arg(long, value_name = "[MEMBER:]FROM=TO")]
    map: Vec<String>,
    /// A sheet of such renamings, with the columns from, to and optionally member
    #[arg(long, value_name = "SHEET")]
    map_file: Option<PathBuf>,
    /// Keep just the ids that every member has
    #[arg(long)]
    intersect: bool,
    /// Give a label that a member lacks probability 0, which itself creates disagreement
    #[arg(long)]
    missing_as_zero: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "How the members were made, for the summary")]
struct ProvenanceArguments {
    /// The type of model, in your words
    #[arg(long, value_name = "TEXT")]
    model_type: Option<String>,
    /// What was resampled to give each member its training data
    #[arg(long, value_enum, value_name = "UNIT")]
    resampled: Option<Resampled>,
    /// Members whose fit did not converge, as the summary names them
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    not_converged: Vec<String>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Units {
    /// From 0 to 1: divided by the logarithm of the number of labels
    #[value(alias = "normalized")]
    Normalised,
    /// Logarithms to base 2
    Bits,
    /// Natural logarithms
    Nats,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Each row sums to 1, as from scANVI, Seurat or Azimuth
    Probabilities,
    /// An independent score from 0 to 1 for each label, as from CellTypist
    OneVsRest,
    /// Logits or log-probabilities
    Logits,
    /// One label for each sample, as from SingleR; it counts in the vote only
    Labels,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Resampled {
    /// Every member saw the same data
    Nothing,
    /// Single spectra or cells
    Rows,
    /// Whole groups, such as donors
    Groups,
}

pub(crate) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let files = arguments.files()?;
    let sheets = arguments
        .reading
        .metadata
        .iter()
        .chain(&arguments.reading.map_file);
    let mut taken: Vec<&Path> = arguments
        .members
        .iter()
        .chain(sheets)
        .map(PathBuf::as_path)
        .collect();
    let mut table = arguments.output.open(&taken)?;
    // No output may replace an input, nor an output opened before it.
    taken.extend(arguments.output.out.as_deref());
    let summary_file = Output::extra(&arguments.summary, &mut taken)?;
    let group_file = Output::extra(&arguments.group_out, &mut taken)?;
    let report_out = arguments.report.open(&mut taken)?;

    let ensemble = Ensemble::open(&files, &arguments.options()).map_err(classify)?;
    let bar = output::progress(Some(ensemble.samples() as u64), "samples");
    let written = if arguments.output.json {
        ensemble.write_json(&mut table, |rows| bar.inc(rows))
    } else {
        ensemble.write_csv(&mut table, |rows| bar.inc(rows))
    };
    bar.finish_and_clear();
    let summary = written.map_err(classify)?;
    table.finish()?;

    describe(&summary);
    summary.warnings.iter().for_each(output::warn);
    if let Some(file) = summary_file {
        file.finish_with_json(&summary)?;
    }
    match group_file {
        Some(mut file) => {
            summary.write_groups_csv(&mut file)?;
            file.finish()?;
        }
        None => describe_groups(&summary),
    }
    if let Some(out) = report_out {
        report::write_decomposition(out, &summary, &arguments.members)?;
    }
    Ok(if summary.unusable == 0 {
        Outcome::Complete
    } else {
        Outcome::SomeUnusable
    })
}

fn classify(error: Error) -> anyhow::Error {
    match error {
        Error::Options(problem) => Usage(problem).into(),
        // Bare, so that a closed pipe is known for what it is.
        Error::Write(cause) => cause.into(),
        other => other.into(),
    }
}

impl Arguments {
    fn options(&self) -> Options {
        let mut options = Options::default();
        options.weights.clone_from(&self.weights);
        options.units = match self.units {
            Units::Normalised => ferulic_decompose::Units::Normalised,
            Units::Bits => ferulic_decompose::Units::Bits,
            Units::Nats => ferulic_decompose::Units::Nats,
        };
        options.classes.clone_from(&self.reading.classes);
        options.id_column.clone_from(&self.reading.id);
        options.group_column.clone_from(&self.group);
        options.metadata.clone_from(&self.reading.metadata);
        options.encoding = self.reading.encoding.unwrap_or_default();
        options.intersect = self.reading.intersect;
        options.missing_as_zero = self.reading.missing_as_zero;
        options
            .provenance
            .model_type
            .clone_from(&self.provenance.model_type);
        options
            .provenance
            .not_converged
            .clone_from(&self.provenance.not_converged);
        options.provenance.resampled = self.provenance.resampled.map(|unit| match unit {
            Resampled::Nothing => ferulic_decompose::Resampled::Nothing,
            Resampled::Rows => ferulic_decompose::Resampled::Rows,
            Resampled::Groups => ferulic_decompose::Resampled::Groups,
        });
        options
    }

    fn files(&self) -> anyhow::Result<Vec<MemberFile>> {
        let reading = &self.reading;
        let mut files: Vec<MemberFile> = self.members.iter().map(MemberFile::new).collect();
        if reading.kind.len() > 1 && reading.kind.len() != files.len() {
            let (kinds, files) = (reading.kind.len(), files.len());
            return Err(Usage(format!(
                "--kind lists {kinds} kinds for {files} files; give one for all, or one for each"
            ))
            .into());
        }
        for (file, kind) in files.iter_mut().zip(reading.kind.iter().cycle()) {
            file.options.kind = Some(match kind {
                Kind::Probabilities => ferulic_decompose::Kind::Probabilities,
                Kind::OneVsRest => ferulic_decompose::Kind::OneVsRest,
                Kind::Logits => ferulic_decompose::Kind::Logits,
                Kind::Labels => ferulic_decompose::Kind::Labels,
            });
        }
        if let Some(names) = &reading.transpose {
            if let Some(name) = names
                .iter()
                .find(|name| !files.iter().any(|file| file.is_called(name)))
            {
                return Err(Usage(format!(
                    "--transpose names {name:?}, which is not one of the files given"
                ))
                .into());
            }
            for file in &mut files {
                file.options.transposed =
                    names.is_empty() || names.iter().any(|name| file.is_called(name));
            }
        }
        for text in &reading.column {
            let (column, members) = scoped(text, &mut files);
            members.for_each(|member| member.column = Some(column.to_owned()));
        }
        for text in &reading.prefix {
            let (prefix, members) = scoped(text, &mut files);
            members.for_each(|member| member.prefix = Some(prefix.to_owned()));
        }
        for text in &reading.worksheet {
            let (name, members) = scoped(text, &mut files);
            members.for_each(|member| member.worksheet = Some(name.to_owned()));
        }
        if let Some(sheet) = &reading.map_file {
            read_label_map(sheet, &mut files, reading.encoding.unwrap_or_default())?;
        }
        for text in &reading.map {
            let (pair, members) = scoped(text, &mut files);
            let pair = pair
                .split_once('=')
                .map(|(from, to)| (from.trim().to_owned(), to.trim().to_owned()));
            let Some(pair) = pair.filter(|(from, to)| !from.is_empty() && !to.is_empty()) else {
                return Err(Usage(format!("--map takes FROM=TO, not {text:?}")).into());
            };
            members.for_each(|member| member.label_map.push(pair.clone()));
        }
        Ok(files)
    }
}

/// Splits `[MEMBER:]VALUE`. Labels such as `CL:0000084` hold colons too, so what comes before one
/// must be one of the files.
fn scoped<'a>(
    text: &'a str,
    files: &'a mut [MemberFile],
) -> (&'a str, impl Iterator<Item = &'a mut MemberOptions>) {
    let mut splits = text
        .match_indices(':')
        .map(|(at, _)| (&text[..at], &text[at + 1..]));
    let split = splits.find(|(name, _)| files.iter().any(|file| file.is_called(name)));
    let meant = files
        .iter_mut()
        .filter(move |file| split.is_none_or(|(name, _)| file.is_called(name)));
    (
        split.map_or(text, |(_, value)| value),
        meant.map(|file| &mut file.options),
    )
}

/// Says on standard error how large the disagreement is, and which member drives it.
fn describe(summary: &Summary) {
    let Summary {
        total,
        within,
        between,
        unanimous,
        confidence_only,
        ..
    } = summary;
    output::note(format!(
        "{} members, {} samples, {} labels. Mean entropy ({}): total {total:.4} = within {within:.4} + between {between:.4}",
        summary.members.len(),
        summary.n - summary.unusable,
        summary.labels.len(),
        summary.units,
    ));
    output::note(format!(
        "The vote is unanimous for {unanimous}; for {confidence_only} of those the members differ markedly, but in confidence only."
    ));
    let mut members: Vec<_> = summary.members.iter().collect();
    let drop = |member: &ferulic_decompose::MemberSummary| member.between_drop.unwrap_or(f64::MIN);
    members.sort_by(|a, b| drop(b).total_cmp(&drop(a)));
    output::note("  mean entropy  fall in between without it  agreement  member");
    for member in members.iter().take(MEMBERS_LISTED) {
        let [entropy, drop, agreement] =
            [member.mean_entropy, member.between_drop, member.agreement]
                .map(|value| value.map_or("-".to_owned(), |value| format!("{value:.4}")));
        output::note(format!(
            "{entropy:>14}{drop:>28}{agreement:>11}  {}",
            member.name
        ));
    }
    if let Some(driver) = &summary.driver {
        output::note(format!("{driver} adds most to the disagreement."));
    }
}

fn describe_groups(summary: &Summary) {
    if !summary.by_group.is_empty() {
        output::note("   samples   total  within  between  group: commonest prediction");
    }
    for group in &summary.by_group {
        output::note(format!(
            "{:>10}{:>8.4}{:>8.4}{:>9.4}  {}: {}",
            group.n, group.total, group.within, group.between, group.name, group.prediction
        ));
    }
}
