//! Runs the real binary, as a user would.

mod autolabel;
mod count;
mod data;
mod encoder;
mod few_labels;
mod gazetteer;
#[cfg(unix)]
mod interruptions;
mod languages;
mod linking;
mod mask;
mod models;
mod own_types;
mod ready;
mod select;
mod tag;
#[path = "../../../jerga-encoder/tests/tiny/mod.rs"]
mod tiny;
mod train;
mod units;
mod vectors;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A folder with `posts.conll`, `tiny.toml` and a model of them, `m.jerga`.
struct Desk(TempDir);

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        let (desk, root) = (Self(tempfile::tempdir().unwrap()), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        for (from, to) in [
            ("examples/posts.conll", "posts.conll"),
            ("examples/tiny.toml", "tiny.toml"),
            ("crates/jerga/tests/fixtures/v1-embedding-attention.jerga", "m.jerga"),
        ] {
            desk.write(to, std::fs::read(root.join(from)).unwrap());
        }
        desk
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(name)).ok()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name).expect(name)).unwrap()
    }

    /// `arguments` are split at spaces. The command has caches of its own, and no hub.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jerga"));
        command.current_dir(&self.0).args(arguments.split(' ')).env("NO_PROXY", "127.0.0.1");
        command
            .envs([("XDG_CACHE_HOME", "cache"), ("HF_HUB_CACHE", "hub"), ("HF_HUB_OFFLINE", "1")])
            .env("HF_HOME", "home")
            .env_remove("HF_TOKEN")
            .env_remove("HF_TOKEN_PATH");
        command
    }

    fn pipe(&self, arguments: &str, input: impl Into<Vec<u8>>) -> Ran {
        let output = assert_cmd::Command::from_std(self.command(arguments)).write_stdin(input).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    fn ok(&self, arguments: &str) -> Ran {
        let ran = self.pipe(arguments, "");
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.err);
        ran
    }

    /// Asserts a failure whose message has `expected`.
    fn fails(&self, arguments: &str, expected: &str) -> Ran {
        let ran = self.pipe(arguments, "");
        assert!([1, 2].contains(&ran.status) && ran.err.contains(expected), "{arguments}: {} {}", ran.status, ran.err);
        ran
    }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).expect(&self.err)
    }

    /// Each record's entities, as in `Ana/PER Lima/LOC`.
    fn entities(&self) -> Vec<String> {
        let name = |entity: &Value| ["text", "label"].map(|key| entity[key].as_str().unwrap()).join("/");
        let names =
            |record: &Value| record["entities"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" ");
        self.records().iter().map(names).collect()
    }

    fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
