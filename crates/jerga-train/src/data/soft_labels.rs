//! A teacher's labels for raw posts: the marginals of its CRF.

use jerga_infer::TagPair;
use jerga_kernels::Tensor;
use jerga_model::{Fingerprint, PostTensors, post_key};

/// For each post, a tensor with a row for each [`TagPair`].
#[derive(Default)]
pub(crate) struct SoftLabels(pub(super) PostTensors);

impl SoftLabels {
    /// One post's marginals, as the cache stores them.
    pub(super) fn to_tensor(marginals: &[TagPair]) -> Tensor {
        let row = |marginal: &TagPair| [marginal.token as f32, marginal.pair as f32, marginal.probability];
        Tensor::from_floats(&marginals.iter().flat_map(row).collect::<Vec<_>>(), &[marginals.len(), 3])
    }

    /// The marginals of the post with these `words`, which the teacher has labelled.
    pub(crate) fn of(&self, words: &[&str]) -> Vec<TagPair> {
        let marginal = |&[token, pair, probability]: &[f32; 3]| TagPair {
            token: token as usize,
            pair: pair as usize,
            probability,
        };
        self.0[&post_key(words)].to_floats().as_chunks().0.iter().map(marginal).collect()
    }

    pub(crate) fn add_to(&self, fingerprint: &mut Fingerprint) {
        let mut posts: Vec<_> = self.0.iter().collect();
        posts.sort_by_key(|&(key, _)| key);
        for (_, marginals) in posts {
            fingerprint.bytes(marginals.bytes());
        }
    }
}
