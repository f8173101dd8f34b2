//! A novelty score as named matrices, for a model file.

use std::ops::RangeInclusive;

use ferulic_statistics::NoveltyScale;
use ndarray::{Array2, ArrayView1, Axis};

use crate::error::{Error, Result};
use crate::novelty::Novelty;
use crate::prototype::GREATEST_GAIN;
use crate::reference::{Class, LEAST_TYPICAL_SHARE, Origin, Reference};
use crate::shape::Folding;

/// Matrices with their names.
pub type NamedArrays<T> = Vec<(String, Array2<T>)>;

/// f32 [1, width]
const SIGNS: &str = "signs";
/// f32 [1, 2]: the least and the greatest.
const CONTRASTS: &str = "contrasts";
/// f32 [1, columns]
const CENTRE: &str = "centre";
/// f32 [directions, columns]
const DIRECTIONS: &str = "directions";
/// f64 [classes, 2]: the number of directions and the typical share.
const CLASSES: &str = "classes";
/// f64 [classes, 2]: the class's code, and 1 for a sketch or else 0. Not in model format 1.
const ORIGINS: &str = "origins";
/// f64 [held-out spectra, 2]: the distance and the group's number.
const HELD_OUT: &str = "held_out";
/// The same, in place of it, for a scale that is extrapolated.
const EXTRAPOLATED: &str = "held_out_extrapolated";

/// The most that a part of a unit vector can be, with rounding.
const UNIT: f32 = 1.001;
const ANY: RangeInclusive<usize> = 1..=usize::MAX;

impl Novelty {
    /// Everything that [`from_arrays`](Self::from_arrays) needs to give the same distances.
    pub fn to_arrays(&self) -> (NamedArrays<f32>, NamedArrays<f64>) {
        let row = |values: ArrayView1<f32>| values.insert_axis(Axis(0)).to_owned();
        let classes = self.reference.classes.iter();
        let classes: Vec<_> = classes
            .map(|class| [class.directions as f64, class.typical_share])
            .collect();
        let held_out = self.scale.distances().iter().zip(self.scale.groups());
        let held_out: Vec<_> = held_out
            .map(|(&distance, &group)| [distance, group as f64])
            .collect();
        let singles = vec![
            (SIGNS.into(), row(ArrayView1::from(&self.folding.signs))),
            (
                CONTRASTS.into(),
                row(ArrayView1::from(&self.folding.contrasts)),
            ),
            (CENTRE.into(), row(self.reference.centre.view())),
            (DIRECTIONS.into(), self.reference.directions.clone()),
        ];
        let mut doubles = vec![
            (CLASSES.into(), classes.into()),
            (
                scale_name(self.scale.is_extrapolated()).into(),
                held_out.into(),
            ),
        ];
        if let Some(origins) = &self.reference.origins {
            let row = |origin: &Origin| [origin.code as f64, f64::from(origin.is_sketch)];
            doubles.push((
                ORIGINS.into(),
                Vec::from_iter(origins.iter().map(row)).into(),
            ));
        }
        (singles, doubles)
    }

    /// Rebuilds a score for `width` features, checking every name, shape and value.
    pub fn from_arrays(
        width: usize,
        mut singles: NamedArrays<f32>,
        mut doubles: NamedArrays<f64>,
    ) -> Result<Self> {
        let signs = take(&mut singles, SIGNS, 1..=1, width..=width)?;
        let contrasts = take(&mut singles, CONTRASTS, 1..=1, 2..=2)?;
        let centre = take(&mut singles, CENTRE, 1..=1, 1..=width)?;
        let columns = centre.ncols();
        let directions = take(&mut singles, DIRECTIONS, ANY, columns..=columns)?;
        let classes = take(&mut doubles, CLASSES, ANY, 2..=2)?;
        let holds = |name: &str| doubles.iter().any(|(stored, _)| stored == name);
        let (has_origins, is_extrapolated) = (holds(ORIGINS), holds(EXTRAPOLATED));
        let scale_name = scale_name(is_extrapolated);
        let held_out = take(&mut doubles, scale_name, ANY, 2..=2)?;
        let class_count = classes.nrows();
        let origins = has_origins
            .then(|| take(&mut doubles, ORIGINS, class_count..=class_count, 2..=2))
            .transpose()?;
        let others = singles.iter().map(|(name, _)| name);
        if let Some(name) = others.chain(doubles.iter().map(|(name, _)| name)).next() {
            return Err(invalid(name, "is unknown or repeated".into()));
        }

        check(SIGNS, &signs, |sign| sign.abs() == 1.0)?;
        check(CONTRASTS, &contrasts, |share| (0.0..=1.0).contains(share))?;
        check(CENTRE, &centre, |value| value.abs() <= UNIT)?;
        check(DIRECTIONS, &directions, |v| v.abs() <= UNIT * GREATEST_GAIN)?;
        let [counts, shares] = [0, 1].map(|column| classes.column(column));
        check(CLASSES, counts, |&count| is_whole(count) && count >= 1.0)?;
        check(CLASSES, shares, |s| (LEAST_TYPICAL_SHARE..=1.0).contains(s))?;
        if counts.sum() != directions.nrows() as f64 {
            let (listed, stored) = (counts.sum(), directions.nrows());
            let problem = format!("lists {listed} directions, but there are {stored}");
            return Err(invalid(CLASSES, problem));
        }
        let [distances, groups] = [0, 1].map(|column| held_out.column(column));
        check(scale_name, distances, |&d| d.is_finite() && d <= 1.0)?;
        check(scale_name, groups, |&group| is_whole(group))?;
        if let Some(origins) = &origins {
            check(CLASSES, counts, |&count| count == 1.0)?;
            check(ORIGINS, origins.column(0), |&code| is_whole(code))?;
            check(ORIGINS, origins.column(1), |flag| [0.0, 1.0].contains(flag))?;
        }

        let origin = |row: ArrayView1<f64>| Origin {
            code: row[0] as usize,
            is_sketch: row[1] == 1.0,
        };
        let class = |(&count, &typical_share): (&f64, &f64)| Class {
            directions: count as usize,
            typical_share,
        };
        let groups = groups.iter().map(|&group| group as usize).collect();
        let scale = NoveltyScale::new(distances.to_vec(), groups)?;
        Ok(Self {
            folding: Folding {
                signs: signs.row(0).to_vec(),
                columns,
                contrasts: [contrasts[[0, 0]], contrasts[[0, 1]]],
            },
            reference: Reference {
                centre: centre.remove_axis(Axis(0)),
                directions,
                classes: counts.iter().zip(shares).map(class).collect(),
                origins: origins.map(|all| all.rows().into_iter().map(origin).collect()),
            },
            scale: if is_extrapolated {
                scale.extrapolated()
            } else {
                scale
            },
        })
    }
}

fn scale_name(is_extrapolated: bool) -> &'static str {
    if is_extrapolated {
        EXTRAPOLATED
    } else {
        HELD_OUT
    }
}

fn take<T>(
    arrays: &mut NamedArrays<T>,
    name: &str,
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
) -> Result<Array2<T>> {
    let place = arrays.iter().position(|(stored, _)| stored == name);
    let (_, array) = arrays.remove(place.ok_or_else(|| invalid(name, "is missing".into()))?);
    if rows.contains(&array.nrows()) && columns.contains(&array.ncols()) {
        return Ok(array);
    }
    let problem = format!("has the shape {:?}, which does not fit", array.shape());
    Err(invalid(name, problem))
}

fn check<'a, T: std::fmt::Display + 'a>(
    name: &str,
    values: impl IntoIterator<Item = &'a T>,
    allowed: impl Fn(&T) -> bool,
) -> Result<()> {
    match values.into_iter().find(|value| !allowed(value)) {
        Some(value) => Err(invalid(name, format!("holds the impossible value {value}"))),
        None => Ok(()),
    }
}

fn is_whole(value: f64) -> bool {
    value == f64::from(value as u32)
}

fn invalid(name: &str, problem: String) -> Error {
    let name = name.to_owned();
    Error::Array { name, problem }
}
