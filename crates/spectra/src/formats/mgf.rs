//! Mascot generic format: peak lists, each between `BEGIN IONS` and `END IONS`.

use std::ops::ControlFlow;

use ferulic_tables::DecimalMark;

use super::entry::Entry;
use super::points::Points;
use super::refusal::{FRAGMENTS, excerpt};
use super::spot;

/// Writers that have no precursor put 0 or 1 in its place.
const LIGHTEST_PRECURSOR: f64 = 50.0;

/// Whether text that starts so is MGF: only comments and settings come before the first list.
pub(crate) fn recognise(head: &str) -> bool {
    let first = lines(head).find(|(_, line)| !line.contains('='));
    first.is_some_and(|(_, line)| line.eq_ignore_ascii_case("BEGIN IONS"))
}

/// Gives each list to `sink`, in order, until it breaks.
pub(crate) fn read(
    text: &str,
    sink: &mut dyn FnMut(Entry, Result<Points, String>) -> ControlFlow<()>,
) -> Result<(), String> {
    let (mut open, mut count) = (None::<List>, 0);
    for (number, line) in lines(text) {
        let begins = line.eq_ignore_ascii_case("BEGIN IONS");
        match &mut open {
            None if begins => open = Some(List::default()),
            None if line.contains('=') => {}
            None => {
                return Err(format!(
                    "line {number} is in no list; mend it, or export the file again"
                ));
            }
            Some(_) if begins => {
                return Err(format!(
                    "END IONS is missing before line {number}; export the file again"
                ));
            }
            Some(list) if line.eq_ignore_ascii_case("END IONS") => {
                count += 1;
                let (entry, points) = std::mem::take(list).finish(count);
                open = None;
                if sink(entry, points).is_break() {
                    break;
                }
            }
            Some(list) => list.add(number, line),
        }
    }
    open.map_or(Ok(()), |_| Err("the file ends early; copy it again".into()))
}

/// The lines that say something, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = text
        .find(['\n', '\r'])
        .filter(|&at| !text[at..].starts_with("\r\n"));
    let end = end.map_or('\n', |at| char::from(text.as_bytes()[at]));
    let lines = (1..).zip(text.split(end).map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';', '!', '/']))
}

#[derive(Default)]
struct List {
    title: String,
    has_precursor: bool,
    level: Option<usize>,
    points: Points,
    fault: Option<String>,
}

impl List {
    fn add(&mut self, number: usize, line: &str) {
        fn numbers(text: &str) -> impl Iterator<Item = f64> {
            let cells = text.split_whitespace();
            cells.map_while(|cell| DecimalMark::Unknown.parse(cell).ok())
        }
        if let Some((key, value)) = line.split_once('=') {
            match key.trim().to_ascii_uppercase().as_str() {
                "TITLE" => self.title = value.trim().into(),
                "PEPMASS" => self.has_precursor = numbers(value).next() >= Some(LIGHTEST_PRECURSOR),
                "MSLEVEL" => self.level = value.trim().parse().ok(),
                _ => {}
            }
            return;
        }
        let mut numbers = numbers(line);
        if let Some((mz, intensity)) = numbers.next().zip(numbers.next()) {
            self.points.mz.push(mz);
            self.points.intensity.push(intensity);
        } else if self.fault.is_none() {
            let line = excerpt(line);
            self.fault = Some(format!(
                "line {number}: {line} is not an m/z and an intensity; mend it"
            ));
        }
    }

    fn finish(self, count: usize) -> (Entry, Result<Points, String>) {
        let is_name = !self.title.is_empty() && self.title != count.to_string();
        let entry = Entry {
            position: spot::plain(&self.title).or_else(|| spot::in_path(&self.title)),
            id: if is_name {
                self.title
            } else {
                count.to_string()
            },
            is_name,
            ..Entry::default()
        };
        let is_fragment = self.level.map_or(self.has_precursor, |level| level > 1);
        let fault = is_fragment.then(|| FRAGMENTS.into()).or(self.fault);
        (entry, fault.map_or(Ok(self.points), Err))
    }
}
