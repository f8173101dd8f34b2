//! Conditions that select rows.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use ferulic_spectra::Error;
use ferulic_tables::{BadCell, Column, DecimalMark, NumberError, period, same_name};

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
        let period = period(text);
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
            Error::Options(format!(
                "{text:?} is not a condition; write COLUMN=A,B or COLUMN!=A, or with numbers \
                 (a decimal point, no thousands separator) or dates (year first) COLUMN>=5 or COLUMN=2017-06-01..2018-03-31"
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
    /// Keeps the rows whose cell in `column` is `value`, whatever signs either holds.
    pub fn equal_to(column: &str, value: &str) -> Self {
        Self {
            text: format!("{column}={value}"),
            column: column.to_owned(),
            test: Test::OneOf {
                values: value.to_owned(),
                negated: false,
            },
        }
    }

    /// The column that it is about.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The values asked for by name, where no cell is the whole list.
    pub(crate) fn values(&self) -> Vec<&str> {
        match &self.test {
            Test::OneOf { values, .. } => values.split(',').map(str::trim).collect(),
            Test::Within(_) => Vec::new(),
        }
    }

    /// Refuses a list such as `0,5`, where that is also one number of the `column`.
    pub(crate) fn check_commas(&self, column: &Column) -> Result<(), Error> {
        let Test::OneOf { values, .. } = &self.test else {
            return Ok(());
        };
        let listed: Vec<&str> = values.split(',').collect();
        for pair in listed.windows(2).map(|pair| pair.join(",")) {
            let readings =
                [DecimalMark::Comma, DecimalMark::Point].map(|mark| mark.parse::<f64>(&pair));
            let is_there = |number: &f64| {
                (0..column.cells().len()).any(|row| column.number(row) == Ok(*number))
            };
            if let Some(number) = readings
                .into_iter()
                .flatten()
                .filter(|number| number.fract() != 0.0 || *number >= 1000.0)
                .find(is_there)
            {
                return Err(Error::Options(format!(
                    "in the condition {self}, {pair} may be one number or a list of two; write {number} for the number, or \"{}\" for the list",
                    pair.replace(',', ", ")
                )));
            }
        }
        Ok(())
    }

    /// Whether each cell meets the condition. A missing value is in no range.
    pub(crate) fn select(&self, column: &Column) -> Result<Vec<bool>, BadCell> {
        let (whole, negated) = match &self.test {
            Test::Within(bounds) => return within(bounds, column),
            Test::OneOf { values, negated } => (values, *negated),
        };
        let listed = self.values();
        let rows = 0..column.cells().len();
        // `date=2018-03` means all that month, however the dates are spelled.
        let periods: Option<Vec<_>> = listed.iter().map(|value| period(value)).collect();
        if let Some(periods) = periods.filter(|_| column.holds_dates()) {
            let is_listed = |day| {
                periods
                    .iter()
                    .any(|&(first, last)| (first..=last).contains(&day))
            };
            return Ok(Vec::from_iter(
                column
                    .dates()?
                    .into_iter()
                    .map(|day| day.is_some_and(is_listed) != negated),
            ));
        }
        // From 2^53 on, long ids that differ would be one number.
        let is_exact = |number: &f64| number.abs() < 1e15;
        let numbers = Vec::from_iter(
            listed
                .iter()
                .flat_map(|value| value.parse::<f64>())
                .filter(is_exact),
        );
        let passes = |row: usize| {
            let cell = &column.cells()[row];
            let is_listed = match column.number(row) {
                Ok(number) if numbers.contains(&number) => true,
                Err(cause @ NumberError::Ambiguous) if !numbers.is_empty() => {
                    let problem = format!("{cell:?} {cause}");
                    return Err(BadCell { row, problem });
                }
                // `ward=` stands for every kind of missing value.
                Err(NumberError::Missing) if listed.contains(&"") => true,
                _ => same_name(whole, cell) || listed.iter().any(|value| same_name(cell, value)),
            };
            Ok(is_listed != negated)
        };
        rows.map(passes).collect()
    }
}

fn within(bounds: &[Bound], column: &Column) -> Result<Vec<bool>, BadCell> {
    let numbers: Option<Vec<_>> = bounds
        .iter()
        .map(|bound| bound.number.map(|n| (n, n)))
        .collect();
    let periods: Option<Vec<_>> = bounds
        .iter()
        .map(|bound| bound.period.map(|(a, z)| (a as f64, z as f64)))
        .collect();
    let (limits, values) = match (numbers, periods) {
        (numbers, Some(periods)) if numbers.is_none() || column.holds_dates() => {
            let days = column.dates()?.into_iter();
            (periods, days.map(|day| day.map(|day| day as f64)).collect())
        }
        (Some(numbers), _) => (numbers, column.numbers()?),
        (None, _) => {
            let problem = "the ends of the range must both be numbers, or both dates".to_owned();
            return Err(BadCell { row: 0, problem });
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
