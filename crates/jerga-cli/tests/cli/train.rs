use serde_json::json;

use crate::Desk;

const TINY: &str = "train posts.conll --recipe tiny.toml";

#[test]
fn the_readmes_model_finds_the_names_in_its_post() {
    let desk = Desk::new();
    let log = desk.ok(&format!("{TINY} -o demo.jerga")).err;
    assert!(
        log.contains("held out 12 posts") && log.contains("epoch 25") && log.contains("dev F1") && log.contains("left"),
        "{log}"
    );
    let ran = desk.pipe("tag --model demo.jerga", "pero esta twitteando desde Miami con Shakira 😂");
    assert_eq!(ran.entities(), ["Miami/LOC Shakira/PER"]);
    assert!(desk.read("demo.jerga.resume").is_none());
}

#[test]
fn a_seed_gives_one_model_whatever_format_the_posts_are_in() {
    let desk = Desk::new();
    desk.ok("convert posts.conll --to csv -o posts.csv");
    let model = |train: &str, seed: u32| {
        desk.ok(&format!("train {train} --recipe tiny.toml --epochs 2 --threads 2 --seed {seed} -o a.jerga"));
        desk.read("a.jerga").unwrap()
    };
    let first = model("posts.conll", 1);
    assert!(first == model("posts.csv", 1) && first != model("posts.conll", 2));
}

#[test]
fn a_model_keeps_frequent_training_and_named_words_and_needs_no_other_file() {
    let desk = Desk::new();
    desk.write("es.vec", "4 2\nzzz 1 0\nmiami 0 1\nlejos 1 1\nnunca-vista 1 2\n");
    desk.write("more.txt", "muy Lejos\n");
    desk.ok(&format!("{TINY} --epochs 1 --vectors es.vec --vectors es.vec --vocab-from more.txt --set training.frequent_words=1 -o a.jerga"));
    desk.write("es.vec", "");
    let record = desk.pipe("explain --model a.jerga --json", "zzz MIAMI lejos nunca-vista").json();
    assert_eq!(record["sources"], json!(["es", "es-2", "chars"]));
    let found: Vec<_> =
        record["tokens"].as_array().unwrap().iter().map(|token| token["found_in"].as_array().unwrap().len()).collect();
    assert_eq!(found, [2, 2, 2, 0]);
}

#[test]
fn faults_are_found_before_any_training() {
    let desk = Desk::new();
    desk.write("bad.conll", "a\tO\nLima\nb\tO\n");
    desk.write("plain.conll", "a\tO\n");
    desk.write("bad.toml", "[model]\ncrf = \"unigram\"\n\n[training]\ndropuot = 0.1\n");
    let before = desk.read("m.jerga");
    for (arguments, expected) in [
        ("posts.conll -o nowhere/a.jerga", "there is no folder nowhere"),
        ("posts.conll -o .", "expected the name of a file"),
        ("posts.conll -o posts.conll", "also an input"),
        ("posts.conll -o m.jerga --dev bad.conll", "bad.conll:2: expected a token and a tag"),
        ("posts.conll -o m.jerga --dev plain.conll", "plain.conll: there are no entities"),
        ("plain.conll -o m.jerga", "no entities to learn from"),
        ("posts.conll -o m.jerga --vectors missing.bin", "missing.bin"),
        ("posts.conll -o m.jerga --vectors bad.toml", "bad.toml:1:"),
        (
            "posts.conll -o m.jerga --recipe bad.toml",
            "bad.toml:5: a recipe has no key \"training.dropuot\"\nhint: did you mean training.dropout?",
        ),
        ("posts.conll -o m.jerga --recipe fastest", "embedding-attention, concat-baseline"),
        ("posts.conll -o m.jerga --set crf=unigram", "did you mean model.crf?"),
        ("posts.conll -o m.jerga --set model.crf=trigram", "expected `unigram` or `bigram`"),
        ("posts.conll -o m.jerga --set training.dropout=1", "training.dropout must be from 0 to 0.95"),
        ("posts.conll -o m.jerga --epochs 0", "training.epochs must be from 1"),
    ] {
        assert!(!desk.fails(&format!("train {arguments}"), expected).err.contains("loss"));
    }
    assert!(desk.read("m.jerga") == before);
}

#[test]
fn a_sweep_keeps_finished_runs_and_its_best_make_an_ensemble() {
    let desk = Desk::new();
    let sweep = "sweep posts.conll --recipe tiny.toml --epochs 6 -o runs --grid model.crf=unigram,bigram --grid model.hidden=[8],[8,4]";
    let runs = desk.ok(&format!("{sweep} --json")).json()["runs"].as_array().unwrap().clone();
    assert!(runs.len() == 4 && runs.is_sorted_by(|a, b| a["dev_f1"].as_f64() >= b["dev_f1"].as_f64()));
    let again = desk.ok(sweep);
    assert!(!again.err.contains("loss") && again.out.replace('\\', "/").contains("runs/crf-unigram_hidden-8-4.jerga"));
    desk.fails(&format!("{sweep} --seed 2"), "other data or settings");
    desk.fails(&format!("{sweep} --grid training.held_out=0.1,0.2"), "one value for all its runs");

    let tagged = |model: &str| desk.ok(&format!("tag posts.conll --model {model}")).records();
    let members: Vec<_> = runs[..3].iter().map(|run| tagged(run["model"].as_str().unwrap())).collect();
    let [vote, random] = ["vote", "random"].map(|merge| {
        desk.ok(&format!("ensemble runs --merge {merge} -o e.jerga"));
        tagged("e.jerga")
    });
    let spans = |record: &serde_json::Value| -> Vec<_> {
        record["entities"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entity| json!([entity["start"], entity["end"], entity["label"]]))
            .collect()
    };
    for post in 0..vote.len() {
        let each: Vec<_> = members.iter().map(|member| spans(&member[post])).collect();
        let has_majority = |span: &_| each.iter().filter(|spans| spans.contains(span)).count() >= 2;
        assert!(
            each.concat()
                .iter()
                .chain(&spans(&vote[post]))
                .all(|span| has_majority(span) == spans(&vote[post]).contains(span))
        );
        assert!(each.contains(&spans(&random[post])));
    }
    assert!(members.iter().all(|member| member.iter().map(spans).ne(random.iter().map(spans))));
    desk.fails("ensemble m.jerga -o e.jerga", "2 to 100 networks");
}

#[test]
fn folds_score_every_gold_entity_once_and_nothing_else() {
    let desk = Desk::new();
    assert_eq!(desk.ok(&format!("{TINY} --epochs 1 --folds 3 --json")).json()["support"], 102);
    // The old model finds places and people in these posts, and they have one label of another type.
    desk.write("new.conll", "vamos O\na O\nMiami O\ncon O\nShakira O\nel O\nlunes B-DAY\n\n".repeat(20));
    let report = desk.ok("train new.conll --init m.jerga --epochs 1 --folds 3 --json").json();
    assert_eq!(report["support"], 20);
    assert!(report["types"].as_object().unwrap().keys().eq(["DAY"]), "{report}");
}

#[test]
fn several_files_are_one_corpus() {
    let desk = Desk::new();
    desk.write("more.jsonl", r#"{"text": "el lunes", "entities": [[3, 8, "DAY"]]}"#);
    desk.write("none.conll", "hola O\n");
    let log = desk
        .ok("train posts.conll more.jsonl none.conll --dev posts.conll --recipe tiny.toml --epochs 1 -o a.jerga")
        .err;
    assert!(log.contains("with 103 entities: DAY, LOC, ORG, PER"), "{log}");
}

#[test]
fn the_best_of_an_ensemble_keep_every_label() {
    let desk = Desk::new();
    desk.write("runs/notes.txt", "");
    for (name, others) in [("a", "PER=O,ORG=O"), ("b", "PER=O,ORG=O"), ("c", "LOC=O,ORG=O"), ("d", "LOC=O,PER=O")] {
        desk.ok(&format!("{TINY} --epochs 3 --dev posts.conll --map-labels {others} -o runs/{name}.jerga"));
    }
    for top in ["", " --top 2"] {
        desk.ok(&format!("ensemble runs --merge likeliest -o e.jerga{top}"));
        assert_eq!(desk.ok("info e.jerga --json").json()["labels"], json!(["LOC", "ORG", "PER"]));
        desk.fails(&format!("ensemble runs -o e.jerga{top}"), "--merge likeliest");
    }
}

#[test]
#[cfg(not(any(feature = "cuda", feature = "wgpu")))]
fn a_build_without_a_gpu_back_end_says_so_before_it_reads_anything() {
    Desk::new().fails("train missing.conll --device gpu -o a.jerga", "--features cuda or --features wgpu");
}

#[test]
fn a_bias_towards_recall_is_chosen_on_the_dev_posts_and_saved() {
    let desk = Desk::new();
    let train = "train posts.conll --dev posts.conll --recipe tiny.toml --epochs 2 -o a.jerga";
    let recall_after = |flags: &str| {
        let log = desk.ok(&format!("{train}{flags}")).err;
        assert_eq!(log.contains("towards recall"), !flags.is_empty(), "{log}");
        assert_eq!(desk.ok("info a.jerga --json").json()["members"][0]["dev_f1"], desk.score("posts.conll", "/f1"));
        desk.score("posts.conll", "/recall")
    };
    assert!(recall_after("") < recall_after(" --set training.max_recall_bias=8"));
}
