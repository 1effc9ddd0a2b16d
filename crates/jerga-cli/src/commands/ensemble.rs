//! `jerga ensemble`

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use jerga::internal::{Merge, Model};
use jerga_corpus::files;

use crate::Status;
use crate::terminal::{self, dev_score, list};

/// Join models into one
#[derive(Args)]
pub(crate) struct Ensemble {
    /// Model files, or the folder of a sweep
    #[arg(value_name = "MODEL|DIR", required = true)]
    models: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// How the members' entities become the model's
    #[arg(long, value_enum, value_name = "RULE", default_value = "vote")]
    merge: Rule,
    /// Keep only this many, the best by dev F1 [default: 3 from a folder, else all]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Rule {
    /// The entities that more than half of the members find
    Vote,
    /// The entities of one member, picked by a hash of the post
    Random,
    /// Every member's entities, and of those that overlap the most probable; labels may differ
    Likeliest,
}

impl Ensemble {
    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in &self.models {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let listed = path
                .read_dir()
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
            let mut listed = listed.with_context(|| path.display().to_string())?;
            let output = self.output.canonicalize().ok();
            listed.retain(|file| {
                file.extension().is_some_and(|extension| extension == "jerga") && file.canonicalize().ok() != output
            });
            listed.sort();
            files.extend(listed);
        }
        Ok(files)
    }

    pub(crate) fn run(self) -> Result<Status> {
        let files = self.files()?;
        files::check_writable(&self.output)?;
        files::check_not_an_input(&self.output, files.iter().map(PathBuf::as_path))?;
        let mut members = Vec::new();
        for file in &files {
            members.extend(Model::load(file)?.members.into_iter().map(|member| (file.display(), member)));
        }
        members.sort_by(|a, b| b.1.provenance.dev_f1.unwrap_or(0.0).total_cmp(&a.1.provenance.dev_f1.unwrap_or(0.0)));
        let usual = if self.models.iter().any(|path| path.is_dir()) { 3 } else { usize::MAX };
        let top = self.top.map_or(usual, NonZeroUsize::get);
        if let Some((file, _)) =
            members.iter().find(|member| member.1.provenance.dev_f1.is_none() && top < members.len())
        {
            bail!(
                "{file} was trained with no dev set, so it cannot be ranked\nhint: name the models to join, without --top"
            );
        }
        members.truncate(top);
        ensure!(
            (2..=Model::MAX_MEMBERS).contains(&members.len()),
            "an ensemble takes 2 to {} networks, not {}",
            Model::MAX_MEMBERS,
            members.len()
        );
        for (file, member) in &members {
            let [labels, expected] = [member, &members[0].1].map(|member| BTreeSet::from_iter(member.tags.labels()));
            let first = &members[0].0;
            ensure!(
                labels == expected || self.merge == Rule::Likeliest,
                "{file} has the labels {}, but {first} has {}",
                list(labels),
                list(expected)
            );
            terminal::note(format_args!("{file}: {}", dev_score(&member.provenance)));
        }
        let merge = match self.merge {
            Rule::Vote => Merge::Vote,
            Rule::Random => Merge::Random,
            Rule::Likeliest => Merge::Likeliest,
        };
        Model { members: members.into_iter().map(|(_, member)| member).collect(), merge }.save(&self.output)?;
        terminal::note(format_args!("saved {}", self.output.display()));
        Ok(Status::Done)
    }
}
