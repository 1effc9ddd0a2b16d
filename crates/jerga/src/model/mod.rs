//! A model: member networks, a rule for merging them, and how all that is laid out in a file.

pub(crate) mod archive;
pub(crate) mod description;
pub(crate) mod gazetteer;
pub(crate) mod layout;
pub(crate) mod lexicon;
pub(crate) mod table;
pub(crate) mod tags;
pub(crate) mod vocabulary;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use jerga_corpus::Label;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use self::archive::{Archive, Tensor};
use self::description::Description;
use self::gazetteer::Gazetteer;
use self::layout::{Layout, Part};
use self::lexicon::Lexicon;
use self::table::VectorTable;
use self::tags::TagSet;
use self::vocabulary::Vocabulary;
use crate::error::{Cause, Error};
use crate::features::Featurizer;

/// The version of the files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

/// How the members' entities become the model's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Merge {
    /// The entities that more than half of the members find.
    Vote,
    /// The entities of one member, picked by a hash of the post.
    Random,
    /// The entities of every member; of those that overlap, the most probable.
    Likeliest,
}

/// Where a member came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The recipe's name.
    pub recipe: String,
    /// The recipe's `[training]` half.
    pub training: serde_json::Value,
    /// The release that trained it.
    pub jerga_version: String,
    /// A hash of the run's recipe, data and seed, or `interrupted`.
    pub run: String,
    /// The seed of the run.
    pub seed: u64,
    /// The number of training posts.
    pub train_posts: usize,
    /// The number of partly labelled posts.
    #[serde(default)]
    pub partial_posts: usize,
    /// The number of posts in source corpora.
    #[serde(default)]
    pub source_posts: usize,
    /// Whether it started from another model's weights.
    #[serde(default)]
    pub continued: bool,
    /// The number of dev posts.
    pub dev_posts: usize,
    /// The epoch that the weights are from.
    pub epoch: usize,
    /// The dev F1 at that epoch, as a fraction, if there were dev posts.
    pub dev_f1: Option<f64>,
}

/// One network.
#[derive(Clone)]
pub struct Member {
    /// Its description and vocabularies.
    pub featurizer: Featurizer,
    /// Its training words, if it splits glued names.
    pub lexicon: Option<Lexicon>,
    /// Its labels.
    pub tags: TagSet,
    /// A matrix for each part of its [`Layout`].
    pub weights: BTreeMap<Part, Tensor>,
    /// See [`Provenance`].
    pub provenance: Provenance,
}

impl Member {
    /// The tokens that it sees in raw `text`.
    pub(crate) fn tokenize(&self, text: &str) -> Vec<Range<usize>> {
        let (tokens, tables) = (jerga_text::tokenize(text), &self.featurizer.tables);
        match &self.lexicon {
            Some(lexicon) => {
                lexicon.split(text, tokens, |word| tables.iter().any(|table| table.words().look_up(word).is_some()))
            }
            None => tokens,
        }
    }

    /// Its sizes.
    pub fn layout(&self) -> Layout {
        Layout::new(&self.featurizer, &self.tags)
    }
}

/// Everything that tagging needs.
#[derive(Clone)]
pub struct Model {
    /// One or more networks.
    pub members: Vec<Member>,
    /// See [`Merge`].
    pub merge: Merge,
}

#[derive(Serialize, Deserialize)]
struct Header {
    merge: Merge,
    /// The names of the vector tables, each stored once however many members use it.
    tables: Vec<String>,
    /// The types of each gazetteer, which is stored once too.
    #[serde(default)]
    gazetteers: Vec<Vec<Label>>,
    members: Vec<MemberHeader>,
}

#[derive(Serialize, Deserialize)]
struct MemberHeader {
    model: Description,
    labels: Vec<Label>,
    alphabet: String,
    tables: Vec<usize>,
    gazetteer: Option<usize>,
    provenance: Provenance,
}

impl Model {
    /// The most members in one model.
    pub const MAX_MEMBERS: usize = 100;

    /// A model of one network.
    pub fn single(member: Member) -> Self {
        Self { members: vec![member], merge: Merge::Vote }
    }

    /// The labels of all members, sorted.
    pub fn labels(&self) -> Vec<Label> {
        let mut labels: Vec<Label> = self.members.iter().flat_map(|member| member.tags.labels()).cloned().collect();
        labels.sort();
        labels.dedup();
        labels
    }

    /// Writes the model whole, or leaves what was at `path` untouched.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let mut header = Header { merge: self.merge, tables: Vec::new(), gazetteers: Vec::new(), members: Vec::new() };
        let (mut tensors, mut stored) = (BTreeMap::new(), BTreeMap::new());
        for (number, Member { featurizer, lexicon, tags, weights, provenance }) in self.members.iter().enumerate() {
            let mut store = |table: &VectorTable| {
                *stored.entry(table.fingerprint()).or_insert_with(|| {
                    tensors.extend(table.tensors(&format!("tables.{}", header.tables.len())));
                    header.tables.push(table.name().to_owned());
                    header.tables.len() - 1
                })
            };
            let tables = featurizer.tables.iter().map(&mut store).collect();
            let gazetteer = featurizer.gazetteer.as_ref().map(|gazetteer| {
                *stored.entry(gazetteer.fingerprint()).or_insert_with(|| {
                    tensors.extend(gazetteer.tensors(&format!("gazetteers.{}", header.gazetteers.len())));
                    header.gazetteers.push(gazetteer.lists().to_vec());
                    header.gazetteers.len() - 1
                })
            });
            header.members.push(MemberHeader {
                model: featurizer.description.clone(),
                labels: tags.labels().to_vec(),
                alphabet: featurizer.alphabet.iter().collect(),
                tables,
                gazetteer,
                provenance: provenance.clone(),
            });
            tensors.extend(featurizer.words.iter().flat_map(|words| words.tensors(&format!("members.{number}.words"))));
            tensors.extend(lexicon.iter().flat_map(|lexicon| lexicon.tensors(&format!("members.{number}.lexicon"))));
            tensors.extend(weights.iter().map(|(part, tensor)| (format!("members.{number}.{part}"), tensor.clone())));
        }
        Archive { header, tensors }.save(path)
    }

    /// Opens a model file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::unpack(&Archive::load(path)?).map_err(|cause| cause.at(path))
    }

    fn unpack(archive: &Archive<Header>) -> Result<Self, Cause> {
        let header = &archive.header;
        if !(1..=Self::MAX_MEMBERS).contains(&header.members.len()) {
            return Err(Cause::damaged(format!("it has {} networks", header.members.len())));
        }
        let table = |(number, name): (usize, &String)| VectorTable::load(archive, &format!("tables.{number}"), name);
        let tables = header.tables.iter().enumerate().map(table).collect::<Result<Vec<_>, _>>()?;
        let gazetteer =
            |(number, lists): (usize, &Vec<Label>)| Gazetteer::load(archive, &format!("gazetteers.{number}"), lists);
        let gazetteers = header.gazetteers.iter().enumerate().map(gazetteer).collect::<Result<Vec<_>, _>>()?;
        let member = |(number, member): (usize, &MemberHeader)| {
            member.unpack(archive, &format!("members.{number}"), &tables, &gazetteers)
        };
        Ok(Self {
            members: header.members.iter().enumerate().map(member).collect::<Result<_, _>>()?,
            merge: header.merge,
        })
    }
}

impl MemberHeader {
    fn unpack(
        &self,
        archive: &Archive<Header>,
        prefix: &str,
        tables: &[VectorTable],
        gazetteers: &[Gazetteer],
    ) -> Result<Member, Cause> {
        self.model.validate().map_err(Cause::Damaged)?;
        if self.labels.len() > TagSet::MAX_LABELS {
            return Err(Cause::damaged(format!("it has {} labels", self.labels.len())));
        }
        let tables: Option<Vec<_>> = self.tables.iter().map(|&table| tables.get(table).cloned()).collect();
        let tables = tables.ok_or_else(|| Cause::damaged("it lacks a table of word vectors"))?;
        let words = tables.is_empty().then(|| Vocabulary::load(archive, &format!("{prefix}.words"))).transpose()?;
        let gazetteer = self
            .gazetteer
            .map(|number| gazetteers.get(number).cloned().ok_or_else(|| Cause::damaged("it lacks its name lists")))
            .transpose()?;
        let featurizer = Featurizer {
            description: self.model.clone(),
            tables,
            words,
            alphabet: self.alphabet.chars().collect(),
            gazetteer,
        };
        let tags = TagSet::new(self.labels.clone(), self.model.tags);
        let mut weights = BTreeMap::new();
        for (part, _, shape) in Layout::new(&featurizer, &tags).parts {
            let tensor = archive.tensor(&format!("{prefix}.{part}"), Dtype::F32, 2)?;
            if tensor.dimensions() != shape {
                return Err(Cause::damaged(format!("{prefix}.{part} has the wrong shape")));
            }
            weights.insert(part, tensor);
        }
        let lexicon = Lexicon::load(archive, &format!("{prefix}.lexicon"))?;
        Ok(Member { featurizer, lexicon, tags, weights, provenance: self.provenance.clone() })
    }
}
