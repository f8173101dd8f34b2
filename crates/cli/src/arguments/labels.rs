//! The flags that say where labels come from and which rows to use.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use ferulic_labels::{DateOrder, DriamsStage, Filter, Intermediate, LabelOptions};

use crate::Usage;

/// The years that `--years` accepts. It catches `18` for `2018`, and bounds a range.
const YEARS: std::ops::RangeInclusive<u16> = 1900..=2999;

#[derive(clap::Args)]
#[command(next_help_heading = "Labels")]
pub(crate) struct LabelArguments {
    /// The column of labels; several make a panel. With a model, by default those that it was trained on
    #[arg(long, value_name = "COLUMN")]
    label: Vec<String>,

    /// A CSV, TSV, xlsx or ods sheet, joined by id. Without one, the columns are in the table of spectra
    #[arg(long, value_name = "SHEET")]
    labels: Option<PathBuf>,

    /// The column of ids: full ids, file names, sample folders or laboratory numbers [default: id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,

    /// A regular expression whose first group picks the sheet's id out of a spectrum's, as '^(\w+)_rep'
    #[arg(long, value_name = "REGEX")]
    id_pattern: Option<String>,

    /// The column of isolates, whose spectra are replicates [default: a laboratory number, else a row of the sheet]
    #[arg(long, value_name = "COLUMN")]
    sample: Option<String>,

    /// The column, such as a patient or a strain, that no split divides [default: the sample]
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,

    /// Renames a label; with nothing after the = its rows are left out. May be repeated
    #[arg(long, value_name = "FROM=TO", value_parser = parse_pair, allow_hyphen_values = true)]
    map: Vec<(String, String)>,

    /// What I means among S and R [default for DRIAMS and panels: resistant]
    #[arg(long, value_name = "MEANING", ignore_case = true)]
    intermediate: Option<Meaning>,

    /// Keeps rows that meet a condition: ward=ICU,A3  ward!=A3  'age>=18'  date=2017-06..2018. May be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    filters: Vec<Filter>,

    /// How to read dates such as 01/02/2024, where the column does not show it
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    date_order: Option<Order>,

    /// Keeps only this species; the model remembers it. May be repeated
    #[arg(long, value_name = "NAME")]
    species: Vec<String>,

    /// The column of species [default: species]
    #[arg(long, value_name = "COLUMN")]
    species_column: Option<String>,

    /// The antibiotic whose column holds the labels, as in DRIAMS, or whose rows do. May be repeated
    #[arg(long, value_name = "NAME")]
    antibiotic: Vec<String>,

    /// Take every column of S, I and R as a target of one model
    #[arg(long)]
    panel: bool,

    /// Read a long sheet, one row a test: this column names the test, and --label holds its result
    #[arg(long, value_name = "COLUMN")]
    target_column: Option<String>,

    /// Also predict this column of species, and calibrate each drug for each species
    #[arg(long, value_name = "COLUMN")]
    by_species: Option<String>,

    /// Read MICs and zone diameters as S, I and R by this table
    #[arg(long, value_name = "FILE.csv")]
    breakpoints: Option<PathBuf>,

    /// Columns of the ranks above the labels, finest first. Answers then name the lowest safe taxon
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ranks: Vec<String>,

    /// The years of a DRIAMS site to read, as 2018 or 2015-2017 or 2015,2018 [default: all]
    #[arg(long, value_name = "YEARS", value_delimiter = ',')]
    years: Vec<String>,

    /// The folder of a DRIAMS site to read [default: the quickest that suits the recipe]
    #[arg(long, value_name = "STAGE")]
    driams_stage: Option<Stage>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Meaning {
    /// It counts as R
    #[value(alias = "R")]
    Resistant,
    /// It counts as S
    #[value(alias = "S")]
    Susceptible,
    /// Its rows are left out
    Drop,
    /// It is a class of its own
    Keep,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    Raw,
    Preprocessed,
    #[value(name = "binned_6000", alias = "binned")]
    Binned,
}

impl LabelArguments {
    pub(crate) fn options(&self) -> anyhow::Result<LabelOptions> {
        let mut options = LabelOptions::default();
        options.labels = self.label.clone();
        options.panel = self.panel;
        options.target_column = self.target_column.clone();
        options.by_species = self.by_species.clone();
        options.breakpoints = self.breakpoints.clone();
        options.ranks = self
            .ranks
            .iter()
            .map(|rank| rank.trim().to_owned())
            .collect();
        options.sheet = self.labels.clone();
        options.id = self.id.clone();
        options.id_pattern = self.id_pattern.clone();
        options.sample = self.sample.clone();
        options.group = self.group.clone();
        options.map = self.map.clone();
        options.intermediate = self.intermediate.map(|meaning| match meaning {
            Meaning::Resistant => Intermediate::Resistant,
            Meaning::Susceptible => Intermediate::Susceptible,
            Meaning::Drop => Intermediate::Drop,
            Meaning::Keep => Intermediate::Keep,
        });
        options.filters = self.filters.clone();
        options.date_order = self.date_order.map(|order| match order {
            Order::Dmy => DateOrder::DayFirst,
            Order::Mdy => DateOrder::MonthFirst,
            Order::Ymd => DateOrder::YearFirst,
        });
        options.species = self.species.clone();
        options.species_column = self.species_column.clone();
        options.antibiotics = self.antibiotic.clone();
        for years in &self.years {
            options.years.extend(parse_years(years).ok_or_else(|| {
                Usage(format!(
                    "--years {years:?} is not a year or a range of years; write 2018 or 2015-2017"
                ))
            })?);
        }
        options.driams_stage = self.driams_stage.map(|stage| match stage {
            Stage::Raw => DriamsStage::Raw,
            Stage::Preprocessed => DriamsStage::Preprocessed,
            Stage::Binned => DriamsStage::Binned,
        });
        Ok(options)
    }

    /// The inputs, which no output may replace.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.labels
            .iter()
            .chain(&self.breakpoints)
            .map(AsRef::as_ref)
    }
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    // The last sign, since a label such as "<=2" may hold one.
    let (from, to) = text.rsplit_once('=').ok_or("write FROM=TO, such as I=R")?;
    Ok((from.trim().to_owned(), to.trim().to_owned()))
}

fn parse_years(text: &str) -> Option<std::ops::RangeInclusive<u16>> {
    let (first, last) = text
        .split_once('-')
        .or(text.split_once(".."))
        .unwrap_or((text, text));
    let year = |text: &str| text.trim().parse().ok().filter(|year| YEARS.contains(year));
    Some(year(first)?..=year(last)?).filter(|years| !years.is_empty())
}
