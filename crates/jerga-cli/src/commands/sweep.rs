//! `jerga sweep`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jerga::internal::Model;
use jerga_corpus::files;
use jerga_train::{Recipe, Setting};
use serde_json::json;

use crate::terminal::{self, percent};
use crate::training::{self, Training};
use crate::{Status, output};

const PAPERS_GRID: [&str; 2] = [
    "model.crf=unigram,bigram",
    "model.hidden=[128,128],[128,128,128],[64,128],[64,128,128],[64,64,128,128],[64,128,128,128]",
];
const MAX_RUNS: usize = 1000;

/// Train a model for each point of a grid, and rank them by dev F1
///
/// The default recipe and grid are those of the embedding-attention paper. Run it again to go on after an interruption: finished models are kept.
#[derive(Args)]
pub(crate) struct Sweep {
    /// Labelled posts, in any format that jerga reads
    #[arg(value_name = "TRAIN", required_unless_present = "partial")]
    train: Option<PathBuf>,
    /// The folder for the models
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A recipe key and the values to try
    #[arg(long, value_name = "KEY=A,B,...", value_parser = axis, default_values = PAPERS_GRID)]
    grid: Vec<Axis>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: Training,
}

#[derive(Clone)]
struct Axis(Vec<Setting>);

fn axis(text: &str) -> Result<Axis, &'static str> {
    let (key, values) = text.split_once('=').ok_or("expected KEY=A,B,..., as in training.dropout=0.3,0.5")?;
    if ["training.held_out", "training.frequent_words"].contains(&key.trim()) {
        return Err("a sweep reads its data once, so this key has one value for all its runs: give it to --set");
    }
    let mut depth = 0;
    let between_values = |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    };
    values.split(between_values).map(|value| format!("{key}={value}").parse()).collect::<Result<_, _>>().map(Axis)
}

/// `crf-bigram_hidden-64-128.jerga`
fn file_name(point: &[Setting]) -> String {
    let part = |setting: &Setting| {
        let text = setting.to_string();
        let words = text
            .split_once('.')
            .map_or(&*text, |(_, rest)| rest)
            .split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    };
    point.iter().map(part).collect::<Vec<_>>().join("_") + ".jerga"
}

impl Sweep {
    fn points(&self) -> Result<Vec<Vec<Setting>>> {
        let mut points = vec![Vec::new()];
        for Axis(values) in &self.grid {
            ensure!(points.len() * values.len() <= MAX_RUNS, "the grid has more than {MAX_RUNS} points");
            points = points
                .iter()
                .flat_map(|point| values.iter().map(move |value| [point, std::slice::from_ref(value)].concat()))
                .collect();
        }
        Ok(points)
    }

    pub(crate) fn run(self) -> Result<Status> {
        let (base, points) = (self.training.recipe("embedding-attention")?, self.points()?);
        let recipe = |point: &Vec<Setting>| {
            let mut recipe = base.clone();
            point.iter().try_for_each(|setting| recipe.set(setting)).map(|()| recipe)
        };
        let recipes: Vec<Recipe> = points.iter().map(recipe).collect::<Result<_, _>>()?;
        std::fs::create_dir_all(&self.output).with_context(|| self.output.display().to_string())?;
        let paths: Vec<PathBuf> = points.iter().map(|point| self.output.join(file_name(point))).collect();
        paths.iter().try_for_each(|path| files::check_writable(path))?;
        let mut data = self.training.data(self.train.as_deref(), &recipes)?;
        ensure!(!data.dev.is_empty(), "a sweep needs a dev set to rank its runs by\nhint: pass --dev FILE");
        let mut results = Vec::new();
        for (number, ((point, recipe), path)) in (1..).zip(points.iter().zip(&recipes).zip(&paths)) {
            terminal::note(format_args!("run {number} of {}: {}", points.len(), terminal::list(point)));
            let (run, resume) = (self.training.start(recipe, &mut data)?, training::checkpoint(path).exists());
            if path.exists() && !resume {
                let hint = "give this sweep another folder, or delete the file";
                ensure!(
                    run.made(&Model::load(path)?),
                    "{}: this model is of a run with other data or settings\nhint: {hint}",
                    path.display()
                );
                terminal::note("done already");
            } else if self.training.complete(run, path, resume)? == Status::Interrupted {
                terminal::note("to go on, run the same command");
                return Ok(Status::Interrupted);
            }
            results.push((Model::load(path)?.members.swap_remove(0).provenance, point, path.display().to_string()));
        }
        results.sort_by(|a, b| b.0.dev_f1.unwrap_or(0.0).total_cmp(&a.0.dev_f1.unwrap_or(0.0)));
        if self.json {
            let settings = |point: &[Setting]| {
                point.iter().map(|setting| (setting.key.clone(), setting.value.clone())).collect::<toml::Table>()
            };
            let runs = results.iter().map(|(run, point, path)| json!({"settings": settings(point), "dev_f1": run.dev_f1, "epoch": run.epoch, "model": path}));
            output::print_json(&json!({"runs": runs.collect::<Vec<_>>()}))?;
        } else {
            let mut rows = vec![
                points[0]
                    .iter()
                    .map(|setting| &*setting.key)
                    .chain(["model", "epoch", "dev F1"])
                    .map(String::from)
                    .collect(),
            ];
            for (run, point, path) in results {
                let values = point.iter().map(|setting| setting.value.to_string().replace('"', ""));
                rows.push(values.chain([path, run.epoch.to_string(), percent(run.dev_f1.unwrap_or(0.0))]).collect());
            }
            output::print(&terminal::table(&rows, self.grid.len() + 1))?;
        }
        Ok(Status::Done)
    }
}
