//! Which columns hold a target's scores, and the class of each.

use ferulic_labels::{LabelRules, Phenotype, ScoreRules, same_label};
use ferulic_spectra::Result;
use ferulic_tables::{is_id_heading, name_some, same_name};

use crate::headings::{after_target, is_word, subject};
use crate::input::Input;
use crate::lone::default_pair;

/// How many rows show whether some columns sum to 1.
const ROWS_SUMMED: usize = 100;

/// Columns of the table's numbers, and their classes as the table names them. A lone column has two
/// classes, and is the second's.
pub(crate) struct Choice {
    pub columns: Vec<usize>,
    pub classes: Vec<String>,
}

/// The search for one target's columns.
pub(crate) struct Search<'a> {
    pub input: &'a Input<'a>,
    pub rules: &'a LabelRules,
    /// Its name; for a single target, that of its column of labels.
    pub name: Option<&'a str>,
    /// A model's classes, or those that the labels show.
    pub known: &'a [String],
    /// The rows of the table that are for it.
    pub rows: &'a [usize],
    /// Whether those rows hold other targets' scores too.
    pub shares_rows: bool,
}

impl Search<'_> {
    /// `None` if the table has nothing for the target.
    pub fn run(&self, notes: &mut Vec<String>) -> Result<Option<Choice>> {
        let (input, given) = (self.input, self.input.given);
        let free = self.free_columns();
        if let Some(name) = &given.column {
            if self.shares_rows {
                return Err(input.refusal(
                    "the option `column` names one column, but a wide table needs one for each target, headed p_<target>",
                ));
            }
            let column = self.column_named(name).ok_or_else(|| input.lacks(name))?;
            return self.lone(column, notes).map(Some);
        }
        if free.is_empty() {
            return Ok(None);
        }
        if !input.table.is_named {
            return (!self.shares_rows)
                .then(|| self.by_position(&free, notes))
                .transpose();
        }
        let own = self.headed_by_target(&free);
        if !own.is_empty() || self.shares_rows {
            return self.choose(own, notes);
        }
        let remembered = self
            .remembered()
            .and_then(|it| self.column_named(it.column.as_ref()?));
        match (self.headed_by_class(&free)?, remembered) {
            (found, None) if !found.is_empty() => self.choose(found, notes),
            (found, _) if found.len() > 1 => self.choose(found, notes),
            (_, Some(column)) => self.lone(column, notes).map(Some),
            _ => self.unheaded(&free, notes),
        }
    }

    pub fn heading(&self, column: usize) -> &str {
        &self.input.table.headings[column]
    }

    pub fn subject(&self, column: usize) -> Option<&str> {
        let remembered = self.remembered().and_then(|it| it.prefix.as_deref());
        let heading = self.heading(column);
        match &self.input.given.prefix {
            _ if self.input.is_answers => heading.strip_prefix("p_"),
            Some(prefix) => subject(heading, Some(prefix)),
            None => subject(heading, remembered).or(subject(heading, None)),
        }
    }

    pub fn remembered(&self) -> Option<&ScoreRules> {
        self.input.model?.scores.as_ref()
    }

    fn column_named(&self, name: &str) -> Option<usize> {
        let headings = || self.input.table.headings.iter();
        (headings().position(|it| it == name))
            .or_else(|| headings().position(|it| same_name(it, name)))
    }

    fn numbers(&self, column: usize) -> impl Iterator<Item = f64> {
        let values = self
            .rows
            .iter()
            .map(move |&row| self.input.table.values[[row, column]]);
        values.filter(|value| !value.is_nan())
    }

    fn has_fractions(&self, column: usize) -> bool {
        self.numbers(column).any(|value| value.fract() != 0.0)
    }

    /// The columns that have numbers for the target, and no other part to play.
    fn free_columns(&self) -> Vec<usize> {
        let input = self.input;
        let is_free = |&column: &usize| {
            let heading = self.heading(column);
            // An array's columns are numbered, and so may be those of the file of ids beside it.
            let is_taken = (input.is_id(heading) || input.has_role(heading))
                && input.table.text.find(heading).is_some();
            !is_taken
                && !input.table.is_top_score(heading)
                && (!input.is_answers || self.subject(column).is_some())
                && self.numbers(column).next().is_some()
        };
        (0..input.table.headings.len()).filter(is_free).collect()
    }

    /// Whether a table's `class` is one that the labels have, or could have.
    fn is_known(&self, class: &str) -> bool {
        let class = self.rules.class_named(class, self.known);
        let is_result = |class: &str| Phenotype::of(class).is_some();
        self.known
            .iter()
            .any(|known| same_label(known, class) || is_result(known) && is_result(class))
            || default_pair(self.known)
                .is_some_and(|pair| pair.iter().any(|it| same_label(it, class)))
    }

    /// The columns `p_<target>_<class>`, or else `p_<target>` or `<target>`, whose class is empty.
    fn headed_by_target(&self, free: &[usize]) -> Vec<(usize, String)> {
        let Some(name) = self.name.filter(|_| !self.input.is_answers) else {
            return Vec::new();
        };
        let is_anothers = |text: &str| {
            self.rules
                .targets
                .iter()
                .any(|it| after_target(text, it) == Some(""))
        };
        let own = |&column: &usize| {
            // Under the target's name alone there may be labels, or measurements.
            let bare = || {
                let is_label =
                    self.input.options.sheet.is_none() && self.rules.breakpoints.is_some();
                Some(self.heading(column)).filter(|_| !is_label && self.has_fractions(column))
            };
            let text = self.subject(column).or_else(bare)?;
            let class = after_target(text, name)?;
            let is_open = default_pair(self.known).is_none() && !is_anothers(text);
            (class.is_empty() || is_open || self.is_known(class))
                .then(|| (column, class.to_owned()))
        };
        let (mut whole, by_class): (Vec<_>, Vec<_>) =
            free.iter().filter_map(own).partition(|it| it.1.is_empty());
        whole.sort_by_key(|(column, _)| self.subject(*column).is_none());
        whole.truncate(1);
        match by_class.iter().any(|(_, class)| self.is_known(class)) {
            true => by_class,
            false => whole,
        }
    }

    /// The columns `p_<class>`, or else `<class>`.
    fn headed_by_class(&self, free: &[usize]) -> Result<Vec<(usize, String)>> {
        let prefixed = Vec::from_iter(
            free.iter()
                .filter_map(|&at| Some((at, self.subject(at)?.to_owned()))),
        );
        let bare = Vec::from_iter(free.iter().map(|&at| (at, self.heading(at).to_owned())));
        if let Some(classes) = &self.input.given.classes {
            let find = |class: &String| {
                let mut all = prefixed.iter().chain(&bare);
                all.find(|(_, own)| same_label(own, class))
                    .map(|(at, _)| (*at, class.clone()))
            };
            let found = Vec::from_iter(classes.iter().filter_map(find));
            return match classes.iter().find(|class| find(class).is_none()) {
                Some(class) if !found.is_empty() && classes.len() > 2 => Err(self.input.refusal(
                    format!("it has no column of numbers for the class {class:?}"),
                )),
                _ => Ok(found),
            };
        }
        for (headed, is_bare) in [(prefixed, false), (bare, true)] {
            let matched = Vec::from_iter(
                headed
                    .iter()
                    .filter(|(_, class)| self.is_known(class))
                    .cloned(),
            );
            if matched.is_empty() {
                continue;
            }
            let has_all = default_pair(self.known).is_some() && !self.input.is_answers;
            if has_all || self.sum_to_one(&matched) && !self.input.is_answers {
                return Ok(matched);
            }
            // The others may be classes that no row has.
            let is_class = |(at, class): &(usize, String)| {
                !is_bare || self.is_known(class) || self.has_fractions(*at)
            };
            return Ok(headed.into_iter().filter(is_class).collect());
        }
        Ok(Vec::new())
    }

    fn sum_to_one(&self, columns: &[(usize, String)]) -> bool {
        let values = &self.input.table.values;
        let sum = |&row: &usize| {
            columns
                .iter()
                .map(|(at, _)| values[[row, *at]])
                .sum::<f64>()
        };
        let sums = self
            .rows
            .iter()
            .step_by(self.rows.len().div_ceil(ROWS_SUMMED))
            .map(sum);
        sums.filter(|sum| !sum.is_nan())
            .all(|sum| (sum - 1.0).abs() < 1e-4)
    }

    fn choose(
        &self,
        found: Vec<(usize, String)>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Choice>> {
        if let [(column, _)] = found[..] {
            return self.lone(column, notes).map(Some);
        }
        for (place, (column, class)) in found.iter().enumerate() {
            if let Some((other, _)) = found[..place].iter().find(|(_, it)| same_label(it, class)) {
                return Err(self.input.refusal(format!(
                    "the columns {:?} and {:?} are both of the class {class:?}; remove one, or choose with the option `prefix`",
                    self.heading(*other),
                    self.heading(*column)
                )));
            }
        }
        let (columns, classes): (Vec<_>, _) = found.into_iter().unzip();
        Ok((!columns.is_empty()).then_some(Choice { columns, classes }))
    }

    /// The classes that the user, or else the model's own table, gave columns without names.
    fn stated_classes(&self) -> Option<&[String]> {
        let remembered = self.remembered().map(|it| &it.classes[..]);
        (self.input.given.classes.as_deref()).or(remembered.filter(|it| !it.is_empty()))
    }

    /// For columns that have only numbers for headings.
    fn by_position(&self, free: &[usize], notes: &mut Vec<String>) -> Result<Choice> {
        if let [column] = free[..] {
            return self.lone(column, notes);
        }
        let numbers = Vec::from_iter((0..free.len()).map(|at| at.to_string()));
        let classes = self.stated_classes().map_or(numbers, <[String]>::to_vec);
        if classes.len() != free.len() {
            let (width, named) = (free.len(), classes.len());
            return Err(self.input.refusal(format!(
                "it has {width} columns of numbers, but {named} classes are named"
            )));
        }
        if !classes.iter().any(|class| self.is_known(class)) {
            return Err(self.input.refusal(format!(
                "its columns count as the classes {}, but the labels are {}; name the columns, in order, with the option `classes`",
                name_some(&classes),
                name_some(self.known)
            )));
        }
        let columns = free.to_vec();
        Ok(Choice { columns, classes })
    }

    /// For a table none of whose headings names a class.
    fn unheaded(&self, free: &[usize], notes: &mut Vec<String>) -> Result<Option<Choice>> {
        // pandas numbers columns that have no names.
        let numbered = (0..).map_while(|number: usize| self.column_named(&number.to_string()));
        let numbered = Vec::from_iter(numbered.filter(|column| free.contains(column)));
        if numbered.len() > 1 {
            return self.by_position(&numbered, notes).map(Some);
        }
        let among = |holds: &dyn Fn(usize) -> bool| {
            Vec::from_iter(free.iter().copied().filter(|&at| holds(at)))
        };
        let says_so = |at| is_word(self.heading(at));
        let fractions = among(&|at| self.has_fractions(at) && !is_id_heading(self.heading(at)));
        let likely = [
            among(&|at| says_so(at) && fractions.contains(&at)),
            fractions,
            among(&says_so),
        ];
        match likely.iter().find(|columns| !columns.is_empty()).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[column]) => self.lone(column, notes).map(Some),
            Some(columns) => Err(self.input.refusal(format!(
                "none of its columns {} is named for one of the classes {}. Head them p_<class>, rename classes with the option `map`, \
                 or name the one that has the probability of one of two classes with the option `column`",
                name_some(columns.iter().map(|&at| self.heading(at))),
                name_some(self.known)
            ))),
        }
    }
}
