//! fastText's `.bin` model. A word's vector is the mean of its own row and the rows of its
//! hashed character n-grams, which are summed as the matrix streams past.

use std::io::{BufRead, ErrorKind};

use crate::{Fault, Intake, MAX_DIMENSIONS, floats, read_until};

const MAGIC: i32 = 793_712_314;
const SUPERVISED: i32 = 3;
/// The longest character n-gram; fastText's default is 6.
const MAX_NGRAM: usize = 32;

/// Files from before 2017 have no magic number and start with their dimensions.
pub(crate) fn starts(head: &[u8]) -> bool {
    let first = head.try_into().map(i32::from_le_bytes);
    first.is_ok_and(|first| first == MAGIC || (1..=MAX_DIMENSIONS as i32).contains(&first))
}

fn bytes<const N: usize>(input: &mut dyn BufRead) -> Result<[u8; N], Fault> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn int(input: &mut dyn BufRead) -> Result<i32, Fault> {
    bytes(input).map(i32::from_le_bytes)
}

fn long(input: &mut dyn BufRead) -> Result<i64, Fault> {
    bytes(input).map(i64::from_le_bytes)
}

fn damaged() -> Fault {
    Fault::new("the file starts like a fastText model, but its sizes do not agree")
}

fn size(value: impl TryInto<usize>) -> Result<usize, Fault> {
    value.try_into().map_err(|_| damaged())
}

struct Subwords {
    shortest: usize,
    longest: usize,
    buckets: usize,
}

impl Subwords {
    /// The buckets of the n-grams of `<word>`.
    fn of(&self, word: &str) -> Vec<usize> {
        if self.buckets == 0 || word == "</s>" {
            return Vec::new();
        }
        let marked = format!("<{word}>");
        let edges: Vec<usize> = marked.char_indices().map(|(at, _)| at).chain([marked.len()]).collect();
        let ngrams =
            (self.shortest.max(1)..=self.longest).flat_map(|n| edges.windows(n + 1).map(move |w| (n, w[0]..w[n])));
        ngrams
            .filter(|(n, range)| *n > 1 || (range.start > 0 && range.end < marked.len()))
            .map(|(_, range)| hash(&marked[range]) as usize % self.buckets)
            .collect()
    }
}

/// FNV-1a over sign-extended bytes, as fastText has it.
fn hash(text: &str) -> u32 {
    text.bytes().fold(2_166_136_261, |hash, byte| (hash ^ byte as i8 as u32).wrapping_mul(16_777_619))
}

pub(crate) fn read(input: &mut dyn BufRead, intake: &mut Intake<'_>) -> Result<(), Fault> {
    let first = int(input)?;
    let version = (first == MAGIC).then(|| int(input)).transpose()?;
    let dimensions = size(if version.is_some() { int(input)? } else { first })?;
    intake.set_dimensions(dimensions)?;
    let mut settings = [0; 11];
    for setting in &mut settings {
        *setting = int(input)?;
    }
    let [.., model, buckets, shortest, longest, _] = settings;
    let longest = if version == Some(11) && model == SUPERVISED { 0 } else { longest };
    let subwords = Subwords { shortest: size(shortest)?, longest: size(longest)?, buckets: size(buckets)? };
    let _sampling_threshold: [u8; 8] = bytes(input)?;

    let entries = size(int(input)?)?;
    let words = size(int(input)?)?;
    let _labels = int(input)?;
    let _tokens = long(input)?;
    let pruned = version.is_some() && long(input)? >= 0;
    if subwords.longest > MAX_NGRAM || words > entries {
        return Err(damaged());
    }
    let mut kept = Vec::new();
    let mut word = Vec::new();
    for entry in 0..entries {
        read_until(input, 0, &mut word)?;
        word.pop().ok_or(std::io::Error::from(ErrorKind::UnexpectedEof))?;
        let _count_and_kind: [u8; 9] = bytes(input)?;
        if entry < words {
            kept.extend(intake.offer(&word).map(|word| (entry, word.to_owned())));
        }
    }
    if pruned || (version.is_some() && bytes(input)? != [0]) {
        return Err(Fault::new("a quantised fastText model (.ftz) cannot be read; use the .bin or .vec file"));
    }
    let rows = size(long(input)?)?;
    if size(long(input)?)? != dimensions || rows < words || (subwords.longest > 0 && rows != words + subwords.buckets) {
        return Err(damaged());
    }

    // Which kept word each row adds to, in row order.
    let mut uses: Vec<(u32, u32)> = Vec::new();
    let mut counts = Vec::new();
    for (index, (entry, word)) in kept.iter().enumerate() {
        let own = subwords.of(word).into_iter().map(|bucket| words + bucket).chain([*entry]);
        let before = uses.len();
        uses.extend(own.map(|row| (row as u32, index as u32)));
        counts.push((uses.len() - before) as f32);
    }
    uses.sort_unstable();
    let mut uses = uses.into_iter().peekable();
    // The words' own rows come first, so the sums grow only as fast as the file proves its size.
    let mut sums = Vec::<f32>::new();
    let mut row_bytes = vec![0; 4 * dimensions];
    for row in 0..rows {
        input.read_exact(&mut row_bytes)?;
        while let Some((_, index)) = uses.next_if(|&(used, _)| used as usize == row) {
            let start = index as usize * dimensions;
            sums.resize(sums.len().max(start + dimensions), 0.0);
            sums[start..].iter_mut().zip(floats(&row_bytes)).for_each(|(sum, value)| *sum += value);
        }
    }
    for (((_, word), count), vector) in kept.iter().zip(counts).zip(sums.chunks_mut(dimensions)) {
        vector.iter_mut().for_each(|sum| *sum /= count);
        intake.take(word, vector)?;
    }
    Ok(())
}
