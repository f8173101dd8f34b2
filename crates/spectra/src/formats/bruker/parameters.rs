//! The `##$KEY= value` records of an `acqu` file.

use crate::formats::refusal::excerpt;

pub(super) struct Parameters<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Parameters<'a> {
    /// A value runs until the next line that starts with `##`, since long ones are wrapped.
    pub fn new(text: &'a str) -> Self {
        let starts = memchr::memmem::find_iter(text.as_bytes(), b"\n##").map(|at| at + 1);
        let mut start = 0;
        let records = starts.chain([text.len()]).filter_map(|end| {
            let record = &text[std::mem::replace(&mut start, end)..end];
            record.strip_prefix("##$")?.split_once('=')
        });
        Self(records.collect())
    }

    /// The value without its angle brackets; empty if the key is absent.
    pub fn text(&self, key: &str) -> &'a str {
        let value = self.0.iter().find(|record| record.0 == key);
        let value = value.map_or("", |record| record.1.trim());
        value.trim_start_matches('<').trim_end_matches('>').trim()
    }

    pub fn number(&self, key: &str) -> Result<f64, String> {
        // A `$$` comment may follow on the next line.
        let text = self.text(key).lines().next().unwrap_or_default().trim();
        if text.is_empty() {
            return Err(format!(
                "acqu lacks {key}; copy the spectrum's folder again"
            ));
        }
        finite(text).ok_or_else(|| format!("acqu gives {key} as {}, not a number", excerpt(text)))
    }

    /// The numbers that follow the first `tag` in a value, or `None` if it has no such tag.
    pub fn numbers_after(&self, key: &str, tag: &str) -> Option<Vec<f64>> {
        let (_, rest) = self.text(key).split_once(tag)?;
        Some(rest.split_whitespace().map_while(finite).collect())
    }
}

/// A comma is a decimal mark, from the locale of the instrument's computer.
fn finite(text: &str) -> Option<f64> {
    let value: f64 = text.replace(',', ".").parse().ok()?;
    value.is_finite().then_some(value)
}
