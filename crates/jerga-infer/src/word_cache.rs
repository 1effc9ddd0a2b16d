//! Keeps, for recent words, what they add to every layer's gates.

use std::borrow::Cow;
use std::collections::HashMap;

use foldhash::fast::RandomState;
use xxhash_rust::xxh3::xxh3_128;

use crate::BATCH_TOKENS;

/// How many sweeps of the clock a much-used word survives.
const MAX_CREDIT: u8 = 7;

/// More words than this would seldom be used again.
const MAX_WORDS: usize = 1 << 15;

/// A hash of 128 bits. In this form it takes less room in a map.
type Key = [u32; 4];

/// How a row has been used. It is small, because each look-up writes to it.
#[derive(Clone, Copy)]
struct Usage {
    credit: u8,
    /// The batch that last used the row. The current batch's rows are never given away.
    batch: u32,
}

/// A table of bounded size with a row for each word, emptied by a clock sweep.
pub(crate) struct WordCache {
    width: usize,
    capacity: usize,
    rows: Vec<i16>,
    usage: Vec<Usage>,
    /// Each row's key.
    keys: Vec<Key>,
    /// By hash, so that a long word takes no more room than a short one.
    rows_by_key: HashMap<Key, u32, RandomState>,
    hand: usize,
    batch: u32,
}

impl WordCache {
    pub(crate) fn new(width: usize, bytes: usize) -> Self {
        let capacity = (bytes / (width.max(1) * size_of::<i16>())).clamp(BATCH_TOKENS, MAX_WORDS);
        let rows = Vec::with_capacity(capacity * width);
        Self {
            width,
            capacity,
            rows,
            usage: Vec::new(),
            keys: Vec::new(),
            rows_by_key: HashMap::default(),
            hand: 0,
            batch: 0,
        }
    }

    /// The rows, one every `width` values.
    pub(crate) fn rows(&self) -> &[i16] {
        &self.rows
    }

    /// The row of each of a batch's `forms`. `compute` makes the rows that are missing.
    pub(crate) fn rows_of(&mut self, forms: &[Cow<'_, str>], compute: impl FnOnce(&[&str]) -> Vec<i16>) -> Vec<u32> {
        self.batch = self.batch.wrapping_add(1);
        let mut missing_forms = Vec::new();
        let mut missing_rows = Vec::new();
        // In passes of their own, one look-up need not wait for the last one's memory.
        let keys: Vec<Key> = forms.iter().map(|form| bytemuck::cast(xxh3_128(form.as_bytes()))).collect();
        let known: Vec<Option<u32>> = keys.iter().map(|key| self.rows_by_key.get(key).copied()).collect();
        for &row in known.iter().flatten() {
            let usage = &mut self.usage[row as usize];
            *usage = Usage { credit: MAX_CREDIT.min(usage.credit + 1), batch: self.batch };
        }
        let mut rows = Vec::with_capacity(forms.len());
        for ((key, form), known) in keys.into_iter().zip(forms).zip(known) {
            // A new word may come twice in its batch.
            rows.push(known.or_else(|| self.rows_by_key.get(&key).copied()).unwrap_or_else(|| {
                let row = self.claim(key);
                missing_forms.push(&**form);
                missing_rows.push(row);
                row as u32
            }));
        }
        if !missing_forms.is_empty() {
            for (row, values) in missing_rows.into_iter().zip(compute(&missing_forms).chunks(self.width)) {
                match self.rows.get_mut(row * self.width..(row + 1) * self.width) {
                    Some(old) => old.copy_from_slice(values),
                    None => self.rows.extend_from_slice(values),
                }
            }
        }
        rows
    }

    /// A row for `key`: a new one, or that of a word that has gone unused.
    fn claim(&mut self, key: Key) -> usize {
        let fresh = Usage { credit: 0, batch: self.batch };
        let row = if self.keys.len() < self.capacity {
            self.usage.push(fresh);
            self.keys.push(key);
            self.keys.len() - 1
        } else {
            loop {
                self.hand = (self.hand + 1) % self.capacity;
                let usage = &mut self.usage[self.hand];
                if usage.batch != self.batch && usage.credit == 0 {
                    *usage = fresh;
                    self.rows_by_key.remove(&std::mem::replace(&mut self.keys[self.hand], key));
                    break self.hand;
                }
                usage.credit = usage.credit.saturating_sub(1);
            }
        };
        self.rows_by_key.insert(key, row as u32);
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_stay_right_and_bounded_while_words_are_evicted() {
        let mut cache = WordCache::new(1, 0);
        for batch in 0..20 {
            let words: Vec<Cow<str>> =
                (0..BATCH_TOKENS).map(|at| (at * at * batch % 5000).to_string().into()).collect();
            let rows = cache.rows_of(&words, |missing| missing.iter().map(|word| word.parse().unwrap()).collect());
            let found: Vec<String> = rows.iter().map(|&row| cache.rows()[row as usize].to_string()).collect();
            assert_eq!(found, words);
            assert!(cache.rows().len() <= BATCH_TOKENS && cache.rows_by_key.len() <= BATCH_TOKENS);
        }
    }
}
