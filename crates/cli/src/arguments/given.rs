//! The flags that say how to read a table of someone else's probabilities.

use std::path::Path;

use ferulic_given::GivenOptions;

/// Whether a model's name or path stands for probabilities that are given.
pub(crate) fn is_given(model: &Path) -> bool {
    model.as_os_str().eq_ignore_ascii_case("given") && !model.is_file()
}

#[derive(clap::Args)]
#[command(next_help_heading = "Given probabilities")]
pub(crate) struct GivenArguments {
    /// Read just this column: the probability of one of two classes
    #[arg(long, value_name = "COLUMN")]
    column: Option<String>,

    /// Names for columns without headings, or the columns to read. A lone column is of the second
    #[arg(long, value_name = "LABEL,...", value_delimiter = ',')]
    classes: Option<Vec<String>>,

    /// What the table holds [default: probabilities]
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<Kind>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Each row sums to 1
    Probabilities,
    /// An independent score from 0 to 1 for each class
    OneVsRest,
    /// Logits or log-probabilities
    Logits,
}

impl GivenArguments {
    /// Each flag, and whether it was given.
    pub fn flags(&self) -> [(&'static str, bool); 3] {
        [
            ("--column", self.column.is_some()),
            ("--classes", self.classes.is_some()),
            ("--kind", self.kind.is_some()),
        ]
    }

    pub fn options(&self, encoding: ferulic_tables::Encoding) -> GivenOptions {
        let mut options = GivenOptions::default();
        (options.column, options.classes, options.encoding) =
            (self.column.clone(), self.classes.clone(), encoding);
        options.kind = self.kind.map(|kind| match kind {
            Kind::Probabilities => ferulic_decompose::Kind::Probabilities,
            Kind::OneVsRest => ferulic_decompose::Kind::OneVsRest,
            Kind::Logits => ferulic_decompose::Kind::Logits,
        });
        options
    }
}
