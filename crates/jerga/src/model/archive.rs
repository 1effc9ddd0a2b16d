//! The container that models and checkpoints are saved in: a safetensors file with a JSON header
//! and a checksum over everything.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use jerga_corpus::files::write_atomically;
use jerga_kernels::Storage;
pub use jerga_kernels::Tensor;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::FORMAT_VERSION;
use crate::disk::map_file;
use crate::error::{Cause, Error};

const HEADER_KEY: &str = "jerga";
const CHECKSUM: &str = "checksum";

/// Named tensors under a header.
pub struct Archive<H> {
    /// Whatever is not a tensor.
    pub header: H,
    /// The tensors, by name.
    pub tensors: BTreeMap<String, Tensor>,
}

#[derive(Serialize, serde::Deserialize)]
struct Envelope<H> {
    format_version: u64,
    #[serde(flatten)]
    header: H,
}

pub(super) fn fingerprint(header: &str, tensors: &BTreeMap<String, Tensor>) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(header.as_bytes());
    for (name, tensor) in tensors {
        let shape: Vec<String> = tensor.dimensions().iter().map(usize::to_string).collect();
        hasher.update(format!("\n{name} {} {}\n", tensor.kind(), shape.join(",")).as_bytes());
        hasher.update(tensor.bytes());
    }
    hasher.digest128()
}

impl<H: Serialize> Archive<H> {
    /// Writes the file whole, or leaves what was at `path` untouched.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let write = |file: &mut File| {
            let header = serde_json::to_string(&Envelope { format_version: FORMAT_VERSION, header: &self.header })?;
            let sum = Tensor::new(Dtype::U8, vec![16], fingerprint(&header, &self.tensors).to_le_bytes().to_vec());
            let tensors = self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).chain([(CHECKSUM, &sum)]);
            let metadata = HashMap::from([(HEADER_KEY.to_owned(), header)]);
            file.write_all(&safetensors::serialize(tensors, Some(metadata)).map_err(io::Error::other)?)
        };
        write_atomically(path, write).map_err(|error| Cause::Io(error).at(path))
    }
}

impl<H: DeserializeOwned> Archive<H> {
    /// Maps the file and checks its version and checksum.
    pub fn load(path: &Path) -> Result<Self, Error> {
        map_file(path).map_err(Cause::Io).and_then(Self::parse).map_err(|cause| cause.at(path))
    }

    /// The header of the file at `path`, with nothing checked and no tensor read.
    pub fn peek(path: &Path) -> Option<H> {
        let (_, metadata) = SafeTensors::read_metadata((*map_file(path).ok()?).as_ref()).ok()?;
        serde_json::from_str(metadata.metadata().as_ref()?.get(HEADER_KEY)?).ok()
    }

    pub(super) fn parse(storage: Storage) -> Result<Self, Cause> {
        let bytes = (*storage).as_ref();
        let opening = format!(r#"{{"__metadata__":{{"{HEADER_KEY}":"#);
        if !bytes.get(8..).is_some_and(|json| json.starts_with(opening.as_bytes())) {
            return Err(Cause::Foreign);
        }
        let (length, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| match error {
            SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => Cause::Truncated,
            error => Cause::damaged(error),
        })?;
        let header = metadata.metadata().as_ref().and_then(|keys| keys.get(HEADER_KEY)).ok_or(Cause::Foreign)?;
        // A later version may change anything else, even how the checksum is made.
        let found = serde_json::from_str::<Envelope<()>>(header).map_err(Cause::damaged)?.format_version;
        if found > FORMAT_VERSION {
            return Err(Cause::Newer { found, supported: FORMAT_VERSION });
        }
        let mut tensors = Tensor::all(&storage, length, &metadata);
        let stored = tensors.remove(CHECKSUM).filter(|stored| stored.kind() == Dtype::U8);
        if stored.is_none_or(|stored| stored.bytes() != fingerprint(header, &tensors).to_le_bytes()) {
            return Err(Cause::damaged("its checksum does not match"));
        }
        let header = serde_json::from_str::<Envelope<H>>(header).map_err(Cause::damaged)?.header;
        Ok(Self { header, tensors })
    }
}

impl<H> Archive<H> {
    pub(crate) fn tensor(&self, name: &str, dtype: Dtype, rank: usize) -> Result<Tensor, Cause> {
        let tensor =
            self.tensors.get(name).filter(|tensor| tensor.kind() == dtype && tensor.dimensions().len() == rank);
        tensor.cloned().ok_or_else(|| Cause::damaged(format!("it lacks the tensor {name}")))
    }
}
