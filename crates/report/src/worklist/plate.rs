//! Target plates, and the spots on them.

use std::collections::BTreeMap;
use std::fmt;

use super::action::Action;
use crate::words::short;

/// Rows and columns of the two slides of 48 spots.
const SMALL: [(u8, u8); 2] = [(6, 8), (12, 4)];
/// The same for 96 and 384 spots, and for all that a position can name.
const LARGE: [(u8, u8); 3] = [(8, 12), (16, 24), (16, 48)];

/// Counted from 0. Sorts in plate order: A1, A2, and then B1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    row: u8,
    column: u8,
}

impl Spot {
    /// From a position such as `D5`. An instrument's own spelling has no place on a plate.
    pub(super) fn parse(position: &str) -> Option<Self> {
        let (letter, number) = position.split_at_checked(1)?;
        let spot = Self {
            row: letter.as_bytes()[0].checked_sub(b'A')?,
            column: number.parse::<u8>().ok()?.checked_sub(1)?,
        };
        spot.is_on(LARGE[LARGE.len() - 1]).then_some(spot)
    }

    fn is_on(self, (rows, columns): (u8, u8)) -> bool {
        self.row < rows && self.column < columns
    }

    /// Rises in plate order.
    pub(super) fn key(self) -> f32 {
        100.0 * f32::from(self.row) + f32::from(self.column)
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'A' + self.row), self.column + 1)
    }
}

/// The first and last time of measurement, as the instrument's clock gave them.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Period(Option<[String; 2]>);

impl Period {
    /// Takes a time such as `2024-03-25T14:05:09`, to the minute.
    pub fn include(&mut self, time: Option<&str>) {
        let Some(time) = time else { return };
        let time = short(time.get(..16).unwrap_or(time)).replace('T', " ");
        self.0 = Some(match self.0.take() {
            Some([first, last]) => [first.min(time.clone()), last.max(time)],
            None => [time.clone(), time],
        });
    }

    pub fn in_words(&self) -> Option<String> {
        let [first, last] = self.0.as_ref()?;
        Some(match last.split_once(' ') {
            _ if first == last => first.clone(),
            Some((day, time)) if first.starts_with(day) => format!("{first} to {time}"),
            _ => format!("{first} to {last}"),
        })
    }
}

/// What to do with each spot that was used.
#[derive(Debug, Default)]
pub(super) struct Plate {
    pub measured: Period,
    spots: BTreeMap<Spot, Action>,
}

/// A plate's rows, each with its letter and what lies in each column.
pub(crate) type Grid = Vec<(char, Vec<Option<(Spot, Action)>>)>;

impl Plate {
    /// A spot with several answers keeps the most pressing.
    pub fn mark(&mut self, spot: Spot, action: Action) {
        let known = self.spots.entry(spot).or_insert(action);
        *known = action.min(*known);
    }

    pub fn used(&self) -> usize {
        self.spots.len()
    }

    /// Files do not name their plate's size. A few spots in a corner are most often of a plate of 96.
    fn shape(&self) -> (u8, u8) {
        let small = SMALL.into_iter().filter(|_| self.used() > 24);
        let holds = |shape: &(u8, u8)| self.spots.keys().all(|spot| spot.is_on(*shape));
        (small.chain(LARGE).find(holds)).expect("every spot is on the largest")
    }

    pub fn grid(&self) -> Grid {
        let (rows, columns) = self.shape();
        let at = |spot| Some((spot, *self.spots.get(&spot)?));
        let line = |row| Vec::from_iter((0..columns).map(|column| at(Spot { row, column })));
        Vec::from_iter((0..rows).map(|row| (char::from(b'A' + row), line(row))))
    }
}
