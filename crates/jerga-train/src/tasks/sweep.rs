//! A grid search over a recipe's keys.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use jerga_corpus::{Place, files};
use jerga_model::Fingerprint;

use super::default_recipe;
use super::saving::{self, Resume};
use super::train::Runner;
use crate::{Error, Event, Monitor, Recipe, Setting, SettingSyntax, TrainConfig};

const MAX_RUNS: usize = 1000;

/// These decide what is read, which a sweep does once.
const FIXED_KEYS: [&str; 2] = ["training.held_out", "training.frequent_words"];

/// A recipe key and the values to try. Parse one from `key=a,b,c`.
#[derive(Clone, Debug)]
pub struct Axis(Vec<Setting>);

impl FromStr for Axis {
    type Err = SettingSyntax;

    fn from_str(text: &str) -> Result<Self, SettingSyntax> {
        let (key, values) = text.split_once('=').ok_or(SettingSyntax)?;
        let mut depth = 0;
        let between_values = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0
        };
        values.split(between_values).map(|value| format!("{key}={value}").parse()).collect::<Result<_, _>>().map(Self)
    }
}

/// One point of a grid, and its result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SweepRun {
    /// A value for each axis.
    pub settings: Vec<Setting>,
    /// The model file.
    pub model: PathBuf,
    /// The epoch that the model is from.
    pub epoch: usize,
    /// Its F1 on the dev posts, as a fraction.
    pub dev_f1: f64,
}

fn points(grid: &[Axis]) -> Result<Vec<Vec<Setting>>, Error> {
    let mut points = vec![Vec::new()];
    for Axis(values) in grid {
        if let Some(fixed) = values.iter().find(|setting| FIXED_KEYS.contains(&setting.key())) {
            return Err(Error::KeyCannotBeSwept(fixed.key().to_owned()));
        }
        if points.len() * values.len() > MAX_RUNS {
            return Err(Error::GridTooLarge(MAX_RUNS));
        }
        let extend = |point: &Vec<Setting>| -> Vec<Vec<Setting>> {
            values.iter().map(|value| [point, std::slice::from_ref(value)].concat()).collect()
        };
        points = points.iter().flat_map(extend).collect();
    }
    Ok(points)
}

/// `crf-bigram_hidden-64-128`
fn plain_name(point: &[Setting]) -> String {
    let part = |setting: &Setting| {
        let text = setting.to_string();
        let without_section = text.split_once('.').map_or(&*text, |(_, rest)| rest);
        let words = without_section.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    };
    point.iter().map(part).collect::<Vec<_>>().join("_")
}

/// A file name for each of `points`. Points whose names would be the same, in any case, get a hash of their values too.
fn file_names(points: &[Vec<Setting>]) -> Vec<String> {
    let plain: Vec<String> = points.iter().map(|point| plain_name(point)).collect();
    let folded: Vec<String> = plain.iter().map(|name| name.to_lowercase()).collect();
    let name = |number: usize| {
        let clashes = |other: usize| folded[other] == folded[number] && points[other] != points[number];
        if !(0..points.len()).any(clashes) {
            return format!("{}.jerga", plain[number]);
        }
        let values: Vec<_> = points[number].iter().map(|setting| &setting.value).collect();
        format!("{}_{:08x}.jerga", plain[number], Fingerprint::of(&values) as u32)
    };
    (0..points.len()).map(name).collect()
}

/// Trains a model in `folder` for each point of `grid`, and returns them with the best dev F1 first. Called again, it
/// keeps the finished models and resumes an interrupted one.
///
/// The default recipe is `embedding-attention`. The `output` and `resume` of `config` are not used.
pub fn sweep(
    config: &TrainConfig,
    grid: &[Axis],
    folder: &Path,
    monitor: &Monitor<'_>,
) -> Result<Vec<SweepRun>, Error> {
    let runner = Runner::new(config, monitor)?;
    let inheritance = runner.init()?;
    let base = runner.recipe(&inheritance, default_recipe::SWEEP)?;
    let points = points(grid)?;
    let recipe_at = |point: &Vec<Setting>| {
        let mut recipe = base.clone();
        point.iter().try_for_each(|setting| recipe.set(setting)).map(|()| recipe)
    };
    let recipes: Vec<Recipe> = points.iter().map(recipe_at).collect::<Result<_, _>>()?;
    std::fs::create_dir_all(folder).map_err(|error| Place::path(folder).error(error))?;
    let paths: Vec<PathBuf> = file_names(&points).iter().map(|name| folder.join(name)).collect();
    paths.iter().try_for_each(|path| files::check_writable(path))?;
    let mut data = runner.read(&recipes, inheritance)?.data;
    if data.dev.is_empty() {
        return Err(Error::SweepWithoutDevSet);
    }

    let mut runs = Vec::new();
    for ((settings, recipe), path) in points.into_iter().zip(&recipes).zip(paths) {
        monitor.send(Event::SweepRun { run: runs.len() + 1, runs: recipes.len(), settings: settings.clone() });
        let model = saving::train_and_save(&runner, runner.start(recipe, &mut data)?, &path, Resume::IfPossible)?;
        let run = model.first().provenance();
        runs.push(SweepRun { settings, model: path, epoch: run.epoch, dev_f1: run.dev_f1.unwrap_or(0.0) });
    }
    runs.sort_by(|a, b| b.dev_f1.total_cmp(&a.dev_f1));
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn names(axes: &[&str]) -> Vec<String> {
        file_names(&points(&axes.iter().map(|axis| axis.parse().unwrap()).collect::<Vec<_>>()).unwrap())
    }

    #[test]
    fn different_points_have_different_names_in_any_order() {
        assert_eq!(names(&["model.crf=bigram", "model.hidden=[64,128]"]), ["crf-bigram_hidden-64-128.jerga"]);
        for axis in ["model.encoder.layers=[[1,2]],[[1],[2]]", "training.encoder.name=a/b,a-b", "name=Ab,ab"] {
            assert_eq!(
                names(&[axis]).iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(),
                2,
                "{axis}"
            );
        }
        assert_eq!(names(&["x.y=[[1,2]],[[1],[2]]"])[0], names(&["x.y=[[1],[2]],[[1,2]]"])[1]);
    }
}
