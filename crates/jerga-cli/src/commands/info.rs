//! `jerga info`

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga::ReadyModel;
use jerga_corpus::{Label, Place, count, thousands};
use jerga_model::{Link, Member, format_version};
use jerga_text::names::Keys;
use jerga_train::{Recipe, load_model};
use serde_json::{Value, json};

use crate::terminal::{self, list, percent, printable};
use crate::{Status, output, progress};

/// Print a model's recipe, labels, size and dev score
#[derive(Args)]
pub(crate) struct Info {
    /// A model file, built-in or multilingual [default: built-in]
    #[arg(value_name = "MODEL")]
    file: Option<PathBuf>,
    /// The model file, as other commands take it
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    model: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print only the whole recipe (of an ensemble, its first member's), for `train --recipe`
    #[arg(long, conflicts_with = "json")]
    recipe: bool,
}

/// The checkpoint that `member` needs, if its file does not hold all of it.
fn link(member: &Member) -> Option<&Link> {
    let featurizer = member.featurizer();
    Link::of(featurizer.encoder.as_ref(), &featurizer.tables)
}

fn member_json(member: &Member) -> Value {
    let run = member.provenance();
    let featurizer = member.featurizer();
    let tables = featurizer.tables.iter();
    let vectors: Vec<_> = tables
        .map(|table| json!({"name": table.name(), "words": table.words().size(), "dimensions": table.width()}))
        .collect();
    json!({
        "recipe": {"name": run.recipe, "model": featurizer.description, "training": run.training},
        "parameters": member.layout().size(),
        "vectors": vectors,
        "gazetteer": featurizer.gazetteer.as_ref().map(|names| json!({"lists": names.lists(), "names": names.size()})),
        "encoder": featurizer.encoder.as_ref().map(|encoder| json!({"name": encoder.name(), "layers": encoder.transformer().shape().layers, "precision": encoder.precision()})),
        "link": link(member),
        "labels": member.tags().labels(),
        "train_posts": run.train_posts,
        "partial_posts": run.partial_posts,
        "source_posts": run.source_posts,
        "taught_posts": run.taught_posts,
        "continued": run.continued,
        "dev_posts": run.dev_posts,
        "dev_f1": run.dev_f1,
        "epoch": run.epoch,
        "seed": run.seed,
        "jerga_version": run.jerga_version,
    })
}

fn member_rows(member: &Member) -> Vec<(&'static str, String)> {
    let run = member.provenance();
    let featurizer = member.featurizer();
    let description = &featurizer.description;
    let name = |value: Value| value.as_str().unwrap_or_default().to_owned();
    let tables = featurizer.tables.iter().map(|table| {
        format!(
            "{} ({} × {})",
            table.name(),
            count(table.words().size(), if table.has_pieces() { "piece" } else { "word" }),
            table.width()
        )
    });
    let learnt = featurizer.words.iter().map(|words| format!("none; learnt {}", count(words.size(), "word")));
    let posts = [
        (run.train_posts, "post"),
        (run.partial_posts, "partly labelled post"),
        (run.source_posts, "source post"),
        (run.taught_posts, "teacher-labelled post"),
    ];
    let posts = posts.into_iter().filter(|posts| posts.0 > 0).map(|(number, noun)| count(number, noun));
    let posts = list(posts.chain(run.continued.then(|| "from an earlier model".into())));
    let lists = featurizer
        .gazetteer
        .as_ref()
        .map(|names| format!("{} of {}", count(names.size(), "name"), list(names.lists())));
    let encoder = featurizer.encoder.as_ref();
    let encoder = encoder.map(|encoder| {
        format!(
            "{}, layers {:?}, {}",
            encoder.name(),
            description.sources.encoder.layers().layers,
            name(json!(encoder.precision()))
        )
    });
    let dev = run.dev_f1.map(|f1| format!("{} on {}", percent(f1), count(run.dev_posts, "post")));
    vec![
        ("recipe", run.recipe.clone()),
        (
            "network",
            format!(
                "{}, BiLSTM {:?}, {} CRF",
                name(json!(description.combiner)),
                description.hidden,
                name(json!(description.crf))
            ),
        ),
        ("parameters", thousands(member.layout().size())),
        ("vectors", list(tables.chain(learnt))),
        ("encoder", encoder.unwrap_or("none".into())),
        ("linked to", link(member).map_or("nothing".into(), Link::to_string)),
        ("name lists", lists.unwrap_or("none".into())),
        ("trained on", format!("{posts}, seed {}, by jerga {}", run.seed, run.jerga_version)),
        ("dev F1", format!("{}, at epoch {}", dev.unwrap_or("not measured".into()), run.epoch)),
    ]
}

impl Info {
    pub(crate) fn run(self) -> Result<Status> {
        let path = self.file.or(self.model);
        let model = load_model(path.as_deref(), &progress::monitor())?;
        let ready = path.as_ref().map_or(Some(ReadyModel::BuiltIn), ReadyModel::named);
        let path = path.unwrap_or_else(|| ReadyModel::BuiltIn.name().into());
        let (bytes, version) = match ready {
            Some(ready) => (ready.bytes().len() as u64, format_version(ready.bytes())),
            None => (path.metadata()?.len(), format_version(File::open(&path)?)),
        };
        let (optional, usual): (Vec<Label>, Vec<Label>) =
            model.labels().into_iter().partition(|label| model.is_optional(label));
        let members: Vec<Value> = model.members().iter().map(member_json).collect();
        if self.recipe {
            let recipe = Recipe::of(model.first(), &Place::path(&path))?;
            output::print(&recipe.to_toml())?;
        } else if self.json {
            output::print_json(
                &json!({"format_version": version, "bytes": bytes, "labels": usual, "optional_labels": optional, "purpose": ready.map(ReadyModel::purpose), "merge": model.merge(), "members": members}),
            )?;
        } else {
            ready.iter().try_for_each(|ready| output::print(&format!("{}: {}\n\n", ready.name(), ready.purpose())))?;
            let mut rows = vec![("labels", list(&usual))];
            rows.extend((!optional.is_empty()).then(|| ("with --types all", list(&optional))));
            rows.push(("size", format!("{:.1} MB, format {}", bytes as f64 / 1e6, json!(version))));
            if members.len() > 1 {
                rows.push((
                    "ensemble",
                    format!(
                        "{} networks, merged by {}",
                        members.len(),
                        json!(model.merge()).as_str().unwrap_or_default()
                    ),
                ));
            }
            // The networks of one run, a type each, are alike.
            for run in model.members().chunk_by(|a, b| a.provenance() == b.provenance()) {
                rows.extend((members.len() > 1).then(|| ("", String::new())));
                rows.extend(member_rows(&run[0]));
            }
            output::print(&terminal::table(
                &rows.iter().map(|(key, value)| vec![key.to_string(), printable(value)]).collect::<Vec<_>>(),
                2,
            ))?;
        }
        Ok(Status::Done)
    }
}
