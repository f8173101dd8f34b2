//! What is amiss with probabilities that could be read.

use ferulic_labels::LabelRules;
use ferulic_spectra::{Error, Target};
use ferulic_tables::name_some;

use crate::block::Block;
use crate::input::Input;

/// An AUROC above this is only a weak model's.
const HIGHEST_INVERTED: f64 = 0.45;

/// The refusal of a table that has probabilities for no target.
pub(crate) fn nothing_scored(input: &Input, rules: &LabelRules) -> Error {
    let has = name_some(input.table.text.headings());
    input.refusal(match rules.tests() {
        [] => format!(
            "it has no probabilities in the rows selected. Head their columns p_<class>, or name that of one of two classes \
             with the option `column`; it has {has}"
        ),
        targets => format!(
            "it has no probabilities for any of {}. Head their columns p_<target> or p_<target>_<class>, or name a long table's \
             column of tests with the option `target_column`; it has {has}",
            name_some(targets)
        ),
    })
}

/// Warnings of scores of two classes that look like the other's, or like decisions.
pub(crate) fn about(target: &Target, block: &Block) -> Vec<String> {
    let [first, second] = &block.classes[..] else {
        return Vec::new();
    };
    let scored = (0..block.values.nrows()).filter(|&row| block.has(row));
    let pair = |row| Some((block.values[[row, 1]], target.label(row)? == second));
    let pairs = Vec::from_iter(scored.filter_map(pair));
    let (name, mut notes) = (target.name().unwrap_or_default(), Vec::new());
    if let Some(heading) = &block.lone
        && pairs.iter().all(|(p, _)| p.fract() == 0.0)
    {
        notes.push(format!(
            "warning: column {heading:?} holds only 0 and 1, which look like decisions and not like probabilities"
        ));
    }
    if let Some(auroc) = inverted(pairs) {
        notes.push(format!(
            "warning: the probabilities for {name:?} look inverted, with an AUROC of {auroc:.2}: {first:?} and {second:?} may be \
             swapped. Head each column p_<class> for the class that it is of"
        ));
    }
    notes
}

/// The AUROC of scores, each with whether it is of a positive, if it is below 0.5 beyond chance.
fn inverted(mut pairs: Vec<(f64, bool)>) -> Option<f64> {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in pairs.chunk_by(|a, b| a.0 == b.0) {
        let own = tied.iter().filter(|pair| pair.1).count() as f64;
        let others = tied.len() as f64 - own;
        wins += own * (negatives + others / 2.0);
        (positives, negatives) = (positives + own, negatives + others);
    }
    let auroc = wins / (positives * negatives);
    // Mann and Whitney's, for scores that mean nothing.
    let error = ((positives + negatives + 1.0) / (12.0 * positives * negatives)).sqrt();
    (auroc < HIGHEST_INVERTED && auroc + 2.0 * error < 0.5).then_some(auroc)
}
