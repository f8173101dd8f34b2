//! Columns of dates, however they are spelled.

use jiff::civil::Date;

use crate::error::BadCell;
use crate::number::DecimalMark;
use crate::sameness::is_missing;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const ORDERS: [DateOrder; 3] = [
    DateOrder::DayFirst,
    DateOrder::MonthFirst,
    DateOrder::YearFirst,
];
/// Excel's serial numbers for the years 1927 to 2173, and the one for 1970-01-01.
const EXCEL_SERIALS: std::ops::Range<f64> = 10_000.0..100_000.0;
const EXCEL_EPOCH: i64 = 25_569;

/// The order of the parts of a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day.
    YearFirst,
}

/// Each cell in days since 1970-01-01, or `None` where it is missing.
///
/// One order must fit the whole column. If several do, and disagree, the user has to choose.
pub(crate) fn parse_column(
    cells: &[String],
    order: Option<DateOrder>,
) -> Result<Vec<Option<i64>>, BadCell> {
    let is_given = order.is_some();
    let read = |order| -> Result<Vec<Option<i64>>, usize> {
        let days = cells
            .iter()
            .enumerate()
            .map(|(row, cell)| match is_missing(cell) {
                true => Ok(None),
                false => parse(cell, order, is_given).map(Some).ok_or(row),
            });
        days.collect()
    };
    let mut readings = Vec::new();
    let mut farthest = 0;
    for candidate in ORDERS
        .into_iter()
        .filter(|&one| order.is_none_or(|given| given == one))
    {
        match read(candidate) {
            Ok(days) => readings.push(days),
            Err(row) => farthest = farthest.max(row),
        }
    }
    let Some(days) = readings.pop() else {
        let problem = format!(
            "{:?} is not a date, or not in the order of the others; write it as 2024-03-31",
            cells[farthest]
        );
        return Err(BadCell {
            row: farthest,
            problem,
        });
    };
    match (0..cells.len()).find(|&row| readings.iter().any(|other| other[row] != days[row])) {
        None => Ok(days),
        Some(row) => {
            let problem = format!(
                "the date {:?} can be read in more than one order; give the option `date_order` dmy, mdy or ymd",
                cells[row]
            );
            Err(BadCell { row, problem })
        }
    }
}

/// Whether most of `cells` are dates, and could not just as well be plain numbers.
pub(crate) fn are_spelled_out(cells: &[String]) -> bool {
    let filled = || cells.iter().filter(|cell| !is_missing(cell));
    let is_date = |cell: &&String| {
        let is_plain = cell.parse::<f64>().is_ok() && compact(cell).is_none();
        !is_plain
            && ORDERS
                .iter()
                .any(|&order| parse(cell, order, true).is_some())
    };
    2 * filled().filter(is_date).count() > filled().count()
}

/// The one order in which all of `cells` are dates, if there is just one.
pub(crate) fn evident_order(cells: &[String]) -> Option<DateOrder> {
    let fits = |&order: &DateOrder| {
        cells
            .iter()
            .all(|cell| is_missing(cell) || parse(cell, order, false).is_some())
    };
    let mut fitting = ORDERS.into_iter().filter(fits);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// The first and last day, counted from 1970-01-01, of a year, month or day that is written year
/// first: `2018`, `2018-03`, `2018-03-25` or `20180325`.
pub fn period(text: &str) -> Option<(i64, i64)> {
    if let Some(day) = compact(text) {
        return Some((day, day));
    }
    let parts: Vec<&str> = text.split(['-', '/']).collect();
    let year = parts[0].parse().ok().filter(|_| parts[0].len() == 4)?;
    let part = |index: usize| parts.get(index).map_or(Some(1), |part| part.parse().ok());
    let first = Date::new(year, part(1)?, part(2)?).ok()?;
    let last = match parts.len() {
        1 => first.last_of_year(),
        2 => first.last_of_month(),
        3 => first,
        _ => return None,
    };
    Some((days(first), days(last)))
}

/// A date written without separators, such as `20240331`.
fn compact(cell: &str) -> Option<i64> {
    let digits: u32 = cell
        .parse()
        .ok()
        .filter(|digits| (19_000_000..22_000_000).contains(digits))?;
    day(digits / 10_000, digits / 100 % 100, digits % 100)
}

fn parse(cell: &str, order: DateOrder, is_given: bool) -> Option<i64> {
    let text = without_time(cell).to_lowercase();
    if let Some((day, _)) = period(&text) {
        return Some(day);
    }
    if let Ok(serial) = DecimalMark::Unknown.parse::<f64>(&text)
        && EXCEL_SERIALS.contains(&serial)
    {
        return Some(serial as i64 - EXCEL_EPOCH);
    }
    let parts = text
        .split(['-', '/', '.', ' ', ','])
        .filter(|part| !part.is_empty());
    let [a, b, c] = parts.collect::<Vec<_>>()[..] else {
        return None;
    };
    let short_year = c.len() <= 2;
    let (year, month, date) = match order {
        _ if a.len() == 4 && month_named(a).is_none() => (a, b, c),
        _ if month_named(a).is_some() => (c, a, b),
        // Unless told so, nobody puts a short year first but with hyphens and a numbered month.
        DateOrder::YearFirst
            if short_year
                && (is_given || text.matches('-').count() == 2 && month_named(b).is_none()) =>
        {
            (a, b, c)
        }
        _ if month_named(b).is_some() => (c, b, a),
        DateOrder::YearFirst => return None,
        // Where dates have dots, the day comes first.
        DateOrder::MonthFirst if is_given || !text.contains('.') => (c, a, b),
        _ => (c, b, a),
    };
    let year = match (year.len(), year.parse().ok()?) {
        (2, short @ 0..69) => 2000 + short,
        (2, short) => 1900 + short,
        (4, full) => full,
        _ => return None,
    };
    let date = date.trim_end_matches(char::is_alphabetic).parse().ok()?;
    day(year, month_named(month).or(month.parse().ok())?, date)
}

fn without_time(cell: &str) -> &str {
    let time = cell
        .find(':')
        .and_then(|colon| cell[..colon].rfind([' ', 'T']));
    time.map_or(cell, |start| cell[..start].trim_end_matches([' ', ',']))
}

fn month_named(word: &str) -> Option<u32> {
    let found = MONTHS
        .iter()
        .zip(1..)
        .find(|(name, _)| word.len() >= 3 && name.starts_with(word));
    found.map(|(_, number)| number)
}

fn day(year: u32, month: u32, day: u32) -> Option<i64> {
    let date = Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    );
    date.ok().map(days)
}

fn days(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24
}
