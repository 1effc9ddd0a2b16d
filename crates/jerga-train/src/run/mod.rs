//! The training loop.

mod checkpoint;
#[cfg(test)]
mod parity;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jerga::Tagger;
use jerga::internal::{Layout, Member, Model, Provenance, Tensor};
use jerga_corpus::score::{Counts, Score};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::data::Examples;
use crate::network::{Dropout, Network};
use crate::ops::Values;
use crate::optimizer::{Matrices, Optimizer};
use crate::schedule::Pace;
use crate::{Data, Error, Recipe};

/// The most tokens in one pass. A batch of long posts takes several, so that memory is bounded.
const PASS_TOKENS: usize = 8192;

/// One epoch's results.
#[derive(Clone, Copy, Debug)]
pub struct EpochReport {
    /// Its number, from 1.
    pub epoch: usize,
    /// The mean loss of a post.
    pub loss: f64,
    /// The entities of the dev posts.
    pub dev: Counts,
    /// The learning rate that it had.
    pub rate: f64,
    /// Whether its weights are the best so far.
    pub best: bool,
    /// The time that it took, without the scoring.
    pub time: Duration,
    /// The number of tokens that it learnt from in that time.
    pub tokens: usize,
}

/// What a run reports as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// A step has been taken.
    Step {
        /// The epoch, from 1.
        epoch: usize,
        /// How many of its steps are done.
        done: usize,
        /// How many it has.
        steps: usize,
        /// The steps to go if dev F1 never rises again.
        fewest_left: usize,
        /// The steps to go at most.
        most_left: usize,
    },
    /// An epoch has ended.
    Epoch(EpochReport),
}

/// How a run ended.
pub struct Outcome {
    /// The best model, unless no epoch was finished.
    pub model: Option<Model>,
    /// Whether the schedule ran to its end.
    pub finished: bool,
}

/// Where a run is. With the matrices, it is all that a checkpoint holds.
#[derive(Clone, Serialize, Deserialize)]
struct Position {
    fingerprint: String,
    pace: Pace,
    /// The steps taken in the current epoch, and the sum of their posts' losses.
    step: usize,
    loss: f64,
}

/// The training of one network. Its random numbers follow from the seed and the step alone, so a
/// run that is resumed goes on exactly as it would have.
pub struct Run<'a> {
    recipe: &'a Recipe,
    data: &'a Data,
    seed: u64,
    examples: Examples,
    optimizer: Optimizer,
    best: Matrices,
    position: Position,
}

/// The generator for the `number`th use of one `purpose`.
fn random(seed: u64, purpose: &str, number: usize) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(xxh3_64_with_seed(format!("{purpose} {number}").as_bytes(), seed))
}

/// Equal for two runs that give the same model.
fn fingerprint(recipe: &Recipe, data: &Data, examples: &Examples, seed: u64) -> String {
    let mut hasher = Xxh3::with_seed(seed);
    hasher.update(format!("{recipe} {:?} {:?} {:?}", examples.tags, examples.forms, examples.posts).as_bytes());
    data.dev.iter().for_each(|post| hasher.update(format!("{:?} {:?}", post.words(), post.spans()).as_bytes()));
    data.tables.iter().for_each(|table| hasher.update(&table.fingerprint().to_le_bytes()));
    format!("{:016x}", hasher.digest())
}

impl<'a> Run<'a> {
    /// A run at its start.
    pub fn new(recipe: &'a Recipe, data: &'a Data, seed: u64) -> Self {
        let examples = Examples::new(data, recipe);
        let optimizer =
            Optimizer::new(&Layout::new(&examples.featurizer, &examples.tags), &mut random(seed, "weights", 0));
        let position = Position {
            fingerprint: fingerprint(recipe, data, &examples, seed),
            pace: Pace::new(&recipe.training),
            step: 0,
            loss: 0.0,
        };
        Self { recipe, data, seed, examples, best: Matrices::new(), optimizer, position }
    }

    /// Whether `model` is the result of a run with this recipe, data and seed.
    pub fn made(&self, model: &Model) -> bool {
        model.members.iter().all(|member| member.provenance.run == self.position.fingerprint)
    }

    fn steps(&self) -> usize {
        self.examples.posts.len().div_ceil(self.recipe.training.batch_size)
    }

    /// Trains on `threads` until the schedule ends or `stop` is set. From time to time, and when
    /// stopped, it saves what [`resume`](Self::resume) needs at `checkpoint`.
    pub fn train(
        mut self,
        threads: NonZeroUsize,
        checkpoint: &Path,
        stop: &AtomicBool,
        mut report: impl FnMut(Event) + Send,
    ) -> Result<Outcome, Error> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build().expect("the system can start threads");
        let (steps, schedule) = (self.steps(), &self.recipe.training);
        let mut next_save = Instant::now();
        while self.position.pace.epochs_left(steps, schedule)[0] > 0 {
            if self.position.pace.epochs > 0 && Instant::now() >= next_save {
                // Saving takes at most a fiftieth of the time.
                let start = Instant::now();
                self.save(checkpoint)?;
                next_save = start + 50 * start.elapsed();
            }
            let (start, epoch, rate) = (Instant::now(), self.position.pace.epochs + 1, self.position.pace.rate);
            let tokens = pool.install(|| self.epoch(stop, &mut report))?;
            if self.position.step < steps {
                self.save(checkpoint)?;
                return Ok(self.outcome(false));
            }
            let (time, loss, dev) =
                (start.elapsed(), self.position.loss / self.examples.posts.len() as f64, self.score(threads));
            let best = self.position.pace.end_epoch(dev.f1(), steps, schedule);
            if best {
                self.best = self.optimizer.weights.clone();
            }
            (self.position.step, self.position.loss) = (0, 0.0);
            report(Event::Epoch(EpochReport { epoch, loss, dev, rate, best, time, tokens }));
        }
        Ok(self.outcome(true))
    }

    /// Takes the rest of this epoch's steps, unless stopped, and counts their tokens.
    fn epoch(&mut self, stop: &AtomicBool, report: &mut impl FnMut(Event)) -> Result<usize, Error> {
        let (steps, finished, schedule) = (self.steps(), self.position.pace.epochs, &self.recipe.training);
        let mut order: Vec<usize> = (0..self.examples.posts.len()).collect();
        order.shuffle(&mut random(self.seed, "order", finished));
        let mut tokens = 0;
        for posts in
            order.chunks(schedule.batch_size).skip(self.position.step).take_while(|_| !stop.load(Ordering::Relaxed))
        {
            let done = self.position.step + 1;
            let number = finished * steps + done;
            let (loss, gradients) = self.gradients(
                posts,
                &mut Dropout { rate: schedule.dropout, random: random(self.seed, "dropout", number) },
            );
            if !loss.is_finite() {
                return Err(Error::Diverged(finished + 1));
            }
            self.optimizer.step(&gradients, number as u64, self.position.pace.rate as f32, schedule.clip as f32);
            (self.position.step, self.position.loss) = (done, self.position.loss + f64::from(loss));
            tokens += posts.iter().map(|&post| self.examples.posts[post].len()).sum::<usize>();
            let [fewest_left, most_left] =
                self.position.pace.epochs_left(steps, schedule).map(|epochs| epochs * steps - done);
            report(Event::Step { epoch: finished + 1, done, steps, fewest_left, most_left });
        }
        Ok(tokens)
    }

    /// The sum of the losses of `posts`, and the gradient of their mean.
    fn gradients(&self, posts: &[usize], dropout: &mut Dropout) -> (f32, Matrices) {
        let tokens: usize = posts.iter().map(|&post| self.examples.posts[post].len()).sum();
        let (mut total, mut sums) = (0.0, Matrices::new());
        for pass in posts.chunks(posts.len().div_ceil(tokens.div_ceil(PASS_TOKENS))) {
            let network = Network::new(&self.examples, &self.optimizer.weights);
            let loss = network.losses(&self.examples.batch(pass), dropout).sum();
            total += loss.clone().into_scalar::<f32>();
            let mut gradients = (loss / posts.len() as f32).backward();
            for (part, leaf) in network.leaves {
                let gradient = Values::of(leaf.grad_remove(&mut gradients).expect("every weight leads to the loss"));
                sums.entry(part)
                    .and_modify(|sum| jerga_kernels::add_scaled(sum.data_mut(), 1.0, gradient.data()))
                    .or_insert(gradient);
            }
        }
        (total, sums)
    }

    /// The dev posts' counts, through the tagger that users will run.
    fn score(&self, threads: NonZeroUsize) -> Counts {
        let tagger =
            Tagger::from_model(self.model(&self.optimizer.weights, Provenance::default())).with_threads(threads);
        let mut score = Score::default();
        self.data
            .dev
            .iter()
            .zip(tagger.tag_documents(&self.data.dev))
            .for_each(|(post, found)| score.add(post.spans(), &found));
        score.total()
    }

    fn model(&self, weights: &Matrices, provenance: Provenance) -> Model {
        let weights = weights.iter().map(|(&part, values)| (part, tensor(values))).collect();
        Model::single(Member {
            featurizer: self.examples.featurizer.clone(),
            lexicon: self.examples.lexicon.clone(),
            tags: self.examples.tags.clone(),
            weights,
            provenance,
        })
    }

    fn outcome(&self, finished: bool) -> Outcome {
        let provenance = |(epoch, dev_f1)| Provenance {
            recipe: self.recipe.name.clone(),
            training: serde_json::to_value(&self.recipe.training).unwrap_or_default(),
            jerga_version: env!("CARGO_PKG_VERSION").to_owned(),
            run: if finished { self.position.fingerprint.clone() } else { "interrupted".to_owned() },
            seed: self.seed,
            train_posts: self.data.train.len(),
            dev_posts: self.data.dev.len(),
            epoch,
            dev_f1,
        };
        Outcome { model: self.position.pace.best.map(|best| self.model(&self.best, provenance(best))), finished }
    }
}

fn tensor(values: &Values) -> Tensor {
    Tensor::from_floats(values.data(), &[values.data().len() / values.columns(), values.columns()])
}
