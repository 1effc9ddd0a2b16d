//! Puts each post in a group: its day, week or month, its language, or the value of one of its fields.

use std::collections::{BTreeSet, HashMap};

use jerga_corpus::{Document, Place, quote};
use jiff::civil::Date;

use super::dates::{DateOrder, Period, WrittenDate};
use crate::{Error, LanguageTagger};

/// The usual names of a post's date.
const DATE_FIELDS: [&str; 14] = [
    "date",
    "created_at",
    "createdAt",
    "created",
    "created_utc",
    "timestamp",
    "datetime",
    "time",
    "published",
    "published_at",
    "fecha",
    "data",
    "datum",
    "tarih",
];
/// The name of the group of posts that have no value.
const NO_VALUE: &str = "(none)";
/// Periods with no posts are listed too, unless that would make more than this many.
const MAX_FILLED_PERIODS: usize = 400;

/// What posts are counted by.
#[derive(Clone, Debug)]
pub enum By {
    /// Their dates.
    Period {
        /// See [`Period`].
        period: Period,
        /// The field that has the date. With none, it has a usual name.
        field: Option<String>,
        /// With none, the dates must tell.
        order: Option<DateOrder>,
    },
    /// The value of this field. `language` is the languages of their words, unless they have such a field.
    Field(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Value {
    Text(String),
    Date(WrittenDate),
}

/// Numbers the distinct values of posts.
pub(super) struct Groups {
    by: By,
    languages: Option<LanguageTagger>,
    numbers: HashMap<Value, usize>,
    /// Each value, and where and how it was first written.
    values: Vec<(Value, Place, String)>,
    has_field: bool,
}

/// The groups' names in order, and the place among them of each value's group.
pub(super) struct GroupNames {
    pub(super) names: Vec<String>,
    pub(super) of_value: Vec<usize>,
}

impl Groups {
    pub(super) fn new(by: By) -> Self {
        Self { by, languages: None, numbers: HashMap::new(), values: Vec::new(), has_field: false }
    }

    fn field(&self, post: &Document) -> Option<String> {
        match &self.by {
            By::Field(name) | By::Period { field: Some(name), .. } => post.field(name),
            By::Period { field: None, .. } => DATE_FIELDS.iter().find_map(|name| post.field(name)),
        }
    }

    fn no_field(&self, post: &Document) -> Error {
        let place = post.place().clone();
        let has = post.field_names().map(str::to_owned).collect();
        match &self.by {
            By::Field(name) | By::Period { field: Some(name), .. } => Error::NoField { place, name: name.clone(), has },
            By::Period { field: None, .. } => Error::NoDateField { place, has },
        }
    }

    /// The number of the value of each of `posts`. If none of the first posts has the field, that is an error.
    pub(super) fn numbers(&mut self, posts: &[Document]) -> Result<Vec<usize>, Error> {
        let mut texts: Vec<Option<String>> = posts.iter().map(|post| self.field(post)).collect();
        if matches!(&self.by, By::Field(name) if name == "language") && texts.iter().any(Option::is_none) {
            let all: Vec<&str> = posts.iter().map(Document::text).collect();
            let found = self.languages.get_or_insert_with(LanguageTagger::ready).tag(&all);
            for (text, found) in texts.iter_mut().zip(found) {
                text.get_or_insert_with(|| {
                    found.languages().iter().map(|language| &***language).collect::<Vec<_>>().join("+")
                });
            }
        }
        self.has_field |= texts.iter().any(Option::is_some);
        if let Some(first) = posts.first().filter(|_| !self.has_field) {
            return Err(self.no_field(first));
        }
        posts.iter().zip(texts).map(|(post, text)| self.number(text.unwrap_or_default().trim(), post.place())).collect()
    }

    fn number(&mut self, text: &str, place: &Place) -> Result<usize, Error> {
        let value = match self.by {
            _ if text.is_empty() => Value::Text(NO_VALUE.to_owned()),
            By::Field(_) => Value::Text(text.to_owned()),
            By::Period { .. } => Value::Date(WrittenDate::parse(text).ok_or_else(|| {
                place.error(format!("expected a date such as 2026-01-05 or 05/01/2026, found {}", quote(text)))
            })?),
        };
        Ok(*self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push((value.clone(), place.clone(), text.to_owned()));
            self.values.len() - 1
        }))
    }

    fn dates(&self) -> impl Iterator<Item = (WrittenDate, &Place, &String)> {
        self.values.iter().filter_map(|(value, place, text)| match value {
            Value::Date(date) => Some((*date, place, text)),
            Value::Text(_) => None,
        })
    }

    /// The order that was `given`, or else the only one in which every date is a day.
    fn date_order(&self, given: Option<DateOrder>) -> Result<DateOrder, Error> {
        let misfit = |order| self.dates().find(|(date, ..)| date.day(order).is_none());
        let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst];
        match (given, misfit(day_first), misfit(month_first)) {
            (Some(order), ..) => match misfit(order) {
                Some((_, place, text)) => {
                    Err(place.error(format!("{} is no date in the order that was given", quote(text))).into())
                }
                None => Ok(order),
            },
            (None, Some((_, place, text)), Some((_, other, other_text))) => {
                let [text, other_text] = [text, other_text].map(|text| quote(text));
                Err(place
                    .error(format!("{text} has its month first, but {other_text} at {other} has its day first"))
                    .into())
            }
            (None, Some(_), None) => Ok(month_first),
            (None, None, Some(_)) => Ok(day_first),
            (None, None, None) => match self.dates().find(|(date, ..)| date.day(day_first) != date.day(month_first)) {
                Some((_, place, text)) => Err(Error::DateOrderUnknown { place: place.clone(), date: text.clone() }),
                None => Ok(day_first),
            },
        }
    }

    pub(super) fn finish(self) -> Result<GroupNames, Error> {
        let (period, order) = match self.by {
            By::Period { period, order, .. } => (period, self.date_order(order)?),
            By::Field(_) => (Period::Day, DateOrder::DayFirst),
        };
        let name = |(value, ..): &(Value, Place, String)| match value {
            Value::Text(text) => text.clone(),
            Value::Date(date) => period.name(date.day(order).expect("the order fits every date")),
        };
        let of_values: Vec<String> = self.values.iter().map(name).collect();
        let days: BTreeSet<Date> = self.dates().filter_map(|(date, ..)| date.day(order)).collect();
        let mut names = periods_between(period, &days).unwrap_or_default();
        names.extend(of_values.iter().cloned());
        let names: Vec<String> = names.into_iter().collect();
        let of_value = of_values.iter().map(|name| names.partition_point(|other| other < name)).collect();
        Ok(GroupNames { names, of_value })
    }
}

/// Every period from the first of `days` to the last, unless those are too many.
fn periods_between(period: Period, days: &BTreeSet<Date>) -> Option<BTreeSet<String>> {
    let last = *days.last()?;
    let mut names = BTreeSet::new();
    for day in std::iter::successors(days.first().copied(), |day| day.tomorrow().ok()).take_while(|&day| day <= last) {
        names.insert(period.name(day));
        if names.len() > MAX_FILLED_PERIODS {
            return None;
        }
    }
    Some(names)
}
