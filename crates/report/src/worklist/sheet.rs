//! The plates and their rows, laid out for the template.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Worklist;
use super::action::Action;
use super::mirror::{LEVELS, Mirror, Reference, Scale};
use super::plate::{Grid, Plate};
use super::replicates;
use super::rows::Row;
use crate::table::Cell;
use crate::words::{Input, escaped_bytes};

/// The page's bytes for plates: 16 full ones of 384 spots, or 50 of 96.
const PLATE_BYTES: usize = 700_000;
/// About what the tags of a plate, a used spot, any place on a plate and a column's heading take.
const FRAME_BYTES: usize = 1500;
const SPOT_BYTES: usize = 85;
const PLACE_BYTES: usize = 10;
const HEADING_BYTES: usize = 100;
/// How many narrow columns fit beside the others on upright paper, and on paper that is turned.
const UPRIGHT: usize = 24;
const TURNED: usize = 44;
/// A wide column takes the room of so many.
const WIDE_COLUMN: usize = 5;

/// Every plate with its rows, and then the rows that are on none.
#[derive(Debug)]
pub(crate) struct Sheet {
    pub columns: Vec<Heading>,
    pub parts: Vec<Part>,
    /// Those that occur, with their counts.
    pub actions: Vec<(Action, usize)>,
    /// Its class in the style sheet, by how many targets there are.
    pub style: &'static str,
    pub scale: Option<Scale>,
    pub levels: &'static str,
    pub references: BTreeMap<usize, Reference>,
    /// The panel's target that the references and peaks are of.
    pub drawn_target: Option<String>,
    pub(super) has_more_plates: bool,
    /// The isolates whose replicates disagree.
    pub(super) conflicts: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Heading {
    pub name: String,
    /// Its class in the style sheet, if any.
    pub style: &'static str,
}

#[derive(Debug, Default)]
pub(crate) struct Part {
    pub name: Option<String>,
    pub detail: String,
    /// Empty for the rows that are on no plate.
    pub grid: Grid,
    pub lines: Vec<Line>,
}

#[derive(Debug)]
pub(crate) struct Line {
    pub id: String,
    /// Joined by spaces.
    pub spots: String,
    pub action: Action,
    pub cells: Vec<Cell>,
    pub mirror: Option<Mirror>,
    /// Whether the class in its mirror may be reported.
    pub is_settled: bool,
    pub is_pooled: bool,
}

impl Sheet {
    pub(super) fn new(worklist: Worklist, input: Input) -> Self {
        let actions = Action::ALL.map(|action| (action, worklist.count(action)));
        let piles = worklist
            .piles
            .into_values()
            .flat_map(|pile| pile.rows.into_values());
        let mut rows = Vec::from_iter(piles.map(|(_, row)| row));
        // Rows without a spot have no order but that of their urgency.
        rows.sort_by_key(|row| {
            let urgency = (row.action, row.referral, Reverse(row.doubt.to_bits()));
            (
                row.spots.first().copied(),
                row.spots.is_empty().then_some(urgency),
                row.order,
            )
        });
        let conflicts = replicates::compare(&mut rows);

        let heading = |name: &str, style| Heading {
            name: name.into(),
            style,
        };
        let lead = match (
            rows.iter().any(|row| row.sample.is_some()),
            worklist.is_panel,
        ) {
            (true, _) => "Lab number",
            (false, true) => "Isolate",
            (false, false) => input.heading(),
        };
        let mut columns = vec![
            heading(lead, ""),
            heading("Spot", "spot"),
            heading("What to do", ""),
        ];
        let mut room = 0;
        for target in &worklist.targets {
            let is_narrow = worklist.is_panel && target.is_narrow();
            room += if is_narrow { 1 } else { WIDE_COLUMN };
            columns.push(heading(
                &target.name,
                if is_narrow { "drug" } else { "answer" },
            ));
        }
        columns.push(heading("Reason or note", "reason"));
        columns.extend(
            ["Probability", "Uncertainty", "Novelty p"].map(|name| heading(name, "number")),
        );

        let plate_count = worklist.plates.len();
        let mut parts = drawn(worklist.plates, &columns);
        let plates = parts.len();
        parts.push(Part::default());
        for row in rows {
            let is_on = |part: &Part| !row.spots.is_empty() && part.name == row.run;
            let place = parts[..plates].iter().position(is_on);
            parts[place.unwrap_or(plates)]
                .lines
                .push(Line::new(row, place.is_some()));
        }
        parts.pop_if(|rest| rest.lines.is_empty());
        drop_empty_columns(&mut columns, &mut parts);
        Self {
            columns,
            parts,
            actions: Vec::from_iter(actions.into_iter().filter(|(_, count)| *count > 0)),
            style: match room {
                _ if room <= UPRIGHT => "upright",
                _ if room <= TURNED => "turned",
                _ => "crowded",
            },
            scale: worklist.scale,
            levels: LEVELS,
            references: worklist.references,
            drawn_target: (worklist.targets.first())
                .filter(|_| worklist.is_panel)
                .map(|it| it.name.clone()),
            has_more_plates: worklist.has_more_plates || plates < plate_count,
            conflicts,
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.parts.iter().flat_map(|part| &part.lines)
    }

    pub(super) fn plates(&self) -> usize {
        self.parts.iter().filter(|it| !it.grid.is_empty()).count()
    }
}

/// As many plates as fit, in the order in which they were measured, each yet without its rows.
fn drawn(plates: BTreeMap<Option<String>, Plate>, columns: &[Heading]) -> Vec<Part> {
    let mut plates = Vec::from_iter(plates);
    plates.sort_by(|a, b| a.1.measured.cmp(&b.1.measured));
    let heading = |column: &Heading| HEADING_BYTES + 2 * escaped_bytes(&column.name);
    let (head, mut bytes) = (columns.iter().map(heading).sum::<usize>(), 0);
    let part = |(name, plate): (Option<String>, Plate)| {
        let grid = plate.grid();
        let places = grid.len() * grid[0].1.len();
        bytes += FRAME_BYTES + head + name.as_deref().map_or(0, escaped_bytes);
        bytes += PLACE_BYTES * places + SPOT_BYTES * plate.used();
        let measured =
            (plate.measured.in_words()).map_or(String::new(), |it| format!(", measured {it}"));
        (bytes <= PLATE_BYTES).then(|| Part {
            name,
            detail: format!("{} of {places} spots{measured}", plate.used()),
            grid,
            lines: Vec::new(),
        })
    };
    plates.into_iter().map_while(part).collect()
}

/// A target's column stays, so that a batch with nothing to report shows as much.
fn drop_empty_columns(columns: &mut Vec<Heading>, parts: &mut [Part]) {
    let is_used = |(place, column): (usize, &Heading)| {
        let mut lines = parts.iter().flat_map(|part| &part.lines);
        ["", "drug", "answer"].contains(&column.style)
            || lines.any(|line| {
                !line.cells[place].text.is_empty() || !line.cells[place].details.is_empty()
            })
    };
    let used = Vec::from_iter(columns.iter().enumerate().map(is_used));
    fn keep<T>(items: &mut Vec<T>, used: &[bool]) {
        let mut used = used.iter();
        items.retain(|_| used.next() == Some(&true));
    }
    keep(columns, &used);
    for line in parts.iter_mut().flat_map(|part| &mut part.lines) {
        keep(&mut line.cells, &used);
    }
}

impl Line {
    fn new(row: Row, is_on_a_drawn_plate: bool) -> Self {
        // A spot says which measurement it is. An id, often a long path, then waits until the row is chosen.
        let id = (row.spots.is_empty() && row.name() != row.id).then_some(&row.id);
        let run =
            (row.run.as_ref()).filter(|_| !is_on_a_drawn_plate && !row.position.text.is_empty());
        let start = [
            Cell::text(row.name()).with_detail(id),
            row.position.with_detail(run),
            row.advice,
        ];
        let cells = start.into_iter().chain(row.answers).chain([row.reason]);
        Self {
            id: row.id,
            spots: Vec::from_iter(row.spots.iter().map(ToString::to_string)).join(" "),
            action: row.action,
            cells: cells.chain(row.figures).collect(),
            mirror: row.mirror,
            is_pooled: row.is_pooled,
            is_settled: row.is_settled.first() == Some(&true),
        }
    }
}
