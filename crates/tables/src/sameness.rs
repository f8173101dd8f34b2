//! When two cells say the same thing, and when a cell says nothing.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

const MISSING_WORDS: [&str; 10] = [
    "", "-", "–", "?", "NA", "N/A", "<NA>", "NaN", "null", "None",
];
/// Excel's error values, and the commonest as Excel spells them in German, French and Spanish.
const SPREADSHEET_ERRORS: [&str; 23] = [
    "#N/A",
    "#REF!",
    "#VALUE!",
    "#NAME?",
    "#DIV/0!",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#FIELD!",
    "#BLOCKED!",
    "#BUSY!",
    "#CONNECT!",
    "#UNKNOWN!",
    "#PYTHON!",
    "#EXTERNAL!",
    "#GETTING_DATA",
    "#NV",
    "#WERT!",
    "#BEZUG!",
    "#VALEUR!",
    "#N/D",
    "#¡VALOR!",
];

/// Whether a cell says that it has no value: it is empty, or like `NA`, `None`, `-` or `#REF!`.
pub fn is_missing(cell: &str) -> bool {
    let words: &[&str] = match cell.starts_with('#') {
        true => &SPREADSHEET_ERRORS,
        false => &MISSING_WORDS,
    };
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether two cells differ only in what typing and spreadsheets change: letter case, the Unicode
/// form of an accent, stray spaces, `_` for a space, and a whole number's zeros.
///
/// ```
/// use ferulic_tables::same_name;
/// assert!(same_name("E_coli ", "e coli") && same_name("007", "7.0"));
/// assert!(!same_name("1.1", "1.10"));
/// ```
pub fn same_name(a: &str, b: &str) -> bool {
    // The search for a header compares every cell of a wide table, most of them numbers, with words.
    let starts = a.bytes().next().zip(b.bytes().next());
    let starts_differ = starts.is_some_and(|(a, b)| {
        let is_plain = a.is_ascii_alphanumeric() && b.is_ascii_alphabetic()
            || a.is_ascii_alphabetic() && b.is_ascii_digit();
        is_plain && !a.eq_ignore_ascii_case(&b)
    });
    !starts_differ && letters(a).eq(letters(b))
}

/// A text that two cells share exactly when they are the [same](same_name).
pub fn sameness_key(cell: &str) -> String {
    // Ids come by the million, and most need no more than this.
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"_.,".contains(&byte);
    match cell.bytes().all(is_plain) && !cell.starts_with('0') {
        true => cell.to_ascii_lowercase(),
        false => letters(cell).collect(),
    }
}

/// As [`sameness_key`], for the heading of a feature, where a mass is a number: a spreadsheet may
/// save `2001.5` again as `2001,50`.
pub fn heading_key(heading: &str) -> String {
    match heading.replace(',', ".").parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => sameness_key(heading),
    }
}

fn letters(cell: &str) -> impl Iterator<Item = char> {
    let mut cell = without_zero_fraction(cell.trim());
    if cell.bytes().all(|byte| byte.is_ascii_digit()) {
        while let Some(rest) = cell.strip_prefix('0').filter(|rest| !rest.is_empty()) {
            cell = rest;
        }
    }
    let words = cell.split(|c: char| c.is_whitespace() || c == '_');
    let words = words.filter(|word| !word.is_empty()).enumerate();
    words.flat_map(|(index, word)| {
        let space = (index > 0).then_some(' ');
        space
            .into_iter()
            .chain(word.nfd().flat_map(char::to_lowercase))
    })
}

/// `1` for `1.0`, as pandas writes whole numbers in a column with gaps.
pub fn without_zero_fraction(cell: &str) -> &str {
    match cell.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i128>().is_ok() => whole,
        _ => cell,
    }
}

/// Gives cells that share a `key`, such as [`sameness_key`], their commonest spelling, with its
/// accents composed. Returns each other spelling, with its replacement.
pub fn unify<'a>(
    cells: impl IntoIterator<Item = &'a mut String>,
    key: impl Fn(&str) -> String,
) -> Vec<(String, String)> {
    let cells: Vec<&mut String> = cells.into_iter().collect();
    let mut places: HashMap<&str, usize> = HashMap::new();
    // Each distinct cell's key, its composed spelling, its count and its own place here.
    let mut distinct: Vec<(String, String, usize, usize)> = Vec::new();
    let mut codes = Vec::with_capacity(cells.len());
    for cell in &cells {
        let code = *places.entry(cell).or_insert(distinct.len());
        if code == distinct.len() {
            let composed = match cell.is_ascii() {
                true => cell.to_string(),
                false => cell.nfc().collect(),
            };
            distinct.push((key(cell), composed, 0, code));
        }
        distinct[code].2 += 1;
        codes.push(code);
    }
    distinct.sort_unstable();
    let (mut usual, mut replaced) = (vec![""; distinct.len()], Vec::new());
    for alike in distinct.chunk_by(|a, b| a.0 == b.0) {
        let spellings = || alike.chunk_by(|a, b| a.1 == b.1);
        // On a tie the first in byte order wins, which prefers capitals and leading zeros.
        let commonest = (spellings().rev())
            .max_by_key(|same| same.iter().map(|one| one.2).sum::<usize>())
            .map_or("", |same| &same[0].1);
        alike.iter().for_each(|one| usual[one.3] = commonest);
        let others = spellings().filter(|same| same[0].1 != commonest);
        replaced.extend(others.map(|same| (same[0].1.clone(), commonest.to_owned())));
    }
    for (cell, code) in cells.into_iter().zip(codes) {
        if cell != usual[code] {
            usual[code].clone_into(cell);
        }
    }
    replaced
}
