//! Platforms' exports, and files that hold no posts.

mod common;

use std::io::Write;

use common::*;
use jerga_corpus::read::{Labels, Options};
use jerga_corpus::{Hint, write};
use serde_json::{Value, json};

fn raw(field: Option<&str>) -> Options {
    Options { labels: Labels::Ignored, field: field.map(|field| field.parse().unwrap()), ..Options::default() }
}

/// Each post as `id|author|date|text`, and then the warnings.
fn posts(name: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let (posts, summary) = read(name, content, &raw(None)).unwrap();
    let line = |line: &str| {
        let record: Value = serde_json::from_str(line).unwrap();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        ["id", "author", "date", "text"].map(|key| text(&record[key])).join("|")
    };
    let mut lines: Vec<String> = write(&posts, write::Options::default()).0.lines().map(line).collect();
    lines.push(concerns(&summary.warnings));
    lines
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

const TWITTER_DATE: &str = "Wed Oct 10 20:19:24 +0000 2018";

#[test]
fn tweets_of_version_1_have_their_whole_text() {
    let tweet = |id: &str, rest: Value| {
        let mut tweet = json!({"id_str": id, "created_at": TWITTER_DATE, "user": {"screen_name": "a"}});
        tweet.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        tweet
    };
    let long = json!({"text": "uno…", "truncated": true, "extended_tweet": {"full_text": "uno dos"}});
    let stream = lines(&[
        json!({"limit": {"track": 3}}),
        tweet("1", long.clone()),
        tweet("2", json!({"text": "RT @b: u…", "retweeted_status": long})),
        json!({"delete": {"status": {"id_str": "9"}}}),
        tweet("3", json!({"text": "tres…", "truncated": true})),
    ]);
    let expected = [
        "1|a|2018-10-10T20:19:24Z|uno dos",
        "2|a|2018-10-10T20:19:24Z|RT @b: uno dos",
        "3|a|2018-10-10T20:19:24Z|tres…",
        "not-a-post×2 cut-short×1",
    ];
    assert_eq!(posts("a.jsonl", stream), expected);

    let archive = json!([{"tweet": {"id_str": "4", "created_at": TWITTER_DATE, "full_text": "a\nb"}}]);
    assert_eq!(
        posts("tweets.js", format!("window.YTD.tweets.part0 = {archive:#}")),
        ["4|null|2018-10-10T20:19:24Z|a\nb", ""]
    );
}

#[test]
fn a_page_of_tweets_is_joined_with_what_it_includes() {
    let page = json!({
        "data": [
            {"id": "1", "author_id": "7", "text": "RT @b: cu…", "referenced_tweets": [{"type": "retweeted", "id": "5"}]},
            {"id": "2", "author_id": "8", "text": "lo…", "note_tweet": {"text": "long"}, "created_at": "d"},
        ],
        "includes": {"users": [{"id": "7", "username": "a"}], "tweets": [{"id": "5", "text": "cut no more"}]},
    });
    let pages = lines(&[page, json!({"meta": {"result_count": 0}})]);
    assert_eq!(posts("a.jsonl", pages), ["1|a|null|RT @b: cut no more", "2|8|d|long", "not-a-post×1"]);
}

#[test]
fn telegram_gives_the_messages_of_one_chat_or_of_all() {
    let chat = json!({"name": "c", "messages": [
        {"id": 1, "type": "service", "date": "d", "text": ""},
        {"id": 2, "type": "message", "date": "d", "from": "a", "text": ["en ", {"type": "bold", "text": "Lima"}]},
        {"id": 3, "type": "message", "date": "d", "from": "a", "photo": "p.jpg", "text": ""},
    ]});
    assert_eq!(posts("result.json", format!("{chat:#}")), ["2|a|d|en Lima", "not-a-post×2"]);
    let account = json!({"about": "x", "contacts": {"list": [{"first_name": "n"}]}, "chats": {"list": [chat, chat]}});
    assert_eq!(posts("result.json", account.to_string()), ["2|a|d|en Lima", "2|a|d|en Lima", "not-a-post×4"]);
}

#[test]
fn a_chat_larger_than_a_record_may_be_is_streamed() {
    let message = json!({"id": 1, "type": "message", "date": "d", "text": "a".repeat(1 << 20)}).to_string();
    let chat = format!(r#"{{"name": "c", "messages": [{}]}}"#, vec![message; 70].join(","));
    assert_eq!(read("result.json", chat, &raw(None)).unwrap().0.len(), 70);
}

#[test]
fn inner_records_may_start_their_lines() {
    // The second file is longer than the part that a format is recognised by, and the third is streamed.
    for (count, letters) in [(1, 1), (99, 1000), (20_000, 1000)] {
        let message = json!({"id": 1, "type": "message", "date": "d", "text": "a".repeat(letters)}).to_string();
        let chat = format!("{{\"name\": \"c\", \"messages\": [\n{}\n]}}\n", vec![message; count].join(",\n"));
        assert_eq!(read("result.json", chat, &raw(None)).unwrap().0.len(), count);
    }
}

#[test]
fn other_platforms_give_what_a_reader_saw() {
    let meta = r#"{"participants": [], "messages": [
        {"sender_name": "Jos\u00c3\u00a9", "timestamp_ms": 1700000000000, "content": "ma\u00c3\u00b1ana"},
        {"sender_name": "a", "timestamp_ms": 1700000000000, "photos": []}]}"#;
    assert_eq!(posts("message_1.json", meta), ["1|José|2023-11-14T22:13:20Z|mañana", "not-a-post×1"]);

    let status = |content| json!({"id": "1", "created_at": "d", "account": {"acct": "a"}, "content": content});
    let mut boost = status("");
    boost["reblog"] = status("<p>O&#39;Hara<br>en <a href=\"x\">#<span>Lima</span></a></p><p>ya</p>");
    assert_eq!(posts("a.json", json!([boost]).to_string()), ["1|a|d|O'Hara\nen #Lima\n\nya", ""]);

    let event = |collection, record| json!({"did": "a", "time_us": 1, "commit": {"collection": collection, "rkey": "k", "record": record}});
    let events =
        [event("app.bsky.feed.like", json!({})), event("app.bsky.feed.post", json!({"text": "hi", "createdAt": "d"}))];
    assert_eq!(posts("a.jsonl", lines(&events)), ["k|a|d|hi", "not-a-post×1"]);

    let reddit = lines(&[
        json!({"id": "c", "author": "a", "created_utc": "0", "body": "hi"}),
        json!({"id": "d", "author": "a", "created_utc": 0, "body": "[deleted]"}),
        json!({"id": "s", "author": "a", "created_utc": 0, "title": "up", "selftext": "down"}),
    ]);
    let mut packed = zstd::Encoder::new(Vec::new(), 1).unwrap();
    packed.window_log(31).unwrap();
    packed.write_all(reddit.as_bytes()).unwrap();
    let expected = ["c|a|1970-01-01T00:00:00Z|hi", "s|a|1970-01-01T00:00:00Z|up\n\ndown", "not-a-post×1"];
    assert_eq!(posts("RC_2020-01.zst", packed.finish().unwrap()), expected);
}

#[test]
fn whatsapp_is_read_in_any_locale() {
    let stamps = [
        "3/14/24, 9:05\u{202f}PM",
        "14.03.24, 21:05:09",
        "14/3/2024 9:05 p. m.",
        "2024-03-14, 21.05",
        "2024. 3. 14. 오후 9:05",
        "2024/3/14 下午9:05",
        "١٤/٣/٢٠٢٤، ٩:٠٥ م",
    ];
    for stamp in stamps {
        let android = format!("{stamp} - You were added\n{stamp} - A B: one: 1\n\ntwo\n{stamp} - C: <Media omitted>\n");
        let iphone = format!(
            "[{stamp}] G: \u{200e}Added\r\n[{stamp}] A B: one: 1\r\n\r\ntwo\r\n\u{200e}[{stamp}] C: \u{200e}image omitted"
        );
        for chat in [android, iphone] {
            assert_eq!(posts("chat.txt", &chat), [&format!("2|A B|{stamp}|one: 1\n\ntwo"), "not-a-post×2"]);
            assert_eq!(read("stdin", &chat, &raw(None)).unwrap().0.len(), 5);
        }
    }
    assert_eq!(posts("a.txt", "[1/2/24, 9:05]\u{a0}A:\u{a0}hi"), ["1|A|1/2/24, 9:05|hi", ""]);
    let error = read("a.txt", "[1/2/24, 9:05] A: a\r[1/2/24, 9:06] A: b", &raw(None)).unwrap_err();
    assert!(error.message.contains("carriage return"), "{error}");
    let notes = "see you\n3/14/24, 9:05 PM - A: hi\n";
    assert_eq!(read("a.txt", notes, &raw(None)).unwrap().0.len(), 2);
}

#[test]
fn a_path_leads_through_arrays_and_an_error_lists_those_with_text() {
    let export = json!({"threads": [{"n": "x", "replies": [{"says": {"it": "one two"}}, {"gone": true}, {"says": {"it": "three"}}]}]});
    let error = read("a.json", export.to_string(), &raw(None)).unwrap_err();
    assert!(error.message.contains(r#"text: "threads.replies.says.it", "threads.n""#), "{error}");
    let (posts, summary) = read("a.json", export.to_string(), &raw(Some("threads.replies.says.it"))).unwrap();
    assert_eq!([show(&posts), concerns(&summary.warnings)], ["one two / three", "not-a-post×1"]);
    assert_eq!(show(&read("a.json", r#"{"all": ["a", "b"]}"#, &raw(Some("all"))).unwrap().0), "a / b");
}

#[test]
fn what_is_not_a_file_of_posts_is_named() {
    let cases: &[(&str, &[u8], &str)] = &[
        ("a.json", br#"{"limit": {"track": 1}}"#, "has no post; 1 record with no post"),
        ("a.csv", b"id,text\n", "is not empty, but has no post"),
        ("a.js", b"let a = 1\n", "looks like code"),
        ("a", b"<!DOCTYPE html>\n<p>hi\n", "looks like markup"),
        ("a.dat", b"a|b|c\n1|2|3\n4|5|6\n", "looks like a table"),
        ("a.txt", b"%PDF-1.7\n", "a PDF document"),
        ("a.csv", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "such as an .xls"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "image/png"),
        ("stdin", b"PAR1\x15\0", "a Parquet file"),
    ];
    for (name, bytes, expected) in cases {
        let error = read(name, bytes, &raw(None)).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert!(!matches!(error.hint, Some(Hint::NameEncoding | Hint::NameUtf16)), "{error}");
    }
    assert!(read("a.jsonl", "\n", &raw(None)).unwrap().0.is_empty());
    assert_eq!(read("a.txt", "<b>\n<i>\n", &raw(None)).unwrap().0.len(), 2);
}
