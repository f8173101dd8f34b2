//! The numbers in a table's rows.

use ferulic_tables::{Header, Hints, NumberError, Record, Table, name_some};
use ndarray::Array2;

use super::MOST_NUMBERS_HELD;
use crate::{Error, Kind, MemberFile, Result};

/// Opens the worksheet that was asked for, else one whose name says that it holds the answers.
pub(super) fn open_worksheet(
    file: &MemberFile,
    hints: Hints,
) -> Result<(Table<'static>, Vec<String>)> {
    let own = &file.options;
    let asked = own.worksheet.as_deref();
    let table = Table::open(
        &file.path,
        Hints {
            worksheet: asked,
            ..hints
        },
    )?;
    let names = table.header().worksheets().to_vec();
    if asked.is_some() || names.len() < 2 {
        let unused = asked.filter(|_| names.is_empty());
        let warning =
            unused.map(|name| format!("there is no worksheet {name:?}, since it is no workbook"));
        return Ok((table, Vec::from_iter(warning)));
    }
    let words: &[&str] = match own.kind {
        _ if own.column.is_some() => &[],
        Some(Kind::Labels) => &["label"],
        Some(Kind::Logits) => &["logit", "decision"],
        _ => &["prob"],
    };
    let says_so = |name: &&String| words.iter().any(|word| name.to_lowercase().contains(word));
    let chosen = names.iter().find(says_so).unwrap_or(&names[0]);
    let others = name_some(names.iter().filter(|name| *name != chosen));
    let warning = format!(
        "the worksheet {chosen:?} was read; the option `worksheet` chooses another: {others}"
    );
    if *chosen == names[0] {
        return Ok((table, vec![warning]));
    }
    let hints = Hints {
        worksheet: Some(chosen),
        ..hints
    };
    Ok((Table::open(&file.path, hints)?, vec![warning]))
}

/// `[rows, columns]`: what `cell` makes of each of `columns`. `visit` sees each row first.
pub(super) fn read_rows(
    table: &mut Table,
    columns: &[usize],
    mut cell: impl FnMut(&Header, &Record, usize) -> Result<f64>,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<Array2<f64>> {
    let origin = table.header().path().display().to_string();
    let (mut record, mut values, mut rows) = (Record::new(), Vec::new(), 0);
    while table.read_row(&mut record)? {
        if values.len() + columns.len() > MOST_NUMBERS_HELD {
            let problem = format!(
                "it is above the limit of {MOST_NUMBERS_HELD} numbers for a table; save it as .npy"
            );
            return Err(Error::input(origin, problem));
        }
        visit(&record)?;
        for &column in columns {
            values.push(cell(table.header(), &record, column)?);
        }
        rows += 1;
    }
    if rows == 0 {
        return Err(Error::input(origin, "it holds no samples"));
    }
    Ok(Array2::from_shape_vec((rows, columns.len()), values).expect("each row gave each column"))
}

/// `[rows, 2]`, from the one column of the `second` of two classes.
pub(super) fn with_first_class(second: &Array2<f64>, kind: Option<Kind>) -> Array2<f64> {
    Array2::from_shape_fn((second.nrows(), 2), |(row, class)| match class {
        0 if kind == Some(Kind::Logits) => 0.0,
        0 => 1.0 - second[[row, 0]],
        _ => second[[row, 0]],
    })
}

/// A cell's number, or NaN, which gives its sample a status.
pub(super) fn number(header: &Header, record: &Record, column: usize) -> Result<f64> {
    match record.number(column) {
        Ok(value) => Ok(value),
        Err(cause @ NumberError::Ambiguous) => {
            Err(header.number_error(record, column, cause).into())
        }
        // The logarithm of a probability of 0.
        Err(NumberError::Infinite) if record.text(column).starts_with('-') => Ok(f64::NEG_INFINITY),
        Err(_) => Ok(f64::NAN),
    }
}
