//! How a model is laid out in a file.

use std::collections::BTreeMap;
use std::path::Path;

use jerga_corpus::Label;
use jerga_hub::{Unwatched, Watcher};
use jerga_kernels::{Precision, Storage};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use crate::resources::EncoderHeader;
use crate::{
    Archive, Calibration, Cause, CutKinds, Damage, Description, Encoder, Error, Featurizer, Fingerprint, Gazetteer,
    Lexicon, Link, LinkFault, LinkedPieces, Member, Merge, Model, Provenance, Splitter, TagSet, UnitRules, VectorTable,
    Vocabulary, WordStatistics,
};

/// Each table, gazetteer, encoder and list of word statistics is stored once, however many members use it.
#[derive(Serialize, Deserialize)]
struct Header {
    merge: Merge,
    /// The name of each vector table.
    tables: Vec<String>,
    /// The tables that are made again from a checkpoint, by their names' places.
    #[serde(default)]
    linked_tables: Vec<(usize, Link)>,
    /// The types of each gazetteer.
    #[serde(default)]
    gazetteers: Vec<Vec<Label>>,
    #[serde(default)]
    encoders: Vec<EncoderHeader>,
    /// How many lists of word statistics there are.
    #[serde(default)]
    statistics: usize,
    members: Vec<MemberHeader>,
}

/// The numbers are places in the lists of [`Header`].
#[derive(Serialize, Deserialize)]
struct MemberHeader {
    #[serde(deserialize_with = "Description::deserialize_with_defaults")]
    model: Description,
    labels: Vec<Label>,
    alphabet: String,
    tables: Vec<usize>,
    gazetteer: Option<usize>,
    encoder: Option<usize>,
    units: Option<UnitsHeader>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    calibration: Option<Calibration>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overrules: Vec<Label>,
    provenance: Provenance,
}

#[derive(Serialize, Deserialize)]
struct UnitsHeader {
    cut: CutKinds,
    statistics: usize,
}

impl Model {
    /// Writes the model whole, or leaves what was at `path` untouched.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.to_archive().save(path)
    }

    /// Equal for models that are saved alike.
    pub fn fingerprint(&self) -> u128 {
        let Archive { header, tensors } = self.to_archive();
        Fingerprint::default().value(&header).tensors(&tensors).finish()
    }

    /// Reads a model file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::load_watched(path, &Unwatched)
    }

    /// The same, while `watcher` follows the download of any encoder that the model is linked to.
    pub fn load_watched(path: &Path, watcher: &dyn Watcher) -> Result<Self, Error> {
        Self::from_archive(&Archive::load(path)?, watcher).map_err(|cause| cause.at(path))
    }

    /// The model in the bytes of a model file.
    pub fn from_bytes(bytes: Storage, watcher: &dyn Watcher) -> Result<Self, Cause> {
        Self::from_archive(&Archive::from_bytes(bytes)?, watcher)
    }

    fn to_archive(&self) -> Archive<Header> {
        let header = Header {
            merge: self.merge(),
            tables: Vec::new(),
            linked_tables: Vec::new(),
            gazetteers: Vec::new(),
            encoders: Vec::new(),
            statistics: 0,
            members: Vec::new(),
        };
        let mut packer = Packer { archive: Archive { header, tensors: BTreeMap::new() }, stored: BTreeMap::new() };
        self.members().iter().for_each(|member| packer.add_member(member));
        packer.archive
    }

    fn from_archive(archive: &Archive<Header>, watcher: &dyn Watcher) -> Result<Self, Cause> {
        let mut unpacker = Unpacker {
            archive,
            tables: Vec::new(),
            gazetteers: Vec::new(),
            encoders: Vec::new(),
            statistics: Vec::new(),
        };
        let header = &archive.header;
        for (number, name) in header.tables.iter().enumerate() {
            unpacker.tables.push(load_table(archive, number, name, watcher)?);
        }
        for (number, lists) in header.gazetteers.iter().enumerate() {
            unpacker.gazetteers.push(Gazetteer::load(archive, &format!("gazetteers.{number}"), lists)?);
        }
        for (number, encoder) in header.encoders.iter().enumerate() {
            unpacker.encoders.push(load_encoder(archive, number, encoder, watcher)?);
        }
        for number in 0..header.statistics {
            unpacker.statistics.push(WordStatistics::load(archive, &format!("statistics.{number}"))?);
        }
        let members = (0..header.members.len()).map(|number| unpacker.member(number)).collect::<Result<_, _>>()?;
        Ok(Self::new(members, header.merge).map_err(Damage::from)?)
    }
}

fn broken(link: &Link, fault: LinkFault) -> Cause {
    Cause::Link { encoder: link.to_string(), fault: fault.into() }
}

fn load_table(
    archive: &Archive<Header>,
    number: usize,
    name: &str,
    watcher: &dyn Watcher,
) -> Result<VectorTable, Cause> {
    let prefix = format!("tables.{number}");
    let Some((_, link)) = archive.header.linked_tables.iter().find(|(table, _)| *table == number) else {
        return Ok(VectorTable::load(archive, &prefix, name)?);
    };
    let projection = archive.tensor(&format!("{prefix}.projection"), Dtype::F32, 2)?;
    if projection.shape().contains(&0) {
        return Err(Damage::WrongShape(prefix).into());
    }
    LinkedPieces { link: link.clone(), projection }.table(name, watcher).map_err(|fault| broken(link, fault))
}

fn load_encoder(
    archive: &Archive<Header>,
    number: usize,
    header: &EncoderHeader,
    watcher: &dyn Watcher,
) -> Result<Encoder, Cause> {
    let Some(link) = &header.link else { return Ok(Encoder::load(archive, &format!("encoders.{number}"), header)?) };
    let precision = header.precision.unwrap_or(Precision::Int8);
    link.encoder(&header.name, header.shape.layers, precision, watcher).map_err(|fault| broken(link, fault))
}

struct Packer {
    archive: Archive<Header>,
    /// The number of each resource that is in the archive, by its fingerprint.
    stored: BTreeMap<u128, usize>,
}

impl Packer {
    fn add_table(&mut self, table: &VectorTable) -> usize {
        let Archive { header, tensors } = &mut self.archive;
        *self.stored.entry(table.fingerprint()).or_insert_with(|| {
            let prefix = format!("tables.{}", header.tables.len());
            match table.link() {
                Some(LinkedPieces { link, projection }) => {
                    tensors.insert(format!("{prefix}.projection"), projection.clone());
                    header.linked_tables.push((header.tables.len(), link.clone()));
                }
                None => tensors.extend(table.tensors(&prefix)),
            }
            header.tables.push(table.name().to_owned());
            header.tables.len() - 1
        })
    }

    fn add_gazetteer(&mut self, gazetteer: &Gazetteer) -> usize {
        let Archive { header, tensors } = &mut self.archive;
        *self.stored.entry(gazetteer.fingerprint()).or_insert_with(|| {
            tensors.extend(gazetteer.tensors(&format!("gazetteers.{}", header.gazetteers.len())));
            header.gazetteers.push(gazetteer.lists().to_vec());
            header.gazetteers.len() - 1
        })
    }

    fn add_encoder(&mut self, encoder: &Encoder) -> usize {
        let Archive { header, tensors } = &mut self.archive;
        *self.stored.entry(encoder.fingerprint()).or_insert_with(|| {
            tensors.extend(encoder.tensors(format!("encoders.{}", header.encoders.len())));
            header.encoders.push(encoder.header());
            header.encoders.len() - 1
        })
    }

    fn add_units(&mut self, rules: &UnitRules) -> UnitsHeader {
        let Archive { header, tensors } = &mut self.archive;
        let statistics = *self.stored.entry(rules.words.fingerprint()).or_insert_with(|| {
            tensors.extend(rules.words.tensors(&format!("statistics.{}", header.statistics)));
            header.statistics += 1;
            header.statistics - 1
        });
        UnitsHeader { cut: rules.kinds, statistics }
    }

    fn add_member(&mut self, member: &Member) {
        let featurizer = member.featurizer();
        let header = MemberHeader {
            model: featurizer.description.clone(),
            labels: member.tags().labels().to_vec(),
            alphabet: featurizer.alphabet.iter().collect(),
            tables: featurizer.tables.iter().map(|table| self.add_table(table)).collect(),
            gazetteer: featurizer.gazetteer.as_ref().map(|gazetteer| self.add_gazetteer(gazetteer)),
            encoder: featurizer.encoder.as_ref().map(|encoder| self.add_encoder(encoder)),
            units: featurizer.splitter.rules().map(|rules| self.add_units(rules)),
            calibration: member.calibration(),
            overrules: member.overrules().to_vec(),
            provenance: member.provenance().clone(),
        };
        let prefix = format!("members.{}", self.archive.header.members.len());
        self.archive.header.members.push(header);
        let tensors = &mut self.archive.tensors;
        tensors.extend(featurizer.words.iter().flat_map(|words| words.tensors(&format!("{prefix}.words"))));
        tensors.extend(member.lexicon().into_iter().flat_map(|lexicon| lexicon.tensors(&format!("{prefix}.lexicon"))));
        for (parameter, tensor) in member.weights() {
            tensors.insert(format!("{prefix}.{parameter}"), tensor.clone());
        }
    }
}

struct Unpacker<'a> {
    archive: &'a Archive<Header>,
    tables: Vec<VectorTable>,
    gazetteers: Vec<Gazetteer>,
    encoders: Vec<Encoder>,
    statistics: Vec<WordStatistics>,
}

fn resource<T: Clone>(stored: &[T], number: usize, what: &'static str) -> Result<T, Damage> {
    stored.get(number).cloned().ok_or(Damage::MissingResource(what))
}

impl Unpacker<'_> {
    fn member(&self, number: usize) -> Result<Member, Damage> {
        let header = &self.archive.header.members[number];
        let prefix = format!("members.{number}");
        header.model.validate()?;
        if header.labels.len() > TagSet::MAX_LABELS {
            return Err(Damage::Labels(header.labels.len()));
        }
        let tables = header.tables.iter().map(|&table| resource(&self.tables, table, "a table of word vectors"));
        let has_learnt_words = header.tables.is_empty();
        let featurizer = Featurizer {
            description: header.model.clone(),
            splitter: self.splitter(header)?,
            tables: tables.collect::<Result<_, _>>()?,
            words: has_learnt_words.then(|| Vocabulary::load(self.archive, &format!("{prefix}.words"))).transpose()?,
            alphabet: header.alphabet.chars().collect(),
            gazetteer: header
                .gazetteer
                .map(|number| resource(&self.gazetteers, number, "its name lists"))
                .transpose()?,
            encoder: self.encoder(header)?,
        };
        let tags = TagSet::new(header.labels.clone(), header.model.tags);
        let lexicon = Lexicon::load(self.archive, &format!("{prefix}.lexicon"))?;
        let weight_of = |parameter| self.archive.tensor(&format!("{prefix}.{parameter}"), Dtype::F32, 2);
        Ok(Member::new(featurizer, tags, lexicon, header.provenance.clone(), weight_of)?
            .with_calibration(header.calibration)
            .with_overrules(header.overrules.clone()))
    }

    fn splitter(&self, header: &MemberHeader) -> Result<Splitter, Damage> {
        const WHAT: &str = "its word statistics";
        if !header.model.units {
            return Ok(Splitter::Tokens);
        }
        let UnitsHeader { cut, statistics } = header.units.as_ref().ok_or(Damage::MissingResource(WHAT))?;
        Ok(Splitter::Units(UnitRules::new(*cut, resource(&self.statistics, *statistics, WHAT)?).into()))
    }

    fn encoder(&self, header: &MemberHeader) -> Result<Option<Encoder>, Damage> {
        let depth = header.model.sources.encoder.layers().depth();
        if depth == 0 {
            return Ok(None);
        }
        let encoder = header.encoder.and_then(|number| self.encoders.get(number));
        let encoder = encoder.filter(|encoder| encoder.transformer().shape().layers >= depth);
        encoder.cloned().map(Some).ok_or(Damage::MissingResource("an encoder with the layers that it reads"))
    }
}
