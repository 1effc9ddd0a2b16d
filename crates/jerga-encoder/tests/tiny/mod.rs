//! Makes a tiny transformer with arbitrary weights, as `transformers` would save it. Other crates' tests use it too.

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

const WIDTH: usize = 16;
const INNER: usize = 24;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ<>/.";

/// Each letter at the start of a word and inside it, and the word "en".
fn tokenizer(family: &str) -> (usize, Value) {
    let (special, start, inside) = match family {
        "bert" => (["[CLS]", "[PAD]", "[SEP]", "[UNK]"], "", "##"),
        "roberta" => (["<s>", "<pad>", "</s>", "<unk>"], "Ġ", ""),
        _ => (["<s>", "<pad>", "</s>", "<unk>"], "▁", ""),
    };
    let letters = LETTERS.chars().flat_map(|letter| [start, inside].map(|mark| format!("{mark}{letter}")));
    let pieces: Vec<String> =
        special.map(String::from).into_iter().chain(letters).chain([format!("{start}en"), "Ġ".into()]).collect();
    let numbered: Value = pieces.iter().cloned().zip(0..).collect();
    let (edges, model) = match family {
        "bert" => (
            [json!({"type": "BertPreTokenizer"}), json!({"type": "WordPiece", "prefix": "##", "cleanup": true})],
            json!({"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": numbered}),
        ),
        "roberta" => {
            let merges: Vec<_> = LETTERS.chars().map(|letter| format!("Ġ {letter}")).chain(["Ġe n".into()]).collect();
            let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
            ([bytes.clone(), bytes], json!({"type": "BPE", "vocab": numbered, "merges": merges}))
        }
        _ => {
            let spaces = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"});
            let scored: Vec<_> = pieces.iter().map(|piece| json!([piece, -1.0])).collect();
            ([spaces.clone(), spaces], json!({"type": "Unigram", "unk_id": 3, "vocab": scored}))
        }
    };
    let added = (0..).zip(special).map(|(id, content)| {
        json!({"id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    let marks = json!({"type": "BertProcessing", "cls": [special[0], 0], "sep": [special[2], 2]});
    let added: Vec<_> = added.collect();
    (
        pieces.len(),
        json!({"added_tokens": added, "pre_tokenizer": edges[0], "decoder": edges[1], "post_processor": marks, "model": model}),
    )
}

/// Writes a transformer of three layers and 32 positions. `family` is `bert`, `roberta` or `xlm-roberta`.
pub fn write(folder: &Path, family: &str) {
    let (pieces, tokenizer) = tokenizer(family);
    let (prefix, positions, norm) =
        if family == "bert" { ("bert", 32, ["gamma", "beta"]) } else { ("roberta", 34, ["weight", "bias"]) };
    let mut shapes: Vec<(String, Vec<usize>)> = [("word", pieces), ("position", positions), ("token_type", 2)]
        .map(|(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, WIDTH]))
        .into();
    let mut norms = vec!["embeddings".to_owned()];
    for layer in (0..3).map(|layer| format!("encoder.layer.{layer}")) {
        let attention = ["self.query", "self.key", "self.value", "output.dense"]
            .map(|part| (format!("attention.{part}"), WIDTH, WIDTH));
        let block = [("intermediate.dense".into(), INNER, WIDTH), ("output.dense".into(), WIDTH, INNER)];
        for (name, outputs, inputs) in attention.into_iter().chain(block) {
            shapes.extend([
                (format!("{layer}.{name}.weight"), vec![outputs, inputs]),
                (format!("{layer}.{name}.bias"), vec![outputs]),
            ]);
        }
        norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
    }
    shapes.extend(norms.iter().flat_map(|of| norm.map(|part| (format!("{of}.LayerNorm.{part}"), vec![WIDTH]))));
    let mut state = 1u32;
    let mut draw = |(name, shape): &(String, Vec<usize>)| -> Vec<u8> {
        let middle = f32::from(name.ends_with(&format!("LayerNorm.{}", norm[0])));
        let value = |_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (middle + ((state >> 16) as f32 / 65536.0 - 0.5) * 0.6).to_le_bytes()
        };
        (0..shape.iter().product::<usize>()).flat_map(value).collect()
    };
    let values: Vec<_> = shapes.iter().map(&mut draw).collect();
    let tensors = shapes.iter().zip(&values).map(|((name, shape), bytes)| {
        (format!("{prefix}.{name}"), TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap())
    });
    let config = json!({
        "model_type": family, "vocab_size": pieces, "hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 2,
        "num_hidden_layers": 3, "max_position_embeddings": positions, "type_vocab_size": 2, "layer_norm_eps": 1e-5, "pad_token_id": 1,
    });
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
    std::fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    std::fs::write(folder.join("model.safetensors"), safetensors::serialize(tensors, None).unwrap()).unwrap();
}

/// The checkpoints that `transformers` saved. `bench/tiny_encoders.py` makes them.
#[allow(dead_code)]
pub const SAVED: [&str; 7] =
    ["distilbert", "electra", "deberta-v3", "deberta-v2", "modernbert", "relative-key", "relative-key-query"];

/// Copies one of the [`SAVED`] checkpoints, and gives it a tokenizer.
#[allow(dead_code)]
pub fn write_saved(folder: &Path, name: &str) {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("../jerga-encoder/tests/checkpoints").join(name);
    std::fs::create_dir_all(folder).unwrap();
    for file in saved.read_dir().unwrap().flatten() {
        std::fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    std::fs::write(folder.join("tokenizer.json"), tokenizer("bert").1.to_string()).unwrap();
}
