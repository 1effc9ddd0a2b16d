use serde_json::json;

use crate::Desk;

const TRAIN: &str = "train --recipe tiny.toml -o a.jerga";

/// Made-up words that no spelling tells apart, in posts of one shape, with the tag that `tag` gives each.
fn posts(numbers: std::ops::Range<usize>, tag: impl Fn(usize) -> &'static str) -> String {
    numbers.map(|number| format!("hoy\tO\nveo\tO\n{}\t{}\nya\tO\n\n", word(number), tag(number))).collect()
}

fn word(number: usize) -> String {
    let code = (number + 1) * 7919;
    (0..4).map(|place| char::from(b'a' + (code / 26usize.pow(place) % 26) as u8)).collect()
}

impl Desk {
    pub(crate) fn score(&self, gold: &str, figure: &str) -> f64 {
        self.ok(&format!("eval {gold} --model a.jerga --json")).json().pointer(figure).unwrap().as_f64().unwrap()
    }
}

#[test]
fn a_list_decides_names_that_training_never_saw_and_travels_in_the_model() {
    let (desk, tag) = (Desk::new(), |number| ["B-X", "O"][number % 2]);
    desk.write("train.conll", posts(0..80, tag));
    desk.write("test.conll", posts(80..120, tag));
    desk.write("lists/band.txt", (0..120).step_by(2).map(|number| word(number) + "\n").collect::<String>());
    desk.ok(&format!("{TRAIN} train.conll --gazetteer lists --epochs 6 --set model.char_lstm.hidden=0"));
    desk.write("lists/band.txt", "");
    assert_eq!(desk.score("test.conll", "/f1"), 1.0);
    assert_eq!(
        desk.ok("info a.jerga --json").json()["members"][0]["gazetteer"],
        json!({"lists": ["band"], "names": 60})
    );
}

#[test]
fn an_unmatched_name_is_still_learnt_unless_it_counts_as_outside() {
    let desk = Desk::new();
    desk.write("partial.conll", posts(0..150, |number| ["B-X", "B-X", "O", "O", "O"][number % 5]));
    desk.write("test.conll", posts(150..190, |_| "B-X"));
    let f1 = |flags: &str| {
        let plain =
            "--epochs 8 --set model.char_lstm.hidden=0 --set training.held_out=0 --set training.partial.guard=0.5";
        desk.ok(&format!("{TRAIN} --partial partial.conll {plain}{flags}"));
        desk.score("test.conll", "/f1")
    };
    assert_eq!([f1(""), f1(" --set training.partial.unmatched=outside")], [1.0, 0.0]);
}

#[test]
fn each_of_the_papers_systems_trains_and_has_only_the_targets_labels() {
    let desk = Desk::new();
    desk.write("other.conll", posts(0..20, |number| ["B-CITY", "B-PER"][number % 2]));
    desk.write("en.vec", "2 2\nmiami 0 1\nhoy 1 0\n");
    desk.write("es.vec", "2 3\nhoy 0 1 0\nveo 1 0 0\n");
    let mut models = Vec::new();
    for (flags, members, partial, source) in [
        ("--seed 1", 1, 0, 0),
        ("--partial other.conll --set training.partial.way=mix", 1, 20, 0),
        ("--partial other.conll --set training.partial.way=pretrain", 1, 20, 0),
        ("--partial other.conll --set training.partial.way=pretrain --set training.per_type=true", 3, 20, 0),
        ("--source other.conll --source-vectors es.vec", 1, 0, 20),
        ("--partial other.conll --set training.partial.way=source", 1, 20, 0),
    ] {
        let small = "--set model.hidden=[16] --set training.batch_size=2";
        desk.ok(&format!("train posts.conll --recipe blstm-cnn --vectors en.vec {small} -o a.jerga {flags}"));
        let info = desk.ok("info a.jerga --json").json();
        let (count, first) = (info["members"].as_array().unwrap().len(), &info["members"][0]);
        assert_eq!(
            json!([info["labels"], count, first["partial_posts"], first["source_posts"], first["epoch"]]),
            json!([["LOC", "ORG", "PER"], members, partial, source, 10])
        );
        let tagged = desk.ok("tag posts.conll --model a.jerga").out;
        assert!(!models.contains(&tagged), "{flags}");
        models.push(tagged);
    }
}

#[test]
fn a_continued_model_gains_a_type_and_keeps_the_old_ones() {
    let desk = Desk::new();

    let only = |map: &str, file: &str| desk.ok(&format!("convert posts.conll --to conll --map-labels {map} -o {file}"));
    only("ORG=O", "old.conll");
    only("PER=O,LOC=O", "new.conll");

    desk.ok("train old.conll --recipe tiny.toml --dev old.conll --epochs 10 -o old.jerga");
    let log = desk.ok("train new.conll --dev new.conll --init old.jerga -o a.jerga").err;
    assert!(log.contains("the posts have no LOC, PER"), "{log}");
    for label in ["LOC", "PER", "ORG"] {
        assert!(desk.score("posts.conll", &format!("/types/{label}/f1")) > 0.8, "{label}");
    }
}

#[test]
fn files_that_do_not_go_together_are_refused() {
    let desk = Desk::new();
    desk.write("other.conll", posts(0..4, |_| "B-city"));
    desk.write("plain.conll", posts(0..4, |_| "O"));
    desk.write("es.vec", "1 2\nhoy 0 1\n");
    desk.write("empty/notes.md", "");
    for (flags, expected) in [
        ("--partial other.conll", "have only city, and the training posts have none of those"),
        ("--source plain.conll", "plain.conll: there are no entities"),
        ("--source other.conll --source-vectors es.vec", "needs --vectors"),
        ("--gazetteer empty", "holds no name list"),
        ("--init m.jerga --set model.hidden=[3]", "continues from it cannot change that"),
    ] {
        desk.fails(&format!("{TRAIN} posts.conll {flags}"), expected);
    }
}

#[test]
fn a_listed_name_is_its_own_letters_in_raw_text_and_its_token_among_tokens() {
    let desk = Desk::new();
    desk.write("always.tsv", "Zorro\tPER\n");
    desk.write("never.txt", "Miami\n");
    let tag = "tag --always always.tsv --never never.txt";
    let ran = desk.pipe(tag, "#VivaZorro\n@Zorro\nZorro'nun\n#zorro\nvamos a Miamiii\n");
    assert_eq!(ran.entities(), ["Zorro/PER", "Zorro/PER", "Zorro/PER", "", ""]);
    assert_eq!(desk.pipe(&format!("{tag} --from conll"), "#ZorroZorro\n").entities(), ["#ZorroZorro/PER"]);
}

#[test]
fn always_and_never_lists_overrule_the_model() {
    let (desk, posts) = (Desk::new(), "pero esta twitteando desde Miami con Shakira\nvamos a Miami Heat , LOL\n");
    desk.write("always.tsv", "Miami Heat\tORG\nlol\tPER\nVamos\tPER\n");
    desk.write("never.txt", "shakira\nMiami\tPER\n");
    let ran = desk.pipe("tag --model m.jerga --always always.tsv --never never.txt", posts);
    assert_eq!(ran.entities(), ["Miami/LOC", "Miami Heat/ORG LOL/PER"]);
    assert_eq!(ran.records()[1]["entities"][0]["score"], 1.0);
    desk.write("never.txt", "Miami Heat\n");
    desk.fails(
        "tag --model m.jerga --always always.tsv --never never.txt",
        "always.tsv:1: \"Miami Heat\" is always ORG here, but never.txt:1",
    );
    desk.fails("tag --model m.jerga --always never.txt", "put each name's label after a tab");
}
