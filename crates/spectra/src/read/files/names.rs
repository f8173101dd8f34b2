//! What a file's name says about it.

use std::path::Path;

const TEXT_EXTENSIONS: [&str; 7] = ["txt", "csv", "tsv", "tab", "asc", "ascii", "xy"];
const OTHER_EXTENSIONS: [&str; 25] = [
    "bmp", "doc", "docx", "ferulic", "htm", "html", "ini", "jpeg", "jpg", "json", "log", "md",
    "org", "par", "pdf", "png", "py", "r", "sh", "svg", "tif", "tiff", "toml", "yaml", "yml",
];
/// In the name of a text file without points, these show that it never was a spectrum.
const DOCUMENT_WORDS: [&str; 20] = [
    "audit", "checksum", "comment", "info", "label", "licen", "log", "manifest", "md5", "meta",
    "method", "note", "param", "readme", "report", "setting", "sha256", "sheet", "summary", "todo",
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
    /// An array or a workbook.
    Table,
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
    match (name, name.rsplit_once('.').map_or("", |parts| parts.1)) {
        ("fid", _) => Role::Fid,
        ("acqu" | "acqus", _) => Role::Parameters,
        ("info", _) => Role::SpotInfo,
        ("runinfo.json", _) => Role::RunInfo,
        ("sptype" | "acqu.org" | "acqus.org", _) => Role::Companion,
        (_, "zip") => Role::Zip,
        (_, "tar" | "tgz") => Role::Tar,
        (_, "mzml" | "mzxml") => Role::Xml,
        (_, "npy" | "xlsx" | "xls" | "ods") => Role::Table,
        (_, extension) if TEXT_EXTENSIONS.contains(&extension) => Role::Text,
        (_, extension) if OTHER_EXTENSIONS.contains(&extension) => Role::Other,
        _ => Role::Unknown,
    }
}

/// Whether a file that holds no points is more likely a document than a ruined spectrum.
pub(super) fn is_document(relative: &str) -> bool {
    let name = file_name(relative).to_ascii_lowercase();
    DOCUMENT_WORDS.iter().any(|word| name.contains(word))
}

pub(super) fn file_name(relative: &str) -> &str {
    relative.rsplit('/').next().unwrap_or_default()
}

pub(super) fn folder(relative: &str) -> &str {
    relative.rsplit_once('/').map_or("", |parts| parts.0)
}

/// Without `.gz`, and then without the extension. In `isolate_2.1` the `1` is none.
pub(super) fn without_extension(relative: &str) -> &str {
    fn strip(path: &str, is_extension: fn(&str) -> bool) -> &str {
        match file_name(path).rsplit_once('.') {
            Some((_, last)) if is_extension(last) => &path[..path.len() - last.len() - 1],
            _ => path,
        }
    }
    let plain = strip(relative, |last| last.eq_ignore_ascii_case("gz"));
    strip(plain, |last| {
        last.starts_with(|c: char| c.is_ascii_alphabetic())
    })
}

/// A path as ids spell it, alike on every system.
pub(super) fn slashed(path: &Path) -> String {
    let text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    text.trim_start_matches("./").trim_end_matches('/').into()
}
