//! Conditions that select rows.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use ferulic_tables::same_name;

use super::dates::{self, BadCell};
use super::spelling::plain_number;
use super::{DateOrder, is_missing};
use crate::Error;

/// A condition on one column, parsed from text.
///
/// | Text | Keeps rows whose cell is |
/// |---|---|
/// | `ward=ICU,A3` | one of these values, in any letter case |
/// | `ward!=ICU,A3` | none of them |
/// | `age>=18`, also `>`, `<=` and `<` | such a number or date |
/// | `date=2017-06..2018` | in this range, both ends included; either may be left out |
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    text: String,
    column: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    OneOf { values: String, negated: bool },
    Within(Vec<Bound>),
}

#[derive(Clone, Debug, PartialEq)]
struct Bound {
    /// `2018` is both a number and a period; the column decides which.
    number: Option<f64>,
    period: Option<(i64, i64)>,
    /// The side on which cells pass.
    side: Ordering,
    inclusive: bool,
}

impl Bound {
    fn new(text: &str, side: Ordering, inclusive: bool) -> Option<Self> {
        let text = text.trim();
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        let period = dates::period(text).or(dates::compact(text).map(|day| (day, day)));
        (number.is_some() || period.is_some()).then_some(Self {
            number,
            period,
            side,
            inclusive,
        })
    }

    fn passes(&self, value: f64, (first, last): (f64, f64)) -> bool {
        match (value < first, value > last) {
            (true, _) => self.side == Ordering::Less,
            (_, true) => self.side == Ordering::Greater,
            _ => self.inclusive,
        }
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parsed = text.find(['=', '<', '>']).and_then(|at| {
            let at = at - usize::from(text[..at].ends_with('!'));
            let (column, test) = (text[..at].trim(), Test::parse(&text[at..])?);
            (!column.is_empty()).then(|| Self {
                text: text.to_owned(),
                column: column.to_owned(),
                test,
            })
        });
        parsed.ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a condition; write COLUMN=A,B or COLUMN!=A, or with numbers or \
                 dates (year first) COLUMN>=5 or COLUMN=2017-06-01..2018-03-31"
            ))
        })
    }
}

impl Test {
    fn parse(text: &str) -> Option<Self> {
        let one_of = |values: &str, negated| Self::OneOf {
            values: values.trim().to_owned(),
            negated,
        };
        if let Some(values) = text.strip_prefix("!=") {
            return (!values.contains("..")).then(|| one_of(values, true));
        }
        for (sign, side) in [('<', Ordering::Less), ('>', Ordering::Greater)] {
            if let Some(rest) = text.strip_prefix(sign) {
                let bound = rest.strip_prefix('=');
                return Some(Self::Within(vec![Bound::new(
                    bound.unwrap_or(rest),
                    side,
                    bound.is_some(),
                )?]));
            }
        }
        let values = text.strip_prefix("==").or(text.strip_prefix('='))?;
        let Some((from, to)) = values.split_once("..") else {
            return Some(one_of(values, false));
        };
        let ends = [(from, Ordering::Greater), (to, Ordering::Less)].into_iter();
        let bounds = ends
            .filter(|(end, _)| !end.trim().is_empty())
            .map(|(end, side)| Bound::new(end, side, true));
        bounds
            .collect::<Option<Vec<_>>>()
            .filter(|bounds| !bounds.is_empty())
            .map(Self::Within)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Filter {
    pub(super) fn column(&self) -> &str {
        &self.column
    }

    /// The values asked for by name, where no cell is the whole list.
    pub(super) fn values(&self) -> Vec<&str> {
        match &self.test {
            Test::OneOf { values, .. } => values.split(',').map(str::trim).collect(),
            Test::Within(_) => Vec::new(),
        }
    }

    /// Whether each of `cells` meets the condition. A missing value is in no range.
    pub(super) fn select(
        &self,
        cells: &[String],
        order: Option<DateOrder>,
    ) -> Result<Vec<bool>, BadCell> {
        match &self.test {
            Test::Within(bounds) => within(bounds, cells, order),
            Test::OneOf { values, negated } => {
                let listed = self.values();
                // `date=2018-03` means all that month, however the dates are spelled.
                let periods: Option<Vec<_>> =
                    listed.iter().map(|value| dates::period(value)).collect();
                let dated = match periods {
                    Some(periods) if dates::are_spelled_out(cells) => {
                        Some((periods, dates::parse_column(cells, order)?))
                    }
                    _ => None,
                };
                let is_listed = |row: usize| match &dated {
                    Some((periods, days)) => days[row].is_some_and(|day| {
                        periods
                            .iter()
                            .any(|&(first, last)| (first..=last).contains(&day))
                    }),
                    None => {
                        same_name(values, &cells[row])
                            || listed.iter().any(|value| is_value(&cells[row], value))
                    }
                };
                Ok((0..cells.len())
                    .map(|row| is_listed(row) != *negated)
                    .collect())
            }
        }
    }
}

pub(super) fn is_value(cell: &str, value: &str) -> bool {
    same_name(plain_number(cell), plain_number(value))
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok()
}

fn within(
    bounds: &[Bound],
    cells: &[String],
    order: Option<DateOrder>,
) -> Result<Vec<bool>, BadCell> {
    let filled = || {
        cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| !is_missing(cell))
    };
    let text = filled().find(|(_, cell)| number(cell).is_none());
    let are_dates = text.is_some() || filled().all(|(_, cell)| dates::compact(cell).is_some());
    let numbers: Option<Vec<_>> = bounds
        .iter()
        .map(|bound| bound.number.map(|n| (n, n)))
        .collect();
    let periods: Option<Vec<_>> = bounds
        .iter()
        .map(|b| b.period.map(|(a, z)| (a as f64, z as f64)))
        .collect();
    let (limits, values): (_, Vec<Option<f64>>) = match (numbers, periods, text) {
        (numbers, Some(periods), _) if are_dates || numbers.is_none() => {
            let days = dates::parse_column(cells, order)?;
            (
                periods,
                days.into_iter()
                    .map(|day| day.map(|day| day as f64))
                    .collect(),
            )
        }
        (Some(numbers), _, None) => (
            numbers,
            cells
                .iter()
                .map(|cell| number(cell).filter(|n| !n.is_nan()))
                .collect(),
        ),
        (.., text) => {
            let row = text.map_or(0, |(row, _)| row);
            let cell = cells.get(row).map_or("", String::as_str);
            let problem = format!(
                "{cell:?} cannot be compared with the condition; both must be numbers, or both dates"
            );
            return Err(BadCell { row, problem });
        }
    };
    let passes = |value| {
        bounds
            .iter()
            .zip(&limits)
            .all(|(bound, &limit)| bound.passes(value, limit))
    };
    Ok(values
        .into_iter()
        .map(|value| value.is_some_and(passes))
        .collect())
}
