//! Old model files open, and bad ones are refused.

use std::path::{Path, PathBuf};

use jerga::{ErrorKind, Tagger};
use jerga_model::{Archive, Model};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn model() -> Vec<u8> {
    std::fs::read(fixture("v1-embedding-attention.jerga")).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Tagger::load(&file).unwrap_err().to_string()
}

/// These files are never made again: a release that cannot read them has broken its promise.
#[test]
fn models_of_every_format_give_the_entities_that_they_always_gave() {
    let recipes = ["embedding-attention", "concat-baseline", "blstm-cnn", "fast", "student", "accurate", "finetune"];
    let first = recipes.into_iter().chain(["ensemble"]).map(|name| format!("v1-{name}"));
    for name in first.chain(["v2-blstm-cnn", "v2-fast", "v2-accurate"].map(String::from)) {
        let tagger = Tagger::load(fixture(&format!("{name}.jerga"))).unwrap();
        // Tagging rounds to eight bits, or on some CPUs to seven. Five of these files have scores from f32.
        let tolerance = 0.02;
        for line in std::fs::read_to_string(fixture(&format!("{name}.jsonl"))).unwrap().lines() {
            let record: Value = serde_json::from_str(line).unwrap();
            let found = tagger.tag(record["text"].as_str().unwrap());
            let expected = record["entities"].as_array().unwrap();
            assert_eq!(found.len(), expected.len(), "{name}: {line}");
            for (found, expected) in found.iter().zip(expected) {
                assert_eq!(
                    json!([found.range().start, found.range().end, found.label()]),
                    json!([expected["start"], expected["end"], expected["label"]])
                );
                assert!(
                    (f64::from(found.score()) - expected["score"].as_f64().unwrap()).abs() < tolerance,
                    "{name}: {line}"
                );
            }
        }
    }
}

#[test]
fn each_kind_of_bad_file_has_its_message() {
    let model = model();
    let version = model.windows(18).position(|bytes| bytes == br#"format_version\":1"#).unwrap() + 17;
    let changed = |at: usize, byte| [&model[..at], &[byte], &model[at + 1..]].concat();
    assert!(refusal(b"").ends_with("not a jerga model file"));
    assert!(refusal(b"Lima\tB-LOC\n").ends_with("not a jerga model file"));
    assert!(refusal(&model[..100]).contains("cut short"));
    assert!(refusal(&model[..model.len() - 1]).contains("cut short"));
    assert!(refusal(&changed(model.len() - 50, !model[model.len() - 50])).contains("checksum"));
    assert!(refusal(&changed(version, b'7')).contains("format version 7"));
}

#[test]
fn a_header_that_does_not_fit_its_tensors_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (pointer, value) in [
        ("/members", json!([])),
        ("/members/0/model/hidden", json!([1_000_000_000])),
        ("/members/0/model/hidden", json!([16, 15])),
        ("/members/0/labels", json!(["PER"])),
        ("/members/0/alphabet", json!("")),
        ("/members/0/tables", json!([3])),
    ] {
        let mut archive = Archive::<Value>::load(&fixture("v1-embedding-attention.jerga")).unwrap();
        *archive.header.pointer_mut(pointer).unwrap() = value;
        archive.save(&folder.path().join("m")).unwrap();
        assert!(Tagger::load(folder.path().join("m")).unwrap_err().to_string().contains("damaged"), "{pointer}");
    }
}

#[test]
fn a_tagger_does_not_depend_on_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model()).unwrap();
    let tagger = Tagger::load(&file).unwrap();
    std::fs::write(&file, "").unwrap();
    let from_bytes = Tagger::from_bytes(model()).unwrap();
    assert_eq!(tagger.tag("con Shakira en Lima"), from_bytes.tag("con Shakira en Lima"));
    assert_eq!(tagger.fingerprint(), from_bytes.fingerprint());
}

#[test]
fn each_kind_of_bad_file_has_its_kind_of_error() {
    let kind = |bytes: Vec<u8>| Tagger::from_bytes(bytes).unwrap_err().kind();
    let mut altered = model();
    *altered.last_mut().unwrap() ^= 1;
    assert_eq!(kind(altered), ErrorKind::Damaged);
    assert_eq!(kind(model()[..100].to_vec()), ErrorKind::Truncated);
    assert_eq!(Tagger::load(fixture("missing")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_model_is_saved_as_it_was_loaded() {
    let folder = tempfile::tempdir().unwrap();
    Model::load(&fixture("v1-ensemble.jerga")).unwrap().save(&folder.path().join("m")).unwrap();
    let [before, after] = [fixture("v1-ensemble.jerga"), folder.path().join("m")]
        .map(|path| Tagger::load(path).unwrap().tag("con Shakira en Lima"));
    assert!(!before.is_empty() && before == after);
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_change_is_noticed(at: Index, in_header: bool, flip in 1..=255u8) {
        let mut model = model();
        let header = 8 + u64::from_le_bytes(model[..8].try_into().unwrap()) as usize;
        let at = at.index(if in_header { header } else { model.len() });
        // The header is padded with spaces, and to JSON any white space is the same.
        prop_assume!(!(at < header && model[at] == b' ' && (model[at] ^ flip).is_ascii_whitespace()));
        model[at] ^= flip;
        prop_assert!(refusal(&model).contains("model file"));
    }
}
