//! Arrays of numbers in base64, with or without zlib.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use flate2::bufread::ZlibDecoder;

use crate::limits::{self, read_within};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Number {
    #[default]
    F32,
    F64,
    I32,
    I64,
}

#[derive(Debug, Default)]
pub(super) struct Binary {
    pub text: Vec<u8>,
    pub number: Number,
    pub big_endian: bool,
    pub zlib: bool,
}

impl Binary {
    /// The values of an array that holds `lanes` of them for each point.
    pub fn decode(mut self, lanes: usize) -> Result<Vec<f64>, String> {
        if memchr::memchr3(b'\n', b'\r', b' ', &self.text).is_some() {
            self.text.retain(|byte| !byte.is_ascii_whitespace());
        }
        let mut bytes = STANDARD_PAD_INDIFFERENT
            .decode(&self.text)
            .map_err(|error| format!("an array is not base64 ({error}); export it again"))?;
        let most = limits::POINTS * lanes;
        if self.zlib && !bytes.is_empty() {
            let packed = std::mem::take(&mut bytes);
            read_within(ZlibDecoder::new(&packed[..]), 8 * most as u64, &mut bytes)
                .map_err(|reason| format!("an array cannot be expanded: {reason}"))?;
        }
        match self.number {
            Number::F32 => self.values(&bytes, most, |word| f32::from_le_bytes(word).into()),
            Number::F64 => self.values(&bytes, most, f64::from_le_bytes),
            Number::I32 => self.values(&bytes, most, |word| i32::from_le_bytes(word).into()),
            Number::I64 => self.values(&bytes, most, |word| i64::from_le_bytes(word) as f64),
        }
    }

    fn values<const N: usize>(
        &self,
        bytes: &[u8],
        most: usize,
        from_little_endian: impl Fn([u8; N]) -> f64,
    ) -> Result<Vec<f64>, String> {
        let (words, []) = bytes.as_chunks::<N>() else {
            return Err("an array ends in the middle of a number; export it again".into());
        };
        if words.len() > most {
            return Err(format!(
                "it has more than the limit of {} points",
                limits::POINTS
            ));
        }
        let values = words.iter().copied().map(|mut word| {
            if self.big_endian {
                word.reverse();
            }
            from_little_endian(word)
        });
        Ok(values.collect())
    }
}
