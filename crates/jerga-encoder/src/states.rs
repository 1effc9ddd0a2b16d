//! From posts to a state for each word.

use std::collections::HashMap;

use jerga_kernels::{add_scaled, round};
use serde::{Deserialize, Serialize};

use crate::{Probe, Transformer};

/// About the most pieces in one pass, which keeps its states in the processor's cache.
const PASS_PIECES: usize = 512;

/// How a word's pieces become one state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pooling {
    /// The mean of them all.
    #[default]
    Mean,
    /// The first.
    First,
}

/// What is taken from a transformer for each word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// Groups of layers, counted from 1. The groups' means stand side by side.
    pub layers: Vec<Vec<usize>>,
    /// See [`Pooling`].
    pub pooling: Pooling,
}

impl Reading {
    /// The value of 1 in a state's bytes. They reach to about five standard deviations.
    pub const STEP: f32 = 1.0 / 24.0;

    /// The last layer that is used, or 0 if there is none.
    pub fn depth(&self) -> usize {
        self.layers.iter().flatten().copied().max().unwrap_or(0)
    }

    /// The pieces of a word that count.
    pub fn pooled<'a>(&self, rows: &'a [usize]) -> &'a [usize] {
        if self.pooling == Pooling::First { &rows[..1] } else { rows }
    }

    /// The groups that have a layer, counted from 0, and its share in each.
    pub fn shares(&self, layer: usize) -> impl Iterator<Item = (usize, f32)> {
        let groups = self.layers.iter().enumerate().filter(move |(_, group)| group.contains(&(layer + 1)));
        groups.map(|(number, group)| (number, 1.0 / group.len() as f32))
    }
}

/// Posts as a transformer reads them. One with more pieces than it has positions becomes
/// overlapping windows, each of which answers for its middle.
pub struct Batch {
    /// The windows, with their opening and closing pieces.
    pub sequences: Vec<Vec<u32>>,
    /// The rows of each word's pieces, counted through all the sequences.
    pub words: Vec<Vec<usize>>,
}

impl Batch {
    /// The batch of `posts`.
    pub fn new(transformer: &Transformer, posts: &[Vec<&str>]) -> Self {
        let (mut batch, mut known, mut rows) = (Self { sequences: Vec::new(), words: Vec::new() }, HashMap::new(), 0);
        let ([opening, closing], room) = (transformer.pieces().marks, transformer.shape().positions - 2);
        for post in posts {
            let (mut pieces, mut owners) = (Vec::<u32>::new(), Vec::new());
            for &word in post {
                pieces.extend(&*known.entry(word).or_insert_with(|| transformer.pieces().of(word)));
                owners.resize(pieces.len(), batch.words.len());
                batch.words.push(Vec::new());
            }
            let margin = if pieces.len() <= room { 0 } else { room / 6 };
            for start in (0..pieces.len()).step_by(room - 2 * margin) {
                let end = pieces.len().min(start + room - 2 * margin);
                let seen = start.saturating_sub(margin)..pieces.len().min(end + margin);
                (start..end).for_each(|piece| batch.words[owners[piece]].push(rows + 1 + piece - seen.start));
                rows += seen.len() + 2;
                batch.sequences.push([&[opening], &pieces[seen], &[closing]].concat());
            }
        }
        batch
    }
}

impl Transformer {
    /// `[words, groups × width]`: the standardised state of each word of `posts`, as signed multiples of
    /// [`Reading::STEP`]. A post's states do not depend on the other posts.
    pub fn states(&self, posts: &[Vec<&str>], reading: &Reading) -> Vec<u8> {
        let (batch, width) = (Batch::new(self, posts), self.shape().width);
        let mut uses = vec![None; batch.sequences.iter().map(Vec::len).sum()];
        for (word, rows) in batch.words.iter().map(|rows| reading.pooled(rows)).enumerate() {
            rows.iter().for_each(|&row| uses[row] = Some((word, 1.0 / rows.len() as f32)));
        }
        let mut states = vec![0.0; batch.words.len() * reading.layers.len() * width];
        let (mut rest, mut uses, mut standard) = (&batch.sequences[..], &uses[..], vec![0.0; width]);
        while !rest.is_empty() {
            let mut size = 0;
            let count = rest
                .iter()
                .take_while(|sequence| (size < PASS_PIECES).then(|| size += sequence.len()).is_some())
                .count();
            self.run(&rest[..count], reading.depth(), |layer, probe, values| {
                for (group, share) in reading.shares(layer).filter(|_| probe == Probe::Output) {
                    for (row, (word, weight)) in
                        values.chunks(width).zip(uses).filter_map(|(row, used)| Some((row, (*used)?)))
                    {
                        standard.copy_from_slice(row);
                        if let Some((gains, shifts)) = self.standard(layer).map(|moves| moves.split_at(width)) {
                            let moves = standard.iter_mut().zip(gains.iter().zip(shifts));
                            moves.for_each(|(value, (gain, shift))| *value = *value * gain + shift);
                        }
                        add_scaled(
                            &mut states[(word * reading.layers.len() + group) * width..],
                            share * weight,
                            &standard,
                        );
                    }
                }
            });
            (rest, uses) = (&rest[count..], &uses[size..]);
        }
        let mut bytes = Vec::new();
        round(&states, Reading::STEP, &mut bytes);
        bytes
    }
}
