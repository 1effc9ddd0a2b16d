//! Finds the words of a list that a text starts with, a byte at a time.

use std::collections::VecDeque;

const NO_WORD: u32 = u32::MAX;

struct Node {
    /// Its first child. The next node's first child ends them.
    children: u32,
    /// The number of the word that ends here.
    word: u32,
    /// The byte that leads here.
    byte: u8,
}

impl Node {
    fn new(byte: u8) -> Self {
        Self { children: 0, word: NO_WORD, byte }
    }
}

/// Nodes lie level by level, so that a node's children are neighbours and the busy ones share cache lines.
pub(crate) struct Trie {
    nodes: Vec<Node>,
}

impl Trie {
    /// The trie of `words`, which are sorted. An empty one is never found.
    pub(crate) fn new(words: &[&[u8]]) -> Self {
        let shared = |pair: &[&[u8]]| pair[0].iter().zip(pair[1]).take_while(|(a, b)| a == b).count();
        let count = words.iter().map(|word| word.len()).sum::<usize>() - words.windows(2).map(shared).sum::<usize>();
        let mut nodes = Vec::with_capacity(count + 2);
        // For each node whose children are still to be made: its words, and its depth.
        let mut waiting = VecDeque::from([(0..words.len(), 0)]);
        nodes.push(Node::new(0));
        for node in 0.. {
            let Some((range, depth)) = waiting.pop_front() else { break };
            let mut start = range.start;
            nodes[node].children = nodes.len() as u32;
            for alike in words[range].chunk_by(|a, b| a.get(depth) == b.get(depth)) {
                match alike[0].get(depth) {
                    Some(&byte) => {
                        waiting.push_back((start..start + alike.len(), depth + 1));
                        nodes.push(Node::new(byte));
                    }
                    None => nodes[node].word = start as u32,
                }
                start += alike.len();
            }
        }
        nodes.push(Node { children: nodes.len() as u32, ..Node::new(0) });
        Self { nodes }
    }

    /// The length and the number of each word that `text` starts with, the shortest first.
    pub(crate) fn starts(&self, text: &str) -> impl Iterator<Item = (usize, usize)> {
        let words = text.bytes().scan(0, |node, byte| {
            let children = self.nodes[*node].children as usize..self.nodes[*node + 1].children as usize;
            *node = children.start + self.nodes[children].binary_search_by_key(&byte, |child| child.byte).ok()?;
            Some(self.nodes[*node].word)
        });
        let is_word = |&(length, word): &(usize, u32)| word != NO_WORD && text.is_char_boundary(length);
        (1..).zip(words).filter(is_word).map(|(length, word)| (length, word as usize))
    }

    /// The number of exactly `word`.
    pub(crate) fn find(&self, word: &str) -> Option<usize> {
        self.starts(word).find(|&(length, _)| length == word.len()).map(|(_, number)| number)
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
    }
}
