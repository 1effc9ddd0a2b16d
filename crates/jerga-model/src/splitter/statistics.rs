//! How common each word is, and which words are names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use jerga_kernels::Tensor;
use jerga_text::is_apostrophe;
use jerga_text::names::Keys;
use safetensors::Dtype;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Archive, Damage, Fingerprint, Vocabulary};

/// A word is stored as a byte. Its top bit marks a name, and the others are its cost in steps of this size.
const COST_STEP: f32 = 0.25;
const NAME: u8 = 0x80;

/// What is known of a word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WordEntry {
    /// Minus the logarithm of its probability.
    pub cost: f32,
    /// Whether the training posts mostly have it inside entities.
    pub is_name: bool,
}

fn decoded(byte: u8) -> WordEntry {
    WordEntry { cost: f32::from(byte & !NAME) * COST_STEP, is_name: byte & NAME != 0 }
}

/// With its entry, a hash of this size takes eight bytes. A smaller table is faster to search.
type Hash = [u8; 7];

fn hash(word: &[u8]) -> Hash {
    let [hash @ .., _] = xxh3_64(word).to_le_bytes();
    hash
}

/// Words, each with its [`WordEntry`]. Cloning shares them.
#[derive(Clone)]
pub struct WordStatistics {
    words: Vocabulary,
    /// `[words]`
    entries: Tensor,
    by_hash: Arc<OnceLock<HashMap<Hash, u8, RandomState>>>,
}

impl WordStatistics {
    /// The statistics of `words`, each of which is its own [`key`](Self::key).
    pub fn new(words: &BTreeMap<String, WordEntry>) -> Self {
        let byte =
            |entry: &WordEntry| ((entry.cost / COST_STEP).round() as u8).min(!NAME) | (NAME * u8::from(entry.is_name));
        Self {
            words: Vocabulary::new(words.keys().map(String::as_str)),
            entries: Tensor::new(Dtype::U8, vec![words.len()], words.values().map(byte).collect()),
            by_hash: Arc::default(),
        }
    }

    /// `word` in lower case, without apostrophes.
    pub fn key(word: &str) -> Cow<'_, str> {
        if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return word.into();
        }
        word.chars().filter(|&c| !is_apostrophe(c)).map(lower).collect::<String>().into()
    }

    /// Each word's entry, by its hash. It is made when first asked for. Every token is looked up, and this is faster than the trie.
    fn by_hash(&self) -> &HashMap<Hash, u8, RandomState> {
        self.by_hash.get_or_init(|| {
            let hashes = (0..self.words.size()).map(|number| hash(self.words.get(number)));
            hashes.zip(self.entries.bytes().iter().copied()).collect()
        })
    }

    /// Makes the indexes that would otherwise be made on first use.
    pub(crate) fn build_indexes(&self) {
        self.words.build_trie();
        self.by_hash();
    }

    /// What is known of `word`, in any case.
    pub fn find(&self, word: &str) -> Option<WordEntry> {
        self.find_key(&Self::key(word))
    }

    pub(super) fn find_key(&self, key: &str) -> Option<WordEntry> {
        self.by_hash().get(&hash(key.as_bytes())).copied().map(decoded)
    }

    /// The length and the entry of each word that `key` starts with, the shortest first.
    pub(super) fn starts(&self, key: &str) -> impl Iterator<Item = (usize, WordEntry)> {
        self.words.trie().starts(key).map(|(length, number)| (length, decoded(self.entries.bytes()[number])))
    }

    /// Equal for statistics with the same content.
    pub fn fingerprint(&self) -> u128 {
        Fingerprint::default().tensors(&self.tensors("").collect()).finish()
    }

    pub(crate) fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        self.words.tensors(prefix).into_iter().chain([(format!("{prefix}.entries"), self.entries.clone())])
    }

    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str) -> Result<Self, Damage> {
        let words = Vocabulary::load(archive, prefix)?;
        let entries = archive.tensor(&format!("{prefix}.entries"), Dtype::U8, 1)?;
        if entries.shape() != [words.size()] {
            return Err(Damage::WrongShape(prefix.to_owned()));
        }
        Ok(Self { words, entries, by_hash: Arc::default() })
    }
}

/// One character for one, so that a cut in a key is a cut in its word.
pub(super) fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}
