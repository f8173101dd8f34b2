//! Members from arrays, which have neither ids nor headings.

use std::sync::{Arc, Mutex};

use ferulic_tables::NpyReader;
use ndarray::{ArrayView3, CowArray, Ix2};

use super::MOST_NUMBERS_HELD;
use crate::member::{MOST_MEMBERS, Member, Values};
use crate::{Error, Kind, MemberFile, MemberOptions, Options, Result};

/// A `.npy` file of shape `[samples, labels]` or `[members, samples, labels]`.
pub(super) fn open(
    file: &MemberFile,
    name: &str,
    options: &Options,
) -> Result<Vec<Member<'static>>> {
    let origin = file.path.display().to_string();
    let mut reader = NpyReader::open(&file.path)?;
    let shape = reader.shape().to_vec();
    let (count, samples, width) = check(&origin, &shape, &file.options)?;

    // A compressed file cannot be read out of order, nor any file quickly across its rows.
    let values: Vec<(usize, Values)> = if file.is_gzipped() || file.options.transposed {
        if count * samples * width > MOST_NUMBERS_HELD {
            let problem = format!(
                "a compressed or transposed array is held in memory, and this one is above the limit of {MOST_NUMBERS_HELD} numbers; save it plainly, with a row for each sample"
            );
            return Err(Error::input(origin, problem));
        }
        let mut hold = |_| {
            Ok(held(
                reader.read_rows(samples)?.unwrap_or_default().into(),
                &file.options,
            ))
        };
        (0..count).map(&mut hold).collect::<Result<_>>()?
    } else {
        let reader = Arc::new(Mutex::new(reader));
        let rows = |member: usize| member * samples..(member + 1) * samples;
        (0..count)
            .map(|member| (width, Values::Stored(reader.clone(), rows(member))))
            .collect()
    };
    let member = |(number, (width, values))| {
        let index = if shape.len() == 3 {
            format!("[{number}]")
        } else {
            String::new()
        };
        let member = Member::unnamed(
            format!("{origin}{index}"),
            &file.options,
            options,
            width,
            values,
        )?;
        let own = &file.options;
        let unused = own.prefix.is_some() || own.worksheet.is_some();
        Ok(Member {
            name: format!("{name}{index}"),
            warnings: Vec::from_iter(
                unused.then(|| "there are no headings or worksheets to choose from".to_owned()),
            ),
            ..member
        })
    };
    values.into_iter().enumerate().map(member).collect()
}

/// The members of an array in memory, called `member0`, `member1` and so on.
pub(crate) fn borrow<'a>(
    array: ArrayView3<'a, f64>,
    own: &MemberOptions,
    options: &Options,
) -> Result<Vec<Member<'a>>> {
    check("the array", array.shape(), own)?;
    let member = |(number, values): (usize, ndarray::ArrayView2<'a, f64>)| {
        let (width, values) = held(values.into(), own);
        Member::unnamed(format!("member{number}"), own, options, width, values)
    };
    array.into_outer_iter().enumerate().map(member).collect()
}

/// The number of labels, and the values with a row for each sample.
fn held<'a>(values: CowArray<'a, f64, Ix2>, own: &MemberOptions) -> (usize, Values<'a>) {
    let values = if own.transposed {
        values.reversed_axes()
    } else {
        values
    };
    (values.ncols(), Values::Held(values))
}

/// The number of members, and each one's rows and columns.
fn check(origin: &str, shape: &[usize], own: &MemberOptions) -> Result<(usize, usize, usize)> {
    let refuse = |problem: String| Err(Error::input(origin, problem));
    let layouts = "[samples, labels] or [members, samples, labels]";
    let (members, rows, columns) = match *shape {
        [rows, columns] => (1, rows, columns),
        [members, rows, columns] => (members, rows, columns),
        _ => (0, 0, 0),
    };
    if members == 0 || rows == 0 || columns < 2 && !own.transposed || columns == 0 {
        refuse(format!(
            "its shape is {shape:?}, but must be {layouts}, with a column for each label even if there are only two"
        ))
    } else if members > MOST_MEMBERS {
        refuse(format!(
            "its shape {shape:?} gives more than the limit of {MOST_MEMBERS} members; the axes must be {layouts}"
        ))
    } else if own.kind == Some(Kind::Labels) || own.column.is_some() {
        refuse(
            "an array has no named columns; give labels, or a single probability, as a table"
                .to_owned(),
        )
    } else {
        Ok((members, rows, columns))
    }
}
