//! A safetensors file with one JSON metadata entry, a format version and a checksum of every byte.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use ndarray::{Array, ArrayD, ArrayView, Dimension};
use safetensors::{Dtype, SafeTensors, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Raise it whenever an older release could not read, or would misread, what is written.
pub(super) const FORMAT_VERSION: u64 = 2;
const METADATA_KEY: &str = "ferulic";
const CHECKSUM_PREFIX: &str = "sha256:";
/// Stands in for the checksum's digits while the file is hashed.
const BLANK_CHECKSUM: [u8; 64] = [b'0'; 64];

#[cfg(target_endian = "big")]
compile_error!("model files hold little-endian numbers, which are copied as they lie");

/// Why bytes are not a model.
pub(super) enum Fault {
    Damaged(String),
    Newer(u64),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// The checksum comes before anything that a user wrote, so its prefix finds it.
#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format_version: u64,
    checksum: String,
    model: M,
}

pub(super) trait Element: bytemuck::Pod {
    const DTYPE: Dtype;
}
impl Element for f32 {
    const DTYPE: Dtype = Dtype::F32;
}
impl Element for f64 {
    const DTYPE: Dtype = Dtype::F64;
}
impl Element for u64 {
    const DTYPE: Dtype = Dtype::U64;
}

struct Bytes {
    dtype: Dtype,
    shape: Vec<usize>,
    data: Vec<u8>,
}

impl View for Bytes {
    fn dtype(&self) -> Dtype {
        self.dtype
    }
    fn shape(&self) -> &[usize] {
        &self.shape
    }
    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.data)
    }
    fn data_len(&self) -> usize {
        self.data.len()
    }
}

/// Collects arrays for a file.
#[derive(Default)]
pub(super) struct Writer(BTreeMap<String, Bytes>);

impl Writer {
    pub fn array<T: Element, D: Dimension>(&mut self, name: String, array: ArrayView<T, D>) {
        let standard = array.as_standard_layout();
        let data =
            bytemuck::cast_slice(standard.as_slice().expect("the layout is standard")).to_vec();
        self.0.insert(
            name,
            Bytes {
                dtype: T::DTYPE,
                shape: array.shape().to_vec(),
                data,
            },
        );
    }

    pub fn list<T: Element>(&mut self, name: String, values: &[T]) {
        self.array(name, ndarray::aview1(values));
    }

    pub fn indices(&mut self, name: String, indices: &[usize]) {
        self.list(
            name,
            &indices
                .iter()
                .map(|&index| index as u64)
                .collect::<Vec<_>>(),
        );
    }

    pub fn finish(self, model: &impl Serialize) -> Result<Vec<u8>, Fault> {
        let checksum = format!("{CHECKSUM_PREFIX}{}", str::from_utf8(&BLANK_CHECKSUM)?);
        let json = serde_json::to_string(&Envelope {
            format_version: FORMAT_VERSION,
            checksum,
            model,
        })?;
        let mut bytes =
            safetensors::serialize(self.0, Some(HashMap::from([(METADATA_KEY.into(), json)])))?;
        let (place, digits) = checksum_of(&bytes)?;
        bytes[place].copy_from_slice(digits.as_bytes());
        Ok(bytes)
    }
}

/// Where the checksum's digits lie, and what they should be.
fn checksum_of(bytes: &[u8]) -> Result<(std::ops::Range<usize>, String), Fault> {
    let place = memchr::memmem::find(bytes, CHECKSUM_PREFIX.as_bytes())
        .map(|start| start + CHECKSUM_PREFIX.len())
        .map(|start| start..start + BLANK_CHECKSUM.len())
        .filter(|place| place.end <= bytes.len())
        .ok_or_else(|| Fault::Damaged("it has no checksum".into()))?;
    let hasher = Sha256::new()
        .chain_update(&bytes[..place.start])
        .chain_update(BLANK_CHECKSUM);
    let digest = hasher.chain_update(&bytes[place.end..]).finalize();
    Ok((
        place,
        digest.iter().map(|byte| format!("{byte:02x}")).collect(),
    ))
}

/// Tells one model file from another: the start of its checksum.
pub(super) fn fingerprint(bytes: &[u8]) -> Option<String> {
    let start = memchr::memmem::find(bytes, CHECKSUM_PREFIX.as_bytes())? + CHECKSUM_PREFIX.len();
    Some(String::from_utf8_lossy(bytes.get(start..start + 16)?).into_owned())
}

/// The metadata of a verified file.
pub(super) struct Header {
    pub format_version: u64,
    json: String,
}

impl Header {
    pub fn metadata<M: DeserializeOwned>(&self) -> Result<M, Fault> {
        Ok(serde_json::from_str::<Envelope<M>>(&self.json)?.model)
    }
}

type Named<T, D> = (String, Array<T, D>);

/// The arrays of a verified file. safetensors has checked their sizes against its length.
pub(super) struct Arrays<'a>(SafeTensors<'a>);

impl<'a> Arrays<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<(Header, Self), Fault> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| {
            Fault::Damaged(format!("it is not a whole safetensors file ({error})"))
        })?;
        let json = header
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(METADATA_KEY));
        let json = json.ok_or_else(|| Fault::Damaged("it has no Ferulic metadata".into()))?;

        #[derive(Deserialize)]
        struct Version {
            format_version: u64,
        }
        let Version { format_version } = serde_json::from_str(json)?;
        if format_version > FORMAT_VERSION {
            return Err(Fault::Newer(format_version));
        }
        let (place, digits) = checksum_of(bytes)?;
        if bytes[place] != *digits.as_bytes() {
            return Err(Fault::Damaged(
                "its checksum does not match its content".into(),
            ));
        }
        let header = Header {
            format_version,
            json: json.clone(),
        };
        Ok((header, Self(SafeTensors::deserialize(bytes)?)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.tensor(name).is_ok()
    }

    pub fn array<T: Element, D: Dimension>(&self, name: &str) -> Result<Array<T, D>, Fault> {
        let tensor = self.0.tensor(name)?;
        if tensor.dtype() != T::DTYPE {
            return Err(Fault::Damaged(format!(
                "`{name}` holds {:?}, not {:?}",
                tensor.dtype(),
                T::DTYPE
            )));
        }
        let values = bytemuck::pod_collect_to_vec(tensor.data());
        Ok(ArrayD::from_shape_vec(tensor.shape(), values)?.into_dimensionality()?)
    }

    pub fn list<T: Element>(&self, name: &str) -> Result<Vec<T>, Fault> {
        Ok(self.array::<T, ndarray::Ix1>(name)?.to_vec())
    }

    pub fn indices(&self, name: &str) -> Result<Vec<usize>, Fault> {
        self.list::<u64>(name)?
            .into_iter()
            .map(|index| Ok(u32::try_from(index)? as usize))
            .collect()
    }

    /// Every array of this type whose name starts with `prefix`, by the rest of its name.
    pub fn below<T: Element, D: Dimension>(&self, prefix: &str) -> Result<Vec<Named<T, D>>, Fault> {
        let of_type = self
            .0
            .iter()
            .filter(|(_, tensor)| tensor.dtype() == T::DTYPE);
        let names = of_type.filter_map(|(name, _)| Some((name, name.strip_prefix(prefix)?)));
        names
            .map(|(name, rest)| Ok((rest.into(), self.array(name)?)))
            .collect()
    }
}
