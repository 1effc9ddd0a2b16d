//! The container that models, checkpoints and cached results are saved in: a safetensors file with a JSON header
//! and a checksum over everything.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use jerga_corpus::files::write_atomically;
use jerga_kernels::{Storage, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Cause, Damage, Error, Fingerprint};

/// The version of the files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 2;

const HEADER_KEY: &str = "jerga";
const CHECKSUM: &str = "checksum";

/// The first bytes of a file are the length of its JSON, which then starts like this.
const LENGTH_BYTES: usize = 8;
const OPENING: &[u8] = br#"{"__metadata__":{"jerga":"#;

/// Named tensors under a header.
pub struct Archive<H> {
    /// Whatever is not a tensor.
    pub header: H,
    /// The tensors, by name.
    pub tensors: BTreeMap<String, Tensor>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<H> {
    format_version: u64,
    #[serde(flatten)]
    header: H,
}

fn checksum(header: &str, tensors: &BTreeMap<String, Tensor>) -> [u8; 16] {
    Fingerprint::default().bytes(header.as_bytes()).tensors(tensors).finish().to_le_bytes()
}

fn check_opening(bytes: &[u8]) -> Result<(), Cause> {
    let is_archive = bytes.get(LENGTH_BYTES..).is_some_and(|json| json.starts_with(OPENING));
    if is_archive { Ok(()) } else { Err(Cause::NotAModel) }
}

/// Opens the file at `path` and reads its first bytes, so that a large file of another kind is refused at once.
fn open(path: &Path) -> Result<(File, Vec<u8>), Cause> {
    let mut file = File::open(path)?;
    let mut start = Vec::new();
    (&mut file).take((LENGTH_BYTES + OPENING.len()) as u64).read_to_end(&mut start)?;
    check_opening(&start)?;
    Ok((file, start))
}

/// The header at the start of `file`, with nothing checked and no tensor read.
fn read_header<H: DeserializeOwned>(mut file: impl Read) -> Option<H> {
    let mut start = [0; LENGTH_BYTES + OPENING.len()];
    file.read_exact(&mut start).ok().and(check_opening(&start).ok())?;
    let length = u64::from_le_bytes(*start.first_chunk()?);
    let mut json = OPENING.to_vec();
    file.take(length.checked_sub(OPENING.len() as u64)?).read_to_end(&mut json).ok()?;
    let metadata: Metadata = serde_json::from_slice(&json).ok()?;
    serde_json::from_str(metadata.metadata().as_ref()?.get(HEADER_KEY)?).ok()
}

/// The format version of the model `file`.
pub fn format_version(file: impl Read) -> Option<u64> {
    read_header::<Versioned<()>>(file).map(|header| header.format_version)
}

/// What `safetensors::serialize` gives, without its copy of every tensor in memory.
fn write_safetensors(
    file: impl Write,
    keys: HashMap<String, String>,
    mut tensors: Vec<(&str, &Tensor)>,
) -> io::Result<()> {
    // The widest types come first, so that each tensor is aligned.
    tensors.sort_by_key(|&(name, tensor)| (Reverse(tensor.dtype()), name));
    let mut end = 0;
    let described = |&(name, tensor): &(&str, &Tensor)| {
        let start = end;
        end += tensor.bytes().len();
        (
            name.to_owned(),
            TensorInfo { dtype: tensor.dtype(), shape: tensor.shape().to_vec(), data_offsets: (start, end) },
        )
    };
    let metadata = Metadata::new(Some(keys), tensors.iter().map(described).collect()).map_err(io::Error::other)?;
    let mut json = serde_json::to_vec(&metadata)?;
    json.resize(json.len().next_multiple_of(LENGTH_BYTES), b' ');
    let mut file = BufWriter::new(file);
    file.write_all(&(json.len() as u64).to_le_bytes())?;
    file.write_all(&json)?;
    tensors.iter().try_for_each(|(_, tensor)| file.write_all(tensor.bytes()))?;
    file.flush()
}

impl<H: Serialize> Archive<H> {
    /// Writes the file whole, or leaves what was at `path` untouched.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let write = |file: &mut File| {
            let header = serde_json::to_string(&Versioned { format_version: FORMAT_VERSION, header: &self.header })?;
            let sum = Tensor::new(Dtype::U8, vec![16], checksum(&header, &self.tensors).to_vec());
            let tensors = self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).chain([(CHECKSUM, &sum)]);
            write_safetensors(file, HashMap::from([(HEADER_KEY.to_owned(), header)]), tensors.collect())
        };
        write_atomically(path, write).map_err(|error| Cause::Io(error).at(path))
    }
}

impl<H: DeserializeOwned> Archive<H> {
    /// Reads the file whole, and checks its version and checksum.
    ///
    /// It is not memory-mapped, since a process dies of SIGBUS when another writes over a file that it has mapped.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let read = || {
            let (mut file, mut bytes) = open(path)?;
            file.read_to_end(&mut bytes)?;
            Self::from_bytes(Arc::new(bytes))
        };
        read().map_err(|cause| cause.at(path))
    }

    /// The header of the file at `path`, with nothing checked and no tensor read.
    pub fn read_header(path: &Path) -> Option<H> {
        read_header(File::open(path).ok()?)
    }

    pub(crate) fn from_bytes(storage: Storage) -> Result<Self, Cause> {
        let bytes = (*storage).as_ref();
        check_opening(bytes)?;
        let (length, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| match error {
            SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => Cause::Truncated,
            error => Damage::Container(error.into()).into(),
        })?;
        let header = metadata.metadata().as_ref().and_then(|keys| keys.get(HEADER_KEY)).ok_or(Cause::NotAModel)?;
        // A later version may change anything else, even how the checksum is made.
        let version = serde_json::from_str::<Versioned<()>>(header).map_err(Damage::Header)?.format_version;
        if version > FORMAT_VERSION {
            return Err(Cause::NewerVersion(version));
        }
        let mut tensors = Tensor::all(&storage, length, &metadata);
        let stored = tensors.remove(CHECKSUM).filter(|stored| stored.dtype() == Dtype::U8);
        if stored.is_none_or(|stored| stored.bytes() != checksum(header, &tensors)) {
            return Err(Damage::Checksum.into());
        }
        let header = serde_json::from_str::<Versioned<H>>(header).map_err(Damage::Header)?.header;
        Ok(Self { header, tensors })
    }
}

impl<H> Archive<H> {
    pub(crate) fn tensor(&self, name: &str, dtype: Dtype, rank: usize) -> Result<Tensor, Damage> {
        let tensor = self.tensors.get(name).filter(|tensor| tensor.dtype() == dtype && tensor.shape().len() == rank);
        tensor.cloned().ok_or_else(|| Damage::MissingTensor(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_those_that_the_safetensors_library_writes() {
        let bytes = Tensor::new(Dtype::U8, vec![3], vec![1, 2, 3]);
        let floats = Tensor::from_floats(&[0.5, -2.0], &[1, 2]);
        let tensors = vec![("b", &bytes), ("z", &floats), ("a", &bytes)];
        let keys = HashMap::from([(HEADER_KEY.to_owned(), "{}".to_owned())]);
        let mut written = Vec::new();
        write_safetensors(&mut written, keys.clone(), tensors.clone()).unwrap();
        assert_eq!(written, safetensors::serialize(tensors, Some(keys)).unwrap());
    }
}
