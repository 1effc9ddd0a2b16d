//! Reads Wikidata's JSON dump, an entity a line, in one pass.
//!
//! A subclass may come after its items, so what matters of each entity goes into the journal, and
//! the lists are drawn from that at the end.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use jerga_corpus::formats::LINES;
use jerga_corpus::read::{Labels, Options, Reader};
use jerga_corpus::{Document, Error, list, quote};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::class::{Root, SUBCLASS_OF, number};
use super::journal::Journal;
use super::{Failure, Harvest, List, Request};

/// The bytes of the dump behind one entry of the journal.
const BATCH: usize = 32 << 20;

#[derive(Deserialize)]
struct Entity<'a> {
    id: String,
    #[serde(borrow)]
    labels: Option<&'a RawValue>,
    #[serde(borrow)]
    aliases: Option<&'a RawValue>,
    #[serde(borrow)]
    claims: Option<&'a RawValue>,
    #[serde(borrow)]
    sitelinks: Option<&'a RawValue>,
}

/// An item's number, its claims as pairs of a property and a class, and its names, its label first.
#[derive(Serialize, Deserialize)]
struct Item(u64, Vec<(u64, u64)>, Vec<String>);

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// The number of the batch's last line, and how that line starts.
    line: usize,
    start: String,
    /// Whether a comma has promised another entity.
    is_open: bool,
    items: Vec<Item>,
}

/// The members of an object, not yet parsed. Dumps write an empty one as `[]`.
fn members(object: Option<&RawValue>) -> serde_json::Result<HashMap<String, &RawValue>> {
    object
        .filter(|object| !object.get().starts_with('['))
        .map_or(Ok(HashMap::new()), |object| serde_json::from_str(object.get()))
}

fn values(members: &HashMap<String, &RawValue>, key: &str) -> serde_json::Result<Vec<Value>> {
    Ok(match members.get(key).map(|value| serde_json::from_str(value.get())).transpose()? {
        Some(Value::Array(values)) => values,
        value => value.into_iter().collect(),
    })
}

fn item(line: &str, request: &Request, properties: &BTreeSet<u64>) -> serde_json::Result<Option<Item>> {
    let line = line.trim().trim_end_matches(',');
    if ["", "[", "]"].contains(&line) {
        return Ok(None);
    }
    let entity: Entity<'_> = serde_json::from_str(line)?;
    let all = members(entity.claims)?;
    let mut claims = Vec::new();
    let mut names = Vec::new();
    for &property in properties {
        // As in the query service, only the best rank counts.
        let statements = values(&all, &format!("P{property}"))?;
        let best = if statements.iter().any(|claim| claim["rank"] == "preferred") { "preferred" } else { "normal" };
        for value in statements
            .iter()
            .filter(|claim| claim["rank"] == best)
            .map(|claim| &claim["mainsnak"]["datavalue"]["value"])
        {
            claims.extend(
                value["numeric-id"]
                    .as_u64()
                    .or_else(|| number(value["id"].as_str()?, 'Q'))
                    .map(|class| (property, class)),
            );
        }
    }
    if request.min_sitelinks == 0 || members(entity.sitelinks)?.len() >= request.min_sitelinks {
        for terms in [members(entity.labels)?, members(entity.aliases)?] {
            let terms = request.codes().map(|code| values(&terms, &code)).collect::<Result<Vec<_>, _>>()?.concat();
            names.extend(terms.iter().filter_map(|term| term["value"].as_str()).map(str::to_owned));
        }
    }
    claims.retain(|claim| claim.0 == SUBCLASS_OF || !names.is_empty());
    Ok(number(&entity.id, 'Q').filter(|_| !claims.is_empty()).map(|id| Item(id, claims, names)))
}

/// Notes in `journal` the lines of the dump that it does not have yet.
fn read(
    mut lines: Reader,
    request: &Request,
    properties: &BTreeSet<u64>,
    journal: &mut Journal,
    progress: &dyn Fn(usize),
) -> Result<(), Error> {
    let mut done = Entry::default();
    journal.replay(|entry| done = entry)?;
    let start = |line: &Document| quote(line.text());
    if done.line > 0 && lines.nth(done.line - 1).transpose()?.is_none_or(|line| start(&line) != done.start) {
        return Err(journal.place.error("this is the journal of another dump").hint("delete it to start again"));
    }
    let mut is_open = done.is_open;
    loop {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH
            && let Some(line) = lines.next()
        {
            bytes += line.as_ref().map_or(BATCH, Document::bytes);
            batch.push(line);
        }
        let parse = |line: Result<Document, Error>| {
            let line = line?;
            let parsed = item(line.text(), request, properties).map_err(|error| match error.is_eof() {
                true => line.place().error("the dump ends inside an entity; it may be an unfinished download"),
                false => line.place().error(format!("expected one Wikidata entity as JSON, found {}", start(&line))),
            });
            Ok::<_, Error>((parsed?, line))
        };
        let mut entry = Entry::default();
        let mut failure = None;
        let mut last = None;
        for parsed in batch.into_par_iter().map(parse).collect::<Vec<_>>() {
            let Ok((item, line)) = parsed.map_err(|error| failure = Some(error)) else { break };
            entry.items.extend(item);
            is_open = line.text().trim_end().chars().next_back().map_or(is_open, |end| end == ',');
            last = Some(line);
        }
        if let Some(line) = &last {
            (entry.line, entry.start, entry.is_open) = (line.place().line().unwrap_or(0), start(line), is_open);
            journal.add(&entry)?;
            progress(entry.line);
        }
        if let Some(error) = failure {
            return Err(error);
        }
        if last.is_none() {
            let file = lines.finish()?.file;
            return if is_open {
                Err(file.error("the dump ends after a comma; it may be an unfinished download"))
            } else {
                Ok(())
            };
        }
    }
}

/// `class`, and every class below it.
fn descendants(class: u64, children: &HashMap<u64, Vec<u64>>) -> HashSet<u64> {
    let mut found = HashSet::from([class]);
    let mut queue = vec![class];
    while let Some(class) = queue.pop() {
        queue.extend(children.get(&class).into_iter().flatten().filter(|&&child| found.insert(child)));
    }
    found
}

/// Reads the dump at `path`, keeping a `journal`. `progress` is told the number of lines read.
pub fn from_dump(request: &Request, path: &Path, journal: &Path, progress: &dyn Fn(usize)) -> Result<Harvest, Error> {
    let lines = Reader::open(path, &Options { format: Some(&LINES), labels: Labels::Ignored, ..Options::default() })?;
    let roots = request.classes.iter().flat_map(|class| &class.roots);
    let properties: BTreeSet<u64> = roots.map(|root| root.property).chain([SUBCLASS_OF]).collect();
    let mut journal =
        Journal::open(journal, &format!("dump {} {properties:?} {}", list(&request.languages), request.min_sitelinks))?;
    let failure = read(lines, request, &properties, &mut journal, progress).err();
    let mut children = HashMap::<u64, Vec<u64>>::new();
    journal.replay(|entry: Entry| {
        for Item(id, claims, _) in entry.items {
            claims
                .iter()
                .filter(|claim| claim.0 == SUBCLASS_OF)
                .for_each(|claim| children.entry(claim.1).or_default().push(id));
        }
    })?;
    let below = |root: &Root| {
        let property = root.property;
        descendants(root.class, &children).into_iter().map(move |class| (property, class))
    };
    let wanted: Vec<HashSet<(u64, u64)>> =
        request.classes.iter().map(|class| class.roots.iter().flat_map(below).collect()).collect();
    let mut lists: Vec<List> =
        wanted.iter().map(|_| List { is_partial: failure.is_some(), ..List::default() }).collect();
    journal.replay(|entry: Entry| {
        for Item(id, claims, names) in entry.items {
            for (list, _) in
                lists.iter_mut().zip(&wanted).filter(|(_, wanted)| claims.iter().any(|claim| wanted.contains(claim)))
            {
                names.iter().for_each(|name| list.add(id, name, Some(&names[0])));
            }
        }
    })?;
    Ok(Harvest { lists, failure: failure.map(Failure::Other) })
}
