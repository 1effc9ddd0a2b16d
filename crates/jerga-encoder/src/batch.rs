//! Posts as sequences of word pieces.

use std::collections::HashMap;
use std::ops::Range;

use jerga_text::{ATTACHED, Window, WindowSize, shortened};

use crate::{LayerSelection, Pieces, Transformer};

/// Posts as a transformer reads them. One with more pieces than it has positions becomes overlapping windows.
pub struct Batch {
    /// The windows, with their opening and closing pieces.
    pub sequences: Vec<Vec<u32>>,
    /// The rows of each word's pieces, counted through all the sequences. Words that are [`ATTACHED`] may share one.
    pub words: Vec<Vec<usize>>,
}

impl Batch {
    /// The batch of `posts`, as they are written.
    pub fn new(transformer: &Transformer, posts: &[Vec<&str>]) -> Self {
        Self::of_selection(transformer, posts, &LayerSelection::default())
    }

    /// The batch of `posts`, as `selection` has them read.
    pub fn of_selection(transformer: &Transformer, posts: &[Vec<&str>], selection: &LayerSelection) -> Self {
        let [opening, closing] = transformer.pieces().delimiters;
        let limit = transformer.shape().positions - 2;
        let window_size = WindowSize { limit, margin: limit / 6 };
        let mut batch = Self { sequences: Vec::new(), words: Vec::new() };
        let mut pieces_by_word = HashMap::new();
        let mut rows = 0;
        for post in posts {
            let lacks_capitals =
                selection.restore_case && !post.iter().any(|word| word.starts_with(char::is_uppercase));
            let pieces_of = if lacks_capitals { Pieces::in_usual_case } else { Pieces::of };
            let mut pieces = Vec::<u32>::new();
            let mut of_words: Vec<Range<usize>> = Vec::new();
            for run in post.chunk_by(|_, next| next.starts_with(ATTACHED)) {
                let start = pieces.len();
                if let &[word] = run {
                    let word = word.trim_start_matches(ATTACHED);
                    let word = if selection.shorten { shortened(word) } else { word };
                    pieces.extend(
                        &*pieces_by_word
                            .entry((word, lacks_capitals))
                            .or_insert_with(|| pieces_of(transformer.pieces(), word)),
                    );
                    of_words.push(start..pieces.len());
                } else {
                    let (more, shares) = transformer.pieces().of_run(run);
                    pieces.extend(more);
                    of_words.extend(shares.into_iter().map(|share| start + share.start..start + share.end));
                }
            }
            let mut row_of_piece = Vec::with_capacity(pieces.len());
            for Window { seen, core } in window_size.windows(pieces.len()) {
                row_of_piece.extend(core.map(|piece| rows + 1 + piece - seen.start));
                rows += seen.len() + 2;
                batch.sequences.push([&[opening], &pieces[seen], &[closing]].concat());
            }
            batch.words.extend(of_words.into_iter().map(|pieces| row_of_piece[pieces].to_vec()));
        }
        batch
    }
}
