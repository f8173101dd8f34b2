//! Which of two classes a lone column of scores is for.

use ferulic_labels::{ScoreRules, same_label};
use ferulic_spectra::Result;
use ferulic_tables::{name_some, same_name};

use crate::choice::{Choice, Search};
use crate::headings::after_target;

impl Search<'_> {
    /// Its heading decides, else what is usual for such classes, else their stated order.
    pub fn lone(&self, column: usize, notes: &mut Vec<String>) -> Result<Choice> {
        let (input, heading) = (self.input, self.heading(column));
        let is_same =
            |it: &&ScoreRules| it.column.as_ref().is_some_and(|it| same_name(it, heading));
        let remembered = self.remembered().filter(is_same).map(|it| &it.classes[..]);
        let stated = (input.given.classes.as_deref()).or(remembered.filter(|it| !it.is_empty()));
        let named = |class: &String| self.rules.class_named(class, self.known).to_owned();
        let stated: Option<Vec<String>> = stated.map(|classes| classes.iter().map(named).collect());
        let classes = stated.as_deref().unwrap_or(self.known);
        let usual = default_pair(classes).filter(|_| classes.len() <= 2);
        let pair = match (usual, classes) {
            (Some(pair), _) => pair,
            (_, [first, second]) => [first, second].map(String::as_str),
            _ => {
                return Err(input.refusal(format!(
                    "column {heading:?} is one probability, which is enough only for two classes, and here are {}; \
                     give a column for each class, or name the two with the option `classes`",
                    name_some(classes)
                )));
            }
        };
        let text = self.subject(column).unwrap_or(heading);
        let text = self
            .name
            .and_then(|name| after_target(text, name))
            .unwrap_or(text);
        let is_headed = |class: &&str| {
            input.table.is_named && same_label(class, self.rules.class_named(text, self.known))
        };
        let second = match (pair.iter().position(is_headed), usual, &stated) {
            (Some(headed), ..) => headed,
            (None, None, None) => {
                return Err(input.refusal(format!(
                    "column {heading:?} may be the probability of {:?} or of {:?}; head it p_<class>, or give both classes with \
                     the option `classes`, that one last",
                    pair[0], pair[1]
                )));
            }
            (None, ..) => 1,
        };
        if input.given.classes.is_some()
            && classes
                .last()
                .is_some_and(|last| !same_label(last, pair[second]))
        {
            notes.push(format!(
                "warning: column {heading:?} is taken for the probability of {:?}, whatever the order of the option `classes`; \
                 if it is not, head it p_{}",
                pair[second],
                pair[1 - second]
            ));
        }
        Ok(Choice {
            columns: vec![column],
            classes: vec![pair[1 - second].to_owned(), pair[second].to_owned()],
        })
    }
}

/// The well-known pair that `classes` are of, with the one that a lone probability is for last.
pub(crate) fn default_pair(classes: &[String]) -> Option<[&'static str; 2]> {
    let holds_all = |pair: &[&str; 2]| {
        let is_in = |class: &String| pair.iter().any(|it| same_label(it, class));
        !classes.is_empty() && classes.iter().all(is_in)
    };
    [["S", "R"], ["0", "1"], ["False", "True"]]
        .into_iter()
        .find(holds_all)
}
