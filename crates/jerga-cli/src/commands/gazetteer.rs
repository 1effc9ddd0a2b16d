//! `jerga gazetteer`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::ProgressBar;
use jerga_corpus::read::{Encoding, Lists};
use jerga_corpus::write::{Kind, RowWriter};
use jerga_corpus::{count, files};
use jerga_distant::wikidata::{
    self, AliasRow, Class, Failure, Harvest, InvalidSetting, Language, List, Request, Service,
};

use jerga_mentions::Aliases;

use crate::{Status, hints, output, terminal};

/// Build name lists from Wikidata
///
/// It writes a list for each class, such as person.txt. After a failure or Ctrl-C, the same command
/// goes on from where it was.
#[derive(Args)]
pub(crate) struct Gazetteer {
    /// The folder for the lists
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The languages of the names, as codes such as fr or es,en
    #[arg(long = "language", value_name = "CODE,...", value_delimiter = ',', required = true)]
    languages: Vec<Language>,
    /// Also write a .csv or .xlsx for `count --aliases`: each spelling, its item's label in the first language, its type and id
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// A built-in type such as person, or your own, as in river=Q4022 or chef=P106:Q3499072
    /// [default: the eleven built-in types]
    #[arg(long = "class", value_name = "NAME[=CLASSES]")]
    classes: Vec<Class>,
    /// Leave out items that have pages on fewer Wikimedia sites than this; 10 keeps the well known
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_sitelinks: usize,
    /// Read a JSON dump, plain or gzipped, instead of asking the query service; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["contact", "endpoint", "limit", "retries"])]
    dump: Option<PathBuf>,
    /// Your email address or web page, which the service requires and is sent with each query
    #[arg(long, value_name = "ADDRESS", required_unless_present = "dump")]
    contact: Option<String>,
    /// The query service
    #[arg(long, value_name = "URL", default_value = Service::WIKIDATA)]
    endpoint: String,
    /// The most items to ask the service for, for each Wikidata class
    #[arg(long, value_name = "N", default_value = "50000")]
    limit: NonZeroUsize,
    /// How often to send a query again when the service is busy
    #[arg(long, value_name = "N", default_value_t = 5)]
    retries: u32,
}

impl Gazetteer {
    pub(crate) fn run(self) -> Result<Status> {
        let classes = if self.classes.is_empty() { Class::built_in().collect() } else { self.classes.clone() };
        for (number, class) in classes.iter().enumerate() {
            let name = &class.name;
            let is_new = classes[..number].iter().all(|other| other.name.to_lowercase() != name.to_lowercase());
            ensure!(is_new, "--class {name} is given twice\nhint: join its classes with commas");
        }
        let request = Request { classes, languages: self.languages.clone(), min_sitelinks: self.min_sitelinks };
        let service =
            self.contact.as_ref().map(|contact| Service::new(&self.endpoint, contact, self.retries)).transpose();
        let service = service.map_err(|error| {
            let flag = if matches!(error, InvalidSetting::Contact(_)) { "--contact" } else { "--endpoint" };
            anyhow::Error::new(error).context(flag)
        })?;
        std::fs::create_dir_all(&self.output).with_context(|| self.output.display().to_string())?;
        if let Some(path) = &self.aliases {
            ensure!(RowWriter::is_table(path), "{}: expected a name that ends in .csv or .xlsx", path.display());
            files::check_writable(path)?;
        }
        let journal = self.output.join(".journal");
        let Harvest { lists, failure } = match (&service, &self.dump) {
            (Some(service), _) => {
                wikidata::from_service(&request, service, self.limit.get(), &journal, &terminal::note)?
            }
            (None, dump) => {
                let spinner = ProgressBar::new_spinner();
                let show = |lines| spinner.set_message(count(lines, "line"));
                wikidata::from_dump(&request, dump.as_ref().context("give --dump or --contact")?, &journal, &show)?
            }
        };
        request.classes.iter().zip(&lists).try_for_each(|(class, list)| self.save(class, list))?;
        if let Some(failure) = failure {
            terminal::error(match failure {
                Failure::TooBroad(error) => error.hint("lower --limit or --min-sitelinks, or read a dump").to_string(),
                Failure::Other(error) => hints::describe(&error.into()),
            });
            terminal::note("what was gathered is kept; to go on, run the same command");
            return Ok(Status::Failed);
        }
        self.aliases.iter().try_for_each(|path| save_aliases(path, &request.classes, &lists))?;
        std::fs::remove_file(&journal).with_context(|| journal.display().to_string())?;
        Ok(Status::Done)
    }

    /// An unfinished list adds to the file that is there, which may be a whole one.
    fn save(&self, class: &Class, list: &List) -> Result<()> {
        let mut names = list.names();
        let is_partial = list.is_partial;
        let path = self.output.join(format!("{}.txt", class.name));
        if names.is_empty() {
            terminal::warn(format_args!(
                "{}: no names were found in {}, so no list was written",
                class.name,
                terminal::list(&self.languages)
            ));
            return Ok(());
        }
        if is_partial && path.exists() {
            names.extend(Lists::read(&path, Encoding::default())?.0.into_iter().map(|name| name.text));
        }
        output::to(Some(&path), |out| Ok(names.iter().try_for_each(|name| writeln!(out, "{name}"))?))?;
        terminal::note(format_args!(
            "{}: {}{}",
            path.display(),
            count(names.len(), "name"),
            if is_partial { " so far" } else { "" }
        ));
        Ok(())
    }
}

fn save_aliases(path: &Path, classes: &[Class], lists: &[List]) -> Result<()> {
    let rows = wikidata::alias_rows(classes, lists, Aliases::key);
    terminal::note(format_args!("{}: {}", path.display(), count(rows.len(), "variant")));
    output::to(Some(path), |out| {
        let mut writer =
            RowWriter::new(out, Some(path), &["variant", "name", "type", "id"].map(|name| (name, Kind::Text)));
        for AliasRow { variant, name, label, id } in rows {
            writer.write(vec![variant.into(), name.into(), label.into(), id.into()])?;
        }
        Ok(writer.finish().map(drop)?)
    })
}
