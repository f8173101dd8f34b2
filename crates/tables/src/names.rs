//! Names and counts in messages.

use std::borrow::Cow;

/// How many names a message lists before it counts the rest.
const NAMES_LISTED: usize = 5;
/// Longer names are cut short in messages, and are not searched for typing errors.
const LONGEST_NAME: usize = 120;

/// The candidate that `name` is most likely a misspelling of, if any is close.
///
/// ```
/// use ferulic_tables::nearest;
/// assert_eq!(nearest("lable", ["id", "Label"]), Some("Label"));
/// assert_eq!(nearest("ward", ["id", "Label"]), None);
/// ```
pub fn nearest<'a, S: AsRef<str> + ?Sized + 'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a S>,
) -> Option<&'a str> {
    let name = name.trim().to_lowercase();
    let most_edits = name.chars().count().div_ceil(4);
    candidates
        .into_iter()
        .map(AsRef::as_ref)
        .filter(|candidate| candidate.len().max(name.len()) <= LONGEST_NAME)
        .map(|candidate| {
            let edits = strsim::osa_distance(&name, &candidate.to_lowercase());
            (edits, candidate)
        })
        .filter(|&(edits, candidate)| edits <= most_edits && edits < candidate.len())
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// What to try in place of a `name` that is not among the `known`: the nearest, or the first few.
pub fn advice<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("there are {}", name_some(known)),
    }
}

/// `count` and the noun that suits it.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The first few of `names` in quotes and a count of the rest, for a message.
///
/// ```
/// let listed = ferulic_tables::name_some(["a", "b", "c", "d", "e", "f", "g"]);
/// assert_eq!(listed, r#""a", "b", "c", "d", "e" and 2 more"#);
/// ```
pub fn name_some(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(NAMES_LISTED);
    let listed: Vec<String> = first.map(|name| quote(name.as_ref())).collect();
    match names.count() {
        0 => listed.join(", "),
        rest => format!("{} and {rest} more", listed.join(", ")),
    }
}

/// `text` with a space in place of each control character, so that it is safe in a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    match text.contains(char::is_control) {
        true => Cow::Owned(text.replace(char::is_control, " ")),
        false => Cow::Borrowed(text),
    }
}

/// `text` in quotes, escaped, and cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
