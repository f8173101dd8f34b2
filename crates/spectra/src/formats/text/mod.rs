//! Spectra as text: two columns from any vendor, peak lists, and DRIAMS's binned files.

mod layout;

use layout::Layout;

use super::{Points, Refusal, excerpt, number};
use crate::{Warning, limits};

/// What a text file holds.
#[derive(Debug, PartialEq)]
pub(crate) enum Text {
    Points(Points),
    /// Features, from a file headed `bin_index`.
    Bins(Vec<f32>),
}

/// Whether a file that starts with these bytes is a text spectrum.
pub(crate) fn recognise(head: &[u8]) -> Result<(), Refusal> {
    locate(&encoding_rs::UTF_8.decode(head).0).map(drop)
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Text, Refusal> {
    // A malformed byte in a comment is harmless, and in a number it is reported with its line.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let layout = locate(&text)?;
    let mut points = read_rows(&text, &layout)?;
    if let Some(line) = layout.doubtful_line(&text) {
        points
            .warnings
            .push(Warning::TakenForHeading(line.chars().take(40).collect()));
    }
    if layout.has_more_intensities {
        points.warnings.push(Warning::SeveralIntensities);
    }
    if layout.binned {
        return Ok(Text::Bins(bins(&points)?));
    }
    if layout.names_samples && !points.mz.is_sorted() {
        return Err(Refusal::Damaged(
            "it seems to list the points of several spectra; save one file a spectrum, \
             or a table with one row a spectrum"
                .into(),
        ));
    }
    Ok(Text::Points(points))
}

fn locate(text: &str) -> Result<Layout, Refusal> {
    Layout::find(text).map_err(|refusal| match refusal {
        _ if text.trim().is_empty() => Refusal::Foreign("an empty file".into()),
        _ if text.contains('\0') => Refusal::Foreign("not text in UTF-8 or marked UTF-16".into()),
        other => other,
    })
}

fn read_rows(text: &str, layout: &Layout) -> Result<Points, String> {
    let bytes = text.as_bytes();
    let body = &bytes[layout.start..];
    let has = |mark| memchr::memchr(mark, body).is_some();
    // One mark for the whole file: `1,234` among decimal points is refused, not taken for 1.234.
    let mark = if has(b'.') || !has(b',') { b'.' } else { b',' };
    if let Some(cell) = doubtful_mark(&text[layout.start..], layout, mark) {
        return Err(format!(
            "{} may have a decimal mark or a thousands separator, and no other number shows which; \
             save the file without thousands separators and with decimal points",
            excerpt(cell)
        ));
    }
    let plain = (layout.columns, layout.mz) == (2, 0) && mark != layout.separator;
    let lines = memchr::memchr_iter(b'\n', body).count().min(limits::POINTS) + 1;
    let (mut mz, mut intensity) = (Vec::with_capacity(lines), Vec::with_capacity(lines));
    let mut at = layout.start;
    while at < bytes.len() {
        let quick = plain.then(|| plain_row(bytes, at, layout.separator, mark));
        let (point, next) = match quick.flatten() {
            Some((point, next)) => (Some(point), next),
            None => {
                let length = memchr::memchr2(b'\n', b'\r', &bytes[at..]);
                let end = length.map_or(bytes.len(), |length| at + length);
                let point = any_row(&text[at..end], layout, mark)
                    .map_err(|fault| format!("line {}: {fault}", line_number(&text[..at])))?;
                (point, end + 1)
            }
        };
        if let Some((mass, height)) = point {
            if mz.len() == limits::POINTS {
                return Err(format!(
                    "it has more than the limit of {} points",
                    limits::POINTS
                ));
            }
            mz.push(mass);
            intensity.push(height);
        }
        at = next;
    }
    Ok(Points::new(mz, intensity))
}

/// A cell such as `3,689`, if every cell with `mark` is like it. Points are in doubt only between
/// semicolons, and beside whole numbers: a file of three decimals has none.
fn doubtful_mark<'a>(body: &'a str, layout: &Layout, mark: u8) -> Option<&'a str> {
    if mark == b'.' && layout.separator != b';' {
        return None;
    }
    let (mut doubtful, mut has_whole_height) = (None, false);
    for line in body
        .split(['\n', '\r'])
        .filter(|line| !layout::is_comment(line))
    {
        for (column, cell) in layout::fields(line, layout.separator).enumerate() {
            match cell.split_once(char::from(mark)) {
                Some((whole, rest))
                    if whole.len() < 4 && !whole.starts_with('0') && rest.len() == 3 =>
                {
                    doubtful = doubtful.or([layout.mz, layout.intensity]
                        .contains(&column)
                        .then_some(cell));
                }
                Some(_) => return None,
                None => has_whole_height |= column == layout.intensity && cell != "0",
            }
        }
    }
    doubtful.filter(|_| mark == b',' || has_whole_height)
}

/// The usual row (number, separator, number, end of line) and the start of the next.
#[inline]
fn plain_row(bytes: &[u8], at: usize, separator: u8, mark: u8) -> Option<((f64, f64), usize)> {
    let (mz, at) = number::unsigned_at(bytes, at, mark)?;
    if bytes.get(at) != Some(&separator) {
        return None;
    }
    let (intensity, at) = number::unsigned_at(bytes, at + 1, mark)?;
    match bytes[at..] {
        [b'\n', ..] => Some(((mz, intensity), at + 1)),
        [b'\r', b'\n', ..] => Some(((mz, intensity), at + 2)),
        _ => None,
    }
}

/// Any row: its point, or `None` for a line that holds none.
fn any_row(line: &str, layout: &Layout, mark: u8) -> Result<Option<(f64, f64)>, String> {
    if line.len() > limits::LINE_BYTES {
        return Err(layout::long_line());
    }
    let ends_list = matches!(line.trim(), "END" | "END IONS");
    if layout::is_blank(line) || layout::is_comment(line) || ends_list {
        return Ok(None);
    }
    let (mut mz, mut intensity, mut count) = (None, None, 0);
    for cell in layout::fields(line, layout.separator) {
        if count == layout.mz {
            mz = Some(cell);
        } else if count == layout.intensity {
            intensity = Some(cell);
        }
        count += 1;
    }
    let value = |cell: &str| match number::parse(cell, mark) {
        Some(value) => Ok(value),
        None if cell == "NA" => Ok(f64::NAN),
        None if !cell.contains(|c: char| c.is_ascii_digit()) => Err(format!(
            "{} is not a number; remove that line",
            excerpt(cell)
        )),
        None => Err(format!(
            "{} is not a number; use one decimal mark throughout, and no thousands separators",
            excerpt(cell)
        )),
    };
    match mz.zip(intensity) {
        Some((mz, intensity)) if count == 2 || layout.columns > 2 => {
            Ok(Some((value(mz)?, value(intensity)?)))
        }
        _ => Err(format!(
            "{} is not an m/z and an intensity; mend the line, or export the spectrum again",
            excerpt(line)
        )),
    }
}

/// The number of the line that follows `before`.
fn line_number(before: &str) -> usize {
    let count = |end| before.matches(end).count();
    1 + count('\n').max(count('\r'))
}

fn bins(points: &Points) -> Result<Vec<f32>, String> {
    let rows = points.mz.iter().zip(&points.intensity).enumerate();
    rows.map(|(bin, (&index, &value))| match value as f32 {
        _ if index != bin as f64 => Err(format!("bin_index {index} stands where {bin} should")),
        single if !single.is_finite() => Err(format!("bin {bin} holds {value}")),
        single => Ok(single),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn damage(text: &str) -> String {
        match parse(text.as_bytes()) {
            Err(Refusal::Damaged(reason)) => reason,
            other => panic!("{text:?} gave {other:?}"),
        }
    }

    #[test]
    fn every_spelling_gives_the_same_two_points() {
        let expected = Ok(Text::Points(Points::new(
            vec![2000.5, 2001.25],
            vec![3.0, 40.5],
        )));
        for text in [
            "2000.5 3\n2001.25 40.5\n",
            "# a,b;c\n\"mass\" \"intensity\"\n2000.5 3\n2001.25 40.5",
            "\u{feff}2000.5,3\r\n2001.25,40.5\r\n",
            "2000.5, 3\r2001.25, 40.5\r",
            "2000,5;3\n\n;\n2001,25;40,5\n",
            "2000,5\t3\t\n2001,25\t40,5\t\n",
            "2000,5 3\n2001,25 40,5\n",
            "\"2000,5\",\"3\"\n\"2001,25\",\"40,5\"\n",
            "Run 12 of 96, plate 3\nSample: 7\n  2.0005e3   +3\n  2001.25  4.05E+001 \nEND\n",
            "Intensity;M/Z\n3;2000.5\n40.5;2001.25\n",
            "\"\",\"mass\",\"intensity\"\n\"1\",2000.5,3\n\"2\",2001.25,40.5\n",
            "\"mass\" \"intensity\"\n\"1\" 2000.5 3\n\"2\" 2001.25 40.5\n",
            "m/z\ttime\tIntens.\tRel. Intens.\n2000.5\t9\t3\t0.1\n2001.25\t9\t40.5\t1\n",
            "mz,intensity,snr\nDa,a.u.,-\n2000.5,3,7\n2001.25,40.5,8\n",
            "mz,intensity,snr\n2000.5,3,\n2001.25,40.5,8\n",
            "# mass intensity snr\n2000.5 3 7\n2001.25 40.5 8\n",
        ] {
            assert_eq!(parse(text.as_bytes()), expected, "{text:?}");
            let units = "\u{feff}"
                .encode_utf16()
                .chain(text.trim_matches('\u{feff}').encode_utf16());
            let utf16: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
            assert_eq!(parse(&utf16), expected, "{text:?} in UTF-16");
        }
    }

    #[test]
    fn a_bad_row_is_named_by_its_line() {
        for row in [
            "2002.5",
            "#N/A 7",
            "2002.5 x",
            "2002.5 1,234",
            "2 002.5 7",
            "\0\0",
        ] {
            let reason = damage(&format!(
                "mass intensity\r\n2000.5 3\r\n{row}\r\n2003.5 1\r\n"
            ));
            assert!(reason.starts_with("line 3: "), "{reason}");
        }
        assert!(damage("mz,intensity\n2000,5,3\n").contains("decimal marks"));
        assert!(damage("id,mz,intensity\na,2,1\na,3,1\nb,2,1\n").contains("several spectra"));
        assert!(damage("spot,mz,intensity\n0,2,1\n0,3,1\n1,2,1\n").contains("several spectra"));
        assert!(damage("mz,area,snr\n2000.5,3,7\n").contains("intensity"));
        for text in ["2500\t3,689\n2795\t423\n", "2500;3.689\n2795;423\n"] {
            assert!(damage(text).contains("thousands separator"));
        }
        for text in ["2500;3.689\n2795;4.230\n", "2500;3,689\n2795;4,23\n"] {
            let expected = Points::new(vec![2500.0, 2795.0], vec![3.689, 4.23]);
            assert_eq!(parse(text.as_bytes()), Ok(Text::Points(expected)));
        }
    }

    #[test]
    fn a_first_row_is_never_lost_in_silence() {
        for text in [
            "mz,int\n\"2,000.5\",3\n",
            "2.000,5;3\n2.001,5;4\n",
            "2 000,5\t3\n",
        ] {
            assert!(damage(text).contains("thousands separators"));
        }
        let Ok(Text::Points(points)) = parse(b"25 12 2026\nn/a,3\n2001.5,4\n") else {
            panic!("not read");
        };
        assert_eq!(points.warnings, [Warning::TakenForHeading("n/a,3".into())]);
    }

    #[test]
    fn tables_and_sheets_are_not_spectra() {
        for text in [
            "id,label\n1,0\n2,1\n",
            "id,label\na,R\nb,S\n",
            "1;2;3\n4;5;6\n",
        ] {
            assert_eq!(parse(text.as_bytes()), Err(Refusal::Table), "{text:?}");
        }
    }

    #[test]
    fn a_binned_file_is_features_in_unbroken_order() {
        let text = "bin_index binned_intensity\n0 0.5\n1 1e-05\n";
        assert_eq!(parse(text.as_bytes()), Ok(Text::Bins(vec![0.5, 1e-5])));
        assert!(damage(&text.replace("\n1 ", "\n2 ")).contains("where 1 should"));
    }

    #[test]
    fn a_million_rows_are_read_and_one_huge_line_is_refused() {
        let Ok(Text::Points(points)) = parse("2000.5 3\n".repeat(1_000_000).as_bytes()) else {
            panic!("not read");
        };
        assert_eq!(points.mz.len(), 1_000_000);
        let huge = "x".repeat(1_000_000);
        assert!(damage(&huge).contains("longer than the limit"));
        assert!(damage(&format!("1 2\n{huge}")).contains("longer than the limit"));
    }
}
