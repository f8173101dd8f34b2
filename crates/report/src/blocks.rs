//! What a section of a page is made of.

use crate::plot::{Figure, Key};
use crate::table::{MOST_ROWS, Table};
use crate::worklist::Sheet;

#[derive(Debug)]
pub(crate) enum Block {
    Heading(String),
    Text(String),
    Figures(Vec<Figure>),
    Table(Table),
    Confusion(Confusion),
    Disputes(Vec<Dispute>),
    Worklist(Box<Sheet>),
    Facts(Vec<(String, String)>),
    /// Preformatted text under a heading that unfolds it.
    Listing(&'static str, String),
}

impl Block {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// Says so if a table cannot list so many things.
    pub(crate) fn if_cut(count: usize, things: &str) -> Option<Self> {
        (count > MOST_ROWS).then(|| {
            Self::Text(format!(
                "Listed here are the first {MOST_ROWS} of {count} {things}."
            ))
        })
    }
}

#[derive(Debug)]
pub(crate) struct Confusion {
    pub is_numbered: bool,
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub class: String,
    /// A count, and its share of the row in per cent.
    pub cells: Vec<(usize, usize)>,
}

/// Each member's probabilities for one sample, as stacked bars.
#[derive(Debug)]
pub(crate) struct Dispute {
    pub id: String,
    pub detail: String,
    pub legend: Vec<Key>,
    pub bars: Vec<Bar>,
}

#[derive(Debug)]
pub(crate) struct Bar {
    pub member: String,
    /// A colour and a whole percentage.
    pub parts: Vec<(String, u32)>,
}
