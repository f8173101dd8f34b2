//! A table of breakpoints, and the rules in it that apply.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::Path;

use ferulic_spectra::{Error, Result};
use ferulic_tables::{Encoding, Hints, Sheet, is_missing, sameness_key};
use serde::{Deserialize, Serialize};

use super::measurement::{Measurement, Method};
use crate::spelling::{Phenotype, target_key};

/// The limits of S and R for each antibiotic, as EUCAST's tables state them.
///
/// An MIC is S if it is at most the first limit, and R if it is above the second. A zone diameter is
/// S if it is at least the first, and R if it is below the second. Between them is I.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Breakpoints(Vec<Rule>);

// Neither a table nor JSON can give a limit that is not a number.
impl Eq for Breakpoints {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    antibiotic: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub species: Option<String>,
    pub method: Method,
    susceptible: f64,
    resistant: f64,
}

impl Breakpoints {
    /// Reads a sheet with the columns `antibiotic`, `susceptible` and `resistant`, and perhaps
    /// `species` and `method`.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self> {
        const COLUMNS: [&str; 3] = ["antibiotic", "susceptible", "resistant"];
        let sheet = Sheet::open(path, Hints::expecting(&COLUMNS).encoded(encoding))?;
        let header = sheet.header();
        let [antibiotic, susceptible, resistant] = COLUMNS.map(|name| header.require(name));
        let (antibiotic, susceptible, resistant) = (antibiotic?, susceptible?, resistant?);
        let (species, method) = (header.find("species")?, header.find("method")?);
        let (mut rules, mut seen) = (Vec::<Rule>::new(), HashMap::new());
        for row in sheet.rows() {
            let cell = |column: Option<usize>| Some(row.text(column?)).filter(|it| !is_missing(it));
            let (line, name) = (row.line(), row.text(antibiotic));
            let refuse = |problem: String| {
                Error::Table(ferulic_tables::Error::Line {
                    path: path.to_owned(),
                    line,
                    problem: format!("in the breakpoints for {name:?}, {problem}"),
                })
            };
            let method = cell(method).map_or(Ok(Method::Mic), |text| {
                Method::of(text)
                    .ok_or_else(|| refuse(format!("the method {text:?} is neither mic nor disk")))
            })?;
            // A sign is welcome if it says what is meant anyway. CLSI's `≥4` for R does not.
            let limit = |column: usize, side: Ordering, includes_value: bool| {
                let (text, heading) = (row.text(column), &header.names()[column]);
                let side = if method == Method::Mic {
                    side
                } else {
                    side.reverse()
                };
                match Measurement::parse(text, header.decimal_mark()) {
                    Some(it)
                        if it.side.is_eq()
                            || (it.side, it.includes_value) == (side, includes_value) =>
                    {
                        Ok(it.value)
                    }
                    Some(_) => Err(refuse(format!(
                        "{text:?} in column {heading:?} has another sign than EUCAST's; give the limits of S ≤ and R > for an MIC, \
                         or of S ≥ and R < for the method disk"
                    ))),
                    None => Err(refuse(format!(
                        "{text:?} in column {heading:?} is not a number; correct it or remove the row"
                    ))),
                }
            };
            let rule = Rule {
                antibiotic: name.to_owned(),
                species: cell(species).map(str::to_owned),
                method,
                susceptible: limit(susceptible, Ordering::Less, true)?,
                resistant: limit(resistant, Ordering::Greater, false)?,
            };
            rule.check().map_err(refuse)?;
            let key = (target_key(name), rule.species.as_deref().map(words), method);
            let (first, at) = *seen.entry(key).or_insert((line, rules.len()));
            match rules.get(at) {
                Some(known) if known.limits() == rule.limits() => {}
                Some(_) => {
                    return Err(refuse(format!("line {first} gives other limits; keep one")));
                }
                None => rules.push(rule),
            }
        }
        match rules.is_empty() {
            true => Err(Error::input(path, "the table of breakpoints has no rows")),
            false => Ok(Self(rules)),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.0.iter().try_for_each(|rule| {
            rule.check().map_err(|problem| {
                Error::Invalid(format!(
                    "in the breakpoints for {:?}, {problem}",
                    rule.antibiotic
                ))
            })
        })
    }

    pub(super) fn antibiotics(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|rule| rule.antibiotic.as_str())
    }

    pub(crate) fn covers(&self, name: &str) -> bool {
        !self.rules_for(name).0.is_empty()
    }

    /// The rules for an antibiotic, and the method if `name` adds it, as `Oxacillin MIC` does.
    pub(super) fn rules_for(&self, name: &str) -> (Vec<&Rule>, Option<Method>) {
        let cuts = name.match_indices([' ', '_', '(', '[', '.', '-']);
        let parts = cuts.map(|(at, _)| name.split_at(at));
        let parts = parts.flat_map(|(before, after)| [(before, after), (after, before)]);
        let with_methods =
            parts.filter_map(|(drug, method)| Some((drug, Some(Method::of(method)?))));
        let rules = |(drug, method): (&str, _)| {
            let key = target_key(drug.trim_start_matches('-'));
            let own = self
                .0
                .iter()
                .filter(|rule| target_key(&rule.antibiotic) == key);
            Some((Vec::from_iter(own), method)).filter(|(own, _)| !own.is_empty())
        };
        let mut readings = [(name, None)].into_iter().chain(with_methods);
        readings.find_map(rules).unwrap_or_default()
    }
}

impl Rule {
    fn limits(&self) -> [f64; 2] {
        [self.susceptible, self.resistant].map(|limit| self.method.exact(limit))
    }

    fn check(&self) -> Result<(), String> {
        let [susceptible, resistant] = self.limits();
        let (s, r) = (self.susceptible, self.resistant);
        match self.method {
            _ if is_missing(&self.antibiotic) => Err("the antibiotic has no name".into()),
            _ if !(s > 0.0 && r > 0.0 && (s + r).is_finite()) => {
                Err("a limit is not above 0".into())
            }
            Method::Mic if susceptible > resistant => Err(format!(
                "the MIC for S, {s}, is above that for R, {r}; swap them, or if they are diameters give the method disk"
            )),
            Method::Disk if susceptible < resistant => Err(format!(
                "the diameter for S, {s}, is below that for R, {r}; swap them"
            )),
            _ => Ok(()),
        }
    }

    /// Every category that `measured` may be in.
    pub fn categories(&self, measured: &Measurement) -> Vec<Phenotype> {
        let ([s, r], [least, most]) = (self.limits(), measured.range(self.method));
        let reached = match self.method {
            Method::Mic => [least <= s, s < r && most > s && least <= r, most > r],
            Method::Disk => [most >= s, r < s && least < s && most >= r, least < r],
        };
        let all = [
            Phenotype::Susceptible,
            Phenotype::Intermediate,
            Phenotype::Resistant,
        ];
        all.into_iter().filter(|&it| reached[it as usize]).collect()
    }

    /// How closely it is for `species`, if it is at all: higher is closer.
    pub fn fit(&self, species: Option<&str>) -> Option<u8> {
        let Some(own) = &self.species else {
            return Some(0);
        };
        let (own, other) = (words(own), words(species?));
        let is_initial = |a: &String, b: &String| a.len() == 1 && b.starts_with(a);
        match (own.split_first()?, other.split_first()?) {
            _ if own == other => Some(4),
            ((genus, []), (other, _)) => (genus == other).then_some(1),
            // A subspecies or a complex falls under its species.
            ((a, own), (b, other))
                if !other.starts_with(own) || a != b && !is_initial(a, b) && !is_initial(b, a) =>
            {
                None
            }
            ((_, own), (_, other)) => Some(2 + u8::from(own == other)),
        }
    }
}

/// The words of a species' name, without the `spp.` that stands for a whole genus.
fn words(species: &str) -> Vec<String> {
    let key = sameness_key(species);
    let words = key
        .split([' ', '.'])
        .filter(|word| !["", "sp", "spp"].contains(word));
    words.map(str::to_owned).collect()
}
