//! One MIC or zone diameter, as laboratories write it.

use std::cmp::Ordering;

use ferulic_tables::{DecimalMark, sameness_key};
use serde::{Deserialize, Serialize};

/// How susceptibility was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    Mic,
    Disk,
}

impl Method {
    /// From its name or its unit.
    pub fn of(text: &str) -> Option<Self> {
        let letters = sameness_key(text).replace(|c: char| !c.is_alphabetic(), "");
        match letters.as_str() {
            "mic" | "mics" | "mgl" | "ugml" | "µgml" | "μgml" | "mcgml" | "micmgl" | "etest"
            | "gradient" | "bmd" | "broth" | "brothdilution" | "microdilution"
            | "brothmicrodilution" | "agardilution" => Some(Self::Mic),
            "disk" | "disc" | "zone" | "diameter" | "zonediameter" | "mm" | "zonemm" | "kb"
            | "kirbybauer" | "diskdiffusion" | "discdiffusion" => Some(Self::Disk),
            _ => None,
        }
    }

    /// A value as it is compared. Below 0.25, tables round one dilution in several ways.
    pub fn exact(self, value: f64) -> f64 {
        let steps = value.log2();
        match self == Self::Mic && value < 0.25 && (steps - steps.round()).abs() < 0.1 {
            true => 0.5_f64.powi(-steps.round() as i32),
            false => value,
        }
    }
}

/// A value, or all values on one side of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Measurement {
    pub value: f64,
    /// Where the truth lies from `value`.
    pub side: Ordering,
    pub includes_value: bool,
    /// As its unit shows.
    pub method: Option<Method>,
}

impl Measurement {
    pub fn parse(cell: &str, mark: DecimalMark) -> Option<Self> {
        let is_sign = |c: char| "<>=≤≥≦≧⩽⩾＜＞".contains(c) || c.is_whitespace();
        let rest = cell.trim_start_matches(is_sign);
        let signs = &cell[..cell.len() - rest.len()];
        let side = match (
            signs.contains(['<', '≤', '≦', '⩽', '＜']),
            signs.contains(['>', '≥', '≧', '⩾', '＞']),
        ) {
            (true, true) => return None,
            (true, _) => Ordering::Less,
            (_, true) => Ordering::Greater,
            _ => Ordering::Equal,
        };
        // The E of a spreadsheet's 2.5E-01 starts no unit.
        let is_exponent = |at: usize| {
            let after = rest[at..].strip_prefix(['e', 'E']);
            after.is_some_and(|it| it.starts_with(|c: char| "+-".contains(c) || c.is_ascii_digit()))
        };
        let mut letters = rest.match_indices(char::is_alphabetic).map(|(at, _)| at);
        let (numbers, unit) =
            rest.split_at(letters.find(|&at| !is_exponent(at)).unwrap_or(rest.len()));
        let method = match unit {
            "" => None,
            unit => Some(Method::of(unit)?),
        };
        // A combination is read by its first drug. Three numbers are a date that a spreadsheet made of one.
        let number = |text: &str| mark.parse::<f64>(text.trim()).ok().filter(|it| *it >= 0.0);
        let value = match numbers.split_once('/') {
            Some((first, second)) => number(second).and(number(first))?,
            None => number(numbers)?,
        };
        Some(Self {
            value,
            side,
            includes_value: side.is_eq() || signs.contains(['=', '≤', '≥', '≦', '≧', '⩽', '⩾']),
            method,
        })
    }

    /// The least and the greatest value that it may be.
    pub fn range(&self, method: Method) -> [f64; 2] {
        let value = method.exact(self.value);
        match (self.side, self.includes_value) {
            (Ordering::Equal, _) => [value, value],
            (Ordering::Less, true) => [0.0, value],
            (Ordering::Less, false) => [0.0, value.next_down()],
            (Ordering::Greater, true) => [value, f64::INFINITY],
            (Ordering::Greater, false) => [value.next_up(), f64::INFINITY],
        }
    }
}
