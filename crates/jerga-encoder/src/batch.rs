//! Posts as sequences of word pieces.

use std::collections::HashMap;

use jerga_text::{Window, WindowSize};

use crate::Transformer;

/// Posts as a transformer reads them. One with more pieces than it has positions becomes overlapping windows.
pub struct Batch {
    /// The windows, with their opening and closing pieces.
    pub sequences: Vec<Vec<u32>>,
    /// The rows of each word's pieces, counted through all the sequences.
    pub words: Vec<Vec<usize>>,
}

impl Batch {
    /// The batch of `posts`.
    pub fn new(transformer: &Transformer, posts: &[Vec<&str>]) -> Self {
        let [opening, closing] = transformer.pieces().delimiters;
        let limit = transformer.shape().positions - 2;
        let window_size = WindowSize { limit, margin: limit / 6 };
        let mut batch = Self { sequences: Vec::new(), words: Vec::new() };
        let mut pieces_by_word = HashMap::new();
        let mut rows = 0;
        for post in posts {
            let mut pieces = Vec::<u32>::new();
            let mut word_of_piece = Vec::new();
            for &word in post {
                pieces.extend(&*pieces_by_word.entry(word).or_insert_with(|| transformer.pieces().of(word)));
                word_of_piece.resize(pieces.len(), batch.words.len());
                batch.words.push(Vec::new());
            }
            for Window { seen, core } in window_size.windows(pieces.len()) {
                core.for_each(|piece| batch.words[word_of_piece[piece]].push(rows + 1 + piece - seen.start));
                rows += seen.len() + 2;
                batch.sequences.push([&[opening], &pieces[seen], &[closing]].concat());
            }
        }
        batch
    }
}
