//! What a `.npy` file says about its array, checked before anything relies on it.

use std::io::{self, Read};

use npyz::{DType, Endianness, Order, TypeChar};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// In bytes. The header of a plain array takes 128.
const LONGEST_HEADER: usize = 1024;

pub(crate) struct NpyHeader {
    pub(crate) shape: Vec<usize>,
    pub(crate) kind: TypeChar,
    /// Of one number.
    pub(crate) bytes: usize,
    pub(crate) big_endian: bool,
    /// Whether the first axis varies fastest, and that makes a difference.
    pub(crate) by_column: bool,
    /// Where the numbers start in the file.
    pub(crate) data_start: u64,
}

impl NpyHeader {
    pub(crate) fn read(reader: &mut impl Read) -> io::Result<Self> {
        let text = read_text(reader)?;
        let header = npyz::NpyHeader::from_reader(&text[..]).map_err(|_| damaged())?;
        let DType::Plain(element) = header.dtype() else {
            return Err(not_numbers("records"));
        };
        let (kind, bytes) = (element.type_char(), element.size_field() as usize);
        match (kind, bytes) {
            (TypeChar::Float, 4 | 8) | (TypeChar::Bool, 1) => {}
            (TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8) => {}
            _ => return Err(not_numbers(&format!("values of type {element}"))),
        }
        let shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
        if !(1..=3).contains(&shape.len()) || shape.last() == Some(&0) {
            return Err(io::Error::other(format!(
                "the array has shape {shape:?}, but should have one to three dimensions and at least one column"
            )));
        }
        Ok(Self {
            by_column: header.order() == Order::Fortran && shape.len() > 1,
            big_endian: element.endianness() == Endianness::Big,
            data_start: text.len() as u64,
            shape,
            kind,
            bytes,
        })
    }

    pub(crate) fn data_bytes(&self) -> u64 {
        (self.shape.iter().product::<usize>() * self.bytes) as u64
    }
}

/// The header's bytes. `npyz` would allocate its stated length, recurse into any nesting and
/// multiply its sizes unchecked, so those are bounded here.
fn read_text(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    reader.take(12).read_to_end(&mut text)?;
    let length = match text.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, _, _]) => 10 + u64::from(u16::from_le_bytes([a, b])),
        Some(&[2 | 3, _, a, b, c, d]) => 12 + u64::from(u32::from_le_bytes([a, b, c, d])),
        Some(_) => return Err(damaged()),
        None => {
            return Err(io::Error::other(
                "this is not a .npy file; save the array with numpy.save",
            ));
        }
    };
    if !(12..=LONGEST_HEADER as u64).contains(&length) {
        return Err(damaged());
    }
    reader.take(length - 12).read_to_end(&mut text)?;
    let dictionary = String::from_utf8_lossy(&text[10..]);
    if dictionary.contains("[(") {
        return Err(not_numbers("records"));
    }
    let mut numbers = dictionary.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let product = numbers.try_fold(8_isize, |product, word| {
        match word.starts_with(|c: char| c.is_ascii_digit()) {
            true => product.checked_mul(word.parse::<isize>().ok()?.max(1)),
            false => Some(product),
        }
    });
    let is_flat = dictionary.matches(['(', '[', '{']).count() <= 4;
    match product.is_some() && is_flat {
        true => Ok(text),
        false => Err(damaged()),
    }
}

fn damaged() -> io::Error {
    io::Error::other("the .npy header is damaged; save the array again")
}

fn not_numbers(what: &str) -> io::Error {
    io::Error::other(format!(
        "the array holds {what}; save it as float32, float64 or integers"
    ))
}
