//! Asks for a class's items a page at a time, and splits a class that is too broad into its subclasses.
//!
//! Every answer goes into the journal. The queries follow from the answers, so a second run asks
//! the same ones and sends only those that the first did not get to.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use jerga_corpus::{Error, count, list};

use super::class::{Root, SUBCLASS_OF};
use super::journal::Journal;
use super::service::{Row, Rows, Service};
use super::{Failure, Harvest, List, Request};

/// The items in a page, at first and at the least.
const PAGE: usize = 5000;
const SMALLEST_PAGE: usize = 200;

/// Wikidata's own service knows these, and other endpoints do not.
const PREFIXES: &str = "PREFIX wd: <http://www.wikidata.org/entity/> PREFIX wdt: <http://www.wikidata.org/prop/direct/> \
    PREFIX wikibase: <http://wikiba.se/ontology#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> \
    PREFIX skos: <http://www.w3.org/2004/02/skos/core#>";

enum Stop {
    /// This class cannot be had, but others may.
    TooBroad(u64),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

struct Crawl<'a> {
    request: &'a Request,
    service: &'a Service,
    limit: usize,
    journal: Journal,
    answers: HashMap<String, Option<Rows>>,
    note: &'a dyn Fn(String),
}

impl Crawl<'_> {
    /// A time-out is remembered only if there is another way to go on.
    fn ask(&mut self, query: &str, has_way_round: bool) -> Result<Option<Rows>, Error> {
        if let Some(answer) = self.answers.get(query) {
            return Ok(answer.clone());
        }
        let answer = self.service.ask(&format!("{PREFIXES} {query}"), self.note)?;
        if answer.is_some() || has_way_round {
            self.journal.add(&(query, &answer))?;
        }
        Ok(answer)
    }

    /// With no order, two pages could repeat some items and leave out others.
    fn query(&self, Root { property, class }: Root, deep: bool, size: usize, offset: usize) -> String {
        let path = if deep { format!("wdt:P{property}/wdt:P{SUBCLASS_OF}*") } else { format!("wdt:P{property}") };
        let notable = match self.request.min_sitelinks {
            0 => String::new(),
            least => format!(" ?item wikibase:sitelinks ?links . FILTER(?links >= {least})"),
        };
        let items = format!(
            "SELECT DISTINCT ?item WHERE {{ ?item {path} wd:Q{class} .{notable} }} ORDER BY ?item LIMIT {size} OFFSET {offset}"
        );
        let codes = list(self.request.codes().map(|code| format!("\"{code}\"")));
        let names = format!("?item rdfs:label|skos:altLabel ?name . FILTER(LANG(?name) IN ({codes}))");
        let label = format!("?item rdfs:label ?label . FILTER(LANG(?label) = \"{}\")", self.request.languages[0]);
        format!("SELECT ?item ?name ?label WHERE {{ {{ {items} }} OPTIONAL {{ {names} }} OPTIONAL {{ {label} }} }}")
    }

    /// Adds the items of `root`, with or without its subclasses, and says whether it could.
    fn pages(&mut self, root: Root, deep: bool, items: &mut HashSet<String>, list: &mut List) -> Result<bool, Error> {
        let mut page = PAGE;
        let mut offset = 0;
        while items.len() < self.limit {
            let size = page.min(self.limit - items.len());
            let Some(rows) = self.ask(&self.query(root, deep, size, offset), deep || size > SMALLEST_PAGE)? else {
                if deep || size <= SMALLEST_PAGE {
                    return Ok(false);
                }
                page = size / 5;
                continue;
            };
            for row in &rows {
                if let Some((item, name)) = row.number().zip(row.name.as_ref()) {
                    list.add(item, name, row.label.as_deref());
                }
            }
            let found: HashSet<String> = rows.into_iter().map(|row| row.item).collect();
            offset += size;
            let is_last = found.len() < size;
            items.extend(found);
            if is_last {
                break;
            }
        }
        Ok(true)
    }

    fn root(&mut self, top: Root, list: &mut List) -> Result<(), Stop> {
        let mut queue = VecDeque::from([top.class]);
        let mut queued = HashSet::from([top.class]);
        let mut items = HashSet::new();
        while let Some(class) = queue.pop_front().filter(|_| items.len() < self.limit) {
            if self.pages(Root { class, ..top }, true, &mut items, list)? {
                continue;
            }
            (self.note)(format!("Q{class} is too broad for one query: taking its subclasses one by one"));
            if !self.pages(Root { class, ..top }, false, &mut items, list)? {
                return Err(Stop::TooBroad(class));
            }
            let query = format!("SELECT ?item WHERE {{ ?item wdt:P{SUBCLASS_OF} wd:Q{class} }}");
            let rows = self.ask(&query, false)?.ok_or(Stop::TooBroad(class))?;
            let subclasses = rows.iter().filter_map(Row::number);
            queue.extend(subclasses.filter(|&subclass| queued.insert(subclass)));
        }
        let cut = if items.len() < self.limit { "" } else { ", which is the limit" };
        (self.note)(format!("Q{}: {}{cut}", top.class, count(items.len(), "item")));
        Ok(())
    }
}

/// Asks `service` for at most `limit` items of each class, keeping a `journal`. `note` is told how it goes.
pub fn from_service(
    request: &Request,
    service: &Service,
    limit: usize,
    journal: &Path,
    note: &dyn Fn(String),
) -> Result<Harvest, Error> {
    let mut journal = Journal::open(journal, &format!("queries to {}", service.endpoint))?;
    let mut answers = HashMap::new();
    journal.replay(|(query, answer)| drop(answers.insert(query, answer)))?;
    let mut crawl = Crawl { request, service, limit, journal, answers, note };
    let mut harvest = Harvest { lists: Vec::new(), failure: None };
    for class in &request.classes {
        let mut list = List::default();
        for &root in &class.roots {
            let Err(stop) = crawl.root(root, &mut list) else { continue };
            list.is_partial = true;
            match stop {
                Stop::TooBroad(class) => {
                    let error = service.endpoint.error(format!("even the smallest query for Q{class} times out"));
                    harvest.failure = Some(Failure::TooBroad(error));
                }
                Stop::Failed(error) => {
                    harvest.lists.push(list);
                    return Ok(Harvest { failure: Some(Failure::Other(error)), ..harvest });
                }
            }
        }
        harvest.lists.push(list);
    }
    Ok(harvest)
}
