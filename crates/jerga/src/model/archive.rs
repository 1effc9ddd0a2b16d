//! The container that models and checkpoints are saved in: a safetensors file with a JSON header
//! and a checksum over everything.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use safetensors::{Dtype, SafeTensorError, SafeTensors, View};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::FORMAT_VERSION;
use crate::error::{Cause, Error};

const HEADER_KEY: &str = "jerga";
const CHECKSUM: &str = "checksum";

type Storage = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// An array of little-endian values, in memory or in a mapped file. Cloning shares it.
#[derive(Clone)]
pub struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    storage: Storage,
    range: Range<usize>,
}

impl Tensor {
    pub(crate) fn new(dtype: Dtype, shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self { dtype, shape, range: 0..bytes.len(), storage: Arc::new(bytes) }
    }

    /// A copy of `values`.
    pub fn from_floats(values: &[f32], shape: &[usize]) -> Self {
        Self::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values).to_vec())
    }

    /// A copy of the values of a tensor of floats.
    pub fn to_floats(&self) -> Vec<f32> {
        self.bytes().as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &(*self.storage).as_ref()[self.range.clone()]
    }

    /// Its shape.
    pub fn dimensions(&self) -> &[usize] {
        &self.shape
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "tensors are saved as they lie in memory");

impl View for &Tensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        self.bytes().into()
    }

    fn data_len(&self) -> usize {
        self.range.len()
    }
}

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
        let shape: Vec<String> = tensor.shape.iter().map(usize::to_string).collect();
        hasher.update(format!("\n{name} {} {}\n", tensor.dtype, shape.join(",")).as_bytes());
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
        map(path).and_then(Self::parse).map_err(|cause| cause.at(path))
    }

    fn parse(storage: Storage) -> Result<Self, Cause> {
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
        let mut tensors = BTreeMap::new();
        for (name, info) in metadata.tensors() {
            let range = 8 + length + info.data_offsets.0..8 + length + info.data_offsets.1;
            tensors
                .insert(name, Tensor { dtype: info.dtype, shape: info.shape.clone(), storage: storage.clone(), range });
        }
        let stored = tensors.remove(CHECKSUM).filter(|stored| stored.dtype == Dtype::U8);
        if stored.is_none_or(|stored| stored.bytes() != fingerprint(header, &tensors).to_le_bytes()) {
            return Err(Cause::damaged("its checksum does not match"));
        }
        let header = serde_json::from_str::<Envelope<H>>(header).map_err(Cause::damaged)?.header;
        Ok(Self { header, tensors })
    }
}

impl<H> Archive<H> {
    pub(crate) fn tensor(&self, name: &str, dtype: Dtype, rank: usize) -> Result<Tensor, Cause> {
        let tensor = self.tensors.get(name).filter(|tensor| tensor.dtype == dtype && tensor.shape.len() == rank);
        tensor.cloned().ok_or_else(|| Cause::damaged(format!("it lacks the tensor {name}")))
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Result<Storage, Cause> {
    let file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return Err(Cause::Foreign);
    }
    // SAFETY: the mapping is only read. jerga replaces a model by renaming a new file over it,
    // which leaves mapped pages as they were; the docs ask the same of other programs.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(&file) }?))
}

/// Lets `write` fill a file beside `path`, and renames that over `path` once it is on disk.
pub fn write_atomically<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    // Through a symbolic link, it is the file that is replaced and not the link.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // Renaming over a device or a pipe would destroy it.
        return write(&mut File::create(path)?);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".jerga-").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(|error| error.error)?;
    Ok(())
}
