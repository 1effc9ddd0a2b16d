//! Finds the words in letters that have no spaces between them, as the likeliest under [`WordStatistics`].
//!
//! Every cost is in nats. They were chosen on dev sets of hashtags and of Arabizi.

use super::statistics::{WordEntry, WordStatistics, lower};

/// Longer runs of letters stay whole, which keeps the work linear.
const MAX_LETTERS: usize = 64;

/// A word that the statistics lack costs this, and more for each letter.
const UNKNOWN_WORD: f32 = 6.0;
const UNKNOWN_LETTER: f32 = 2.5;
/// For each word, so that of two cuts that are as likely the one with fewer words wins.
const WORD: f32 = 1.0;
/// For a word such as `NYCMarathon`, if it is unknown and if it is known.
const MIXED_CASE: [f32; 2] = [10.0, 3.0];
/// For a word such as `iPhone`.
const INNER_CAPITAL: f32 = 3.0;
/// For a cut before a small letter in a part that starts with a capital, if it is alone and if it has neighbours.
const UNMARKED_CUT: [f32; 2] = [3.0, 6.0];

/// The fewest letters in a name that is glued to a word.
const SHORTEST_NAME: usize = 3;

/// A word that costs less than this is never taken for two.
const COMMON_WORD: f32 = 12.0;
/// By how much a name and a known word may cost more than the whole, and still be cut. The network can join them again.
const GLUE_BONUS: f32 = 4.0;

/// The cost of a word of that many `letters`. Most short runs of letters are some rare word, so those cost more.
fn word_cost(entry: Option<WordEntry>, letters: usize) -> f32 {
    let unknown = UNKNOWN_WORD + UNKNOWN_LETTER * letters as f32;
    let cost = entry.map_or(unknown, |entry| entry.cost.min(unknown));
    let for_shortness = match letters {
        1 if cost > 6.5 => 6.0,
        2 if cost > 6.5 => 2.0,
        3 if cost > 9.0 => 1.0,
        _ => 0.0,
    };
    cost + for_shortness + WORD
}

/// Whether `word` is known, and far likelier than its two parts on either side of `at`.
pub(super) fn is_one_word(words: &WordStatistics, word: &str, at: usize) -> bool {
    let cost = |part: &str| word_cost(words.find(part), part.chars().count());
    words.find(word).is_some() && cost(word) + INNER_CAPITAL < cost(&word[..at]) + cost(&word[at..])
}

/// The words of a `part` of a hashtag. Only letters that have a case are cut: other scripts mark words with underscores.
pub(super) fn words_in<'a>(words: &WordStatistics, part: &'a str, has_neighbours: bool) -> Vec<&'a str> {
    let letters: Vec<char> = part.chars().take(MAX_LETTERS + 1).collect();
    if letters.len() > MAX_LETTERS || !letters.iter().all(|c| c.is_lowercase() || c.is_uppercase()) {
        return vec![part];
    }
    let key: String = letters.iter().copied().map(lower).collect();
    let in_key: Vec<usize> = key.char_indices().map(|(at, _)| at).chain([key.len()]).collect();
    let capitals = letters.iter().take_while(|c| c.is_uppercase()).count();

    // For each place, the least cost of the letters before it, and where their last word then starts.
    let mut best = vec![(f32::INFINITY, 0); letters.len() + 1];
    best[0].0 = 0.0;
    for start in 0..letters.len() {
        let is_unmarked = capitals > 0 && start >= capitals;
        let before = best[start].0 + if is_unmarked { UNMARKED_CUT[usize::from(has_neighbours)] } else { 0.0 };
        let mut known = words.starts(&key[in_key[start]..]).peekable();
        for end in start + 1..=letters.len() {
            let entry = known.next_if(|&(length, _)| length == in_key[end] - in_key[start]).map(|(_, entry)| entry);
            let is_mixed = start + 1 < capitals && capitals < end;
            let for_case = if is_mixed { MIXED_CASE[usize::from(entry.is_some())] } else { 0.0 };
            let cost = before + word_cost(entry, end - start) + for_case;
            if cost < best[end].0 {
                best[end] = (cost, start);
            }
        }
    }

    let in_part: Vec<usize> = part.char_indices().map(|(at, _)| at).chain([part.len()]).collect();
    let mut found = Vec::new();
    let mut end = letters.len();
    while end > 0 {
        found.push(&part[in_part[best[end].1]..in_part[end]]);
        end = best[end].1;
    }
    found.reverse();
    found
}

/// Where to cut `word`, if it is likelier to be a name and another word than one rare word.
pub(super) fn glued_at(words: &WordStatistics, word: &str) -> Option<usize> {
    if !(SHORTEST_NAME + 1..=MAX_LETTERS).contains(&word.len())
        || !word.bytes().all(|byte| byte.is_ascii_alphanumeric())
    {
        return None;
    }
    let key = WordStatistics::key(word);
    let whole = words.find_key(&key);
    if whole.is_some_and(|entry| entry.is_name || entry.cost < COMMON_WORD) {
        return None;
    }
    let cost_of_cut = |at: usize| {
        let parts = [&key[..at], &key[at..]].map(|part| (words.find_key(part), part.len()));
        let is_name = |&(entry, letters): &(Option<WordEntry>, usize)| {
            letters >= SHORTEST_NAME && entry.is_some_and(|entry| entry.is_name)
        };
        let bonus = if parts.iter().all(|(entry, _)| entry.is_some()) { GLUE_BONUS } else { 0.0 };
        let cost = || parts.iter().map(|&(entry, letters)| word_cost(entry, letters)).sum::<f32>() - bonus;
        parts.iter().any(is_name).then(|| (cost(), at))
    };
    // One letter after a name is more often an ending than a word.
    let (cost, at) = (1..key.len() - 1).filter_map(cost_of_cut).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (cost < word_cost(whole, key.len())).then_some(at)
}
