//! The client, against a hub on the loopback that follows a script.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jerga_hub::{HubError, Repository, Settings, Watcher};

const COMMIT: &str = "302 Found\r\nX-Repo-Commit: c0ffee\r\nLocation: /never\r\n\r\n";
const WHOLE: &str = "200 OK\r\nContent-Length: 6\r\n\r\nabcdef";
const HALF: &str = "200 OK\r\nContent-Length: 6\r\n\r\nabc";
const REST: &str = "206 Partial Content\r\nContent-Range: bytes 3-5/6\r\nContent-Length: 3\r\n\r\ndef";
const MISSING: &str = "404 Not Found\r\nX-Error-Code: EntryNotFound\r\n\r\n";

struct Hub {
    settings: Settings,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
    waits: Mutex<Vec<Duration>>,
    _cache: tempfile::TempDir,
}

impl Watcher for Hub {
    fn retrying(&self, _: &str, wait: Duration) {
        self.waits.lock().unwrap().push(wait);
    }
}

impl Hub {
    /// It gives the `replies` in order. After one that ends in `…`, the connection stays open and silent.
    fn new(replies: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let replies: Vec<String> =
            replies.iter().map(|reply| reply.replacen("\r\n", "\r\nConnection: close\r\n", 1)).collect();
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for (reply, mut stream) in replies.iter().zip(listener.incoming().flatten()) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
                log.lock().unwrap().push(head);
                write!(stream, "HTTP/1.1 {}", reply.trim_end_matches('…')).unwrap();
                stalled.extend(reply.ends_with('…').then_some(stream));
            }
        });
        let cache = tempfile::tempdir().unwrap();
        let stall = Duration::from_secs(2);
        let settings =
            Settings { endpoint, cache: cache.path().into(), token: Some("secret".into()), is_offline: false, stall };
        Self { settings, requests, waits: Mutex::default(), _cache: cache }
    }

    fn get(&self, name: &str, files: &[&str]) -> Result<String, HubError> {
        let path = Repository::new(name, self.settings.clone()).unwrap().first_of(files, self)?;
        Ok(std::fs::read_to_string(path).unwrap())
    }

    fn request(&self, number: usize) -> String {
        self.requests.lock().unwrap()[number].clone()
    }
}

#[test]
fn a_download_that_breaks_off_or_stalls_goes_on_where_it_stopped() {
    for (first, second) in [(HALF, REST), (&format!("{HALF}…"), REST), (HALF, WHOLE)] {
        let hub = Hub::new(&[COMMIT, first, second]);
        assert_eq!(hub.get("us/tiny", &["w"]).unwrap(), "abcdef");
        assert!(
            hub.request(2).starts_with("get /us/tiny/resolve/c0ffee/w ") && hub.request(2).contains("range: bytes=3-")
        );
    }
}

#[test]
fn a_later_run_goes_on_too_and_then_asks_nothing() {
    let hub = Hub::new(&[COMMIT, HALF, "400 Bad Request\r\n\r\n", REST]);
    assert!(hub.get("us/tiny", &["w"]).unwrap_err().to_string().ends_with("the server replied 400 Bad Request"));
    assert_eq!([hub.get("us/tiny", &["w"]).unwrap(), hub.get("us/tiny", &["v", "w"]).unwrap()], ["abcdef"; 2]);
}

#[test]
fn it_waits_as_long_as_it_is_asked_to_unless_that_is_too_long() {
    let busy = |seconds| format!("429 Too Many Requests\r\nRetry-After: {seconds}\r\n\r\n");
    let hub = Hub::new(&[&busy(1), COMMIT, "503 Service Unavailable\r\n\r\n", WHOLE, &busy(9000)]);
    assert_eq!(hub.get("us/tiny", &["w"]).unwrap(), "abcdef");
    assert_eq!(*hub.waits.lock().unwrap(), [1000, 500].map(Duration::from_millis));
    assert!(hub.get("us/tiny", &["v"]).unwrap_err().to_string().ends_with("no request in the next 9000 s"));
    let hub = Hub::new(&[busy(0).as_str(); 5]);
    assert!(hub.get("us/tiny", &["w"]).unwrap_err().to_string().ends_with("429 Too Many Requests"));
}

#[test]
fn redirects_are_followed_and_the_token_stays_with_the_hub() {
    let storage = Hub::new(&[WHOLE]);
    let elsewhere = format!("302 Found\r\nLocation: {}/blob\r\n\r\n", storage.settings.endpoint);
    let hub = Hub::new(&["307 Temporary Redirect\r\nLocation: /renamed\r\n\r\n", COMMIT, &elsewhere]);
    assert_eq!(hub.get("us/tiny@refs/pr/1", &["w"]).unwrap(), "abcdef");
    assert!(hub.request(0).starts_with("head /us/tiny/resolve/refs%2fpr%2f1/config.json "));
    assert!(hub.request(1).starts_with("head /renamed ") && hub.request(1).contains("bearer secret"));
    assert!(!storage.request(0).contains("secret"));
}

#[test]
fn only_a_model_that_may_be_private_is_blamed_on_the_token() {
    let refusal = |replies: &[&str]| Hub::new(replies).get("us/tiny@v2", &["v", "w"]).unwrap_err().to_string();
    assert_eq!(refusal(&[COMMIT, MISSING, MISSING]), "it has no v or w");
    assert_eq!(refusal(&["404 Not Found\r\nX-Error-Code: RevisionNotFound\r\n\r\n"]), "it has no revision v2");
    assert!(refusal(&["401 Unauthorized\r\n\r\n"]).ends_with("HF_TOKEN"));
}

#[test]
fn no_name_leads_out_of_the_cache() {
    let hub = Hub::new(&[COMMIT]);
    for name in ["../x", "us/tiny/more", "us/tiny@../x", "us/tiny@", "/us"] {
        assert!(Repository::new(name, hub.settings.clone()).is_none(), "{name}");
    }
    assert!(matches!(hub.get("us/tiny", &["../../refs/main"]), Err(HubError::NoFile(_))));
}
