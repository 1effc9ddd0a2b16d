//! The training loop.

mod checkpoint;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jerga::Tagger;
use jerga::internal::{Member, Merge, Model, Part, Provenance, Tensor};
use jerga_corpus::Document;
use jerga_corpus::score::{Counts, Score};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::network::{Dropout, Network};
use crate::ops::Values;
use crate::optimizer::Matrices;
use crate::plan::{Plan, Step, random};
use crate::schedule::{Pace, Precision, Schedule};
use crate::setup::Setup;
use crate::{Data, Device, Error, Recipe, equip, finetune};

/// The most tokens in one pass. A batch of long posts takes several, so that memory is bounded.
const PASS_TOKENS: usize = 8192;
/// The same, when a transformer is trained.
const TUNED_PASS_TOKENS: usize = 512;

/// One epoch's results.
#[derive(Clone, Copy, Debug)]
pub struct EpochReport {
    /// Its number, from 1.
    pub epoch: usize,
    /// The mean loss of one of the target's posts.
    pub loss: f64,
    /// The entities of the dev posts, if there are any.
    pub dev: Option<Counts>,
    /// The learning rate of its last step.
    pub rate: f64,
    /// Whether its weights are kept for being the best so far.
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
    /// The model of the kept epoch, unless no epoch was finished.
    pub model: Option<Model>,
    /// Whether the schedule ran to its end.
    pub finished: bool,
}

/// Where a run is. With the matrices, it is all that a checkpoint holds.
#[derive(Clone, Serialize, Deserialize)]
struct Position {
    fingerprint: String,
    pace: Pace,
    /// The steps taken in all, and in the current epoch.
    steps: usize,
    step: usize,
    /// The sum of the losses of the target's posts in the current epoch.
    loss: f64,
}

/// The training of one model. Its random numbers follow from the seed and the step alone, so a
/// run that is resumed goes on exactly as it would have.
pub struct Run<'a> {
    recipe: &'a Recipe,
    /// The recipe's, with the number of epochs that this data gets.
    schedule: Schedule,
    data: &'a Data,
    setup: Setup<'a>,
    plan: Plan,
    /// The members' weights at the epoch that is kept.
    kept: Vec<Matrices>,
    position: Position,
}

/// Equal for two runs that give the same model.
fn fingerprint(recipe: &Recipe, data: &Data, setup: &Setup<'_>, seed: u64) -> String {
    let mut hasher = Xxh3::with_seed(seed);
    hasher.update(recipe.to_string().as_bytes());
    for corpus in &setup.corpora {
        hasher.update(format!("{:?} {:?} {:?}", corpus.turn, corpus.nets, corpus.examples).as_bytes());
        corpus.featurizer.tables.iter().for_each(|table| hasher.update(&table.fingerprint().to_le_bytes()));
    }
    data.dev.iter().for_each(|post| hasher.update(format!("{:?} {:?}", post.words(), post.spans()).as_bytes()));
    data.gazetteer.iter().for_each(|gazetteer| hasher.update(&gazetteer.fingerprint().to_le_bytes()));
    data.encoder.iter().for_each(|encoder| hasher.update(&encoder.fingerprint().to_le_bytes()));
    for taught in data.taught.iter().flat_map(|taught| taught.lessons.iter().collect::<BTreeMap<_, _>>()) {
        hasher.update(taught.1.bytes());
    }
    for tensor in data.init.iter().flat_map(|init| init.weights.values()) {
        hasher.update(bytemuck::cast_slice(&tensor.to_floats()));
    }
    format!("{:016x}", hasher.digest())
}

impl<'a> Run<'a> {
    /// A run at its start, on `device`.
    pub fn new(recipe: &'a Recipe, data: &'a Data, seed: u64, device: &Device) -> Self {
        let setup = Setup::new(recipe, data, seed, device);
        let corpora = setup.corpora.iter().map(|corpus| (corpus.turn, corpus.examples.posts.len())).collect();
        let (fingerprint, pace) = (fingerprint(recipe, data, &setup, seed), Pace::new(&recipe.training));
        let plan = Plan { seed, batch_size: recipe.training.batch_size, epochs: recipe.training.epochs, corpora };
        let schedule = recipe.training.fitted(plan.steps());
        Self {
            recipe,
            plan: Plan { epochs: schedule.epochs, ..plan },
            schedule,
            data,
            setup,
            kept: Vec::new(),
            position: Position { fingerprint, pace, steps: 0, step: 0, loss: 0.0 },
        }
    }

    /// Whether `model` is the result of a run with this recipe, data and seed.
    pub fn made(&self, model: &Model) -> bool {
        model.members.iter().all(|member| member.provenance.run == self.position.fingerprint)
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
        let (pool, steps, schedule) = (equip::pool(threads), self.plan.steps(), &self.schedule.clone());
        let mut next_save = Instant::now();
        while self.position.pace.epochs_left(steps, schedule)[0] > 0 {
            if self.position.pace.epochs > 0 && Instant::now() >= next_save {
                // Saving takes at most a fiftieth of the time.
                let start = Instant::now();
                self.save(checkpoint)?;
                next_save = start + 50 * start.elapsed();
            }
            let (start, epoch) = (Instant::now(), self.position.pace.epochs + 1);
            let plan = self.plan.epoch(epoch - 1);
            let tokens = pool.install(|| self.epoch(&plan, stop, &mut report))?;
            if self.position.step < plan.len() {
                self.save(checkpoint)?;
                return Ok(self.outcome(false));
            }
            let (time, rate, loss) = (
                start.elapsed(),
                self.position.pace.rate * self.slope(),
                self.position.loss / self.plan.corpora[0].1 as f64,
            );
            let dev = self.score(threads);
            let kept = self.position.pace.end_epoch(dev.map(|dev| dev.f1()), steps, schedule);
            if kept {
                self.kept = self.members();
            }
            (self.position.step, self.position.loss) = (0, 0.0);
            report(Event::Epoch(EpochReport {
                epoch,
                loss,
                dev,
                rate,
                best: kept && schedule.keep_best,
                time,
                tokens,
            }));
        }
        Ok(self.outcome(true))
    }

    /// Takes the rest of the steps of this epoch's `plan`, unless stopped, and counts their tokens.
    fn epoch(&mut self, plan: &[Step], stop: &AtomicBool, report: &mut impl FnMut(Event)) -> Result<usize, Error> {
        let (epoch, schedule, mut tokens) = (self.position.pace.epochs + 1, &self.schedule, 0);
        for step in plan.iter().skip(self.position.step).take_while(|_| !stop.load(Ordering::Relaxed)) {
            (self.position.step, self.position.steps) = (self.position.step + 1, self.position.steps + 1);
            let random = random(self.plan.seed, "dropout", self.position.steps);
            let mut dropout = Dropout {
                rate: schedule.dropout,
                words: schedule.word_dropout,
                states: schedule.encoder.dropout,
                random,
            };
            let (loss, gradients) = self.gradients(step, &mut dropout);
            if !loss.is_finite() {
                return Err(Error::Diverged(epoch));
            }
            let (own, slower) =
                (self.position.pace.rate * self.slope(), schedule.encoder.learning_rate / schedule.learning_rate);
            let rate = |part| if let Part::Encoder(..) = part { own * slower } else { own } as f32;
            let Setup { corpora, nets, optimizer, .. } = &mut self.setup;
            for (&net, gradients) in corpora[step.corpus].nets.iter().zip(&gradients) {
                optimizer.step(&nets[net].keys, gradients, rate, schedule.clip as f32);
            }
            self.position.loss += if step.corpus == 0 { f64::from(loss) } else { 0.0 };
            tokens += corpora[step.corpus].examples.size(&step.posts);
            let (done, usual) = (self.position.step, self.plan.steps());
            let [fewest_left, most_left] =
                self.position.pace.epochs_left(usual, schedule).map(|epochs| (epochs - 1) * usual + plan.len() - done);
            report(Event::Step { epoch, done, steps: plan.len(), fewest_left, most_left });
        }
        Ok(tokens)
    }

    /// The share of the learning rate that the latest step has.
    fn slope(&self) -> f64 {
        self.schedule.slope(self.position.steps, self.plan.total())
    }

    fn is_tuned(&self) -> bool {
        self.data.encoder.is_some() && self.schedule.encoder.tuned_layers > 0
    }

    /// The sum of the losses of a step's posts, and the gradient of their mean for each network
    /// that learns from them.
    fn gradients(&self, Step { corpus, posts }: &Step, dropout: &mut Dropout) -> (f32, Vec<Matrices>) {
        let corpus = &self.setup.corpora[*corpus];
        let (mut total, mut sums) = (0.0, vec![Matrices::new(); corpus.nets.len()]);
        let passes =
            corpus.examples.size(posts).div_ceil(if self.is_tuned() { TUNED_PASS_TOKENS } else { PASS_TOKENS });
        for pass in posts.chunks(posts.len().div_ceil(passes)) {
            let batch = corpus.examples.batch(pass, &corpus.featurizer);
            for (net, sums) in corpus.nets.iter().map(|&net| &self.setup.nets[net]).zip(&mut sums) {
                let network = Network::new(&corpus.featurizer, &net.tags, &self.setup.optimizer.weights(&net.keys));
                let allowed = || pass.iter().map(|&post| corpus.examples.allowed(post, &net.tags)).collect::<Vec<_>>();
                let loss = match corpus.lessons {
                    Some(lessons) => network.taught_loss(&batch, lessons, dropout),
                    None => network.losses(&batch, &allowed(), self.schedule.miss_cost as f32, dropout),
                };
                let loss = loss.sum();
                total += loss.clone().into_scalar::<f32>();
                let mut gradients = (loss / posts.len() as f32).backward();
                for (part, leaf) in network.leaves {
                    let gradient = leaf.grad_remove(&mut gradients).expect("every weight leads to the loss");
                    let sum = sums.remove(&part).into_iter().fold(gradient, |gradient, sum| sum + gradient);
                    sums.insert(part, sum);
                }
            }
        }
        (total, sums)
    }

    /// The present weights of the target's networks.
    fn members(&self) -> Vec<Matrices> {
        self.setup.corpora[0].nets.iter().map(|&net| self.setup.optimizer.weights(&self.setup.nets[net].keys)).collect()
    }

    /// The dev posts' counts, through the tagger that users will run. An inherited type counts only
    /// if they are labelled for it.
    fn score(&self, threads: NonZeroUsize) -> Option<Counts> {
        let dev = Some(&self.data.dev).filter(|dev| !dev.is_empty())?;
        let tagger = Tagger::from_model(self.model(&self.members(), &Provenance::default())).with_threads(threads);
        let (mut score, unjudged) = (Score::default(), &self.data.inherited - &Document::labels(dev));
        for (post, mut found) in dev.iter().zip(tagger.tag_documents(dev)) {
            found.retain(|span| !unjudged.contains(span.label()));
            score.add(post.spans(), &found);
        }
        Some(score.total())
    }

    fn model(&self, members: &[Matrices], provenance: &Provenance) -> Model {
        let target = &self.setup.corpora[0];
        let mut featurizer = target.featurizer.clone();
        if let Some(encoder) = featurizer.encoder.as_mut().filter(|_| self.is_tuned()) {
            *encoder = finetune::trained(encoder, &members[0], self.schedule.encoder.precision == Precision::Int8);
        }
        let is_own = |(part, _): &(&Part, &burn_tensor::Tensor<2>)| !matches!(part, Part::Encoder(..));
        let member = |(&net, weights): (&usize, &Matrices)| Member {
            featurizer: featurizer.clone(),
            lexicon: self.setup.lexicon.clone(),
            tags: self.setup.nets[net].tags.clone(),
            weights: weights.iter().filter(is_own).map(|(&part, values)| (part, tensor(values))).collect(),
            provenance: provenance.clone(),
        };
        let merge = if members.len() > 1 { Merge::Likeliest } else { Merge::Vote };
        Model { members: target.nets.iter().zip(members).map(member).collect(), merge }
    }

    fn outcome(&self, finished: bool) -> Outcome {
        let provenance = |(epoch, dev_f1)| Provenance {
            recipe: self.recipe.name.clone(),
            training: serde_json::to_value(&self.recipe.training).unwrap_or_default(),
            jerga_version: env!("CARGO_PKG_VERSION").to_owned(),
            run: if finished { self.position.fingerprint.clone() } else { "interrupted".to_owned() },
            seed: self.plan.seed,
            train_posts: self.data.train.len(),
            partial_posts: self.data.partial.len(),
            source_posts: self.data.sources.iter().map(Vec::len).sum(),
            taught_posts: self.data.taught.as_ref().map_or(0, |taught| taught.posts.len()),
            continued: self.data.init.is_some(),
            dev_posts: self.data.dev.len(),
            epoch,
            dev_f1,
        };
        Outcome { model: self.position.pace.kept.map(|kept| self.model(&self.kept, &provenance(kept))), finished }
    }
}

fn tensor(matrix: &burn_tensor::Tensor<2>) -> Tensor {
    Tensor::from_floats(Values::of(matrix).data(), &matrix.dims())
}
