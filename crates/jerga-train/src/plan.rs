//! Which posts each step of an epoch learns from.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The generator for the `number`th use of one `purpose`.
pub(crate) fn random(seed: u64, purpose: &str, number: usize) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(xxh3_64_with_seed(format!("{purpose} {number}").as_bytes(), seed))
}

/// When a corpus is learnt from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Turn {
    /// In every epoch: this many batches for each of the first corpus's, or with 0, all of it.
    Mixed(f64),
    /// Once, at the start of the first epoch.
    First,
    /// This many passes over it in all, in the epochs that follow that many others.
    Late { passes: f64, after: usize },
}

/// Some posts of one corpus.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) corpus: usize,
    pub(crate) posts: Vec<usize>,
}

pub(crate) struct Plan {
    pub(crate) seed: u64,
    pub(crate) batch_size: usize,
    pub(crate) epochs: usize,
    /// Each corpus's turn and its number of posts, which is not 0.
    pub(crate) corpora: Vec<(Turn, usize)>,
}

impl Plan {
    fn batches(&self, corpus: usize) -> usize {
        self.corpora[corpus].1.div_ceil(self.batch_size)
    }

    /// The number of epochs that a corpus is not in. It is in the last.
    fn waits(&self, corpus: usize) -> usize {
        if let Turn::Late { after, .. } = self.corpora[corpus].0 { after.min(self.epochs - 1) } else { 0 }
    }

    /// The number of a corpus's steps in an epoch that it is in.
    fn share(&self, corpus: usize) -> usize {
        match self.corpora[corpus].0 {
            Turn::Mixed(0.0) => self.batches(corpus),
            Turn::Mixed(ratio) => (ratio * self.batches(0) as f64).ceil() as usize,
            Turn::First => 0,
            Turn::Late { passes, .. } => {
                (passes * self.batches(corpus) as f64 / (self.epochs - self.waits(corpus)) as f64).ceil() as usize
            }
        }
    }

    /// The number of steps in all the epochs.
    pub(crate) fn total(&self) -> usize {
        let steps = |corpus: usize| match self.corpora[corpus].0 {
            Turn::First => self.batches(corpus),
            _ => self.share(corpus) * (self.epochs - self.waits(corpus)),
        };
        (0..self.corpora.len()).map(steps).sum()
    }

    /// The number of steps in the last epoch, beside those that come before the first.
    pub(crate) fn steps(&self) -> usize {
        (0..self.corpora.len()).map(|corpus| self.share(corpus)).sum()
    }

    /// The batches of one pass over a corpus.
    fn pass(&self, corpus: usize, number: usize) -> Vec<Step> {
        let mut order: Vec<usize> = (0..self.corpora[corpus].1).collect();
        order.shuffle(&mut random(self.seed.wrapping_add((corpus as u64) << 32), "order", number));
        order.chunks(self.batch_size).map(|posts| Step { corpus, posts: posts.to_vec() }).collect()
    }

    /// The steps of the epoch that follows `finished` others. Each corpus goes on from where it was.
    pub(crate) fn epoch(&self, finished: usize) -> Vec<Step> {
        let corpora = 0..self.corpora.len();
        let mixed = corpora.clone().filter(|&corpus| finished >= self.waits(corpus)).flat_map(|corpus| {
            let (done, batches) = ((finished - self.waits(corpus)) * self.share(corpus), self.batches(corpus));
            (done / batches..)
                .flat_map(move |pass| self.pass(corpus, pass))
                .skip(done % batches)
                .take(self.share(corpus))
        });
        let mut mixed: Vec<Step> = mixed.collect();
        if mixed.len() > self.share(0) {
            mixed.shuffle(&mut random(self.seed, "turns", finished));
        }
        let first = corpora.filter(|&corpus| finished == 0 && self.corpora[corpus].0 == Turn::First);
        first.flat_map(|corpus| self.pass(corpus, 0)).chain(mixed).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_corpus_has_its_share_and_none_of_its_posts_twice_in_a_pass() {
        let corpora = vec![(Turn::Mixed(0.0), 8), (Turn::Mixed(0.5), 12), (Turn::Mixed(0.0), 5), (Turn::First, 6)];
        let plan = Plan { seed: 1, batch_size: 2, epochs: 3, corpora };
        let epochs = [0, 1, 2].map(|finished| plan.epoch(finished));
        let seen = |epochs: &[Vec<Step>], corpus| {
            let mut posts: Vec<usize> =
                epochs.concat().into_iter().filter(|step| step.corpus == corpus).flat_map(|step| step.posts).collect();
            posts.sort_unstable();
            posts
        };
        assert_eq!((plan.steps(), epochs.each_ref().map(Vec::len)), (9, [12, 9, 9]));
        assert!(epochs[0][..3].iter().all(|step| step.corpus == 3) && !epochs[1].is_sorted_by_key(|step| step.corpus));
        for (epochs, corpus, posts) in
            [(&epochs[1..2], 0, 8), (&epochs[..], 1, 12), (&epochs[2..], 2, 5), (&epochs[..], 3, 6)]
        {
            assert_eq!(seen(epochs, corpus), Vec::from_iter(0..posts));
        }
        assert_eq!(plan.total(), 30);
    }

    #[test]
    fn a_late_corpus_has_its_passes_in_the_last_epochs() {
        for (epochs, expected) in [(4, &[4, 4, 7, 7][..]), (1, &[10])] {
            let corpora = vec![(Turn::Mixed(0.0), 8), (Turn::Late { passes: 3.0, after: 2 }, 4)];
            let plan = Plan { seed: 1, batch_size: 2, epochs, corpora };
            assert_eq!((0..epochs).map(|finished| plan.epoch(finished).len()).collect::<Vec<_>>(), expected);
            assert_eq!(plan.total(), expected.iter().sum::<usize>());
        }
    }
}
