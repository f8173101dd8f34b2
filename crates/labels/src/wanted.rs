//! The columns that a run needs.

use ferulic_spectra::{Error, Result};
use ferulic_tables::{
    Encoding, Sheet, Table, is_id_heading, is_missing, is_unnamed, name_some, same_name,
};

use crate::breakpoints::{Breakpoints, METHOD_COLUMN};
use crate::classes::look_like_mics;
use crate::options::{Intermediate, LabelOptions};
use crate::ranks::is_genus;
use crate::results::{Likeness, Tally, tally};
use crate::rules::LabelRules;
use crate::spelling::{find_target, is_missing_label};

/// Headings of what describes an isolate, even if its cells are letters such as `S` and `R`.
const NEVER_RESULTS: [&str; 7] = ["group", "fold", "split", "species", "site", "ward", "sex"];

/// What the options, and a model's rules, ask for.
pub(crate) struct Wanted<'a> {
    pub options: &'a LabelOptions,
    /// In force. Their `targets` are a model's; without one they are found later.
    pub rules: LabelRules,
    pub has_model: bool,
    pub is_panel: bool,
    pub reads_labels: bool,
    /// Whether `I` counts as `R` because nobody has said.
    pub assumes_intermediate: bool,
    /// The columns of labels that must be there.
    pub named: Vec<String>,
}

impl<'a> Wanted<'a> {
    /// For spectra that are only to be scored, under `rules` that the options have amended.
    pub fn without_labels(options: &'a LabelOptions, rules: &LabelRules) -> Self {
        Self {
            options,
            rules: rules.clone(),
            has_model: true,
            is_panel: rules.is_panel(),
            reads_labels: false,
            assumes_intermediate: false,
            named: Vec::new(),
        }
    }

    pub fn new(
        options: &'a LabelOptions,
        model: Option<&LabelRules>,
        encoding: Encoding,
    ) -> Result<Self> {
        let refuse = |problem: &str| Err(Error::Options(problem.into()));
        let mut rules = (model.unwrap_or(&LabelRules::default())).overridden_by(options)?;
        if let Some(path) = &options.breakpoints {
            rules.breakpoints = Some(Breakpoints::read(path, encoding)?);
        }
        let is_long = options.target_column.is_some();
        let mut named: Vec<String> = Vec::new();
        let antibiotics = options.antibiotics.iter().filter(|_| !is_long);
        for name in options.labels.iter().chain(antibiotics) {
            let is_species = options.by_species.iter().any(|it| same_name(it, name));
            if !is_species && !named.iter().any(|known| same_name(known, name)) {
                named.push(name.clone());
            }
        }
        if is_long && (named.len() > 1 || named.is_empty() && model.is_none()) {
            return refuse(
                "with the option `target_column`, name the one column of results with the option `label`",
            );
        }
        let asks_for_several = named.len() > 1 || options.panel || options.by_species.is_some();
        let is_panel = model.map_or(asks_for_several || is_long, LabelRules::is_panel);
        match model {
            Some(_) if !is_panel && asks_for_several => {
                return refuse(
                    "the model has one target, so name one column of labels, and leave out the option `panel` and the option `by_species`",
                );
            }
            Some(_) if options.by_species.is_some() && rules.by_species.is_none() => {
                return refuse(
                    "the species is not among the model's targets; leave out the option `by_species`",
                );
            }
            Some(_) => rules.species_column = options.by_species.clone().or(rules.species_column),
            None => {
                rules.by_species.clone_from(&options.by_species);
                rules.target_column.clone_from(&options.target_column);
            }
        }
        if !is_panel && !is_long || is_long && model.is_none() {
            rules.label = named.first().cloned().or(rules.label);
            named = Vec::from_iter(rules.label.clone());
        }
        let finds_them = is_long || options.panel || is_panel && model.is_some();
        if named.is_empty() && !finds_them {
            return refuse(
                "name the column of labels with the option `label`, or for DRIAMS with the option `antibiotic`; \
                 the option `panel` takes every column of S, I and R",
            );
        }
        if !options.ranks.is_empty() {
            let own = rules.by_species.as_ref().or(named.first());
            let above = |rank: &&String| own.is_none_or(|own| !same_name(own, rank));
            rules.ranks = options.ranks.iter().filter(above).cloned().collect();
            (rules.validate()).map_err(|cause| Error::Options(cause.to_string()))?;
        }
        let assumes_intermediate = is_panel && rules.intermediate.is_none();
        if assumes_intermediate {
            rules.intermediate = Some(Intermediate::Resistant);
        }
        Ok(Self {
            options,
            rules,
            has_model: model.is_some(),
            is_panel,
            reads_labels: true,
            assumes_intermediate,
            named,
        })
    }

    /// Whether the targets are a model's panel, in whatever shape the sheet has them.
    pub fn seeks_targets(&self) -> bool {
        self.reads_labels && self.has_model && self.is_panel
    }

    /// The column of species, and whether it must be there.
    fn species(&self) -> Option<(&str, bool)> {
        let options = self.options;
        let is_needed = self.reads_labels && self.rules.breakpoints.is_some();
        let is_asked_for = !options.species.is_empty()
            || options.species_column.is_some()
            || options.by_species.is_some();
        (is_needed || self.rules.species_in_use().is_some())
            .then(|| (self.rules.species_heading(), is_asked_for))
    }

    /// The labels' first.
    pub fn required(&self) -> impl Iterator<Item = &str> {
        let options = self.options;
        let is_long = self.reads_labels && options.target_column.is_some();
        // A model's targets may be named again, even those that this sheet lacks.
        let tests = self.rules.tests().iter().map(String::as_str);
        let named = self.named.iter().filter(move |name| {
            is_long || !self.seeks_targets() || find_target(tests.clone(), name).is_none()
        });
        let by_species = self.rules.by_species.iter().filter(|_| !self.has_model);
        let is_derived = |name: &&str| is_genus(name) && options.ranks.iter().any(|it| it == name);
        let species = self.species().filter(|(_, is_required)| *is_required);
        (named.chain(options.target_column.iter().filter(move |_| is_long)))
            .chain(by_species)
            .map(String::as_str)
            .chain(options.kept_columns().filter(move |name| !is_derived(name)))
            .chain(options.filters.iter().map(|filter| filter.column()))
            .chain(species.map(|(name, _)| name))
    }

    /// Those that are used if they are there.
    fn optional(&self) -> impl Iterator<Item = &str> {
        let rules = &self.rules;
        let own = (rules.targets.iter().chain(&rules.target_column)).chain(&rules.label);
        let has_breakpoints = self.reads_labels && rules.breakpoints.is_some();
        (own.filter(|_| self.seeks_targets()))
            .chain(&self.options.ranks)
            .map(String::as_str)
            .chain(self.species().map(|(name, _)| name))
            .chain(has_breakpoints.then_some(METHOD_COLUMN))
    }

    /// Every name that the header is known to need, or may have.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.required().chain(self.optional())
    }

    /// Whether `name` was asked for as something other than labels.
    pub fn describes_rows(&self, name: &str) -> bool {
        let filtered = self.options.filters.iter().map(|filter| filter.column());
        !self.named.iter().any(|label| label == name)
            && (self.has_role(name) || { filtered }.any(|other| other == name))
    }

    /// Whether `name` is the column of ids, samples, groups, species, folds or the like.
    pub fn has_role(&self, name: &str) -> bool {
        let options = self.options;
        let named = options.id.iter().chain(&self.rules.by_species);
        (options.kept_columns().chain(named.map(String::as_str)))
            .chain(self.species().map(|(name, _)| name))
            .any(|other| same_name(other, name))
    }

    /// Whether a search for results may take the column `name`.
    pub fn is_open(&self, name: &str) -> bool {
        let is_other = NEVER_RESULTS.iter().any(|other| same_name(other, name));
        !(is_other || is_unnamed(name) || is_id_heading(name) || self.has_role(name))
    }

    /// The one of `headings` that `name` stands for: for an antibiotic, however it is typed.
    pub fn heading<'b>(&self, name: &'b str, headings: &'b [String]) -> &'b str {
        match self.describes_rows(name) || headings.iter().any(|it| same_name(it, name)) {
            true => name,
            false => find_target(headings.iter().map(String::as_str), name).unwrap_or(name),
        }
    }

    /// The columns to gather from a file with these `headings`. Only those whose places
    /// `may_hold_results` are searched for a panel.
    pub fn among<'b>(
        &'b self,
        headings: &'b [String],
        may_hold_results: impl Fn(usize) -> bool,
    ) -> Vec<&'b str> {
        let has = |name: &str| {
            let heading = self.heading(name, headings);
            headings.iter().any(|known| same_name(known, heading))
        };
        let mut names = Vec::from_iter(self.required().chain(self.optional().filter(|it| has(it))));
        let (rules, options) = (&self.rules, self.options);
        let is_long = options.target_column.is_some();
        let lacks_results = self.named.is_empty() && !rules.label.as_deref().is_some_and(has);
        let searches_all = self.seeks_targets()
            && !rules.tests().iter().any(|name| has(name))
            && (lacks_results || !is_long && !rules.target_column.as_deref().is_some_and(has))
            || self.reads_labels && is_long && self.named.is_empty() && !self.is_panel;
        let searches = self.reads_labels && options.panel && !is_long && !self.has_model;
        for (place, heading) in headings.iter().enumerate() {
            if (searches_all || searches)
                && self.is_open(heading)
                && find_target(names.iter().copied(), heading).is_none()
                && (searches_all || may_hold_results(place))
            {
                names.push(heading);
            }
        }
        names
    }

    /// The columns to gather from `sheet`.
    pub fn in_sheet<'b>(&'b self, sheet: &'b Sheet) -> Vec<&'b str> {
        let headings = sheet.header().names();
        self.among(headings, |column| {
            let cells = sheet.rows().iter().map(|row| row.text(column));
            self.may_hold_results(&headings[column], cells)
        })
    }

    pub fn may_hold_results<'c>(&self, name: &str, cells: impl Iterator<Item = &'c str>) -> bool {
        let cells = tally(cells);
        self.has_rule_for(name)
            || Likeness::of(&cells, &self.rules) >= Likeness::Most
            || are_measurements(&cells)
    }

    pub fn has_rule_for(&self, name: &str) -> bool {
        (self.rules.breakpoints.as_ref()).is_some_and(|table| table.covers(name))
    }

    /// The headings of a table of spectra that its first rows, or their names, show to be of results.
    pub fn results_in(&self, table: &Table) -> Vec<String> {
        let tests = self.rules.tests().iter().map(String::as_str);
        let holds_results = |(column, name): &(usize, &String)| {
            let cells = || table.preview().map(|row| row.text(*column));
            let has_numbers = table.preview().any(|row| row.number(*column).is_ok());
            // A feature is named by its mass or its number, and an antibiotic is not.
            let is_untested =
                !name.contains(|c: char| c.is_ascii_digit()) && cells().all(is_missing);
            self.has_rule_for(name)
                || find_target(tests.clone(), name).is_some()
                || self.options.panel
                    && (is_untested
                        || cells().any(|cell| cell.starts_with(['<', '>', '≤', '≥']))
                        || !has_numbers
                            && Likeness::of(&tally(cells()), &self.rules) >= Likeness::Most)
        };
        let headings = table.header().names().iter().enumerate();
        let open =
            headings.filter(|(_, name)| name.contains(char::is_alphabetic) && self.is_open(name));
        open.filter(holds_results)
            .map(|(_, name)| name.clone())
            .collect()
    }

    /// Refuses `names` that are not among a model's targets.
    pub fn check_known(&self, names: &[String]) -> Result<()> {
        let targets = self.rules.targets.iter().map(String::as_str);
        match (names.iter()).find(|name| find_target(targets.clone(), name).is_none()) {
            Some(name) => Err(Error::Options(format!(
                "the model has no target {name:?}; its targets are {}",
                name_some(targets)
            ))),
            None => Ok(()),
        }
    }
}

/// Whether there are cells, and those that are not missing look like MICs.
pub(crate) fn are_measurements(cells: &Tally) -> bool {
    let filled = Vec::from_iter(cells.keys().copied().filter(|it| !is_missing_label(it)));
    look_like_mics(&filled)
}
