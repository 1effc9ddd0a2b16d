//! Whatever stops a command, it destroys nothing and leaves nothing behind.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use crate::{Desk, Ran};

const TRAIN: &str = "train posts.conll --recipe tiny.toml --epochs 30 --threads 1";

fn send(signal: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

impl Desk {
    /// Sends `signal` once the log has had a line that starts with each of `cues`. A killed command has the status -1.
    fn stop(&self, arguments: &str, cues: &[&str], signal: &str) -> Ran {
        let mut child = self.command(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let mut err = String::new();
        for cue in cues {
            while !err.lines().last().is_some_and(|line| line.starts_with(cue)) {
                assert!(log.read_line(&mut err).unwrap() > 0, "{err}");
            }
        }
        send(signal, &child);
        log.read_to_string(&mut err).unwrap();
        Ran { status: child.wait().unwrap().code().unwrap_or(-1), out: String::new(), err }
    }

    fn files(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn an_interrupted_or_killed_run_resumes_to_the_same_model() {
    let desk = Desk::new();
    desk.ok(&format!("{TRAIN} -o whole.jerga"));
    for (signal, status) in [("INT", 130), ("KILL", -1)] {
        desk.write("a.jerga", "old");
        assert_eq!(desk.stop(&format!("{TRAIN} -o a.jerga"), &["epoch 2"], signal).status, status);
        match signal {
            "INT" => assert!(desk.ok("info a.jerga --json").json()["members"][0]["epoch"].as_u64() < Some(30)),
            _ => assert_eq!(desk.read("a.jerga").unwrap(), b"old"),
        }
        desk.fails(&format!("{TRAIN} -o a.jerga --resume --seed 2"), "other data, settings or seed");
        assert!(desk.ok(&format!("{TRAIN} -o a.jerga --resume")).err.contains("resuming after epoch"));
        assert!(desk.read("a.jerga") == desk.read("whole.jerga"));
    }
}

#[test]
fn an_interrupted_run_destroys_no_finished_model_and_no_checkpoint() {
    let desk = Desk::new();
    let train = "train posts.conll --recipe tiny.toml --epochs 9999 --set training.plateau.stop_after=0 -o m.jerga";
    let finished = desk.read("m.jerga");
    assert!(desk.stop(train, &["epoch 256"], "INT").err.contains("saved m.jerga.partial"));
    let [checkpoint, partial] = ["m.jerga.resume", "m.jerga.partial"].map(|name| desk.read(name).unwrap());

    assert!(desk.stop(train, &["epoch 1"], "INT").err.contains("pass --resume"));
    assert!(desk.read("m.jerga.partial") == Some(partial));
    assert!(
        desk.stop(&format!("{train} --seed 2"), &["epoch 1"], "INT").err.contains("m.jerga.resume.2 holds the run")
    );
    assert!(desk.read("m.jerga.resume") == Some(checkpoint) && desk.read("m.jerga") == finished);
    assert!(desk.stop(&format!("{train} --seed 2 --resume"), &["epoch"], "INT").err.contains("resuming after"));

    desk.ok(&format!("{TRAIN} -o m.jerga"));
    assert_eq!(desk.files(), ["m.jerga", "posts.conll", "tiny.toml"]);
}

#[test]
fn the_training_after_cross_validation_resumes_as_it_advises() {
    let desk = Desk::new();
    let train = format!("{TRAIN} --folds 2 -o f.jerga");
    assert!(desk.stop(&train, &["fold 2 of 2: F1", "epoch 2"], "INT").err.contains("the same command with --resume"));
    assert!(desk.ok(&format!("{train} --resume")).err.contains("resuming after epoch"));
    desk.ok(&format!("{TRAIN} -o whole.jerga"));
    assert!(desk.read("f.jerga") == desk.read("whole.jerga"));
}

#[test]
fn a_damaged_checkpoint_is_called_one() {
    let desk = Desk::new();
    desk.stop(&format!("{TRAIN} -o a.jerga"), &["epoch 2"], "INT");
    let checkpoint = desk.read("a.jerga.resume").unwrap();
    for length in [30, checkpoint.len() - 1] {
        desk.write("a.jerga.resume", &checkpoint[..length]);
        let ran = desk.fails(&format!("{TRAIN} -o a.jerga --resume"), "a.jerga.resume: this checkpoint is damaged");
        assert!(!ran.err.contains("download"));
    }
}

#[test]
fn a_checkpoint_that_cannot_be_written_is_only_a_warning() {
    let desk = Desk::new();
    let train = "train posts.conll --recipe tiny.toml --epochs 2 -o a.jerga";
    desk.ok(train);
    // A checkpoint is four times its model's size. A block is 512 bytes.
    let blocks = desk.read("a.jerga").unwrap().len() * 3 / 2 / 512;
    let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {train}");
    let output =
        Command::new("sh").current_dir(&desk.0).args(["-c", &limited, env!("CARGO_BIN_EXE_jerga")]).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.contains("warning: a checkpoint could not be written"), "{log}");
}

#[test]
fn a_model_may_be_overwritten_while_it_tags() {
    let desk = Desk::new();
    let mut child = desk.command("tag --model m.jerga").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut records = BufReader::new(child.stdout.take().unwrap()).lines();
    for (post, label) in [("vamos a Miami", "LOC"), ("gracias Shakira", "PER")] {
        writeln!(input, "{post}").unwrap();
        assert!(records.next().unwrap().unwrap().contains(label));
        desk.write("m.jerga", "");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_tag_leaves_no_file() {
    let desk = Desk::new();
    let before = desk.files();
    let mut child = desk.command("tag --model m.jerga -o out.jsonl").stdin(Stdio::piped()).spawn().unwrap();
    // This is more than is read ahead, so some of it has been written.
    child.stdin.as_mut().unwrap().write_all("vamos a Miami\n".repeat(400_000).as_bytes()).unwrap();
    send("TERM", &child);
    assert!(!child.wait().unwrap().success());
    assert_eq!(desk.files(), before);
}
