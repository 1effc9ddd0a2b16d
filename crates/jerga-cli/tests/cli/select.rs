use crate::Desk;

const POSTS: &str = "id,text\n1,ya me voy a dormir\n2,😂 vamos con Zorvax Quill a Blenheim\n3,\n\
    4,RT @ana: 😂 vamos con Zorvax Quill a Blenheim http://t.co/x\n5,Shakira sings in Miami tonight\n";

#[test]
fn doubtful_posts_come_first_once_each_with_their_fields_and_entities() {
    let desk = Desk::new();
    desk.write("raw.csv", POSTS);
    let ran = desk.ok("select raw.csv --to jsonl");
    let ids: Vec<_> = ran.records().iter().map(|record| record["id"].clone()).collect();
    assert_eq!(ids, ["2", "5", "1"]);
    assert!(ran.err.contains("picked 3 of 5 posts; the others are too short, or much like"), "{}", ran.err);
    assert_eq!(ran.entities()[1], "Shakira/PER Miami/LOC");

    desk.write("done.json", desk.ok("select raw.csv -n 1").out);
    let next = desk.ok("select raw.csv -n 1 --labelled done.json --to doccano").json();
    assert_eq!((&next["id"], &next["label"][0][2]), (&"5".into(), &"PER".into()));
    desk.write("done.txt", desk.ok("select raw.csv -n 1 --to conll").out);
    assert_eq!(desk.ok("select raw.csv -n 1 --labelled done.txt --to jsonl").json()["id"], "5");
    desk.write("latin.txt", b"ma\xf1ana ir\xe1 \xe9l all\xe1\n");
    desk.write("done.json", desk.ok("select latin.txt --encoding latin1").out);
    assert!(desk.ok("select latin.txt --encoding latin1 --labelled done.json").err.contains("picked 0 of 1"));
    desk.fails("select raw.csv -o raw.csv", "also an input");
    desk.fails("select raw.csv --to input", "needs every post in order");
}
