//! What `train` and `sweep` share: their flags, their recipe, and one run from start to saved model.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use jerga::internal::{Member, Model};
use jerga_corpus::Place;
use jerga_train::{Data, Recipe, Run, Setting};

use crate::Status;
use crate::flags::Threads;
use crate::material::Material;
use crate::progress::Progress;
use crate::terminal::{self, dev_score, list};

static STOP: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub(crate) struct Training {
    /// A built-in recipe, or a recipe file [default: embedding-attention, or that of --init]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<String>,
    /// Changes one key of the recipe, as in training.dropout=0.3
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<Setting>,
    /// The most epochs to train for
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The same seed, data and thread count give the same model
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Where to train
    #[arg(long, value_parser = ["cpu"], default_value = "cpu")]
    device: String,
    /// A model to continue from, with its vectors and name lists. The posts may add types, and
    /// need not be labelled for the old ones
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["vectors", "gazetteer"])]
    init: Option<PathBuf>,
    #[command(flatten)]
    material: Material,
}

impl Training {
    /// Every file that is read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.material.inputs().chain(self.recipe.iter().map(Path::new)).chain(self.init.as_deref())
    }

    fn init(&self) -> Result<Option<(Member, Place)>> {
        let Some(path) = &self.init else { return Ok(None) };
        let (mut members, file) = (Model::load(path)?.members, Place::file(&path.display().to_string()));
        ensure!(members.len() == 1, "{file}: --init takes a model of one network, and this has {}", members.len());
        Ok(members.pop().map(|member| (member, file)))
    }

    pub(crate) fn recipe(&self) -> Result<Recipe> {
        let mut recipe = match (&self.recipe, self.init()?) {
            (None, Some((member, file))) => Recipe::of(&member, &file),
            (name, _) => Recipe::load(name.as_deref().unwrap_or(Recipe::DEFAULT)),
        }?;
        let epochs = self.epochs.map(|epochs| Setting { key: "training.epochs".into(), value: epochs.into() });
        self.settings.iter().chain(&epochs).try_for_each(|setting| recipe.set(setting))?;
        Ok(recipe)
    }

    /// Reads and checks all that `recipes`, which are one or more, are to learn from.
    pub(crate) fn data(&self, recipes: &[Recipe]) -> Result<Data> {
        let Some((init, file)) = self.init()? else { return self.material.read(recipes, |_| Ok(())) };
        let old = Recipe::of(&init, &file)?;
        if let Some(setting) = recipes.iter().find_map(|recipe| old.model_difference(recipe)) {
            bail!(
                "{file}: its network has {setting}, and --init cannot change that\nhint: leave out --recipe, and --set only training keys"
            );
        }
        self.material.read(recipes, |data| {
            let inherited = data.continue_from(init, &file)?;
            if !inherited.is_empty() {
                terminal::note(format_args!("the posts have no {}: {file} labels those for them", list(inherited)));
            }
            Ok(())
        })
    }

    /// Takes `run` to its end or to Ctrl-C, and saves its best model at `output`.
    pub(crate) fn complete(&self, mut run: Run<'_>, output: &Path, resume: bool) -> Result<Status> {
        let checkpoint = checkpoint(output);
        if resume {
            terminal::note(format_args!("resuming after epoch {}", run.resume(&checkpoint)?));
        }
        // This fails only when there is a handler already, from an earlier run of a sweep.
        let _ = ctrlc::set_handler(|| STOP.store(true, Ordering::Relaxed));
        let mut progress = Progress::new();
        let outcome = run.train(self.threads.get(), &checkpoint, &STOP, move |event| progress.show(event))?;
        if let Some(model) = &outcome.model {
            model.save(output)?;
            terminal::note(format_args!("saved {}: {}", output.display(), dev_score(&model.members[0].provenance)));
        }
        if !outcome.finished {
            let lost =
                if outcome.model.is_none() { " before the first epoch ended, so no model was saved" } else { "" };
            terminal::note(format_args!("interrupted{lost}; {} holds the run", checkpoint.display()));
            return Ok(Status::Interrupted);
        }
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint).with_context(|| checkpoint.display().to_string())?;
        }
        Ok(Status::Done)
    }
}

/// Where the run that makes `model` keeps its state.
pub(crate) fn checkpoint(model: &Path) -> PathBuf {
    model.with_added_extension("resume")
}
