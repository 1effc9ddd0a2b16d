//! Name lists inside a model, and the features that they give a token.

use std::collections::BTreeMap;

use jerga_corpus::Label;
use jerga_corpus::read::Lists;
use jerga_text::names::{self, Keys};
use safetensors::Dtype;

use super::vocabulary::Vocabulary;
use crate::{Archive, Damage, Fingerprint};
use jerga_kernels::Tensor;

/// A list's columns: the token is the first, an inner, the last or the only token of one of its
/// names here; and how many of its longer names have that word first, and later.
const COLUMNS: usize = 6;
/// A count is stored as its logarithm, in steps of this size.
const COUNT_STEP: f32 = 0.25;

/// Bytes for each of some keys.
#[derive(Clone)]
struct Table {
    keys: Vocabulary,
    /// `[keys, width]`
    rows: Tensor,
}

impl Table {
    fn new(rows: BTreeMap<String, Vec<u8>>, width: usize) -> Self {
        let keys = Vocabulary::new(rows.keys().map(String::as_str));
        let shape = vec![rows.len(), width];
        Self { keys, rows: Tensor::new(Dtype::U8, shape, rows.into_values().flatten().collect()) }
    }

    fn row(&self, number: usize) -> &[u8] {
        let width = self.rows.shape()[1];
        &self.rows.bytes()[number * width..][..width]
    }

    fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        self.keys.tensors(prefix).into_iter().chain([(format!("{prefix}.rows"), self.rows.clone())])
    }

    fn load<H>(archive: &Archive<H>, prefix: &str, width: usize) -> Result<Self, Damage> {
        let keys = Vocabulary::load(archive, prefix)?;
        let rows = archive.tensor(&format!("{prefix}.rows"), Dtype::U8, 2)?;
        if rows.shape() != [keys.size(), width] {
            return Err(Damage::WrongShape(prefix.to_owned()));
        }
        Ok(Self { keys, rows })
    }
}

/// Name lists. Cloning shares them.
#[derive(Clone)]
pub struct Gazetteer {
    lists: Vec<Label>,
    /// For each name, a bit for each list.
    names: Table,
    /// For each word of a name of several words, two counts for each list.
    words: Table,
}

impl Gazetteer {
    /// The most lists.
    pub const MAX_LISTS: usize = 100;

    /// The gazetteer of `source`, which has 1 to [`MAX_LISTS`](Self::MAX_LISTS) types.
    pub fn new(source: &Lists) -> Self {
        let lists: Vec<Label> = source.by_label().into_keys().cloned().collect();
        let mut names = BTreeMap::new();
        let mut counts = BTreeMap::<String, Vec<u32>>::new();
        for (key, spellings) in source.by_key() {
            let words: Vec<_> = names::words(&spellings[0].text).map(names::fold).collect();
            let mut bits = vec![0; lists.len().div_ceil(8)];
            for list in (0..lists.len()).filter(|&list| spellings.iter().any(|name| name.label == lists[list])) {
                bits[list / 8] |= 1 << (list % 8);
                for (place, word) in words.iter().enumerate().filter(|_| words.len() > 1) {
                    let of_word = counts.entry(word.to_string()).or_insert_with(|| vec![0; 2 * lists.len()]);
                    of_word[2 * list + place.min(1)] += 1;
                }
            }
            names.insert(key, bits);
        }
        let step = |count: u32| ((count as f32).ln_1p() / COUNT_STEP).round() as u8;
        let words = counts.into_iter().map(|(word, counts)| (word, counts.into_iter().map(step).collect())).collect();
        Self { names: Table::new(names, lists.len().div_ceil(8)), words: Table::new(words, 2 * lists.len()), lists }
    }

    /// The lists' types, sorted.
    pub fn lists(&self) -> &[Label] {
        &self.lists
    }

    /// The number of distinct names.
    pub fn size(&self) -> usize {
        self.names.keys.size()
    }

    /// The number of features of a token.
    pub fn width(&self) -> usize {
        COLUMNS * self.lists.len()
    }

    /// `[tokens, width]`: the features of one post's tokens. A hashtag or a handle counts as its word.
    pub fn hits(&self, tokens: &[&str]) -> Vec<f32> {
        let bare =
            tokens.iter().map(|token| token.strip_prefix(['#', '@']).filter(|word| !word.is_empty()).unwrap_or(token));
        let words: Vec<&str> = bare.collect();
        let width = self.width();
        let mut hits = vec![0.0; words.len() * width];
        for names::Mention { range: tokens, name } in names::among_words(&self.names.keys, &words) {
            let bits = self.names.row(name);
            for list in (0..self.lists.len()).filter(|list| bits[list / 8] >> (list % 8) & 1 == 1) {
                for token in tokens.clone() {
                    let column = match (token == tokens.start, token + 1 == tokens.end) {
                        (true, false) => 0,
                        (false, false) => 1,
                        (false, true) => 2,
                        (true, true) => 3,
                    };
                    hits[token * width + list * COLUMNS + column] = 1.0;
                }
            }
        }
        for (word, hits) in words.iter().zip(hits.chunks_mut(width)) {
            let steps = self.words.keys.find(&names::fold(word)).map(|number| self.words.row(number));
            for (at, &steps) in steps.unwrap_or_default().iter().enumerate() {
                hits[at / 2 * COLUMNS + 4 + at % 2] = f32::from(steps) * COUNT_STEP / 4.0;
            }
        }
        hits
    }

    /// Equal for gazetteers with the same content.
    pub fn fingerprint(&self) -> u128 {
        Fingerprint::default().value(&self.lists).tensors(&self.tensors("").collect()).finish()
    }

    pub(crate) fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        self.names.tensors(&format!("{prefix}.names")).chain(self.words.tensors(&format!("{prefix}.words")))
    }

    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str, lists: &[Label]) -> Result<Self, Damage> {
        if !(1..=Self::MAX_LISTS).contains(&lists.len()) {
            return Err(Damage::NameLists(lists.len()));
        }
        let names = Table::load(archive, &format!("{prefix}.names"), lists.len().div_ceil(8))?;
        Ok(Self {
            lists: lists.to_vec(),
            names,
            words: Table::load(archive, &format!("{prefix}.words"), 2 * lists.len())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use jerga_corpus::Place;
    use jerga_corpus::read::Name;

    use super::*;

    #[test]
    fn each_token_has_its_place_in_each_lists_names() {
        let name = |(text, label): (&str, &str)| Name {
            text: text.into(),
            label: label.parse().unwrap(),
            is_explicit: true,
            place: Place::default(),
        };
        let lists = Lists([("San Luis Potosí", "city"), ("Lima", "city"), ("Luis", "person")].map(name).into());
        let hits = Gazetteer::new(&lists).hits(&["san", "LUIS", "potosi", "y", "#Lima", "San"]);
        let lit: Vec<Vec<usize>> = hits.chunks(12).map(|row| (0..12).filter(|&at| row[at] > 0.0).collect()).collect();
        assert_eq!(lit, [vec![0, 4], vec![1, 5, 9], vec![2, 5], vec![], vec![3], vec![4]]);
    }
}
