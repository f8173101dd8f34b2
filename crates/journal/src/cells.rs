//! Values as the tables hold them. What is read is checked, since anyone can edit the file.

use ferulic_answers::{Decision, Referral};
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::Row;
use serde::Serialize;

use crate::error::{Error, Result};

pub(crate) const PROGRAM_VERSION: &str = env!("CARGO_PKG_VERSION");
const SECONDS_A_DAY: i64 = 86_400;

pub(crate) fn now() -> String {
    Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// In days since 1970, of a time that starts with its date.
pub(crate) fn day_of(time: &str) -> Option<i64> {
    let date: Date = time.get(..10)?.parse().ok()?;
    Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs() / SECONDS_A_DAY)
}

/// [`day_of`] for times that come by the million, and mostly on the day of the one before.
#[derive(Default)]
pub(crate) struct Days(String, Option<i64>);

impl Days {
    pub fn of(&mut self, time: Option<&str>) -> Option<i64> {
        let date = time?.get(..10)?;
        if date != self.0 {
            *self = Self(date.into(), day_of(date));
        }
        self.1
    }
}

pub(crate) fn spell_day(day: i64, format: &str) -> String {
    let start = Timestamp::from_second(day * SECONDS_A_DAY);
    start.unwrap_or_default().strftime(format).to_string()
}

/// The first and last day of what the option `name` says.
pub(crate) fn period(name: &str, text: Option<&str>) -> Result<Option<(i64, i64)>> {
    let parse = |text: &str| {
        ferulic_tables::period(text.trim()).ok_or_else(|| {
            Error::Options(format!(
                "the option `{name}` is {text:?}; write a day as 2024-03-25, or a month as 2024-03"
            ))
        })
    };
    text.map(parse).transpose()
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("keys are text")
}

/// NULL for an empty list.
pub(crate) fn list(values: &[String]) -> Option<String> {
    (!values.is_empty()).then(|| json(&values))
}

pub(crate) fn blob(numbers: &[f64]) -> Option<Vec<u8>> {
    (!numbers.is_empty()).then(|| numbers.iter().flat_map(|it| it.to_le_bytes()).collect())
}

pub(crate) fn integer(place: impl Into<Option<usize>>) -> Option<i64> {
    place.into().map(|place| place as i64)
}

/// The cells of a row that has been read.
pub(crate) trait Cells {
    fn text(&self, column: usize) -> Result<Option<&str>>;

    /// A place among so many things.
    fn place(&self, column: usize, count: usize) -> Result<Option<usize>>;

    /// None at all, or so many.
    fn numbers(&self, column: usize, count: usize) -> Result<Vec<f64>>;

    fn count(&self, column: usize) -> Result<usize> {
        Ok(self.place(column, u32::MAX as usize)?.unwrap_or_default())
    }

    fn list(&self, column: usize) -> Result<Vec<String>> {
        Ok(self
            .text(column)?
            .map(serde_json::from_str)
            .transpose()?
            .unwrap_or_default())
    }

    fn set(&self, column: usize, classes: usize) -> Result<Option<Vec<usize>>> {
        let parse = |text: &str| {
            let class = |cell: &str| cell.trim().parse().ok().filter(|&class| class < classes);
            let set: Option<_> = text
                .trim_matches(['[', ']'])
                .split_terminator(',')
                .map(class)
                .collect();
            set.ok_or_else(|| Error::damaged("a set holds an unknown class"))
        };
        self.text(column)?.map(parse).transpose()
    }

    fn referral(&self, column: usize) -> Result<Option<Referral>> {
        use Referral::*;
        let all = [
            Ambiguous,
            MembersDisagree,
            NoClassFits,
            Unfamiliar,
            PoorQuality,
            NotApplicable,
            Unreadable,
        ];
        named(self.text(column)?, &all, Referral::name)
    }

    fn decision(&self, column: usize) -> Result<Option<Decision>> {
        use Decision::*;
        named(
            self.text(column)?,
            &[Susceptible, Resistant, Refer, Intermediate],
            Decision::name,
        )
    }
}

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Option<&str>> {
        self.get_ref(column)?
            .as_str_or_null()
            .map_err(Error::damaged)
    }

    fn place(&self, column: usize, count: usize) -> Result<Option<usize>> {
        let check = |number: i64| {
            let place = usize::try_from(number).ok().filter(|&place| place < count);
            place.ok_or_else(|| Error::damaged(format!("the number {number} is out of range")))
        };
        self.get::<_, Option<i64>>(column)?.map(check).transpose()
    }

    fn numbers(&self, column: usize, count: usize) -> Result<Vec<f64>> {
        let bytes = self
            .get_ref(column)?
            .as_blob_or_null()
            .map_err(Error::damaged)?;
        match bytes.unwrap_or_default().as_chunks() {
            (numbers, []) if [0, count].contains(&numbers.len()) => Ok(numbers
                .iter()
                .map(|&bytes| f64::from_le_bytes(bytes))
                .collect()),
            _ => Err(Error::damaged("a list of numbers has the wrong length")),
        }
    }
}

fn named<T: Copy>(text: Option<&str>, all: &[T], name: fn(T) -> &'static str) -> Result<Option<T>> {
    let find = |text: &str| {
        let found = all.iter().copied().find(|&it| name(it) == text);
        found.ok_or_else(|| Error::damaged(format!("{text:?} is no referral or decision")))
    };
    text.map(find).transpose()
}
