//! Models that are linked to their encoder, and `jerga pack`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::encoder::SMALL;
use crate::{Desk, tiny};

const COMMIT: &str = "c0ffeec0ffeec0ffeec0ffeec0ffeec0ffeec0ff";

impl Desk {
    fn remove(&self, folder: &str) {
        std::fs::remove_dir_all(self.0.path().join(folder)).unwrap();
    }

    fn tags(&self, model: &str) -> String {
        self.ok(&format!("tag posts.conll -m {model}")).out
    }

    /// Serves the folder `tiny` as `us/tiny`. Returns the address, and the head of each request.
    fn hub(&self) -> (String, Arc<Mutex<Vec<String>>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let folder = self.0.path().join("tiny");
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let body = std::fs::read(folder.join(head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap()));
                let status = if body.is_ok() { "200 OK" } else { "404 Not Found" };
                let body = body.ok().filter(|_| head[0].starts_with("GET")).unwrap_or_default();
                log.lock().unwrap().push(head.join("\n"));
                let head = format!(
                    "HTTP/1.1 {status}\r\nX-Repo-Commit: {COMMIT}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        (endpoint, requests)
    }
}

#[test]
fn a_linked_model_downloads_its_encoder_once_with_the_saved_token() {
    let desk = Desk::new();
    tiny::write_saved(&desk.0.path().join("tiny"), "relative-key");
    desk.write("home/token", "hf_saved\n");
    let (endpoint, requests) = desk.hub();
    let online = |arguments: &str| {
        let output =
            desk.command(arguments).env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", &endpoint).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    online(&format!("train posts.conll --encoder us/tiny@v1 --link-encoder {SMALL} --epochs 5 -o a.jerga"));
    let link = &desk.ok("info a.jerga --json").json()["members"][0]["link"];
    assert_eq!([&link["place"], &link["revision"]], ["us/tiny", COMMIT]);
    let expected = desk.tags("a.jerga");

    desk.remove("hub");
    assert_eq!(desk.tags("a.jerga"), expected, "the quantised copy is enough");
    desk.remove("cache");
    desk.fails("tag posts.conll -m a.jerga", &format!("linked to the encoder us/tiny@{COMMIT}: config.json is not in"));
    requests.lock().unwrap().clear();
    assert_eq!(online("tag posts.conll -m a.jerga"), expected);
    let asked = std::mem::take(&mut *requests.lock().unwrap());
    assert!(!asked.is_empty() && asked.iter().all(|head| head.contains(COMMIT) && head.contains("Bearer hf_saved")));
    desk.remove("cache");
    assert!(online("tag posts.conll -m a.jerga") == expected && requests.lock().unwrap().is_empty());
}

#[test]
fn either_kind_of_model_becomes_the_other_and_tags_the_same() {
    let desk = Desk::with_encoder();
    for recipe in [SMALL, "--recipe fast --set model.hidden=[16]"] {
        desk.ok(&format!("train posts.conll --encoder tiny {recipe} --epochs 5 -o a.jerga"));
        desk.ok("pack a.jerga --link-encoder -o b.jerga");
        desk.ok("pack b.jerga -o c.jerga");
        assert!(desk.read("b.jerga").unwrap().len() < desk.read("a.jerga").unwrap().len());
        assert!(desk.tags("b.jerga") == desk.tags("a.jerga") && desk.read("c.jerga") == desk.read("a.jerga"));
    }
    desk.ok("train posts.conll --init b.jerga --epochs 1 -o c.jerga");
    assert!(desk.ok("info c.jerga --json").json()["members"][0]["link"].is_null());
}

#[test]
fn an_encoder_that_is_not_the_models_own_is_refused() {
    let desk = Desk::with_encoder();
    let train = format!("train posts.conll --encoder tiny {SMALL} --epochs 1");
    desk.ok(&format!("{train} --link-encoder -o a.jerga"));
    tiny::write(&desk.0.path().join("other"), "bert");
    desk.fails("pack a.jerga --link-encoder --encoder other -o b.jerga", "trained with another encoder");
    desk.fails("pack m.jerga --link-encoder -o b.jerga", "nothing to link to");
    desk.fails(&format!("{train} --recipe finetune --link-encoder -o b.jerga"), "nothing to link to");
    desk.ok(&format!("{train} --recipe finetune --set training.encoder.learning_rate=0.01 -o c.jerga"));
    desk.fails("pack c.jerga --link-encoder -o b.jerga", "has fine-tuned this one");
    assert!(desk.read("b.jerga").is_none());

    desk.remove("cache");
    tiny::write(&desk.0.path().join("tiny"), "roberta");
    desk.fails("tag posts.conll -m a.jerga", "its files have changed since the model was saved");
    desk.remove("tiny");
    desk.fails("tag posts.conll -m a.jerga", "tiny: no such file or folder");
}

/// The file is never made again: a release that cannot read it has broken its promise.
#[test]
fn a_linked_model_of_format_2_gives_the_entities_that_it_always_gave() {
    let desk = Desk::new();
    let crates = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        let content = std::fs::read(crates.join("jerga-encoder/tests/checkpoints/distilbert").join(file)).unwrap();
        desk.write(&format!("hub/models--us--tiny/snapshots/{COMMIT}/{file}"), content);
    }
    desk.write("a.jerga", std::fs::read(crates.join("jerga/tests/fixtures/v2-linked.jerga")).unwrap());
    assert_eq!(desk.pipe("tag -m a.jerga", "vamos a Miami con Shakira").entities(), ["Miami/LOC Shakira/PER"]);
}
