//! What a file's name says about it.

use std::path::Path;

use crate::formats::unread;
use crate::read::identity::file_name;

const TEXT_EXTENSIONS: [&str; 7] = ["txt", "csv", "tsv", "tab", "asc", "ascii", "xy"];
const OTHER_EXTENSIONS: [&str; 26] = [
    "bmp", "doc", "docx", "ferulic", "gif", "htm", "html", "ini", "jpeg", "jpg", "json", "log",
    "md", "org", "par", "pdf", "png", "py", "r", "sh", "svg", "tif", "tiff", "toml", "yaml", "yml",
];
/// Of files that only their content shows to be spectra. Any other word after a dot is part of
/// the name, as in `E.coli`.
const LOOSE_EXTENSIONS: [&str; 18] = [
    "dat", "data", "dpt", "dx", "list", "lst", "ms", "out", "peaks", "pkl", "pks", "prn", "raw",
    "spec", "spectrum", "text", "xml", "xye",
];
/// In the name of a text file without points, these show that it never was a spectrum.
const DOCUMENT_WORDS: [&str; 30] = [
    "audit",
    "changelog",
    "checksum",
    "comment",
    "info",
    "information",
    "label",
    "licence",
    "license",
    "log",
    "logfile",
    "manifest",
    "md5",
    "md5sum",
    "meta",
    "metadata",
    "method",
    "note",
    "param",
    "parameter",
    "readme",
    "report",
    "runlog",
    "samplesheet",
    "setting",
    "sha256",
    "sha256sum",
    "sheet",
    "summary",
    "todo",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Fid,
    /// `acqu`, or its copy `acqus`.
    Parameters,
    /// Biotyper's `info`.
    SpotInfo,
    /// Biotyper's `runInfo.json`.
    RunInfo,
    /// Part of a spectrum that is read from other files, or an operating system's litter.
    Companion,
    Zip,
    Tar,
    /// mzML or mzXML.
    Xml,
    /// Probably a text spectrum.
    Text,
    Mgf,
    Array,
    Workbook,
    /// In this known format, which is not read.
    Unread(&'static str),
    /// Never a spectrum.
    Other,
    /// Only the content can tell.
    Unknown,
}

/// The role of a file, from its `/`-separated path below the folder or archive given.
pub(super) fn role(relative: &str) -> Role {
    let lower = relative.to_ascii_lowercase();
    let is_litter = |part: &str| {
        part.starts_with('.') && !matches!(part, "." | "..")
            || part.starts_with("~$")
            || matches!(part, "__macosx" | "pdata" | "thumbs.db" | "desktop.ini")
    };
    if lower.split('/').any(is_litter) {
        return Role::Companion;
    }
    let name = file_name(&lower);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    match name {
        "fid" => Role::Fid,
        "acqu" | "acqus" => Role::Parameters,
        "info" => Role::SpotInfo,
        "runinfo.json" => Role::RunInfo,
        "sptype" | "acqu.org" | "acqus.org" => Role::Companion,
        _ => role_of_extension(name.rsplit_once('.').map_or("", |parts| parts.1)),
    }
}

pub(super) fn role_of_file(path: &Path) -> Role {
    role(file_name(&slashed(path)))
}

fn role_of_extension(extension: &str) -> Role {
    match extension {
        "zip" => Role::Zip,
        "tar" | "tgz" => Role::Tar,
        "mzml" | "mzxml" => Role::Xml,
        "mgf" => Role::Mgf,
        "npy" => Role::Array,
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Role::Workbook,
        _ if TEXT_EXTENSIONS.contains(&extension) => Role::Text,
        _ if OTHER_EXTENSIONS.contains(&extension) => Role::Other,
        _ => unread::by_extension(extension).map_or(Role::Unknown, Role::Unread),
    }
}

/// How strongly a name says that its file, should it hold no points, is a document and not a
/// ruined spectrum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Document {
    No,
    /// Such as `run_log`, but also `log_phase_3`.
    IfItHasText,
    Yes,
}

pub(super) fn document(relative: &str) -> Document {
    let name = without_extension(file_name(relative));
    let is_listed = |word: &str| {
        let word = word.to_lowercase();
        let plain = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let spellings = [&word, plain, word.strip_suffix('s').unwrap_or_default()];
        spellings.iter().any(|word| DOCUMENT_WORDS.contains(word))
    };
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    // The `Log` of `PlateLog`.
    let ends_listed = |word: &str| {
        word.rfind(char::is_uppercase)
            .is_some_and(|at| is_listed(&word[at..]))
    };
    if words.clone().all(is_listed) {
        Document::Yes
    } else if words.any(|word| is_listed(word) || ends_listed(word)) {
        Document::IfItHasText
    } else {
        Document::No
    }
}

/// Without `.gz`, and then without its extension, if that is a known one.
pub(super) fn without_extension(relative: &str) -> &str {
    let plain = without_last_word(relative, |last| last == "gz");
    without_last_word(plain, |last| {
        role_of_extension(last) != Role::Unknown || LOOSE_EXTENSIONS.contains(&last)
    })
}

/// Without what may be an extension that is not known, such as the last word of `A1.peak`.
pub(super) fn without_possible_extension(relative: &str) -> &str {
    without_last_word(relative, |last| {
        last.chars().all(|c| c.is_ascii_alphabetic())
    })
}

/// `is_extension` gets the word in lower case.
fn without_last_word(path: &str, is_extension: fn(&str) -> bool) -> &str {
    match file_name(path).rsplit_once('.') {
        Some((_, last)) if is_extension(&last.to_ascii_lowercase()) => {
            &path[..path.len() - last.len() - 1]
        }
        _ => path,
    }
}

/// A path as ids spell it, alike on every system.
pub(super) fn slashed(path: &Path) -> String {
    let text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    text.trim_start_matches("./").trim_end_matches('/').into()
}
