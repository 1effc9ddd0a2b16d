//! The CRF against a list of every path.

use jerga_kernels::crf::{FORBIDDEN, Lattice};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// The tags are O, and then B and I for each label.
fn valid(previous: usize, next: usize) -> bool {
    next == 0 || next % 2 == 1 || previous == next || previous == next - 1
}

/// Every path that the lattice permits, with its score.
fn paths(lattice: &Lattice<'_>) -> Vec<(Vec<usize>, f64)> {
    let tags = lattice.tags;
    let mut paths = vec![(vec![], 0.0)];
    for (token, scores) in lattice.scores.iter().enumerate() {
        let mut longer = Vec::new();
        for (path, score) in paths {
            let previous = path.last().copied().unwrap_or(0);
            let allowed = |next| lattice.allowed.map_or(0.0, |allowed| allowed[token * tags + next]);
            for next in (0..tags).filter(|&next| valid(previous, next) && allowed(next) > FORBIDDEN) {
                let pair = previous * tags + next;
                let step = scores[if scores.len() == tags { next } else { pair }] + lattice.transitions[pair];
                longer.push(([&path[..], &[next]].concat(), score + f64::from(step + allowed(next))));
            }
        }
        paths = longer;
    }
    paths
}

fn check(lattice: &Lattice<'_>) {
    let tags = lattice.tags;
    let paths = paths(lattice);
    let (best_path, best) = paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(&lattice.best_path(), best_path);

    let log_partition = best + paths.iter().map(|path| (path.1 - best).exp()).sum::<f64>().ln();
    let posterior = lattice.posterior();
    assert!((f64::from(posterior.log_partition()) - log_partition).abs() < 1e-3);

    let agree = |found: f32, holds: &dyn Fn(&[usize]) -> bool| {
        let expected: f64 = paths.iter().filter(|path| holds(&path.0)).map(|path| (path.1 - log_partition).exp()).sum();
        assert!((f64::from(found) - expected).abs() < 1e-4, "{found} against {expected}");
    };
    let length = lattice.scores.len();
    let entropy: f64 = paths.iter().map(|path| (log_partition - path.1) * (path.1 - log_partition).exp()).sum();
    assert!(((0..length).map(|token| f64::from(posterior.entropy(token))).sum::<f64>() - entropy).abs() < 1e-3);
    for token in 0..length {
        for tag in 0..tags {
            agree(posterior.marginal(token, tag), &|path| path[token] == tag);
            for previous in 0..tags {
                let before = |path: &[usize]| if token == 0 { 0 } else { path[token - 1] };
                agree(posterior.pairs(token)[previous * tags + tag], &|path| {
                    before(path) == previous && path[token] == tag
                });
            }
        }
        for end in token + 1..=length {
            let span: Vec<usize> = (token..end).map(|at| if at == token { 3 } else { 4 }).collect();
            agree(posterior.probability(token, &span, Some(4)), &|path| {
                path[token..end] == span && path.get(end) != Some(&4)
            });
        }
    }
}

#[test]
fn agrees_with_brute_force() {
    let mut random = Pcg64Mcg::seed_from_u64(7);
    // 19 tags take more than one SIMD vector on any CPU.
    for (tags, length) in [(5, 1), (5, 2), (5, 3), (5, 4), (5, 5), (19, 3)] {
        // Scores of ±150 overflow a CRF that works with plain probabilities.
        for (width, range) in [(tags, 2.0), (tags * tags, 2.0), (tags, 150.0), (tags * tags, 150.0f32)] {
            let transitions: Vec<f32> = (0..tags * tags)
                .map(|pair| if valid(pair / tags, pair % tags) { random.random_range(-1.0..1.0) } else { FORBIDDEN })
                .collect();
            let scores: Vec<f32> = (0..length * width).map(|_| random.random_range(-range..range)).collect();
            let allow =
                |at| [0.0, -0.7, FORBIDDEN, FORBIDDEN][random.random_range(0..if at % tags == 3 { 2 } else { 4 })];
            let allowed: Vec<f32> = (0..length * tags).map(allow).collect();
            for allowed in [None, Some(&allowed[..])] {
                check(&Lattice { tags, transitions: &transitions, scores: scores.chunks(width).collect(), allowed });
            }
        }
    }
}

#[test]
fn a_path_ends_only_where_the_outside_tag_may_follow() {
    let transitions = [0.0, 0.0, FORBIDDEN, 0.0];
    let lattice = Lattice { tags: 2, transitions: &transitions, scores: vec![&[0.0, 9.0]], allowed: None };
    assert_eq!(lattice.best_path(), [0]);
    assert_eq!(lattice.posterior().marginal(0, 1), 0.0);
}
