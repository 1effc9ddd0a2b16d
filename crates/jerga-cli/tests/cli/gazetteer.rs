use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Desk;

/// A stand-in for the query service, which gives its replies in order and notes each request.
struct Mock {
    address: String,
    requests: Arc<Mutex<Vec<(Instant, String)>>>,
}

impl Mock {
    fn new(replies: Vec<String>) -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
        let mock = Self { address: listener.local_addr().unwrap().to_string(), requests: requests.clone() };
        std::thread::spawn(move || {
            let replies = replies.into_iter().chain(std::iter::repeat(reply("400 Bad Request", "no reply is left")));
            for (stream, reply) in listener.incoming().map(Result::unwrap).zip(replies) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
                let request = percent_encoding::percent_decode_str(&lines.collect::<Vec<_>>().join("\n"))
                    .decode_utf8_lossy()
                    .into_owned();
                requests.lock().unwrap().push((Instant::now(), request));
                (&stream).write_all(reply.as_bytes()).unwrap();
            }
        });
        mock
    }

    fn command(&self, flags: &str) -> String {
        format!("gazetteer -o lists --contact me@example.org --endpoint http://{}/sparql {flags}", self.address)
    }

    fn requests(&self) -> Vec<(Instant, String)> {
        self.requests.lock().unwrap().clone()
    }

    #[track_caller]
    fn was_asked(&self, expected: &[&str]) {
        let requests = self.requests();
        let fits = requests.iter().zip(expected).all(|(request, expected)| request.1.contains(expected));
        assert!(fits && requests.len() == expected.len(), "{requests:#?}");
    }
}

/// `head` is a status, and perhaps headers.
fn reply(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn rows(items: impl IntoIterator<Item = (u32, &'static str)>) -> String {
    let row = |(item, name)| json!({"item": {"value": format!("entity/Q{item}")}, "name": {"value": name}});
    reply("200 OK", &json!({"results": {"bindings": Value::from_iter(items.into_iter().map(row))}}).to_string())
}

fn list(desk: &Desk, name: &str) -> String {
    String::from_utf8(desk.read(&format!("lists/{name}.txt")).unwrap_or_default()).unwrap()
}

#[test]
fn queries_are_signed_and_wait_as_long_as_the_service_asks() {
    let mock = Mock::new(vec![
        reply("429 Too Many Requests\r\nRetry-After: 1", ""),
        reply("503 Service Unavailable", "overloaded"),
        rows([(1, "Seine"), (1, "la\n Seine"), (2, "Rhône"), (3, "Seine")]),
    ]);
    let desk = Desk::new();
    desk.ok(&mock.command("--language fr --class river=Q4022 --min-sitelinks 3"));
    assert_eq!(list(&desk, "river"), "Rhône\nSeine\nla Seine\n");
    let agent = format!("user-agent: jerga/{} (me@example.org)", env!("CARGO_PKG_VERSION"));
    mock.was_asked(&[&agent, "accept: application/sparql-results+json", "wd:Q4022"]);
    let requests = mock.requests();
    assert!(requests.windows(2).all(|pair| pair[1].0 - pair[0].0 >= Duration::from_secs(1)));
    assert!(requests[2].1.contains("\"fr\"") && requests[2].1.contains("?links >= 3"));
    assert!(desk.read("lists/.journal").is_none());
}

#[test]
fn a_class_that_times_out_is_split_and_a_long_one_is_paged() {
    let cut = "{\"results\": {\"bindings\": [{\"item\": {\"value\": \"entity/Q9\"}, \"name\": {\"value\": \"Cut\
               SPARQL-QUERY: queryStr=SELECT\njava.util.concurrent.TimeoutException\n\tat java.util";
    let mock = Mock::new(vec![
        reply("200 OK", cut),
        reply("500 Internal Server Error", "java.util.concurrent.TimeoutException"),
        rows([(1, "Direct")]),
        rows([(20, ""), (10, "")]),
        rows((100..5100).map(|item| (item, "First page"))),
        rows([(2, "Second page")]),
    ]);
    let desk = Desk::new();
    assert!(desk.ok(&mock.command("--language en --class x=Q10")).err.contains("Q10 is too broad"));
    assert_eq!(list(&desk, "x"), "Direct\nFirst page\nSecond page\n");
    mock.was_asked(&[
        "P279* wd:Q10",
        "wdt:P31 wd:Q10 . } ORDER BY ?item LIMIT 5000",
        "wdt:P31 wd:Q10 . } ORDER BY ?item LIMIT 1000",
        "wdt:P279 wd:Q10",
        "wd:Q20 . } ORDER BY ?item LIMIT 5000 OFFSET 0",
        "wd:Q20 . } ORDER BY ?item LIMIT 5000 OFFSET 5000",
    ]);
}

#[test]
fn a_failed_run_keeps_its_names_and_the_next_asks_only_for_the_rest() {
    let ban = reply("429 Too Many Requests\r\nRetry-After: 86400", "");
    let (mock, desk) = (Mock::new(vec![rows([(1, "Ana")]), ban, rows([(2, "Luis")])]), Desk::new());
    let command = mock.command("--language es --class chef=Q1,P106:Q2");
    desk.fails(&command, "no query in the next 86400 s");
    assert_eq!(list(&desk, "chef"), "Ana\n");
    desk.ok(&command);
    assert_eq!(list(&desk, "chef"), "Ana\nLuis\n");
    mock.was_asked(&["wd:Q1 ", "wdt:P106/wdt:P279* wd:Q2 ", "wd:Q2 "]);
}

#[test]
fn text_that_could_change_a_query_or_a_path_is_refused_before_any_is_sent() {
    let (mock, desk) = (Mock::new(vec![reply("200 OK", "<html>Sign in</html>")]), Desk::new());
    for (flags, expected) in [
        ("--language fr\")}", "a language's code"),
        ("--language fr --class x=Q5.}", "a class such as Q4022"),
        ("--language fr --class ../x=Q5", "a list's name"),
        ("--language fr --class rivers", "one of person, geoloc"),
        ("--language fr --class x=Q1 --class X=Q2", "given twice"),
    ] {
        desk.fails(&mock.command(flags), expected);
    }
    desk.fails(&mock.command("--language fr").replace("me@", "me\r\nX:@"), "--contact");
    mock.was_asked(&[]);
    desk.fails(&mock.command("--language fr"), "expected SPARQL results");
}

#[test]
fn a_dump_gives_the_items_of_subclasses_and_goes_on_after_a_cut() {
    let entity = |id: &str, property: &str, class: &str, name: &str| {
        let claim = json!([{"rank": "normal", "mainsnak": {"datavalue": {"value": {"id": class}}}}]);
        let labels = json!({"fr": {"value": name}, "de": {"value": "anders"}});
        json!({"id": id, "labels": labels, "aliases": [], "claims": {property: claim}}).to_string()
    };
    let entities = [
        entity("Q90", "P31", "Q515", "Paris"),
        entity("Q1", "P31", "Q77", "Brest"),
        entity("Q2", "P106", "Q177220", "Édith Piaf"),
        entity("Q77", "P279", "Q515", "ville portuaire"),
    ];
    let (desk, dump) = (Desk::new(), format!("[\n{}\n]\n", entities.join(",\n")));
    let command = "gazetteer -o lists --language fr --dump dump.json";
    desk.write("dump.json", &dump[..dump.len() - 40]);
    desk.fails(command, "dump.json:5: the dump ends inside an entity");
    assert_eq!(list(&desk, "geoloc"), "Paris\n");
    desk.write("dump.json", dump);
    assert!(desk.ok(command).err.contains("movie: no names were found"));
    assert_eq!([list(&desk, "geoloc"), list(&desk, "musicartist")], ["Brest\nParis\n", "Édith Piaf\n"]);
}

#[test]
fn aliases_join_an_items_names_in_several_languages() {
    let row = |name| json!({"item": {"value": "entity/Q29"}, "name": {"value": name}, "label": {"value": "España"}});
    let bindings = ["España", "Spain", "Reino de España"].map(row);
    let mock = Mock::new(vec![reply("200 OK", &json!({"results": {"bindings": bindings}}).to_string())]);
    let desk = Desk::new();
    desk.ok(&mock.command("--language es,en --class country=Q6256 --aliases aliases.csv"));
    let query = &mock.requests()[0].1;
    assert!(["PREFIX wd:", "PREFIX wdt:", "\"es\"", "\"en\""].iter().all(|part| query.contains(part)), "{query}");
    desk.write("posts.txt", "viva [España](LOC)\nin [Spain](LOC)\n");
    let rows = desk.ok("count posts.txt --tagged --json --aliases aliases.csv").json()["entities"].clone();
    assert_eq!([&rows[0]["name"], &rows[0]["id"], &rows[0]["mentions"]], [&json!("España"), &json!("Q29"), &json!(2)]);
}
