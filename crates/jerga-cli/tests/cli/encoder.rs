use serde_json::json;

use crate::{Desk, tiny};

pub(crate) const SMALL: &str = "--set model.encoder.layers=[[1],[2]] --set model.hidden=[16] --set model.words.pieces_size=8 \
                     --set training.learning_rate=0.01";

impl Desk {
    pub(crate) fn with_encoder() -> Self {
        let desk = Self::new();
        tiny::write(&desk.0.path().join("tiny"), "xlm-roberta");
        desk
    }

    fn cache_size(&self) -> usize {
        self.0.path().join("cache/jerga").read_dir().map_or(0, Iterator::count)
    }
}

#[test]
fn the_default_recipe_learns_keeps_its_states_and_needs_no_other_file() {
    let (desk, train) = (Desk::with_encoder(), format!("train posts.conll --encoder tiny {SMALL}"));
    assert!(desk.ok(&format!("{train} --cache-size 0 -o a.jerga")).err.contains("120 posts, 0 of them in the cache"));
    assert_eq!(desk.cache_size(), 0);
    desk.ok(&format!("{train} --epochs 1 -o b.jerga"));
    assert!(desk.ok(&format!("{train} -o b.jerga")).err.contains("120 posts, 120 of them in the cache"));
    assert!(desk.read("a.jerga") == desk.read("b.jerga"));
    assert!(
        desk.ok(&format!("{train} --epochs 1 --cache posts.conll -o b.jerga")).err.contains("goes on with no cache")
    );

    std::fs::remove_dir_all(desk.0.path().join("tiny")).unwrap();
    let info = desk.ok("info a.jerga --json").json();
    assert_eq!(info["members"][0]["recipe"]["name"], "accurate");
    assert_eq!(info["members"][0]["encoder"], json!({"name": "tiny", "layers": 2, "precision": "int8"}));
    assert!(desk.score("posts.conll", "/f1") > 0.9);
    let scored =
        ["", " --cache scores", " --cache scores"].map(|flag| desk.ok(&format!("eval posts.conll -m a.jerga{flag}")));
    assert!(scored[2].err.contains("120 of them in the cache") && scored.iter().all(|ran| ran.out == scored[0].out));
    let tagged = desk.pipe("tag --model a.jerga --from jsonl --to tags", r#"{"tokens": ["\u200b", "😂", "Miami"]}"#);
    assert_eq!(tagged.out.split_whitespace().count(), 3, "{}", tagged.err);
}

#[test]
fn a_fine_tuned_encoder_has_changed_and_serves_as_a_frozen_one() {
    let desk = Desk::with_encoder();
    let train = |flags: &str| desk.ok(&format!("train posts.conll {SMALL} {flags}")).err;
    train("--encoder tiny --epochs 1 -o frozen.jerga");
    train("--encoder tiny --recipe finetune --set training.encoder.learning_rate=0.003 --epochs 40 -o a.jerga");
    assert!(desk.score("posts.conll", "/f1") > 0.7);
    assert!(train("--encoder frozen.jerga --epochs 1 -o b.jerga").contains("120 of them in the cache"));
    assert!(train("--encoder a.jerga --epochs 1 -o b.jerga").contains(" 0 of them in the cache"));
    assert_eq!(desk.ok("info b.jerga --json").json()["members"][0]["encoder"]["name"], "tiny, fine-tuned");
    desk.fails("train posts.conll --init a.jerga -o b.jerga", "an encoder in int8 cannot be trained");
}

#[test]
fn an_encoder_that_cannot_be_had_is_named_with_the_cause() {
    let desk = Desk::with_encoder();
    desk.write("empty/notes.md", "");
    for (flags, expected) in [
        ("--init none", "FacebookAI/xlm-roberta-base: config.json is not in"),
        ("--encoder empty", "empty: it has no config.json"),
        ("--encoder ./no/such/folder", "no such file or folder"),
        ("--encoder m.jerga", "this model has no encoder"),
        ("--encoder tiny --set model.encoder.layers=[[9]]", "it has 3 layers"),
        ("--encoder tiny --recipe blstm-cnn", "has no use for an encoder"),
        ("--set model.encoder.layers=[[0]]", "rising lists of layers from 1"),
    ] {
        desk.fails(&format!("train posts.conll -o a.jerga {flags}"), expected);
    }
}

#[test]
fn each_family_is_trained_on_and_fine_tuned_with_no_layers_named() {
    let desk = Desk::new();
    for name in tiny::SAVED {
        tiny::write_saved(&desk.0.path().join(name), name);
        for (recipe, layers) in [("accurate", 2), ("finetune", 3)] {
            desk.ok(&format!(
                "train posts.conll --encoder {name} --recipe {recipe} --set model.hidden=[8] --epochs 1 -o a.jerga"
            ));
            let network = &desk.ok("info a.jerga --json").json()["members"][0]["recipe"]["model"];
            assert_eq!(network["encoder"]["layers"], json!([[layers]]), "{name}");
        }
    }
}

#[test]
fn a_student_learns_from_a_teacher_alone_and_the_teachers_labels_are_kept() {
    let desk = Desk::with_encoder();
    desk.ok(&format!("train posts.conll --encoder tiny {SMALL} -o teacher.jerga"));
    std::fs::remove_dir_all(desk.0.path().join("tiny")).unwrap();
    let small = SMALL.split_once("]] ").unwrap().1;
    let distill = format!("distill teacher.jerga --unlabelled posts.conll {small} -o a.jerga");
    let log = desk.ok(&format!("{distill} --max-posts 50 --train posts.conll --epochs 1")).err;
    assert!(log.contains("using 50 distinct posts of the 120") && log.contains("labels: 50 posts, 0 of them"), "{log}");
    assert!(desk.ok(&distill).err.contains("labels: 120 posts, 50 of them in the cache"));
    desk.fails(&format!("{distill} --set model.tags=bioes"), "the tag scheme of its teacher");
    let student = &desk.ok("info a.jerga --json").json()["members"][0];
    assert_eq!(json!([student["encoder"], student["taught_posts"], student["train_posts"]]), json!([null, 120, 0]));
    assert!(desk.score("posts.conll", "/f1") > 0.85);
    desk.fails(
        &format!("{distill} --train posts.conll --map-labels LOC=CITY"),
        "the labelled posts have CITY, and teacher.jerga has only",
    );
}

#[test]
fn a_few_raw_posts_are_those_with_the_most_names() {
    let desk = Desk::with_encoder();
    let plain = (0..200).map(|number| format!("ya son las {number}\n"));
    desk.write("named.txt", "con Ana en Lima\ncon Bea en Quito\n");
    desk.write("all.txt", plain.collect::<String>() + "con Ana en Lima\ncon Bea en Quito\n");
    desk.ok(&format!("train posts.conll --encoder tiny {SMALL} --epochs 1 -o teacher.jerga"));
    let distill = format!("distill teacher.jerga {} --epochs 1 -o a.jerga", SMALL.split_once("]] ").unwrap().1);
    desk.ok(&format!("{distill} --unlabelled named.txt"));
    let log = desk.ok(&format!("{distill} --unlabelled all.txt --max-posts 2")).err;
    assert!(log.contains("labels: 2 posts, 2 of them in the cache"), "{log}");
}

#[test]
fn folds_score_every_post_once_with_a_model_that_never_saw_it() {
    let desk = Desk::new();
    let ran = desk
        .ok("train posts.conll --recipe tiny.toml --set training.held_out=0 --epochs 12 --folds 3 --json -o a.jerga");
    let (report, seen) = (ran.json(), desk.ok("eval posts.conll --model a.jerga --json").json());
    assert!(report["folds"].as_array().unwrap().len() == 3 && report["support"] == seen["support"]);
    assert!(report["f1"].as_f64() > Some(0.2) && report["f1"].as_f64() < seen["f1"].as_f64(), "{report}");
    desk.write("few.conll", "Ana\tB-PER\n\nLima\tB-LOC\n");
    desk.fails("train few.conll --init none --folds 3", "3 folds need as many posts with entities");
}
