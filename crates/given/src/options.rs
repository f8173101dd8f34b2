//! What the user says about a table of probabilities, and what a model remembers of it.

use ferulic_decompose::Kind;
use ferulic_tables::Encoding;

/// How to read a table of probabilities. By default its headings and labels decide.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GivenOptions {
    /// Its only column of scores: that of one of two classes.
    pub column: Option<String>,
    /// Names for columns that have none. Of a table with a header, the columns to read. For a lone
    /// column, the two classes, of which it is the second's unless its heading or they say otherwise.
    pub classes: Option<Vec<String>>,
    /// What its numbers are. Unless this is stated, they must look like probabilities.
    pub kind: Option<Kind>,
    /// What the headings of its classes' columns start with, in place of `p_` and the like.
    pub prefix: Option<String>,
    /// Its worksheet; by default one that is named for probabilities, else the first with a table.
    pub worksheet: Option<String>,
    /// The encoding of text that has no byte-order mark.
    pub encoding: Encoding,
}

/// The kinds that a model has to remember, by their names in its file.
const KINDS: [(Kind, &str); 2] = [(Kind::Logits, "logits"), (Kind::OneVsRest, "one-vs-rest")];

pub(crate) fn name_of(kind: Kind) -> Option<String> {
    let found = KINDS.iter().find(|(known, _)| *known == kind);
    found.map(|(_, name)| (*name).to_owned())
}

pub(crate) fn kind_named(name: &str) -> Option<Kind> {
    let found = KINDS.iter().find(|(_, known)| *known == name);
    found.map(|(kind, _)| *kind)
}
