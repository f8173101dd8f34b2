//! Plots as inline SVG. They hold no text from users: names go in the escaped legend.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The backend rounds to whole units, so a screen pixel is several of them.
const PIXEL: u32 = 4;
const FONT: (&str, u32) = ("sans-serif", 15 * PIXEL);
/// A width in pixels and a number of ticks. A wide plot is drawn in both shapes, and the style sheet
/// shows the narrow one on a phone, where shrinking would leave its text too small to read.
const SHAPES: [(u32, usize); 2] = [(400, 6), (900, 10)];
const MOST_LINE_POINTS: usize = 400;

pub(crate) type Point = (f64, f64);
pub(crate) type Colour = RGBColor;

// Okabe and Ito's palette, which colour-blind readers can tell apart.
pub(crate) const BLUE: Colour = RGBColor(0, 114, 178);
pub(crate) const VERMILION: Colour = RGBColor(213, 94, 0);
pub(crate) const PALETTE: [Colour; 5] = [
    BLUE,
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];
pub(crate) const GREY: Colour = RGBColor(150, 158, 166);
pub(crate) const INK: Colour = RGBColor(52, 62, 72);

pub(crate) fn css(RGBColor(red, green, blue): Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(crate) struct Axis {
    name: &'static str,
    range: Range<f64>,
    is_share: bool,
    /// Fixed words in place of the ticks at 0, 1, 2 and so on.
    bands: Vec<&'static str>,
}

impl Axis {
    /// From `low` to the highest of `values`.
    pub fn covering(name: &'static str, low: f64, values: impl IntoIterator<Item = f64>) -> Self {
        let high = values
            .into_iter()
            .filter(|value| value.is_finite())
            .fold(low, f64::max);
        // Ticks cannot be found for a range that is empty, or lost in rounding.
        let span = Some(high - low)
            .filter(|&span| span > 1e-9 * low.abs().max(1.0))
            .unwrap_or(1.0);
        Self {
            name,
            range: low..low + 1.03 * span,
            is_share: false,
            bands: Vec::new(),
        }
    }

    /// From 0 to 100%.
    pub fn share(name: &'static str) -> Self {
        Self {
            name,
            range: 0.0..1.01,
            is_share: true,
            bands: Vec::new(),
        }
    }

    /// A band around each whole number, from 0.
    pub fn bands(names: Vec<&'static str>) -> Self {
        Self {
            name: "",
            range: -0.5..names.len().max(1) as f64 - 0.5,
            is_share: false,
            bands: names,
        }
    }

    pub fn in_percent(self) -> Self {
        Self {
            is_share: true,
            ..self
        }
    }

    fn tick(&self, value: f64) -> String {
        if !self.bands.is_empty() {
            let band = self.bands.get(value.round() as usize);
            let band = band.filter(|_| (value - value.round()).abs() < 1e-6);
            return band.copied().unwrap_or_default().to_owned();
        }
        let (scale, unit) = if self.is_share {
            (100.0, "%")
        } else {
            (1.0, "")
        };
        format!("{}{unit}", (value * scale * 1e6).round() / 1e6 + 0.0)
    }
}

pub(crate) enum Mark {
    Line(Vec<Point>, Colour),
    /// A thin line, with all its points.
    Trace(Vec<Point>, Colour),
    /// A dashed line to compare with.
    Reference(Vec<Point>),
    /// A dotted line from a label, which cannot be taken for data.
    Pointer(Vec<Point>, Colour),
    /// A centre, a radius in pixels, a colour and an opacity.
    Dot(Point, f64, Colour, f64),
    Number(Point, usize, Colour),
}

pub(crate) struct Plot {
    x: Axis,
    y: Axis,
    pub marks: Vec<Mark>,
    legend: Vec<Key>,
    is_wide: bool,
}

#[derive(Debug)]
pub(crate) struct Key {
    pub name: String,
    pub colour: String,
}

impl Key {
    pub fn new(name: &str, colour: Colour) -> Self {
        Self {
            name: crate::words::clipped(name),
            colour: css(colour),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Figure {
    pub title: &'static str,
    pub caption: String,
    pub svg: String,
    pub legend: Vec<Key>,
    pub is_wide: bool,
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            marks: Vec::new(),
            legend: Vec::new(),
            is_wide: false,
        }
    }

    /// As wide as the page.
    pub fn wide(self) -> Self {
        Self {
            is_wide: true,
            ..self
        }
    }

    pub fn name(&mut self, name: &str, colour: Colour) {
        self.legend.push(Key::new(name, colour));
    }

    /// A line with a dot on each point.
    pub fn add_dotted_line(&mut self, points: Vec<Point>, colour: Colour) {
        self.marks.push(Mark::Line(points.clone(), colour));
        self.marks.extend(
            points
                .into_iter()
                .map(|point| Mark::Dot(point, 3.0, colour, 1.0)),
        );
    }

    pub fn figure(self, title: &'static str, caption: impl Into<String>) -> Figure {
        let mut svg = String::new();
        for &(width, ticks) in &SHAPES[..=usize::from(self.is_wide)] {
            self.draw(&mut svg, width, ticks)
                .expect("drawing into a string cannot fail");
        }
        Figure {
            title,
            caption: caption.into(),
            svg,
            legend: self.legend,
            is_wide: self.is_wide,
        }
    }

    fn draw(&self, svg: &mut String, width: u32, ticks: usize) -> Drawn {
        let area = SVGBackend::with_string(svg, (width * PIXEL, 290 * PIXEL)).into_drawing_area();
        let (label_width, y_ticks, ticks) = match self.y.bands.len() {
            0 => (62, 6, ticks),
            bands => (150, bands + 1, ticks - 2),
        };
        let mut chart = ChartBuilder::on(&area)
            .margin_top(10 * PIXEL)
            .margin_right(20 * PIXEL)
            .margin_left(2 * PIXEL)
            .margin_bottom(2 * PIXEL)
            .x_label_area_size(42 * PIXEL)
            .y_label_area_size(label_width * PIXEL)
            .build_cartesian_2d(self.x.range.clone(), self.y.range.clone())?;
        let mut mesh = chart.configure_mesh();
        if !self.y.name.is_empty() {
            mesh.y_desc(self.y.name);
        }
        mesh.x_desc(self.x.name)
            .x_labels(ticks)
            .y_labels(y_ticks)
            .x_label_formatter(&|value| self.x.tick(*value))
            .y_label_formatter(&|value| self.y.tick(*value))
            .label_style(FONT.into_font().color(&INK))
            .set_all_tick_mark_size(4 * PIXEL)
            .max_light_lines(0)
            .bold_line_style(RGBColor(232, 235, 238).stroke_width(PIXEL))
            .axis_style(GREY.stroke_width(PIXEL))
            .draw()?;
        self.marks
            .iter()
            .try_for_each(|mark| mark.draw(&mut chart))?;
        area.present()
    }
}

impl Mark {
    fn draw(&self, chart: &mut Chart) -> Drawn {
        let area = chart.plotting_area();
        match self {
            Self::Line(points, colour) => area.draw(&PathElement::new(
                thinned(points),
                colour.stroke_width(2 * PIXEL),
            )),
            Self::Trace(points, colour) => area.draw(&PathElement::new(
                points.clone(),
                colour.stroke_width(PIXEL),
            )),
            Self::Reference(points) => area.draw(&DashedPathElement::new(
                points.clone(),
                5 * PIXEL,
                4 * PIXEL,
                INK.stroke_width(PIXEL),
            )),
            Self::Pointer(points, colour) => area.draw(&DashedPathElement::new(
                points.clone(),
                2 * PIXEL,
                5 * PIXEL,
                colour.stroke_width(PIXEL),
            )),
            Self::Dot(centre, radius, colour, opacity) => area.draw(&Circle::new(
                *centre,
                radius * f64::from(PIXEL),
                colour.mix(*opacity).filled(),
            )),
            Self::Number(place, number, colour) => {
                let style = FONT.into_font().style(FontStyle::Bold).color(colour);
                area.draw(&Text::new(
                    number.to_string(),
                    *place,
                    style.pos(Pos::new(HPos::Center, VPos::Bottom)),
                ))
            }
        }
    }
}

/// Evenly spaced points, with both ends.
pub(crate) fn thinned(points: &[Point]) -> Vec<Point> {
    let kept = points.len().min(MOST_LINE_POINTS);
    (0..kept)
        .map(|step| points[step * (points.len() - 1) / (kept - 1).max(1)])
        .collect()
}
