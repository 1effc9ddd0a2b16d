//! Which examples each step of an epoch learns from.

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
pub(crate) enum Mixing {
    /// All of it in every epoch.
    Whole,
    /// In every epoch, this many batches for each of the first corpus's.
    Ratio(f64),
    /// Once, at the start of the first epoch.
    Pretrain,
    /// This many passes over it in all, in the epochs that follow that many others.
    Late { passes: f64, after: usize },
}

impl Mixing {
    /// A recipe's `ratio`, in which 0 stands for the whole corpus.
    pub(crate) fn ratio(ratio: f64) -> Self {
        if ratio == 0.0 { Self::Whole } else { Self::Ratio(ratio) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlannedCorpus {
    pub(crate) mixing: Mixing,
    /// It is not 0.
    pub(crate) examples: usize,
}

/// Some examples of one corpus.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) corpus: usize,
    pub(crate) examples: Vec<usize>,
}

pub(crate) struct Plan {
    pub(crate) seed: u64,
    pub(crate) batch_size: usize,
    pub(crate) epochs: usize,
    pub(crate) corpora: Vec<PlannedCorpus>,
}

impl Plan {
    fn batches(&self, corpus: usize) -> usize {
        self.corpora[corpus].examples.div_ceil(self.batch_size)
    }

    /// The number of epochs that a corpus is not in. It is always in the last.
    fn epochs_skipped(&self, corpus: usize) -> usize {
        if let Mixing::Late { after, .. } = self.corpora[corpus].mixing { after.min(self.epochs - 1) } else { 0 }
    }

    /// The number of a corpus's steps in an epoch that it is in.
    fn steps_of(&self, corpus: usize) -> usize {
        match self.corpora[corpus].mixing {
            Mixing::Whole => self.batches(corpus),
            Mixing::Ratio(ratio) => (ratio * self.batches(0) as f64).ceil() as usize,
            Mixing::Pretrain => 0,
            Mixing::Late { passes, .. } => (passes * self.batches(corpus) as f64
                / (self.epochs - self.epochs_skipped(corpus)) as f64)
                .ceil() as usize,
        }
    }

    /// The number of steps in all the epochs.
    pub(crate) fn total_steps(&self) -> usize {
        let steps = |corpus: usize| match self.corpora[corpus].mixing {
            Mixing::Pretrain => self.batches(corpus),
            _ => self.steps_of(corpus) * (self.epochs - self.epochs_skipped(corpus)),
        };
        (0..self.corpora.len()).map(steps).sum()
    }

    /// The number of steps in the last epoch, without any pre-training.
    pub(crate) fn steps_per_epoch(&self) -> usize {
        (0..self.corpora.len()).map(|corpus| self.steps_of(corpus)).sum()
    }

    /// The batches of one pass over a corpus.
    fn pass(&self, corpus: usize, number: usize) -> Vec<Step> {
        let mut order: Vec<usize> = (0..self.corpora[corpus].examples).collect();
        order.shuffle(&mut random(self.seed.wrapping_add((corpus as u64) << 32), "order", number));
        order.chunks(self.batch_size).map(|examples| Step { corpus, examples: examples.to_vec() }).collect()
    }

    /// The steps of the epoch that follows `finished` others. Each corpus goes on from where it was.
    pub(crate) fn epoch(&self, finished: usize) -> Vec<Step> {
        let corpora = 0..self.corpora.len();
        let mut mixed = Vec::new();
        for corpus in corpora.clone().filter(|&corpus| finished >= self.epochs_skipped(corpus)) {
            let done = (finished - self.epochs_skipped(corpus)) * self.steps_of(corpus);
            let batches = self.batches(corpus);
            let passes = (done / batches..).flat_map(|pass| self.pass(corpus, pass));
            mixed.extend(passes.skip(done % batches).take(self.steps_of(corpus)));
        }
        if mixed.len() > self.steps_of(0) {
            mixed.shuffle(&mut random(self.seed, "turns", finished));
        }
        let pretrained = corpora.filter(|&corpus| finished == 0 && self.corpora[corpus].mixing == Mixing::Pretrain);
        pretrained.flat_map(|corpus| self.pass(corpus, 0)).chain(mixed).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(epochs: usize, corpora: &[(Mixing, usize)]) -> Plan {
        let corpora = corpora.iter().map(|&(mixing, examples)| PlannedCorpus { mixing, examples }).collect();
        Plan { seed: 1, batch_size: 2, epochs, corpora }
    }

    #[test]
    fn each_corpus_has_its_steps_and_none_of_its_examples_twice_in_a_pass() {
        let plan = plan(3, &[(Mixing::Whole, 8), (Mixing::Ratio(0.5), 12), (Mixing::Whole, 5), (Mixing::Pretrain, 6)]);
        let epochs = [0, 1, 2].map(|finished| plan.epoch(finished));
        let seen = |epochs: &[Vec<Step>], corpus| {
            let steps = epochs.concat().into_iter().filter(|step| step.corpus == corpus);
            let mut examples: Vec<usize> = steps.flat_map(|step| step.examples).collect();
            examples.sort_unstable();
            examples
        };
        assert_eq!((plan.steps_per_epoch(), epochs.each_ref().map(Vec::len)), (9, [12, 9, 9]));
        assert!(epochs[0][..3].iter().all(|step| step.corpus == 3) && !epochs[1].is_sorted_by_key(|step| step.corpus));
        for (epochs, corpus, examples) in
            [(&epochs[1..2], 0, 8), (&epochs[..], 1, 12), (&epochs[2..], 2, 5), (&epochs[..], 3, 6)]
        {
            assert_eq!(seen(epochs, corpus), Vec::from_iter(0..examples));
        }
        assert_eq!(plan.total_steps(), 30);
    }

    #[test]
    fn a_late_corpus_has_its_passes_in_the_last_epochs() {
        for (epochs, expected) in [(4, &[4, 4, 7, 7][..]), (1, &[10])] {
            let plan = plan(epochs, &[(Mixing::Whole, 8), (Mixing::Late { passes: 3.0, after: 2 }, 4)]);
            assert_eq!((0..epochs).map(|finished| plan.epoch(finished).len()).collect::<Vec<_>>(), expected);
            assert_eq!(plan.total_steps(), expected.iter().sum::<usize>());
        }
    }
}
