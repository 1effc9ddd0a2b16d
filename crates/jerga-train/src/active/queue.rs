//! Lazy greedy selection: a priority queue of posts whose gain falls as others are picked.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The larger gain comes first, and of equals the earlier post.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// Floats with no sign are in the order of their bits.
    gain_bits: u32,
    post: Reverse<usize>,
}

impl Entry {
    fn new(post: usize, gain: f32) -> Self {
        // An empty sum is -0.
        Self { gain_bits: gain.abs().to_bits(), post: Reverse(post) }
    }
}

/// The numbers of posts, each with the gain that it last had. No gain is negative, or ever rises.
pub(super) struct GainQueue(BinaryHeap<Entry>);

impl GainQueue {
    pub(super) fn new(posts: impl Iterator<Item = usize>, gain: impl Fn(usize) -> f32) -> Self {
        Self(posts.map(|post| Entry::new(post, gain(post))).collect())
    }

    /// Takes out the post with the largest `gain` now.
    pub(super) fn pop(&mut self, gain: impl Fn(usize) -> f32) -> Option<usize> {
        loop {
            let stale = self.0.pop()?;
            let Reverse(post) = stale.post;
            // Gains only fall, so a post that still has its gain is the best.
            let fresh = Entry::new(post, gain(post));
            if fresh >= stale {
                return Some(post);
            }
            self.0.push(fresh);
        }
    }
}
