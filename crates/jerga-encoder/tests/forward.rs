//! Runs a tiny transformer of each family.

mod tiny;

use std::sync::Arc;

use jerga_encoder::{Batch, Checkpoint, Pooling, Reading, Transformer};
use jerga_kernels::Storage;

const FAMILIES: [&str; 3] = ["bert", "roberta", "xlm-roberta"];

/// The transformer, after `change` has had its `config.json`.
fn open(family: &str, change: impl Fn(String) -> String) -> Result<Transformer, String> {
    let folder = tempfile::tempdir().unwrap();
    tiny::write(folder.path(), family);
    let [config, tokenizer, weights] = ["config.json", "tokenizer.json", "model.safetensors"]
        .map(|name| std::fs::read(folder.path().join(name)).unwrap());
    let (checkpoint, weights): (_, Storage) =
        (Checkpoint::new(change(String::from_utf8(config).unwrap()).as_bytes())?, Arc::new(weights));
    Transformer::new(checkpoint.weights(&weights, tokenizer, 3)?)
}

fn ready(family: &str, round: bool) -> Transformer {
    let transformer = open(family, |config| config).unwrap();
    transformer.with_weights(transformer.calibrated(round)).unwrap()
}

fn reading() -> Reading {
    Reading { layers: vec![vec![1], vec![2, 3]], pooling: Pooling::Mean }
}

/// The pieces, and the first value of each one's last state, are what `transformers` gives for "Ana en Lima".
#[test]
fn pieces_and_states_are_those_of_transformers() {
    let bert = [-0.01634, 0.16296, 1.2576, 1.28555, -0.16567, -0.20871, 1.07938, 1.34445, 0.7759, 0.96195];
    let roberta = [-0.03947, -0.30086, 0.19887, -0.68535, -0.63348, -0.56719, -0.30663, -0.19927, -0.03837, -0.03737];
    for (family, expected) in FAMILIES.into_iter().zip([bert, roberta, roberta]) {
        let transformer = ready(family, false);
        let batch = Batch::new(&transformer, &[vec!["Ana", "en", "Lima"]]);
        assert_eq!(batch.sequences, [[0, 56, 31, 5, 116, 78, 21, 29, 5, 2]], "{family}");
        let found = transformer.run(&batch.sequences, 3, |_, _, _| ());
        assert!(
            found.iter().step_by(16).zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4),
            "{family}"
        );
    }
}

#[test]
fn eight_bits_give_nearly_the_same_states() {
    let posts = [vec!["vamos", "a", "Miami", "tonight"]];
    let [exact, rounded] = [false, true].map(|round| ready("xlm-roberta", round).states(&posts, &reading()));
    assert!(exact.len() == 4 * 2 * 16 && exact.iter().any(|&byte| (byte as i8).abs() > 24));
    assert!(exact.iter().zip(&rounded).all(|(&a, &b)| (a as i8).abs_diff(b as i8) <= 4));
}

#[test]
fn every_word_has_pieces_and_none_is_special() {
    for family in FAMILIES {
        let transformer = ready(family, true);
        for word in ["\u{200b}", "😂", " ", "</s>", "[SEP]", "<pad>", &"é".repeat(5000), &"a".repeat(5000)] {
            let pieces = transformer.pieces().of(word);
            assert!(
                (1..=12).contains(&pieces.len()) && pieces.iter().all(|&piece| piece > 2),
                "{family} {word:.9}: {pieces:?}"
            );
        }
        let texts: Vec<_> = transformer.pieces().texts().collect();
        assert!(
            [(4, " a"), (5, "a"), (116, " en")].iter().all(|&(piece, text)| texts.contains(&(piece, text.into()))),
            "{family}"
        );
    }
}

#[test]
fn a_long_post_is_read_in_windows_and_no_post_depends_on_its_batch() {
    for round in [false, true] {
        let (transformer, long) = (ready("roberta", round), ["en", "Lima", "hoy"].repeat(200));
        let batch = Batch::new(&transformer, std::slice::from_ref(&long));
        let rows = batch.sequences.concat();
        assert!(batch.sequences.iter().all(|sequence| sequence.len() <= 32));
        for (word, own) in long.iter().zip(&batch.words) {
            assert_eq!(own.iter().map(|&row| rows[row]).collect::<Vec<_>>(), transformer.pieces().of(word));
        }
        let posts = [vec!["a"], long, vec!["Ana", "en"]];
        let alone = posts.chunks(1).flat_map(|post| transformer.states(post, &reading()));
        assert!(alone.eq(transformer.states(&posts, &reading())));
    }
}

#[test]
fn a_checkpoint_that_cannot_be_run_is_refused_with_its_cause() {
    for (old, new, expected) in [
        ("\"bert\"", "\"t5\"", "a \"t5\" model"),
        ("{", "{\"hidden_act\":\"relu\",", "hidden_act is \"relu\""),
        ("\"num_attention_heads\":2", "\"num_attention_heads\":0", "out of range"),
        ("\"hidden_size\":16", "\"hidden_size\":8", "should be F32 [118, 8]"),
        ("\"vocab_size\"", "\"size\"", "missing field `vocab_size`"),
    ] {
        let refusal = open("bert", |config| config.replace(old, new)).err().unwrap();
        assert!(refusal.contains(expected), "{refusal}");
    }
}
