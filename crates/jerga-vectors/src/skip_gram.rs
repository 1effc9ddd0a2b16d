//! Trains word2vec's skip-gram vectors with negative sampling (Mikolov and others, 2013).

use std::collections::HashMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jerga_kernels::add_scaled;
use jerga_kernels::skip_gram::Window;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::weighted::WeightedAliasIndex;
use rand_pcg::Pcg64Mcg;

use crate::Corpus;

/// The learning rate falls evenly to this share of its start.
const LAST_RATE: f32 = 0.004;

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The length of a vector.
    pub dimensions: usize,
    /// The furthest that a word's context reaches on each side.
    pub window: usize,
    /// The number of negative samples for each word.
    pub negatives: usize,
    /// Words that are a larger share of the corpus than this are thinned out; 0 keeps them all.
    pub sample: f64,
    /// The learning rate at the start.
    pub rate: f32,
    /// The number of passes.
    pub epochs: usize,
    /// On one thread, the same seed gives the same vectors.
    pub seed: u64,
    /// The number of threads.
    pub threads: NonZeroUsize,
}

/// A row for each word. Threads copy rows out and add their steps back, a row at a time, so
/// they seldom wait and no step is lost.
struct Table(Vec<Mutex<Box<[f32]>>>);

impl Table {
    fn row(&self, word: u32) -> MutexGuard<'_, Box<[f32]>> {
        self.0[word as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn gather(&self, words: &[u32], rows: &mut Vec<f32>) {
        rows.clear();
        words.iter().for_each(|&word| rows.extend_from_slice(&self.row(word)));
    }

    fn add(&self, words: &[u32], steps: &[f32]) {
        for (&word, step) in words.iter().zip(steps.chunks_exact(steps.len() / words.len())) {
            add_scaled(&mut self.row(word), 1.0, step);
        }
    }
}

struct Trainer<'a> {
    settings: Settings,
    /// Each word's number, and the chance that a use of it is kept.
    words: HashMap<&'a str, (u32, f32)>,
    noise: WeightedAliasIndex<f64>,
    inputs: Table,
    outputs: Table,
}

impl Trainer<'_> {
    fn learn(&self, chunk: &str, rate: f32, random: &mut Pcg64Mcg) {
        let mut window = Window::default();
        let mut post = Vec::new();
        let mut context = Vec::new();
        let mut samples = Vec::new();
        for line in chunk.split('\n') {
            let known = line.split_ascii_whitespace().filter_map(|word| self.words.get(word));
            post.clear();
            post.extend(known.filter(|(_, chance)| random.random::<f32>() < *chance).map(|word| word.0));
            for (at, &centre) in post.iter().enumerate().filter(|_| post.len() > 1) {
                let reach = random.random_range(1..=self.settings.window);
                context.clear();
                context.extend(post[at.saturating_sub(reach)..at].iter().chain(post[at + 1..].iter().take(reach)));
                samples.clear();
                samples.push(centre);
                let negatives = (0..self.settings.negatives).map(|_| random.sample(&self.noise) as u32);
                samples.extend(negatives.filter(|&word| word != centre));
                self.inputs.gather(&context, &mut window.inputs);
                self.outputs.gather(&samples, &mut window.outputs);
                let (of_inputs, of_outputs) = window.steps(self.settings.dimensions, rate);
                self.inputs.add(&context, of_inputs);
                self.outputs.add(&samples, of_outputs);
            }
        }
    }
}

/// Trained vectors.
pub struct Vectors<'a> {
    corpus: &'a Corpus,
    table: Table,
}

/// Trains vectors for the words of `corpus`, which has some. `progress` is told the share that is done.
pub fn train(corpus: &Corpus, settings: Settings, progress: impl Fn(f64) + Sync) -> io::Result<Vectors<'_>> {
    let mut random = Pcg64Mcg::seed_from_u64(settings.seed);
    let bound = 1.0 / settings.dimensions as f32;
    let limit = settings.sample * corpus.words.iter().map(|word| word.1).sum::<u64>() as f64;
    let chance = |count: u64| if limit > 0.0 { (limit / count as f64).sqrt() + limit / count as f64 } else { 1.0 };
    let table = |value: &mut dyn FnMut() -> f32| {
        Table(corpus.words.iter().map(|_| Mutex::new((0..settings.dimensions).map(|_| value()).collect())).collect())
    };
    let weights = corpus.words.iter().map(|word| (word.1 as f64).powf(0.75)).collect();
    let trainer = Trainer {
        settings,
        words: (0..)
            .zip(&corpus.words)
            .map(|(number, (word, count))| (&**word, (number, chance(*count) as f32)))
            .collect(),
        noise: WeightedAliasIndex::new(weights).map_err(io::Error::other)?,
        inputs: table(&mut || random.random_range(-bound..bound)),
        outputs: table(&mut || 0.0),
    };
    // Corpora are often one source after another, so the chunks are taken in a random order.
    let mut chunks = corpus.chunks.clone();
    chunks.shuffle(&mut random);
    let next = AtomicUsize::new(0);
    let turns = chunks.len() * settings.epochs;
    let seed = random.random::<u64>();
    let work = || {
        for turn in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&turn| turn < turns) {
            let rate = settings.rate * (1.0 - turn as f32 / turns as f32).max(LAST_RATE);
            trainer.learn(
                &corpus.read(&chunks[turn % chunks.len()])?,
                rate,
                &mut Pcg64Mcg::seed_from_u64(seed ^ turn as u64),
            );
            progress((turn + 1) as f64 / turns as f64);
        }
        io::Result::Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..settings.threads.get()).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    Ok(Vectors { corpus, table: trainer.inputs })
}

impl Vectors<'_> {
    /// Whether every value is a number. Too high a learning rate overflows.
    pub fn are_finite(&self) -> bool {
        (0..self.table.0.len() as u32).all(|word| self.table.row(word).iter().all(|value| value.is_finite()))
    }

    /// Writes word2vec's text format, or its `binary` one.
    pub fn write(&self, out: &mut dyn Write, binary: bool) -> io::Result<()> {
        writeln!(out, "{} {}", self.corpus.words.len(), self.table.row(0).len())?;
        for (number, (word, _)) in (0..).zip(&self.corpus.words) {
            let row = self.table.row(number);
            if binary {
                write!(out, "{word} ")?;
                out.write_all(row.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened())?;
            } else {
                write!(out, "{word}")?;
                row.iter().try_for_each(|value| write!(out, " {value}"))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
