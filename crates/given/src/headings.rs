//! What a heading says about a column of scores.

use ferulic_labels::same_target;

/// What tools call a probability or a score.
const WORDS: [&str; 17] = [
    "predicted probability",
    "prediction score",
    "predict proba",
    "probabilities",
    "probability",
    "pred proba",
    "pred prob",
    "y proba",
    "y score",
    "y prob",
    "y pred",
    "proba",
    "logit",
    "score",
    "prob",
    "pred",
    "p",
];
const SEPARATORS: [char; 5] = ['_', ' ', '.', ':', '('];

/// Whether it says only that a column holds scores, as `probability` does.
pub(crate) fn is_word(text: &str) -> bool {
    let text = text.replace(SEPARATORS, " ");
    (WORDS.iter()).any(|word| text.trim().eq_ignore_ascii_case(word))
}

/// What the column holds the scores of, if it says that it holds scores: `R` for `p_R`, `P(R)` or
/// `R_probability`. A `prefix` takes the place of all such words.
pub(crate) fn subject<'a>(heading: &'a str, prefix: Option<&str>) -> Option<&'a str> {
    if let Some(prefix) = prefix {
        let (start, rest) = heading.split_at_checked(prefix.len())?;
        return (start.eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest);
    }
    let cuts = || {
        let marks = heading.match_indices(SEPARATORS);
        marks.map(|(at, mark)| (&heading[..at], mark, &heading[at + 1..]))
    };
    let after = cuts()
        .rfind(|(before, ..)| is_word(before))
        .map(|(_, mark, after)| match mark {
            "(" => after.strip_suffix(')').unwrap_or(after),
            _ => after,
        });
    let before = || {
        cuts()
            .find(|(.., after)| is_word(after))
            .map(|(before, ..)| before)
    };
    let found = after.or_else(before).map(str::trim);
    found.filter(|rest| !rest.is_empty() && !is_word(heading))
}

/// What follows the name of `target` in `text`: nothing, or a class. `None` if it is not the target's.
pub(crate) fn after_target<'a>(text: &'a str, target: &str) -> Option<&'a str> {
    if same_target(text, target) {
        return Some("");
    }
    let mut cuts = text.match_indices(SEPARATORS).map(|(at, _)| at);
    let end = cuts.find(|&at| same_target(&text[..at], target))?;
    Some(text[end..].trim_start_matches(SEPARATORS))
}
