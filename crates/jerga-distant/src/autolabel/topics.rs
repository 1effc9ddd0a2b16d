//! Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), fitted by collapsed Gibbs sampling.

use std::collections::HashMap;

use rand::{Rng, RngExt};

/// The priors on a post's topics and on a topic's words.
const ALPHA: f32 = 0.1;
const BETA: f32 = 0.01;
const SWEEPS: usize = 100;
/// The rounds that find the topics of a new text.
const ROUNDS: usize = 10;

pub(super) struct Topics {
    count: usize,
    words: HashMap<String, usize>,
    /// `[words, topics]`: p(word | topic).
    likelihoods: Vec<f32>,
}

impl Topics {
    /// Fits `count` topics to `posts`, which are lists of stems.
    pub(super) fn fit(posts: &[Vec<String>], count: usize, random: &mut impl Rng) -> Self {
        let mut words = HashMap::new();
        let mut token = |word: &String| {
            let next = words.len();
            (*words.entry(word.clone()).or_insert(next), random.random_range(0..count))
        };
        let mut posts: Vec<Vec<(usize, usize)>> =
            posts.iter().map(|post| post.iter().map(&mut token).collect()).collect();
        let mut of_word = vec![BETA; words.len() * count];
        let mut totals = vec![BETA * words.len() as f32; count];
        for &(word, topic) in posts.iter().flatten() {
            of_word[word * count + topic] += 1.0;
            totals[topic] += 1.0;
        }
        let mut of_post = vec![0.0; count];
        let mut weights = vec![0.0; count];
        for _ in 0..SWEEPS {
            for post in &mut posts {
                of_post.fill(ALPHA);
                post.iter().for_each(|token| of_post[token.1] += 1.0);
                for (word, topic) in post {
                    let of_word = &mut of_word[*word * count..][..count];
                    [&mut of_word[*topic], &mut of_post[*topic], &mut totals[*topic]]
                        .into_iter()
                        .for_each(|seen| *seen -= 1.0);
                    for (weight, ((word, post), total)) in
                        weights.iter_mut().zip(of_word.iter().zip(&of_post).zip(&totals))
                    {
                        *weight = word * post / total;
                    }
                    let mut left = random.random::<f32>() * weights.iter().sum::<f32>();
                    let is_reached = |weight: &f32| {
                        left -= weight;
                        left < 0.0
                    };
                    *topic = weights.iter().position(is_reached).unwrap_or(count - 1);
                    [&mut of_word[*topic], &mut of_post[*topic], &mut totals[*topic]]
                        .into_iter()
                        .for_each(|seen| *seen += 1.0);
                }
            }
        }
        let likelihoods = of_word.iter().zip(totals.iter().cycle()).map(|(seen, total)| seen / total).collect();
        Self { count, words, likelihoods }
    }

    /// p(topic | text), for the text of these `stems`. It is even if none of them is known.
    pub(super) fn of(&self, stems: &[String]) -> Vec<f32> {
        let known = stems.iter().filter_map(|stem| self.words.get(stem));
        let rows: Vec<&[f32]> = known.map(|word| &self.likelihoods[word * self.count..][..self.count]).collect();
        let mut shares = vec![1.0 / self.count as f32; self.count];
        for _ in 0..ROUNDS {
            // The prior weighs as much as a tenth of a word, so that one word can name its topic.
            let mut next = vec![ALPHA / self.count as f32; self.count];
            for row in &rows {
                let total: f32 = row.iter().zip(&shares).map(|(likelihood, share)| likelihood * share).sum();
                next.iter_mut()
                    .zip(row.iter().zip(&shares))
                    .for_each(|(next, (likelihood, share))| *next += likelihood * share / total);
            }
            shares = next.into_iter().map(|seen| seen / (rows.len() as f32 + ALPHA)).collect();
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn words_that_occur_together_share_a_topic() {
        let themes =
            [["goal", "match", "league"], ["pie", "oven", "sugar"]].map(|words| words.map(String::from).to_vec());
        let posts: Vec<_> = themes.iter().cycle().take(60).cloned().collect();
        let topics = Topics::fit(&posts, 2, &mut rand_pcg::Pcg64Mcg::seed_from_u64(1));
        let [goal, league, pie, unknown] = ["goal", "league", "pie", "x"].map(|word| topics.of(&[word.into()]));
        assert!((goal[0] - league[0]).abs() < 0.05 && (goal[0] - pie[0]).abs() > 0.8, "{goal:?} {league:?} {pie:?}");
        assert!((pie[0] + pie[1] - 1.0).abs() < 1e-5 && unknown == [0.5, 0.5]);
    }
}
