//! Tables of text and numbers.

use ferulic_statistics::Interval;

use crate::words::{Spelling, clipped, escaped_bytes, range};

/// A table that could be as long as a user's data stops here.
pub(crate) const MOST_ROWS: usize = 300;
/// About what the tags of a badge, a key or a detail take.
const MARKUP_BYTES: usize = 32;

#[derive(Debug)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    pub is_sortable: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Column {
    pub heading: &'static str,
    pub is_numeric: bool,
}

impl Column {
    pub const fn text(heading: &'static str) -> Self {
        Self {
            heading,
            is_numeric: false,
        }
    }

    pub const fn number(heading: &'static str) -> Self {
        Self {
            heading,
            is_numeric: true,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Cell {
    pub text: String,
    /// Lines of smaller text below, such as an interval.
    pub details: Vec<String>,
    /// Badges below those.
    pub chips: Vec<Chip>,
    /// The style sheet's class that makes it a badge.
    pub badge: Option<&'static str>,
    /// What it sorts by, if not by its text.
    pub key: Option<f32>,
}

/// One of several badges in a cell. Its text says all that its colour does.
#[derive(Debug)]
pub(crate) struct Chip {
    pub text: String,
    pub badge: &'static str,
}

impl Chip {
    pub fn new(text: String, badge: &'static str) -> Self {
        Self { text, badge }
    }
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self {
            text: clipped(text.as_ref()),
            ..Self::default()
        }
    }

    /// Empty where there is no value.
    pub fn number(value: impl Into<Option<f64>>, spell: fn(f64) -> String) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        Self {
            text: value.map(spell).unwrap_or_default(),
            key: value.map(|value| value as f32),
            ..Self::default()
        }
    }

    pub fn count(count: usize) -> Self {
        Self::number(count as f64, |count| count.to_string())
    }

    pub fn estimate(value: Option<f64>, interval: Option<Interval>, spell: Spelling) -> Self {
        Self::number(value, spell).with_detail(interval.map(|ends| range(ends, spell)))
    }

    pub fn with_detail(mut self, detail: Option<impl AsRef<str>>) -> Self {
        self.details
            .extend(detail.map(|detail| clipped(detail.as_ref())));
        self
    }

    /// About how much of the page its content takes.
    pub fn bytes(&self) -> usize {
        let chips = self.chips.iter().map(|chip| &chip.text);
        let lines = chips.chain(&self.details);
        let tags = usize::from(self.badge.is_some()) + usize::from(self.key.is_some());
        escaped_bytes(&self.text)
            + MARKUP_BYTES * tags
            + lines
                .map(|text| MARKUP_BYTES + escaped_bytes(text))
                .sum::<usize>()
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty() && self.chips.is_empty()
    }

    pub fn with_badge(self, badge: &'static str) -> Self {
        Self {
            badge: Some(badge),
            ..self
        }
    }
}

impl Table {
    /// Leaves out the columns that are empty in every row.
    pub fn new<const N: usize>(
        columns: [Column; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        fn kept<T>(items: impl IntoIterator<Item = T>, used: &[bool]) -> Vec<T> {
            let pairs = items.into_iter().zip(used);
            pairs
                .filter_map(|(item, used)| used.then_some(item))
                .collect()
        }
        let rows: Vec<[Cell; N]> = rows.into_iter().collect();
        let used: [bool; N] =
            std::array::from_fn(|column| rows.iter().any(|row| !row[column].is_empty()));
        Self {
            columns: kept(columns, &used),
            rows: rows.into_iter().map(|row| kept(row, &used)).collect(),
            is_sortable: false,
        }
    }

    pub fn sortable(self) -> Self {
        Self {
            is_sortable: true,
            ..self
        }
    }
}
