//! Fixed vectors of one language's words, or of word pieces, as bytes with a scale for each row.

use std::collections::BTreeMap;

use jerga_encoder::Transformer;
use jerga_kernels::{Matrix, PackedMatrix, add_scaled_bytes, dot};
use jerga_text::names::Keys;
use safetensors::Dtype;

use super::vocabulary::Vocabulary;
use crate::{Archive, Damage, Fingerprint, LinkedPieces};
use jerga_kernels::Tensor;

/// The most characters of a word that are cut into pieces.
const MAX_CHARS: usize = 40;

/// A word of this many pieces or more is as rare as any.
const MOST_PIECES: usize = 4;
/// The columns that [`encode_counts`] has.
const COUNT_COLUMNS: usize = 3 * MOST_PIECES + 3;

/// Word vectors. Cloning shares them.
#[derive(Clone)]
pub struct VectorTable {
    name: String,
    words: Vocabulary,
    /// Whether `words` are pieces. One that starts a word has a space before it.
    has_pieces: bool,
    /// `[words, dimensions]`
    values: Tensor,
    /// `[words]`
    scales: Tensor,
    link: Option<LinkedPieces>,
}

impl VectorTable {
    /// A table of `pieces`, each a text and its number in `transformer`. `projection` narrows their input embeddings: it
    /// has a row for each column of the table, of weights and then a bias. Linked models depend on this arithmetic.
    pub fn from_input_table(
        name: &str,
        transformer: &Transformer,
        pieces: &[(&str, u32)],
        projection: &Tensor,
    ) -> Self {
        let width = transformer.shape().input_width();
        let values = projection.to_floats();
        let bias: Vec<f32> = values.chunks(width + 1).map(|row| row[width]).collect();
        let weights = PackedMatrix::new(Matrix::new(&values, width + 1).columns(0..width).transposed());
        let mut table = VectorTableBuilder::default();
        for pieces in pieces.chunks(1024) {
            let rows = pieces.iter().map(|&(_, id)| transformer.embedding(id)).collect::<Vec<_>>().concat();
            for (row, (text, _)) in
                weights.apply(Matrix::new(&rows, width), Some(&bias)).chunks_mut(bias.len()).zip(pieces)
            {
                // In a word's sum, a piece weighs as much as it has letters.
                let scale = text.trim().chars().count() as f32 / dot(row, row).sqrt().max(f32::MIN_POSITIVE);
                row.iter_mut().for_each(|value| *value *= scale);
                table.add(text, row);
            }
        }
        table.finish(name.into(), bias.len()).of_pieces()
    }

    /// What it is made again from, if a model file does not hold it.
    pub fn link(&self) -> Option<&LinkedPieces> {
        self.link.as_ref()
    }

    pub(crate) fn with_link(self, link: Option<LinkedPieces>) -> Self {
        Self { link, ..self }
    }

    /// `[words, dimensions]`: its rows, each a multiple of its word's vector.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// What the table is called in explanations.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The words that have a vector.
    pub fn words(&self) -> &Vocabulary {
        &self.words
    }

    /// The same table, with its words taken as pieces.
    #[must_use]
    pub fn of_pieces(self) -> Self {
        Self { has_pieces: true, ..self }
    }

    /// Whether it is a table of pieces.
    pub fn has_pieces(&self) -> bool {
        self.has_pieces
    }

    /// Whether it has `word` whole.
    pub fn contains(&self, word: &str) -> bool {
        if self.has_pieces { self.words.look_up(&format!(" {word}")) } else { self.words.look_up(word) }.is_some()
    }

    /// The length of a word's vector.
    pub fn width(&self) -> usize {
        let width = self.values.shape()[1];
        if self.has_pieces { 2 * width + COUNT_COLUMNS } else { width }
    }

    /// Equal for tables with the same content.
    pub fn fingerprint(&self) -> u128 {
        Fingerprint::default().value(&self.name).tensors(&self.tensors("").collect()).finish()
    }

    /// Writes the vector of `word` over the zeros of `vector`, and says whether there was one. That is the
    /// row of the word or of its lower case, or the means of its first two [cuts](cut_into_pieces) and the lengths of all three.
    pub fn look_up(&self, word: &str, vector: &mut [f32]) -> bool {
        let width = self.values.shape()[1];
        let mut found = false;
        let mut add = |half: usize, weight: f32, row: usize| {
            let scale = weight * f32::from_le_bytes(self.scales.bytes().as_chunks().0[row]);
            add_scaled_bytes(&mut vector[half * width..], scale, &self.values.bytes()[row * width..][..width]);
            found = true;
        };
        if self.has_pieces {
            let mut counts = [0; 3];
            let weight = 1.0 / word.chars().take(MAX_CHARS).count().max(1) as f32;
            cut_into_pieces(&self.words, word, |cut, row| {
                counts[cut] += 1;
                if cut < 2 {
                    add(cut, weight, row)
                }
            });
            encode_counts(counts, &mut vector[2 * width..]);
        } else if let Some(row) = self.words.look_up(word) {
            add(0, 1.0, row);
        }
        found
    }

    pub(crate) fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        let own =
            [(format!("{prefix}.values"), self.values.clone()), (format!("{prefix}.scales"), self.scales.clone())];
        own.into_iter().chain(self.words.tensors(&vocabulary(prefix, self.has_pieces)))
    }

    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str, name: &str) -> Result<Self, Damage> {
        let has_pieces = archive.tensors.contains_key(&format!("{prefix}.pieces.text"));
        let words = Vocabulary::load(archive, &vocabulary(prefix, has_pieces))?;
        let values = archive.tensor(&format!("{prefix}.values"), Dtype::I8, 2)?;
        let scales = archive.tensor(&format!("{prefix}.scales"), Dtype::F32, 1)?;
        if [values.shape()[0], scales.shape()[0]] != [words.size(); 2] || !(1..=1 << 16).contains(&values.shape()[1]) {
            return Err(Damage::WrongShape(prefix.to_owned()));
        }
        Ok(Self { name: name.to_owned(), words, has_pieces, values, scales, link: None })
    }
}

fn vocabulary(prefix: &str, has_pieces: bool) -> String {
    format!("{prefix}.{}", if has_pieces { "pieces" } else { "words" })
}

/// Sets a column for how many pieces each cut has, and one for whether a word has fewer with a capital than without, as names do.
fn encode_counts(counts @ [_, named, lower]: [usize; 3], columns: &mut [f32]) {
    let sizes = (0..).step_by(MOST_PIECES).zip(counts).map(|(start, count)| start + count.clamp(1, MOST_PIECES) - 1);
    let order = 3 * MOST_PIECES + usize::from(named >= lower) + usize::from(named > lower);
    // About a fifth of the length of a piece's vector.
    sizes.chain([order]).for_each(|column| columns[column] = 0.2);
}

/// Cuts `word` three times into the longest `pieces` from the left: as it is written, as a name would be, and in
/// lower case. `take` is given the number of the cut, and that of each piece. A hashtag or a handle counts as its word.
pub fn cut_into_pieces(pieces: &Vocabulary, word: &str, mut take: impl FnMut(usize, usize)) {
    let word = word.strip_prefix(['#', '@']).filter(|word| !word.is_empty()).unwrap_or(word);
    let mut chars = word.chars().take(MAX_CHARS);
    let written = [" ", &word[..chars.clone().map(char::len_utf8).sum()]].concat();
    let capital = chars.next().into_iter().flat_map(char::to_uppercase);
    let mut named = String::with_capacity(written.len());
    named.extend(" ".chars().chain(capital).chain(chars.flat_map(char::to_lowercase)));
    let lower = named.to_lowercase();
    let trie = pieces.trie();
    let texts = [written, named, lower];
    // Two of the three are mostly the same.
    for (cut, text) in texts.iter().enumerate().filter(|&(cut, text)| !texts[..cut].contains(text)) {
        let same = texts.each_ref().map(|other| other == text);
        let mut rest = text.as_str();
        while let Some(first) = rest.chars().next() {
            let longest = trie.starts(rest).last();
            if let Some((_, number)) = longest {
                (cut..texts.len()).filter(|&cut| same[cut]).for_each(|cut| take(cut, number));
            }
            let length = longest.map_or(first.len_utf8(), |(length, _)| length);
            rest = &rest[length..];
        }
    }
}

/// Gathers vectors in any order.
#[derive(Default)]
pub struct VectorTableBuilder {
    rows: BTreeMap<String, (f32, Vec<u8>)>,
}

impl VectorTableBuilder {
    /// Adds a word's vector, unless the word has one already.
    pub fn add(&mut self, word: &str, vector: &[f32]) {
        let scale = vector.iter().fold(0.0f32, |largest, value| largest.max(value.abs())) / 127.0;
        let bytes = vector.iter().map(|value| (value / scale).round() as i8 as u8).collect();
        self.rows.entry(word.to_owned()).or_insert((scale, bytes));
    }

    /// The table. Every vector added had `dimensions` values.
    pub fn finish(self, name: String, dimensions: usize) -> VectorTable {
        let words = Vocabulary::new(self.rows.keys().map(String::as_str));
        let (scales, rows): (Vec<f32>, Vec<Vec<u8>>) = self.rows.into_values().unzip();
        let values = Tensor::new(Dtype::I8, vec![rows.len(), dimensions], rows.concat());
        VectorTable {
            name,
            words,
            has_pieces: false,
            values,
            scales: Tensor::from_floats(&scales, &[rows.len()]),
            link: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_cut_into_its_longest_pieces_as_written_and_as_a_name() {
        let mut table = VectorTableBuilder::default();
        [(" l", 1.0), (" li", 2.0), (" Lima", 40.0), ("m", 4.0), ("ma", 8.0), ("mar", 16.0)]
            .into_iter()
            .for_each(|(piece, value)| table.add(piece, &[value]));
        let table = table.finish("pieces".into(), 1).of_pieces();
        let vector = |word| {
            let mut vector = [0.0; 17];
            table
                .look_up(word, &mut vector)
                .then(|| [vector[0], vector[1]].map(|value| (value * word.chars().count() as f32).round()))
        };
        assert_eq!(
            ["lima", "#LIMA", "l😂m", "😂"].map(vector),
            [Some([10.0, 40.0]), Some([0.0, 40.0]), Some([5.0, 4.0]), None]
        );
        let mut vector = vec![0.0; table.width()];
        table.look_up("lima", &mut vector);
        assert!(
            (2..17).filter(|&column| vector[column] > 0.0).eq([3, 6, 11, 14]),
            "two pieces, one, two, and so fewer"
        );
    }
}
