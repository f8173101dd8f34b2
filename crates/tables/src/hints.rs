//! What a caller knows of a table before it is opened.

use crate::Encoding;

/// Helps to find a table in its file. The default finds it by its shape alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// Names that the header may hold, which tell it from a title or from data, and which pick the
    /// worksheet. Whole numbers in place of names say that a first row of text is data.
    pub expected: &'a [&'a str],
    /// The headings of a model's features. A first row that holds them is the header, even if
    /// they are numbers.
    pub features: &'a [String],
    /// Of a text file.
    pub encoding: Encoding,
    /// The worksheet to read, if the file is a workbook.
    pub worksheet: Option<&'a str>,
}

impl<'a> Hints<'a> {
    /// Only [`expected`](Self::expected) names.
    pub fn expecting(expected: &'a [&'a str]) -> Self {
        Self {
            expected,
            ..Self::default()
        }
    }

    /// The same, for text in this encoding.
    pub fn encoded(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }
}
