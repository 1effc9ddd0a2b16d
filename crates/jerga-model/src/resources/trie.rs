//! Finds the words of a list that a text starts with, a byte at a time.

use std::ops::Range;

const NO_WORD: u32 = u32::MAX;

/// How many of a node's children are compared at once.
const CHUNK: usize = size_of::<u128>();

struct Node {
    children: Range<u32>,
    /// The number of the word that ends here.
    word: u32,
}

/// A node's children are neighbours, and all that is below them follows. So the end of a word lies in few cache lines.
pub(crate) struct Trie {
    nodes: Vec<Node>,
    /// The byte that leads to each node, and then a chunk of padding.
    bytes: Vec<u8>,
}

impl Trie {
    /// The trie of `words`, which are sorted. An empty one is never found.
    pub(crate) fn new(words: &[&[u8]]) -> Self {
        let shared = |pair: &[&[u8]]| pair[0].iter().zip(pair[1]).take_while(|(a, b)| a == b).count();
        let count = words.iter().map(|word| word.len()).sum::<usize>() - words.windows(2).map(shared).sum::<usize>();
        let mut nodes = Vec::with_capacity(count + 1);
        // For each node whose children are still to be made: its number, its words, and its depth.
        let mut waiting = vec![(0, 0..words.len(), 0)];
        let mut bytes = Vec::with_capacity(count + 1 + CHUNK);
        nodes.push(Node { children: 0..0, word: NO_WORD });
        bytes.push(0);
        while let Some((node, range, depth)) = waiting.pop() {
            let mut start = range.start;
            let first_child = nodes.len() as u32;
            for alike in words[range].chunk_by(|a, b| a.get(depth) == b.get(depth)) {
                match alike[0].get(depth) {
                    Some(&byte) => {
                        waiting.push((nodes.len(), start..start + alike.len(), depth + 1));
                        nodes.push(Node { children: 0..0, word: NO_WORD });
                        bytes.push(byte);
                    }
                    None => nodes[node].word = start as u32,
                }
                start += alike.len();
            }
            nodes[node].children = first_child..nodes.len() as u32;
        }
        bytes.extend([0; CHUNK]);
        Self { nodes, bytes }
    }

    /// The node that `byte` leads to from `node`.
    #[inline]
    fn child(&self, node: usize, byte: u8) -> Option<usize> {
        const ONES: u128 = u128::MAX / 0xff;
        let Range { start, end } = self.nodes[node].children;
        let children = start as usize..end as usize;
        let child = children.clone().step_by(CHUNK).find_map(|first| {
            let differences = u128::from_le_bytes(*self.bytes[first..].first_chunk()?) ^ (ONES * u128::from(byte));
            // The lowest bit that this leaves is in the first byte that is zero.
            let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
            (zeros != 0).then(|| first + zeros.trailing_zeros() as usize / 8)
        });
        child.filter(|child| children.contains(child))
    }

    /// The length and the number of each word that `text` starts with, the shortest first.
    pub(crate) fn starts(&self, text: &str) -> impl Iterator<Item = (usize, usize)> {
        let mut node = 0;
        let mut length = 0;
        std::iter::from_fn(move || {
            loop {
                node = self.child(node, *text.as_bytes().get(length)?)?;
                length += 1;
                let word = self.nodes[node].word;
                if word != NO_WORD && text.is_char_boundary(length) {
                    return Some((length, word as usize));
                }
            }
        })
    }

    /// The number of exactly `word`.
    pub(crate) fn find(&self, word: &str) -> Option<usize> {
        let node = word.bytes().try_fold(0, |node, byte| self.child(node, byte))?;
        Some(self.nodes[node].word)
            .filter(|&number| number != NO_WORD && !word.is_empty())
            .map(|number| number as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_trying_every_word() {
        let words = ["a", "abc", "abcd", "abd", "b", "ba", "ñ", "ñu"];
        let trie = Trie::new(&words.map(str::as_bytes));
        for text in ["", "a", "ab", "abcx", "abcde", "abd", "bb", "c", "ñu!", "ò"] {
            let starts = words.iter().enumerate().filter(|(_, word)| text.starts_with(**word));
            assert_eq!(
                Vec::from_iter(trie.starts(text)),
                Vec::from_iter(starts.map(|(number, word)| (word.len(), number))),
                "{text}"
            );
            assert_eq!(trie.find(text), words.iter().position(|&word| word == text), "{text}");
        }
        assert_eq!(Trie::new(&[]).find("a"), None);
        let letters: Vec<[u8; 1]> = (b'0'..b'z').step_by(2).map(|letter| [letter]).collect();
        let wide = Trie::new(&letters.iter().map(|letter| &letter[..]).collect::<Vec<_>>());
        for letter in '\0'..'~' {
            assert_eq!(wide.find(&letter.to_string()), letters.iter().position(|&other| other == [letter as u8]));
        }
    }
}
