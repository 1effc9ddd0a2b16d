//! Runs all of a model's members on a batch.

use jerga_kernels::{Packing, Precision};
use jerga_model::{Merge, Model};

use crate::decode::{MemberLattice, PostLattices};
use crate::network::{Network, SharedFeatures};
use crate::word_cache::WordCache;

/// The memory that one thread's word caches may fill.
const CACHE_BYTES: usize = 96 << 20;

/// A model's members, ready to run. A single network is an ensemble of one.
pub(crate) struct Ensemble {
    pub(crate) members: Vec<Network>,
    merge: Merge,
}

impl Ensemble {
    pub(crate) fn new(model: &Model, precision: Precision) -> Self {
        let members = model.members().iter().map(|member| Network::new(member, precision)).collect();
        Self { members, merge: model.merge() }
    }

    /// An empty cache for each member.
    pub(crate) fn word_caches(&self) -> Vec<WordCache> {
        self.members.iter().map(|member| member.word_cache(CACHE_BYTES / self.members.len())).collect()
    }

    /// What `decode` makes of each post's lattices. No post is empty, and together they fit in a batch.
    pub(crate) fn run<T>(
        &self,
        posts: &[Vec<&str>],
        caches: &mut [WordCache],
        decode: impl Fn(&PostLattices<'_>) -> T,
    ) -> Vec<T> {
        let packing = Packing::new(posts.iter().map(Vec::len).collect());
        let mut shared = SharedFeatures::new();
        let with_caches = self.members.iter().zip(caches);
        let scores: Vec<_> =
            with_caches.map(|(member, cache)| member.scores(posts, &packing, &mut shared, cache)).collect();
        let decode_post = |(post, tokens): (usize, &Vec<&str>)| {
            let members = self.members.iter().zip(&scores).map(|(member, scores)| MemberLattice {
                tags: &member.tags,
                calibration: member.calibration,
                overrules: &member.overrules,
                lattice: member.lattice(scores, packing.rows_of(post)),
            });
            decode(&PostLattices { tokens, members: members.collect(), merge: self.merge })
        };
        posts.iter().enumerate().map(decode_post).collect()
    }
}
