//! A model: member networks, and a rule for merging them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jerga_corpus::Label;
use jerga_kernels::Tensor;
use serde::{Deserialize, Serialize};

use crate::{
    Calibration, Damage, Encoder, Featurizer, Layout, Lexicon, Parameter, Provenance, Rows, TagSet, VectorTable,
};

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
    /// Each label's entities are those of the first member that has it. Of two that overlap, the more probable
    /// stays, unless the earlier member [overrules](Member::overrules) the other's label.
    Priority,
}

/// One network. It has a matrix of the right shape for each parameter of its [`Layout`].
#[derive(Clone)]
pub struct Member {
    featurizer: Featurizer,
    tags: TagSet,
    weights: BTreeMap<Parameter, Tensor>,
    lexicon: Option<Lexicon>,
    calibration: Option<Calibration>,
    overrules: Vec<Label>,
    provenance: Provenance,
}

impl Member {
    /// The network whose matrices `weight_of` gives. With a `lexicon`, it splits glued names.
    pub fn new(
        featurizer: Featurizer,
        tags: TagSet,
        lexicon: Option<Lexicon>,
        provenance: Provenance,
        weight_of: impl Fn(Parameter) -> Result<Tensor, Damage>,
    ) -> Result<Self, Damage> {
        let mut weights = BTreeMap::new();
        for spec in Layout::new(&featurizer, &tags).parameters {
            let tensor = weight_of(spec.parameter)?;
            if tensor.shape() != spec.shape {
                return Err(Damage::WrongShape(spec.parameter.to_string()));
            }
            weights.insert(spec.parameter, tensor);
        }
        Ok(Self { featurizer, tags, weights, lexicon, calibration: None, overrules: Vec::new(), provenance })
    }

    /// The same network, which [overrules](Self::overrules) these `labels`.
    #[must_use]
    pub fn with_overrules(self, labels: Vec<Label>) -> Self {
        Self { overrules: labels, ..self }
    }

    /// With [`Merge::Priority`], the labels of later members that give way to its own entities, whatever their scores.
    pub fn overrules(&self) -> &[Label] {
        &self.overrules
    }

    /// The same network, whose entities' scores have that `calibration`.
    #[must_use]
    pub fn with_calibration(self, calibration: Option<Calibration>) -> Self {
        Self { calibration, ..self }
    }

    /// Without one, an entity's score is the CRF's probability.
    pub fn calibration(&self) -> Option<Calibration> {
        self.calibration
    }

    /// Its description and resources.
    pub fn featurizer(&self) -> &Featurizer {
        &self.featurizer
    }

    /// Its labels and tags.
    pub fn tags(&self) -> &TagSet {
        &self.tags
    }

    /// Its matrices.
    pub fn weights(&self) -> &BTreeMap<Parameter, Tensor> {
        &self.weights
    }

    /// A copy of the matrix of `parameter`, which must be in its layout.
    pub fn matrix(&self, parameter: Parameter) -> Rows {
        let tensor = &self.weights[&parameter];
        Rows { values: tensor.to_floats(), width: tensor.shape()[1] }
    }

    /// Its training words, if it splits glued names.
    pub fn lexicon(&self) -> Option<&Lexicon> {
        self.lexicon.as_ref()
    }

    /// Where it came from.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// Its sizes.
    pub fn layout(&self) -> Layout {
        Layout::new(&self.featurizer, &self.tags)
    }

    /// The tokens that it sees in raw `text`.
    pub fn tokenize(&self, text: &str) -> Vec<Range<usize>> {
        let tokens = self.featurizer.splitter.tokenize(text);
        let has_vector = |word: &str| self.featurizer.tables.iter().any(|table| table.contains(word));
        match &self.lexicon {
            Some(lexicon) => lexicon.split(text, tokens, has_vector),
            None => tokens,
        }
    }
}

/// A model has no networks, or too many.
#[derive(Debug, thiserror::Error)]
#[error("a model has 1 to {} networks, not {}", Model::MAX_MEMBERS, self.0)]
pub struct MemberCount(pub usize);

/// Everything that tagging needs. Cloning shares the weights.
#[derive(Clone)]
pub struct Model {
    members: Vec<Member>,
    merge: Merge,
}

impl Model {
    /// The most members in one model.
    pub const MAX_MEMBERS: usize = 100;

    /// The model of one or more `members`.
    pub fn new(members: Vec<Member>, merge: Merge) -> Result<Self, MemberCount> {
        if !(1..=Self::MAX_MEMBERS).contains(&members.len()) {
            return Err(MemberCount(members.len()));
        }
        Ok(Self { members, merge })
    }

    /// A model of one network.
    pub fn single(member: Member) -> Self {
        Self { members: vec![member], merge: Merge::Vote }
    }

    /// Its networks.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The network that cuts a text into words for them all.
    pub fn first(&self) -> &Member {
        &self.members[0]
    }

    /// See [`Merge`].
    pub fn merge(&self) -> Merge {
        self.merge
    }

    /// The labels of all members.
    pub fn labels(&self) -> BTreeSet<Label> {
        self.members.iter().flat_map(|member| member.tags.labels()).cloned().collect()
    }

    /// Whether it gives `label` only when asked to.
    pub fn is_optional(&self, label: &Label) -> bool {
        self.first().featurizer.description.optional_labels.contains(label)
    }

    /// The same model, in which every member that has the transformer of `cached` has its cached states too.
    #[must_use]
    pub fn with_cached_states(mut self, cached: &Encoder) -> Self {
        for encoder in self.members.iter_mut().filter_map(|member| member.featurizer.encoder.as_mut()) {
            if encoder.identity() == cached.identity() {
                *encoder = cached.clone();
            }
        }
        self
    }

    /// The same model, with what `change` makes of each member's encoder and tables. Their sizes must stay the same.
    pub fn with_resources<E>(
        mut self,
        mut change: impl FnMut(&Provenance, Option<&mut Encoder>, &mut [VectorTable]) -> Result<(), E>,
    ) -> Result<Self, E> {
        for Member { featurizer, provenance, .. } in &mut self.members {
            change(provenance, featurizer.encoder.as_mut(), &mut featurizer.tables)?;
        }
        Ok(self)
    }

    /// The same model, whose file would hold all that it needs.
    #[must_use]
    pub fn self_contained(mut self) -> Self {
        for Member { featurizer, .. } in &mut self.members {
            featurizer.encoder = featurizer.encoder.take().map(|encoder| encoder.with_link(None));
            featurizer.tables = featurizer.tables.drain(..).map(|table| table.with_link(None)).collect();
        }
        self
    }

    /// Builds the indexes that tagging would build when it first needed them. A process that was forked while another
    /// thread was building one would wait for it for ever.
    pub fn build_indexes(&self) {
        for member in &self.members {
            let pieces = member.featurizer.tables.iter().filter(|table| table.has_pieces()).map(|table| table.words());
            pieces.chain(member.lexicon.iter().map(Lexicon::words)).for_each(|words| words.build_trie());
            member.featurizer.splitter.rules().iter().for_each(|rules| rules.words.build_indexes());
            member.featurizer.encoder.iter().for_each(|encoder| encoder.transformer().pack());
        }
    }
}
