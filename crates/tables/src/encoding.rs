//! Bytes to text.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

/// The encoding of a text file that has no byte-order mark; by default UTF-8. It is never guessed.
///
/// ```
/// let encoding: ferulic_tables::Encoding = "windows-1252".parse()?;
/// assert_eq!(encoding.decode(b"r\xe9sistant").unwrap(), "résistant");
/// # Ok::<(), ferulic_tables::UnknownEncoding>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

/// A name that is not in the WHATWG Encoding Standard.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0:?} is not an encoding; write one such as windows-1252, macintosh, gbk or shift_jis")]
pub struct UnknownEncoding(String);

impl Encoding {
    /// The text of `bytes`, unless they are not valid in this encoding.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        let (text, _, is_malformed) = self.0.decode(bytes);
        (!is_malformed).then_some(text)
    }

    /// The text of `bytes`, with U+FFFD for each that is not valid, for files where most go unread.
    pub fn decode_lossy(self, bytes: &[u8]) -> Cow<'_, str> {
        self.0.decode(bytes).0
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, UnknownEncoding> {
        let found = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        found.map(Self).ok_or_else(|| UnknownEncoding(name.into()))
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
