//! Runs a tiny transformer of each family.

mod tiny;

use std::path::Path;

use jerga_encoder::{Batch, Checkpoint, Error, Files, LayerSelection, Transformer};
use jerga_hub::Unwatched;
use jerga_kernels::{Precision, Tensor};
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

const FAMILIES: [&str; 3] = ["bert", "roberta", "xlm-roberta"];

fn load(folder: &Path) -> Result<Transformer, Error> {
    Checkpoint::open(Files::new(folder.to_str().unwrap(), &Unwatched)?)?.transformer(3)
}

/// The transformer, after `change` has had its `file`.
fn open_changed(family: &str, file: &str, change: impl Fn(String) -> String) -> Result<Transformer, Error> {
    let folder = tempfile::tempdir().unwrap();
    if FAMILIES.contains(&family) {
        tiny::write(folder.path(), family)
    } else {
        tiny::write_saved(folder.path(), family)
    }
    let path = folder.path().join(file);
    std::fs::write(&path, change(String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into())).unwrap();
    load(folder.path())
}

fn open(family: &str, change: impl Fn(String) -> String) -> Result<Transformer, Error> {
    open_changed(family, "config.json", change)
}

fn ready(family: &str, precision: Precision) -> Transformer {
    let transformer = open(family, |config| config).unwrap();
    transformer.with_weights(transformer.calibrated(precision)).unwrap()
}

fn selection() -> LayerSelection {
    LayerSelection { layers: vec![vec![1], vec![2, 3]], ..LayerSelection::default() }
}

/// The pieces, and the first value of each one's last state, are what `transformers` gives for "Ana en Lima".
#[test]
fn pieces_and_states_are_those_of_transformers() {
    let bert = [-0.01634, 0.16296, 1.2576, 1.28555, -0.16567, -0.20871, 1.07938, 1.34445, 0.7759, 0.96195];
    let roberta = [-0.03947, -0.30086, 0.19887, -0.68535, -0.63348, -0.56719, -0.30663, -0.19927, -0.03837, -0.03737];
    for (family, expected) in FAMILIES.into_iter().zip([bert, roberta, roberta]) {
        let transformer = ready(family, Precision::F32);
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
fn each_family_and_each_kind_of_file_gives_the_states_of_transformers() {
    for name in tiny::SAVED {
        let expected = std::fs::read(format!("{}/tests/checkpoints/{name}/expected.json", env!("CARGO_MANIFEST_DIR")));
        let expected: Value = serde_json::from_slice(&expected.unwrap()).unwrap();
        let pieces: Vec<u32> = serde_json::from_value(expected["pieces"].clone()).unwrap();
        let states: Vec<f32> = serde_json::from_value(expected["states"].clone()).unwrap();
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 0.3)] {
            let found = ready(name, precision).run(&[vec![0, 9, 2], pieces.clone()], 3, |_, _, _| ()).split_off(3 * 8);
            let gap = found.iter().zip(&states).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            assert!(found.len() == states.len() && gap < tolerance, "{name} in {precision:?}: {gap}");
        }
    }
}

/// As BERTweet's is: a word's last piece is marked, and a merge may give a piece that has no vector.
#[test]
fn a_tokenizer_of_fastbpe_is_read_and_any_other_with_pieces_past_the_weights_is_refused() {
    let with_model = |model: Value| {
        open_changed("roberta", "tokenizer.json", |tokenizer| {
            let mut tokenizer: Value = serde_json::from_str(&tokenizer).unwrap();
            tokenizer["pre_tokenizer"] = json!({"type": "WhitespaceSplit"});
            tokenizer["decoder"] = Value::Null;
            tokenizer["model"] = model.clone();
            tokenizer.to_string()
        })
    };
    let vocab =
        json!({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "e": 4, "n": 5, "n</w>": 6, "en</w>": 7, "nn": 500});
    let mut model = json!({"type": "BPE", "unk_token": "<unk>", "vocab": vocab, "merges": ["e n</w>", "n n"]});
    assert!(matches!(with_model(model.clone()), Err(Error::TooManyPieces(118))));
    model["end_of_word_suffix"] = "</w>".into();
    let transformer = with_model(model).unwrap();
    assert_eq!(["en", "nen", "nnen"].map(|word| transformer.pieces().of(word)), [vec![7], vec![5, 7], vec![3, 7]]);
    let texts = [(" e", 4), (" en", 7), (" n", 6), ("e", 4), ("en", 7), ("n", 6)];
    assert_eq!(transformer.pieces().texts(), texts.map(|(text, piece)| (text.to_owned(), piece)).into());
}

#[test]
fn weights_that_are_damaged_or_missing_are_named() {
    for (family, file) in [
        ("deberta-v3", "pytorch_model.bin"),
        ("bert", "model.safetensors"),
        ("electra", "model.safetensors.index.json"),
    ] {
        let refusal = open_changed(family, file, |_| "version https://git-lfs".into()).err().unwrap().to_string();
        assert!(refusal.starts_with(&format!("{file}: ")), "{refusal}");
    }
    let refusal = open_changed("electra", "model.safetensors.index.json", |index| index.replace("model-00001", "gone"));
    assert!(refusal.err().unwrap().to_string().starts_with("it has no gone-of-"));
}

#[test]
fn a_post_with_no_capitals_gets_those_that_the_tokenizer_knows_better() {
    let transformer = load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checkpoints/distilbert")).unwrap();
    let posts = [vec!["the", "miami", "con"], vec!["The", "miami"]];
    let pieces = |restore_case| {
        Batch::of_selection(&transformer, &posts, &LayerSelection { restore_case, ..selection() }).sequences
    };
    assert_eq!(pieces(false), [vec![0, 9, 8, 5, 2], vec![0, 10, 8, 2]]);
    assert_eq!(pieces(true), [vec![0, 9, 7, 5, 2], vec![0, 10, 8, 2]]);
}

#[test]
fn eight_bits_give_nearly_the_same_states() {
    let posts = [vec!["vamos", "a", "Miami", "tonight"]];
    let [exact, quantized] =
        [Precision::F32, Precision::Int8].map(|precision| ready("xlm-roberta", precision).states(&posts, &selection()));
    assert!(exact.len() == 4 * 2 * 16 && exact.iter().any(|&byte| (byte as i8).abs() > 24));
    assert!(exact.iter().zip(&quantized).all(|(&a, &b)| (a as i8).abs_diff(b as i8) <= 4));
}

#[test]
fn every_word_has_pieces_and_none_is_special() {
    for family in FAMILIES {
        let transformer = ready(family, Precision::Int8);
        for word in ["\u{200b}", "😂", " ", "</s>", "[SEP]", "<pad>", &"é".repeat(5000), &"a".repeat(5000)] {
            let pieces = transformer.pieces().of(word);
            assert!(
                (1..=12).contains(&pieces.len()) && pieces.iter().all(|&piece| piece > 2),
                "{family} {word:.9}: {pieces:?}"
            );
        }
        let texts = transformer.pieces().texts();
        assert!([(4, " a"), (5, "a"), (116, " en")].iter().all(|&(piece, text)| texts[text] == piece), "{family}");
    }
}

#[test]
fn a_long_post_is_read_in_windows_and_no_post_depends_on_its_batch() {
    for precision in [Precision::F32, Precision::Int8] {
        let (transformer, long) = (ready("roberta", precision), ["en", "Lima", "hoy"].repeat(200));
        let batch = Batch::new(&transformer, std::slice::from_ref(&long));
        let rows = batch.sequences.concat();
        assert!(batch.sequences.iter().all(|sequence| sequence.len() <= 32));
        for (word, own) in long.iter().zip(&batch.words) {
            assert_eq!(own.iter().map(|&row| rows[row]).collect::<Vec<_>>(), transformer.pieces().of(word));
        }
        let posts = [vec!["a"], long, vec!["Ana", "en"]];
        let alone = posts.chunks(1).flat_map(|post| transformer.states(post, &selection()));
        assert!(alone.eq(transformer.states(&posts, &selection())));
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
        let refusal = open("bert", |config| config.replace(old, new)).err().unwrap().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_checkpoint_in_half_precision_runs_as_its_values_do_in_f32() {
    let folder = tempfile::tempdir().unwrap();
    tiny::write(folder.path(), "xlm-roberta");
    let file = folder.path().join("model.safetensors");
    let original = std::fs::read(&file).unwrap();
    let states = |dtype: Dtype, convert: &dyn Fn(f32) -> Vec<u8>, precision| {
        let converted = SafeTensors::deserialize(&original).unwrap().tensors().into_iter().map(|(name, view)| {
            let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            (name, Tensor::new(dtype, view.shape().to_vec(), values.flat_map(convert).collect()))
        });
        let converted: Vec<_> = converted.collect();
        std::fs::write(
            &file,
            safetensors::serialize(converted.iter().map(|(name, tensor)| (name, tensor)), None).unwrap(),
        )
        .unwrap();
        let transformer = load(folder.path()).unwrap();
        let ready = transformer.with_weights(transformer.calibrated(precision)).unwrap();
        ready.states(&[vec!["vamos", "a", "Miami"]], &selection())
    };
    let (f16, bf16) = (half::f16::from_f32, half::bf16::from_f32);
    for precision in [Precision::F32, Precision::Int8] {
        let in_f16 = states(Dtype::F16, &|value| f16(value).to_le_bytes().into(), precision);
        assert_eq!(in_f16, states(Dtype::F32, &|value| f16(value).to_f32().to_le_bytes().into(), precision));
        let in_bf16 = states(Dtype::BF16, &|value| bf16(value).to_le_bytes().into(), precision);
        assert_eq!(in_bf16, states(Dtype::F32, &|value| bf16(value).to_f32().to_le_bytes().into(), precision));
        assert_ne!(in_f16, in_bf16);
    }
}
