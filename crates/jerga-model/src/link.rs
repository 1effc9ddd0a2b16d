//! Encoders that a model names instead of holding, and the copies of them that make later starts quick.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jerga_encoder::{Checkpoint, Files, Transformer};
use jerga_hub::{Watcher, user_cache};
use jerga_kernels::{Precision, Tensor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::resources::EncoderHeader;
use crate::{Archive, Encoder, FORMAT_VERSION, Fingerprint, VectorTable};

/// A checkpoint, exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// A repository on the hub, or a folder's whole path.
    pub place: String,
    /// The repository's commit. A folder has none.
    pub revision: Option<String>,
    /// See [`Checkpoint::checksum`].
    pub checksum: String,
}

/// Why a linked encoder cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum LinkFault {
    #[error(transparent)]
    Checkpoint(#[from] jerga_encoder::Error),
    #[error("its files have changed since the model was saved")]
    Changed,
}

/// How a table of word pieces is made again from a checkpoint.
#[derive(Clone)]
pub struct LinkedPieces {
    /// The checkpoint.
    pub link: Link,
    /// See [`VectorTable::from_input_table`].
    pub projection: Tensor,
}

/// `place@revision`, as it would be given to name an encoder.
impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.place)?;
        self.revision.iter().try_for_each(|revision| write!(f, "@{revision}"))
    }
}

/// What is made from a checkpoint, in a file of the user's cache.
struct CachedCopy(PathBuf);

impl CachedCopy {
    fn new(link: &Link, settings: &impl Serialize) -> Self {
        let key = Fingerprint::of(&(FORMAT_VERSION, &link.checksum, settings));
        Self(user_cache().join("jerga/encoders").join(format!("{key:032x}.jerga-encoder")))
    }

    /// A damaged copy is as good as none.
    fn read<H: DeserializeOwned>(&self) -> Option<Archive<H>> {
        Archive::load(&self.0).ok()
    }

    /// A cache that cannot be written costs only time.
    fn write(&self, header: impl Serialize, tensors: BTreeMap<String, Tensor>) {
        let _ = std::fs::create_dir_all(jerga_corpus::files::folder(&self.0));
        let _ = Archive { header, tensors }.save(&self.0);
    }
}

const PREFIX: &str = "copy";

impl Link {
    /// The checkpoint that a network with this `encoder` and these `tables` needs, if its file does not hold all of it.
    pub fn of<'a>(encoder: Option<&'a Encoder>, tables: &'a [VectorTable]) -> Option<&'a Self> {
        let of_pieces = tables.iter().find_map(|table| Some(&table.link()?.link));
        encoder.and_then(Encoder::link).or(of_pieces)
    }

    /// The link to `checkpoint`.
    pub fn to(checkpoint: &Checkpoint<'_>) -> Result<Self, jerga_encoder::Error> {
        Ok(Self {
            place: checkpoint.files.place(),
            revision: checkpoint.files.commit()?,
            checksum: checkpoint.checksum()?,
        })
    }

    fn transformer(&self, layers: usize, watcher: &dyn Watcher) -> Result<Transformer, LinkFault> {
        let open = if self.revision.is_some() { Files::on_hub } else { Files::new };
        let checkpoint = Checkpoint::open(open(&self.to_string(), watcher)?)?;
        if checkpoint.checksum()? != self.checksum {
            return Err(LinkFault::Changed);
        }
        Ok(checkpoint.transformer(layers)?)
    }

    /// The checkpoint's first `layers` in `precision`, as an encoder called `name` that a model file will not hold.
    pub fn encoder(
        &self,
        name: &str,
        layers: usize,
        precision: Precision,
        watcher: &dyn Watcher,
    ) -> Result<Encoder, LinkFault> {
        let copy = CachedCopy::new(self, &(layers, precision));
        let kept =
            copy.read::<EncoderHeader>().and_then(|archive| Encoder::load(&archive, PREFIX, &archive.header).ok());
        if let Some(encoder) = kept {
            return Ok(encoder.renamed(name).with_link(Some(self.clone())));
        }
        let exact = self.transformer(layers, watcher)?;
        let encoder = Encoder::new(name.to_owned(), exact.with_weights(exact.calibrated(precision))?);
        copy.write(encoder.header(), encoder.tensors(PREFIX.into()).collect());
        Ok(encoder.with_link(Some(self.clone())))
    }
}

impl LinkedPieces {
    /// The table, which is called `name` and which a model file will not hold.
    pub fn table(&self, name: &str, watcher: &dyn Watcher) -> Result<VectorTable, LinkFault> {
        #[derive(Serialize, Deserialize)]
        struct NoHeader {}

        let copy = CachedCopy::new(&self.link, &Fingerprint::default().bytes(self.projection.bytes()).finish());
        let kept = copy.read::<NoHeader>().and_then(|archive| VectorTable::load(&archive, PREFIX, name).ok());
        if let Some(table) = kept {
            return Ok(table.with_link(Some(self.clone())));
        }
        let transformer = self.link.transformer(0, watcher)?;
        if self.projection.shape()[1] != transformer.shape().input_width() + 1 {
            return Err(LinkFault::Changed);
        }
        let texts = transformer.pieces().texts();
        let pieces: Vec<_> = texts.iter().map(|(text, &id)| (text.as_str(), id)).collect();
        let table = VectorTable::from_input_table(name, &transformer, &pieces, &self.projection);
        copy.write(NoHeader {}, table.tensors(PREFIX).collect());
        Ok(table.with_link(Some(self.clone())))
    }
}
