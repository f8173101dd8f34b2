//! Spots on a target plate, as instruments spell them.

/// `D5` for `D5`, `d05` and Biotyper's `D5:0`. Plates have rows A to P, of up to 48 spots.
pub(crate) fn plain(text: &str) -> Option<String> {
    let text = text.split(':').next()?.trim();
    let (row, column) = text.split_at_checked(1)?;
    let row = row.to_ascii_uppercase();
    let is_spot = ("A"..="P").contains(&row.as_str())
        && column.len() <= 2
        && column.bytes().all(|byte| byte.is_ascii_digit());
    let column: u8 = column.parse().ok()?;
    (is_spot && (1..=48).contains(&column)).then(|| format!("{row}{column}"))
}

/// The spot in a field that is meant to hold one, where it may follow a sample's name:
/// `isolate.D5`. A spelling that is not known stays as it is.
pub(crate) fn declared(text: &str) -> Option<String> {
    let text = text.trim();
    let last = text.rsplit(['.', '_', '-', ' ']).next()?;
    plain(last).or_else(|| (!text.is_empty()).then(|| text.into()))
}

/// Whether Bruker names a spot's folder so: `0_D5`, the older `0_D5_1SLin`, or `0_R00X012Y034`.
pub(crate) fn is_folder(name: &str) -> bool {
    let (chip, spot) = name.split_once('_').unwrap_or_default();
    chip.parse::<u8>().is_ok() && spot.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// The spot in a path, from any system, to a Bruker spectrum: `isolate/0_D5/1/1SLin/fid`.
pub(crate) fn in_path(path: &str) -> Option<String> {
    let path = path.trim().trim_end_matches(['/', '\\']);
    let folder = path
        .rsplit(['/', '\\'])
        .take(4)
        .find(|name| is_folder(name))?;
    plain(folder.split('_').nth(1)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_spot() {
        for found in [
            plain("D5"),
            plain("d05"),
            plain("D5:0"),
            declared("0_0001.D5"),
            in_path("isolate/0_D5/1/1SLin/fid"),
            in_path(r"D:\data\0_A1\isolate\0_D5\1\1SLin\"),
            in_path("isolate/0_D5_1SLin"),
        ] {
            assert_eq!(found.as_deref(), Some("D5"));
        }
        assert_eq!(declared(" 17").as_deref(), Some("17"));
    }

    #[test]
    fn names_of_samples_are_not_spots() {
        for text in ["", "S12", "A100", "A0", "A+1", "iso1", "é1", "12"] {
            assert_eq!(plain(text), None, "{text}");
        }
        assert_eq!(in_path("2024_A1/isolate/fid"), None);
    }
}
