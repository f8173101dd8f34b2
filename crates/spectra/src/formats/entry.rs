//! What a file of several spectra says of each.

/// One spectrum's place in its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    /// The file's own name or number for it.
    pub id: String,
    /// Whether `id` may name a sample. A scan's number never does.
    pub is_name: bool,
    /// Its spot, as the file spells it.
    pub spot: Option<String>,
    /// Its spot, from `spot` or from any other sign.
    pub position: Option<String>,
    /// When its run began.
    pub acquired: Option<String>,
}
