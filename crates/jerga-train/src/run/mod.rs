//! The training loop.

pub(crate) mod checkpoint;
mod corpora;
mod dev;
mod early_stopping;
mod optimizer;
pub(crate) mod plan;
mod setup;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;
use std::time::Instant;

use jerga_model::{Fingerprint, Member, Merge, Model, Parameter, Provenance};
use serde::{Deserialize, Serialize};

use self::checkpoint::Checkpoint;
use self::early_stopping::{EarlyStopping, KeptEpoch};
use self::plan::{Plan, PlannedCorpus, Step, random};
use self::setup::{Setup, Stream};
use crate::data::TrainingData;
use crate::data::preprocess::thread_pool;
use crate::network::ops::Values;
use crate::network::{BatchInputs, Dropout, Matrices, Network, transformer};
use crate::{Device, EpochReport, Error, Event, Monitor, Progress, Recipe, Task};

/// The most tokens in one forward and backward pass. A batch of long posts takes several, so that memory is bounded.
const PASS_TOKENS: usize = 8192;
/// The same, when a transformer is fine-tuned.
const FINE_TUNING_PASS_TOKENS: usize = 512;

/// How a run ended.
pub(crate) enum Outcome {
    Finished(Model),
    /// With the model so far, unless no epoch was finished.
    Cancelled(Option<Model>),
}

/// Where a run is. With the matrices, it is all that a checkpoint holds.
#[derive(Clone, Serialize, Deserialize)]
struct RunState {
    /// Equal for two runs that give the same model.
    fingerprint: String,
    stopping: EarlyStopping,
    total_steps: usize,
    steps_in_epoch: usize,
    /// The sum of the losses of the first corpus's posts in the current epoch.
    epoch_loss: f64,
}

/// What one step has computed.
struct StepResult {
    /// The sum of its posts' losses.
    loss: f32,
    /// The gradient of their mean, for each network that learns from them.
    gradients: Vec<Matrices>,
}

/// The training of one model. Its random numbers follow from the seed and the step alone, so a
/// run that is resumed goes on exactly as it would have.
pub(crate) struct Run<'a> {
    recipe: &'a Recipe,
    data: &'a TrainingData,
    setup: Setup<'a>,
    plan: Plan,
    /// The members' weights at the epoch that is kept.
    kept: Vec<Matrices>,
    state: RunState,
}

fn fingerprint(recipe: &Recipe, data: &TrainingData, setup: &Setup<'_>, seed: u64) -> String {
    let mut hash = Fingerprint::default();
    hash.value(&seed).value(recipe);
    hash.value(&[data.train.len(), data.partial.len(), data.sources.len()]);
    for Stream { corpus, featurizer, networks } in &setup.streams {
        hash.value(networks);
        corpus.examples.add_to(&mut hash);
        corpus.soft_labels.iter().for_each(|labels| labels.add_to(&mut hash));
        hash.value(&featurizer.tables.iter().map(|table| table.fingerprint()).collect::<Vec<_>>());
    }
    for post in &data.dev {
        let tokens = post.tokenize();
        let entities: Vec<_> = post.spans().iter().map(|span| (span.tokens(&tokens), span.label())).collect();
        hash.value(&(post.words(), entities));
    }
    hash.value(&data.gazetteer.as_ref().map(|gazetteer| gazetteer.fingerprint()));
    hash.value(&data.encoder.as_ref().map(|encoder| encoder.fingerprint()));
    for tensor in data.init.iter().flat_map(|init| init.weights().values()) {
        hash.bytes(tensor.bytes());
    }
    format!("{:016x}", hash.finish() as u64)
}

impl<'a> Run<'a> {
    /// A run at its start, on `device`.
    pub(crate) fn new(recipe: &'a Recipe, data: &'a TrainingData, seed: u64, device: &Device) -> Self {
        let schedule = &recipe.training;
        let setup = Setup::new(recipe, data, seed, device);
        let planned = |Stream { corpus, .. }: &Stream<'_>| PlannedCorpus {
            mixing: corpus.mixing,
            examples: corpus.examples.len(),
        };
        let corpora = setup.streams.iter().map(planned).collect();
        let mut plan = Plan { seed, batch_size: schedule.batch_size, epochs: schedule.epochs, corpora };
        plan.epochs = schedule.epochs_for(plan.steps_per_epoch());
        let state = RunState {
            fingerprint: fingerprint(recipe, data, &setup, seed),
            stopping: EarlyStopping::new(schedule, plan.steps_per_epoch(), plan.epochs),
            total_steps: 0,
            steps_in_epoch: 0,
            epoch_loss: 0.0,
        };
        Self { recipe, data, setup, plan, kept: Vec::new(), state }
    }

    /// Whether `model` is the result of a run with this recipe, data and seed.
    pub(crate) fn made(&self, model: &Model) -> bool {
        let own = self.setup.streams[0].networks.len();
        let is_own = |member: &Member| member.provenance().run == self.state.fingerprint;
        model.members().len() == own + usize::from(self.data.kept_ready_network().is_some())
            && model.members()[..own].iter().all(is_own)
    }

    /// Trains on `threads` until the schedule ends or `monitor` is cancelled. From time to time, and when cancelled,
    /// it saves its state in any `checkpoint`.
    pub(crate) fn train(
        mut self,
        threads: NonZeroUsize,
        mut checkpoint: Option<&mut Checkpoint>,
        monitor: &Monitor<'_>,
    ) -> Result<Outcome, Error> {
        let schedule = &self.recipe.training;
        let pool = thread_pool(threads);
        while self.state.stopping.epochs_left(schedule).least > 0 {
            let finished = self.state.stopping.finished_epochs;
            if let Some(checkpoint) = checkpoint.as_mut().filter(|checkpoint| finished > 0 && checkpoint.is_due()) {
                checkpoint.save(&mut self, monitor);
            }
            let start = Instant::now();
            let steps = self.plan.epoch(finished);
            let tokens = pool.install(|| self.take_steps(&steps, monitor))?;
            if self.state.steps_in_epoch < steps.len() {
                checkpoint.into_iter().for_each(|checkpoint| checkpoint.save(&mut self, monitor));
                return Ok(Outcome::Cancelled(self.kept_model(Provenance::INTERRUPTED)));
            }
            let time = start.elapsed();
            let learning_rate = self.learning_rate();
            let loss = self.state.epoch_loss / self.plan.corpora[0].examples as f64;
            let dev_f1 = pool.install(|| self.dev_model()).map(|model| self.dev_f1(model, threads));
            let is_kept = self.state.stopping.end_epoch(dev_f1, schedule);
            if is_kept {
                self.kept = self.setup.member_weights();
            }
            self.state.steps_in_epoch = 0;
            self.state.epoch_loss = 0.0;
            let is_best = is_kept && schedule.keep_best;
            let epoch = finished + 1;
            monitor.send(Event::Epoch(EpochReport { epoch, loss, dev_f1, learning_rate, is_best, time, tokens }));
        }
        self.bias_towards_recall(threads, monitor);
        let model = pool.install(|| self.kept_model(&self.state.fingerprint));
        Ok(Outcome::Finished(self.calibrated(model.expect("the first epoch is always kept"), threads)))
    }

    /// Takes the rest of this epoch's `steps`, unless cancelled, and counts their tokens.
    fn take_steps(&mut self, steps: &[Step], monitor: &Monitor<'_>) -> Result<usize, Error> {
        let epoch = self.state.stopping.finished_epochs + 1;
        let mut tokens = 0;
        for step in steps.iter().skip(self.state.steps_in_epoch).take_while(|_| !monitor.is_cancelled()) {
            self.state.steps_in_epoch += 1;
            self.state.total_steps += 1;
            let StepResult { loss, gradients } = self.forward_and_backward(step, &mut self.dropout());
            if !loss.is_finite() {
                return Err(Error::Diverged(epoch));
            }
            self.update_weights(step, &gradients);
            if step.corpus == 0 {
                self.state.epoch_loss += f64::from(loss);
            }
            tokens += self.setup.streams[step.corpus].corpus.examples.token_count(&step.examples);
            monitor.send(Event::Progress(self.progress(epoch, steps.len())));
        }
        Ok(tokens)
    }

    fn progress(&self, epoch: usize, steps: usize) -> Progress {
        let done = self.state.steps_in_epoch;
        let epochs_left = self.state.stopping.epochs_left(&self.recipe.training);
        let steps_left = |epochs: usize| ((epochs - 1) * self.plan.steps_per_epoch() + steps - done) as u64;
        Progress {
            task: Task::Epoch(epoch),
            done: done as u64,
            total: steps as u64,
            least_left: steps_left(epochs_left.least),
            most_left: steps_left(epochs_left.most),
        }
    }

    /// That of the latest step.
    fn dropout(&self) -> Dropout {
        let schedule = &self.recipe.training;
        Dropout {
            rate: schedule.dropout,
            word_rate: if schedule.word_dropout { schedule.dropout } else { 0.0 },
            encoder_rate: schedule.encoder.dropout,
            random: random(self.plan.seed, "dropout", self.state.total_steps),
        }
    }

    /// That of the latest step.
    fn learning_rate(&self) -> f64 {
        self.state.stopping.learning_rate
            * self.recipe.training.rate_factor(self.state.total_steps, self.plan.total_steps())
    }

    fn forward_and_backward(&self, step: &Step, dropout: &mut Dropout) -> StepResult {
        let Stream { corpus, featurizer, networks } = &self.setup.streams[step.corpus];
        let mut result = StepResult { loss: 0.0, gradients: vec![Matrices::new(); networks.len()] };
        let pass_tokens = if self.recipe.tunes_encoder() { FINE_TUNING_PASS_TOKENS } else { PASS_TOKENS };
        let passes = corpus.examples.token_count(&step.examples).div_ceil(pass_tokens);
        for examples in step.examples.chunks(step.examples.len().div_ceil(passes)) {
            let batch = corpus.examples.batch(examples);
            let inputs = BatchInputs::new(featurizer, &batch);
            for (&network, sums) in networks.iter().zip(&mut result.gradients) {
                let spec = &self.setup.networks[network];
                let network = Network::new(featurizer, &spec.tags, &self.setup.optimizer.weights(&spec.keys));
                let losses = match corpus.soft_labels {
                    Some(soft_labels) => network.distillation_loss(&inputs, soft_labels, dropout),
                    None => {
                        let allowed = examples.iter().map(|&example| corpus.examples.allowed_tags(example, &spec.tags));
                        network.losses(
                            &inputs,
                            &allowed.collect::<Vec<_>>(),
                            self.recipe.training.miss_cost as f32,
                            dropout,
                        )
                    }
                };
                let loss = losses.sum();
                result.loss += loss.clone().into_scalar::<f32>();
                let mut gradients = (loss / step.examples.len() as f32).backward();
                for (parameter, leaf) in network.leaves {
                    let gradient = leaf.grad_remove(&mut gradients).expect("every weight leads to the loss");
                    let sum = match sums.remove(&parameter) {
                        Some(earlier) => earlier + gradient,
                        None => gradient,
                    };
                    sums.insert(parameter, sum);
                }
            }
        }
        result
    }

    fn update_weights(&mut self, step: &Step, gradients: &[Matrices]) {
        let schedule = &self.recipe.training;
        let rate = self.learning_rate();
        let encoder_rate = rate * (schedule.encoder.learning_rate / schedule.learning_rate);
        let rate_of = |parameter| if let Parameter::Encoder(..) = parameter { encoder_rate } else { rate } as f32;
        let Setup { streams, networks, optimizer, .. } = &mut self.setup;
        for (&network, gradients) in streams[step.corpus].networks.iter().zip(gradients) {
            optimizer.step(&networks[network].keys, gradients, rate_of, schedule.clip as f32);
        }
    }

    /// The model whose members have these `weights`.
    fn model(&self, weights: &[Matrices], provenance: &Provenance) -> Model {
        let target = &self.setup.streams[0];
        let mut featurizer = target.featurizer.clone();
        if let Some(encoder) = featurizer.encoder.as_mut().filter(|_| self.recipe.tunes_encoder()) {
            *encoder = transformer::fine_tuned(encoder, &weights[0], self.recipe.training.encoder.precision);
        }
        let member = |(&network, weights): (&usize, &Matrices)| {
            let tags = self.setup.networks[network].tags.clone();
            let weight_of = |parameter| Ok(Values::of(&weights[&parameter]).to_stored());
            Member::new(featurizer.clone(), tags, self.setup.lexicon.clone(), provenance.clone(), weight_of)
                .expect("the weights were made from the same layout")
        };
        let merge = if weights.len() > 1 { Merge::Likeliest } else { Merge::Vote };
        Model::new(target.networks.iter().zip(weights).map(member).collect(), merge)
            .expect("there are no more labels than a model may have members")
    }

    /// The model of the kept epoch, unless none was finished. `run` is what its provenance calls the run.
    fn kept_model(&self, run: &str) -> Option<Model> {
        let KeptEpoch { epoch, dev_f1 } = self.state.stopping.kept?;
        let provenance = Provenance {
            recipe: self.recipe.name.clone(),
            training: serde_json::to_value(&self.recipe.training).unwrap_or_default(),
            jerga_version: env!("CARGO_PKG_VERSION").to_owned(),
            run: run.to_owned(),
            seed: self.plan.seed,
            train_posts: self.data.train.len(),
            partial_posts: self.data.partial.len(),
            source_posts: self.data.sources.iter().map(Vec::len).sum(),
            taught_posts: self.data.distilled.as_ref().map_or(0, |distilled| distilled.posts.len()),
            continued: self.data.init.is_some(),
            dev_posts: self.data.dev.len(),
            epoch,
            dev_f1,
        };
        let model = self.model(&self.kept, &provenance);
        self.data.beside_ready_network(model)
    }
}
