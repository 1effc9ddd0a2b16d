use serde_json::json;

use crate::Desk;

const MASK: &str = "mask --model built-in";

#[test]
fn a_table_keeps_its_form_and_one_person_has_one_placeholder() {
    let desk = Desk::new();
    let posts = "id;user;text\n1;ana_p;Lionel Messi is in Miami, says @Luis99\n\
                 2;luis99;I love Messi and ana_p: http://t.co/x ana@mail.pe +51 987 654 321\n";
    desk.write("posts.csv", posts);
    let ran = desk.ok(&format!("{MASK} posts.csv --columns user"));
    let masked = "id;user;text\n1;[USER_1];\"[PER_1] is in Miami, says [USER_2]\"\n\
                  2;[USER_2];I love [PER_1] and [USER_1]: [URL] [EMAIL] [PHONE]\n";
    assert_eq!(ran.out, masked);
    assert!(ran.err.contains("left alone, 1 column: id"), "{}", ran.err);
    assert!(desk.ok(&format!("{MASK} posts.csv --types PER,LOC")).out.contains("is in [LOC_1]"));
    desk.fails(&format!("{MASK} posts.csv --columns usr"), "no field \"usr\"");
    for flag in ["-o", "--key", "--review"] {
        desk.fails(&format!("{MASK} posts.csv {flag} posts.csv"), "also an input");
    }
    assert_eq!(desk.text("posts.csv"), posts);
}

#[test]
fn a_key_is_private_and_gives_the_next_file_the_same_placeholders() {
    let desk = Desk::new();
    let masked = |posts: &str| desk.pipe(&format!("{MASK} --key key.json --review review.csv"), posts).out;
    assert_eq!(masked("Barack Obama met Lionel Messi\n"), "[PER_1] met [PER_2]\n");
    let next = masked("with Shakira and lionel messi #ThankYouMessi\n");
    assert!(next.starts_with("with [PER_3] and [PER_2] #Thank") && next.ends_with("[PER_2]\n"), "{next}");
    #[cfg(unix)]
    for name in ["key.json", "review.csv"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(desk.0.path().join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    desk.write("key.json", "[1]");
    assert!(desk.pipe(&format!("{MASK} --key key.json"), "hola\n").err.contains("not a key"));
    assert_eq!(desk.text("key.json"), "[1]");
}

#[test]
fn an_export_keeps_only_its_ids_dates_authors_and_texts() {
    let desk = Desk::new();
    let message = json!({"id": 7, "type": "message", "date": "2026-01-05T10:00:00", "from": "Ana Paz",
        "from_id": "user1", "forwarded_from": "Luis Vega", "text": "hola, soy Ana Paz. My friends call me Ana"});
    desk.write("result.json", json!({"name": "Ana Paz", "type": "personal_chat", "messages": [message]}).to_string());
    let record = desk.ok(&format!("{MASK} result.json")).json();
    let fields: Vec<&String> = record.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["id", "date", "author", "text"]);
    assert_eq!([&record["author"], &record["text"]], ["[USER_1]", "hola, soy [USER_1]. My friends call me [USER_1]"]);
}

#[test]
fn a_workbook_becomes_a_new_workbook() {
    let desk = Desk::new();
    desk.write("posts.csv", "id,text\n1,I met Barack Obama\n");
    desk.ok("convert posts.csv -o posts.xlsx");
    desk.fails(&format!("{MASK} posts.xlsx"), "-o NAME.xlsx");
    desk.ok(&format!("{MASK} posts.xlsx -o masked.xlsx"));
    assert_eq!(desk.ok("tag masked.xlsx").json()["text"], "I met [PER_1]");
}
