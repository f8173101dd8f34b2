//! A panel's target from cells that a program holds, read as those of a sheet are.

use std::collections::HashMap;

use ferulic_spectra::{Error, Result, Target};

use crate::results::{Likeness, letter_of, own_classes, tally};
use crate::rules::LabelRules;

impl LabelRules {
    /// One target of a panel, from a cell for each row. Results of a susceptibility test become `R`
    /// and `S`, however they are spelled.
    pub fn panel_target(&self, name: &str, cells: &[String]) -> Result<Target> {
        let counts = tally(cells.iter().map(String::as_str));
        let labelled = |classes: HashMap<&str, String>| {
            let labels = cells
                .iter()
                .map(|cell| classes.get(cell.as_str()).cloned().unwrap_or_default());
            Target::new(Some(name.to_owned()), labels.collect())
        };
        if Likeness::of(&counts, self) == Likeness::Unlike {
            return Ok(labelled(own_classes(&counts, self).0));
        }
        let letter = |&cell| match letter_of(cell, self) {
            Ok(letter) => Ok((cell, letter.unwrap_or_default().to_owned())),
            Err(other) => Err(Error::Invalid(format!(
                "{name:?} holds S, I and R, but also {other:?}; correct it, or leave it empty"
            ))),
        };
        let letters = counts.keys().map(letter).collect::<Result<_>>()?;
        Ok(labelled(letters).with_classes(vec!["R".into(), "S".into()]))
    }
}
