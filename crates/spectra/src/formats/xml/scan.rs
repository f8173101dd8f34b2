//! One spectrum of an XML file, not yet decoded.

use std::ops::ControlFlow;

use super::binary::Binary;
use crate::formats::entry::Entry;
use crate::formats::points::Points;

/// Receives each spectrum, and may stop the reading.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Entry, Scan) -> ControlFlow<()>;

#[derive(Debug)]
pub(crate) struct Scan {
    pub format: &'static str,
    /// The count of points that the file declares. It is compared, never allocated.
    pub(super) declared: Option<usize>,
    pub(super) arrays: Result<Arrays, String>,
}

#[derive(Debug)]
pub(super) enum Arrays {
    Interleaved(Binary),
    Separate { mz: Binary, intensity: Binary },
}

impl Arrays {
    pub fn separate(mz: Option<Binary>, intensity: Option<Binary>) -> Result<Self, String> {
        match (mz, intensity) {
            (Some(mz), Some(intensity)) => Ok(Self::Separate { mz, intensity }),
            (None, None) => Ok(Self::Interleaved(Binary::default())),
            (None, _) => Err("it has no m/z array".into()),
            (_, None) => Err("it has no intensity array".into()),
        }
    }
}

impl Scan {
    /// The bytes that it holds.
    pub fn size(&self) -> usize {
        match &self.arrays {
            Ok(Arrays::Interleaved(pairs)) => pairs.text.len(),
            Ok(Arrays::Separate { mz, intensity }) => mz.text.len() + intensity.text.len(),
            Err(_) => 0,
        }
    }

    pub fn decode(self) -> Result<Points, String> {
        let (mz, intensity) = match self.arrays? {
            Arrays::Separate { mz, intensity } => (mz.decode(1)?, intensity.decode(1)?),
            Arrays::Interleaved(pairs) => {
                let values = pairs.decode(2)?;
                let lane = |first| values.iter().skip(first).step_by(2).copied().collect();
                (lane(0), lane(1))
            }
        };
        let declared = self.declared.unwrap_or(mz.len());
        if mz.len() != declared || intensity.len() != declared {
            return Err(format!(
                "it has {} m/z values and {} intensities for {declared} points; export it again",
                mz.len(),
                intensity.len()
            ));
        }
        Ok(Points::new(mz, intensity))
    }
}
