//! Finds the words whose vectors are most like another's, in two passes over a file.

use std::collections::HashMap;
use std::path::Path;

use jerga_kernels::dot;

use crate::{Error, Sink, read};

/// A word of a file, and those nearest to it.
pub struct Neighbours {
    /// As the file has it.
    pub word: String,
    /// Each with its cosine, the nearest first.
    pub nearest: Vec<(String, f32)>,
    vector: Vec<f32>,
}

fn length(vector: &[f32]) -> f32 {
    dot(vector, vector).sqrt().max(1e-15)
}

struct Wanted(HashMap<String, Option<Vec<f32>>>);

impl Sink for Wanted {
    fn wants(&mut self, _: usize, word: &str) -> bool {
        self.0.get(word).is_some_and(Option::is_none)
    }

    fn take(&mut self, word: &str, vector: &[f32]) {
        self.0.insert(word.to_owned(), Some(vector.iter().map(|value| value / length(vector)).collect()));
    }
}

struct Ranking(Vec<Option<Neighbours>>, usize);

impl Sink for Ranking {
    fn wants(&mut self, _: usize, _: &str) -> bool {
        self.0.iter().any(Option::is_some)
    }

    fn take(&mut self, word: &str, vector: &[f32]) {
        for query in self.0.iter_mut().flatten().filter(|query| query.word != word) {
            let cosine = dot(&query.vector, vector) / length(vector);
            let place = query.nearest.partition_point(|other| other.1 >= cosine);
            if place < self.1 {
                query.nearest.insert(place, (word.to_owned(), cosine));
                query.nearest.truncate(self.1);
            }
        }
    }
}

/// The `top` neighbours of each of `words`, if the file has it as written or in lower case.
pub fn nearest(path: &Path, words: &[String], top: usize) -> Result<Vec<Option<Neighbours>>, Error> {
    let spellings = |word: &String| [word.clone(), word.to_lowercase()];
    let mut wanted = Wanted(words.iter().flat_map(spellings).map(|word| (word, None)).collect());
    read(path, &mut wanted)?;
    let query = |word: String| Some(Neighbours { vector: wanted.0[&word].clone()?, word, nearest: Vec::new() });
    let mut ranking = Ranking(words.iter().map(|word| spellings(word).into_iter().find_map(query)).collect(), top);
    read(path, &mut ranking)?;
    Ok(ranking.0)
}
