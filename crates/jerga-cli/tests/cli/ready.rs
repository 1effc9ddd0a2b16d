use serde_json::json;

use crate::Desk;

#[test]
fn the_built_in_model_gives_three_types_unless_it_is_asked_for_others() {
    let desk = Desk::new();
    let found = |flags: &str| desk.pipe(&format!("tag{flags}"), "Barack Obama got a new iPhone in Paris").entities();
    assert_eq!(found(""), ["Barack Obama/PER Paris/LOC"]);
    assert_eq!(found(" --types all"), ["Barack Obama/PER iPhone/PRODUCT Paris/LOC"]);
    assert_eq!(found(" --types PRODUCT,LOC --model built-in"), ["iPhone/PRODUCT Paris/LOC"]);
    desk.fails("tag --text hola --types PERSON", "PRODUCT");
    let info = desk.ok("info --json").json();
    assert_eq!(info["labels"], json!(["LOC", "ORG", "PER"]));
    assert!(desk.ok("info").out.contains("with no network"));
}

#[test]
fn a_file_with_a_ready_models_name_is_that_file() {
    let desk = Desk::new();
    desk.fails("tag --text hola --model multilingual", "xlm-roberta-base");
    desk.write("multilingual", desk.read("m.jerga").unwrap());
    let tagged = ["multilingual", "m.jerga"].map(|model| desk.ok(&format!("tag posts.conll --model {model}")).out);
    assert_eq!(tagged[0], tagged[1]);
}

#[test]
fn posts_in_a_language_that_was_not_learnt_get_one_warning() {
    let desk = Desk::new();
    let warnings =
        |command: &str, post: &str| desk.pipe(command, post.repeat(50)).err.matches("--model multilingual").count();
    for post in [
        "сегодня вечером мы идём гулять с друзьями\n",
        "我今天晚上和朋友去北京吃饭\n",
        "huomenna menemme ystävien kanssa kaupunkiin\n",
    ] {
        assert_eq!(["tag", "count", "tag --model m.jerga"].map(|command| warnings(command, post)), [1, 1, 0], "{post}");
    }
    for post in [
        "mañana vamos to the beach con mis amigos\n",
        "سوف نذهب إلى المدينة مع الأصدقاء اليوم\n",
        "bhai kal milte hain phir baat karenge\n",
    ] {
        assert_eq!(warnings("tag", post), 0, "{post}");
    }
}

#[test]
fn a_cascade_skips_only_plain_posts_in_a_language_that_the_built_in_model_knows() {
    let desk = Desk::new();
    // This model finds what the built-in one never would.
    let posts = ["no hay nada que hacer", "no hay nada en Miami", "сегодня nada вечером гулять"];
    desk.write("odd.txt", format!("{}\n", posts.join("\n").replace("nada", "[nada](X)")).repeat(20));
    desk.ok("train odd.txt --recipe tiny.toml -o odd.jerga");
    let found = |flags: &str| desk.pipe(&format!("tag --model odd.jerga{flags}"), posts.join("\n")).entities();
    assert_eq!(found(""), ["nada/X"; 3]);
    assert_eq!(found(" --cascade"), ["", "nada/X", "nada/X"]);
    desk.write("always.tsv", "hacer\tX\n");
    assert_eq!(found(" --cascade --always always.tsv")[0], "hacer/X");
    assert_eq!(desk.ok("eval odd.txt --model odd.jerga --cascade --json").json()["correct"], 40);
    desk.fails("mask --cascade posts.conll", "more names");
}
