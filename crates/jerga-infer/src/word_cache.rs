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

struct Slot {
    key: u128,
    credit: u8,
    /// The batch that last used the slot. The current batch's slots are never given away.
    batch: u64,
}

/// A table of bounded size with a row for each word, emptied by a clock sweep.
pub(crate) struct WordCache {
    width: usize,
    capacity: usize,
    rows: Vec<i16>,
    slots: Vec<Slot>,
    /// By hash, so that a long word takes no more room than a short one.
    rows_by_key: HashMap<u128, u32, RandomState>,
    hand: usize,
    batch: u64,
}

impl WordCache {
    pub(crate) fn new(width: usize, bytes: usize) -> Self {
        let capacity = (bytes / (width.max(1) * size_of::<i16>())).clamp(BATCH_TOKENS, MAX_WORDS);
        let rows = Vec::with_capacity(capacity * width);
        Self { width, capacity, rows, slots: Vec::new(), rows_by_key: HashMap::default(), hand: 0, batch: 0 }
    }

    /// The rows, one every `width` values.
    pub(crate) fn rows(&self) -> &[i16] {
        &self.rows
    }

    /// The row of each of a batch's `forms`. `compute` makes the rows that are missing.
    pub(crate) fn rows_of(&mut self, forms: &[Cow<'_, str>], compute: impl FnOnce(&[&str]) -> Vec<i16>) -> Vec<u32> {
        self.batch += 1;
        let mut missing_forms = Vec::new();
        let mut missing_rows = Vec::new();
        // With the keys at hand, one look-up need not wait for the last one's memory.
        let keys: Vec<u128> = forms.iter().map(|form| xxh3_128(form.as_bytes())).collect();
        let mut rows = Vec::with_capacity(forms.len());
        for (key, form) in keys.into_iter().zip(forms) {
            if let Some(&row) = self.rows_by_key.get(&key) {
                let slot = &mut self.slots[row as usize];
                slot.credit = MAX_CREDIT.min(slot.credit + 1);
                slot.batch = self.batch;
                rows.push(row);
            } else {
                let row = self.claim(key);
                missing_forms.push(&**form);
                missing_rows.push(row);
                rows.push(row as u32);
            }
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
    fn claim(&mut self, key: u128) -> usize {
        let fresh = Slot { key, credit: 0, batch: self.batch };
        let row = if self.slots.len() < self.capacity {
            self.slots.push(fresh);
            self.slots.len() - 1
        } else {
            loop {
                self.hand = (self.hand + 1) % self.capacity;
                let slot = &mut self.slots[self.hand];
                if slot.batch != self.batch && slot.credit == 0 {
                    self.rows_by_key.remove(&std::mem::replace(slot, fresh).key);
                    break self.hand;
                }
                slot.credit = slot.credit.saturating_sub(1);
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
