//! Reads a platform's export by its description.

mod includes;
mod known;
mod values;

use std::borrow::Cow;

use serde_json::value::RawValue;

use self::includes::Includes;
use self::known::{NOTICES, PLATFORMS};
use self::values::Markup;
use super::{Record, parse, paths};
use crate::document::Fields;
use crate::original::Original;
use crate::read::{Context, Labels};
use crate::{Document, Error, Place, WarningKind};

/// Where an export has its records, and what is in one. Of several paths, the first that a record has is read.
struct Platform {
    name: &'static str,
    /// The paths of the arrays that hold its records. The empty path is a record that stands alone.
    arrays: &'static [&'static str],
    /// Whether a file is one object, which may be larger than memory.
    is_one_large_object: bool,
    /// The objects in a record that the paths below may start from. The empty one is the record.
    roots: &'static [&'static str],
    /// A record is this platform's if it has all the paths of one of these lists.
    signatures: &'static [&'static [&'static str]],
    text: &'static [&'static str],
    /// The whole text of a retweet, whose own text is cut short.
    retweeted_text: &'static [&'static str],
    /// What stands above the text.
    title: Option<&'static str>,
    markup: Markup,
    /// With none, a post's id is its number in the file.
    id: &'static [&'static str],
    author: &'static [&'static str],
    date: &'static [&'static str],
    /// The key of the chat's name, in the object that has the array.
    chat: Option<&'static str>,
    /// A post has these strings at these paths.
    post_has: &'static [(&'static str, &'static str)],
    /// A record that has one of these, unless it is `false`, is no post.
    notice_has: &'static [&'static str],
    /// Texts that stand for one that is gone.
    placeholders: &'static [&'static str],
}

/// The arrays that are streamed out of a large object: those on the way to the `chosen` text, or else all.
pub(super) fn streamed_arrays(chosen: Option<&str>) -> Vec<&'static str> {
    let arrays = PLATFORMS.iter().filter(|platform| platform.is_one_large_object).flat_map(|platform| platform.arrays);
    arrays.copied().filter(|array| chosen.is_none_or(|chosen| paths::inside(chosen, array).is_some())).collect()
}

/// The arrays in `fields` that some platform has its records in.
pub(super) fn arrays_in(fields: &Fields) -> Vec<&'static str> {
    let all = PLATFORMS.iter().flat_map(|platform| platform.arrays).copied();
    // `data.children` is not looked for if `data` is an array.
    let is_outermost = |array: &&str| *array != "data.children" || !paths::meets_array(fields, "data");
    all.filter(|array| paths::meets_array(fields, array)).filter(is_outermost).collect()
}

pub(super) fn is_notice(fields: &Fields) -> bool {
    NOTICES.iter().any(|path| paths::get(fields, path).is_some())
}

/// Whether an annotation tool, or jerga, has been at the record. Its labels are for the text that it has.
fn is_labelled(fields: &Fields, context: &Context) -> bool {
    let is_list = |name: &&str| fields.get(*name).is_some_and(|value| value.get().starts_with('['));
    let lists = ["entities", "spans", "ents", "label", "tokens", "annotations", "predictions", "completions"];
    lists.iter().any(is_list)
        || ["answer", "annotation_id"].iter().any(|name| fields.contains_key(*name))
        || context.options.tag_column.is_some()
        || context.options.token_column.is_some()
}

/// A record's platform, and the object that its paths start from.
pub(super) struct Export {
    platform: &'static Platform,
    root: &'static str,
}

fn object_at<'a>(fields: &'a Fields, root: &str) -> Option<Cow<'a, Fields>> {
    if root.is_empty() {
        return Some(Cow::Borrowed(fields));
    }
    let json = fields.get(root).map(|object| object.get()).filter(|json| json.starts_with('{'))?;
    serde_json::from_str(json).ok().map(Cow::Owned)
}

fn first<'a>(fields: &'a Fields, paths: &[&'static str]) -> Option<(&'static str, &'a RawValue)> {
    paths.iter().find_map(|&path| Some((path, paths::get(fields, path)?)))
}

impl Platform {
    fn is_post(&self, fields: &Fields) -> bool {
        let has = |&(path, expected): &(&str, &str)| {
            paths::get(fields, path).is_some_and(|value| value.get().trim_matches('"') == expected)
        };
        let is_set = |path: &&str| paths::get(fields, path).is_some_and(|value| value.get() != "false");
        self.post_has.iter().all(has) && !self.notice_has.iter().any(is_set)
    }

    fn text_at(&self, fields: &Fields, paths: &[&'static str], place: &Place) -> Result<Option<String>, Error> {
        let Some((path, value)) = first(fields, paths) else { return Ok(None) };
        let text = self.markup.remove(values::joined(parse(path, value, place)?));
        Ok(Some(text).filter(|text| !text.trim().is_empty() && !self.placeholders.contains(&text.as_str())))
    }

    fn whole_text(&self, fields: &Fields, place: &Place, context: &mut Context) -> Result<Option<String>, Error> {
        let own = self.text_at(fields, self.text, place);
        if let Some(retweeted) = self.text_at(fields, self.retweeted_text, place)? {
            // The cut may have fallen inside an emoji, and then the retweet's own text cannot be read.
            let own = own.ok().flatten().unwrap_or_default();
            let credit = own.split_inclusive(": ").next().filter(|credit| credit.starts_with("RT @"));
            return Ok(Some(format!("{}{retweeted}", credit.unwrap_or_default())));
        }
        let own = own?;
        let says_truncated = fields.get("truncated").is_some_and(|flag| flag.get() == "true")
            && first(fields, self.text).is_some_and(|(path, _)| path == "text");
        if says_truncated || own.as_ref().is_some_and(|text| text.starts_with("RT @") && text.ends_with('…')) {
            context.warnings.add(WarningKind::CutShort, "read as far as it goes", place.clone());
        }
        Ok(own)
    }
}

/// What is known of a file's exports so far.
#[derive(Default)]
pub(super) struct Exports {
    records: usize,
    includes: Includes,
}

impl Exports {
    /// Whether any record has been a platform's.
    pub(super) fn has_been_seen(&self) -> bool {
        self.records > 0
    }

    /// The export that `record` is of, if any. It is shown every record.
    pub(super) fn recognise(&mut self, record: &Record, fields: &Fields, context: &Context) -> Option<Export> {
        if record.parent.is_none() {
            self.includes = Includes::of(fields);
        }
        let candidates = PLATFORMS.iter().filter(|platform| platform.arrays.contains(&record.path.as_str()));
        let mut exports =
            candidates.flat_map(|platform| platform.roots.iter().map(move |root| Export { platform, root }));
        let export = exports.find(|export| {
            object_at(fields, export.root).is_some_and(|object| {
                let has_all = |signature: &&[&str]| signature.iter().all(|path| paths::get(&object, path).is_some());
                export.platform.signatures.iter().any(has_all)
            })
        });
        export.filter(|_| !is_labelled(fields, context)).inspect(|_| self.records += 1)
    }

    /// The post in the `fields` of `record`, unless it has none. `chosen` is the path of the text, if the user gave one.
    pub(super) fn post(
        &self,
        Export { platform, root }: Export,
        record: &Record,
        mut fields: Fields,
        chosen: Option<&str>,
        context: &mut Context,
    ) -> Result<Option<Document>, Error> {
        let place = context.file.at(record.line);
        if context.options.labels == Labels::Required {
            return Err(place.error(format!("this is an export from {}, which has no labels", platform.name)).fatal());
        }
        context.has_labels = true;
        platform.markup.decode_fields(&mut fields);
        let object = self.includes.join(object_at(&fields, root).unwrap_or_default());
        let is_usual = |path: &str| paths::inside(path, root).is_some_and(|path| platform.text.contains(&path));
        let text = match chosen {
            Some(path) if !is_usual(path) => {
                paths::get(&fields, path).map(|value| parse::<String>(path, value, &place)).transpose()?
            }
            _ if !platform.is_post(&object) => None,
            _ => {
                let title =
                    platform.text_at(&object, platform.title.filter(|_| chosen.is_none()).as_slice(), &place)?;
                let parts = title.into_iter().chain(platform.whole_text(&object, &place, context)?);
                parts.reduce(|title, text| format!("{title}\n\n{text}"))
            }
        };
        let Some(text) = text else {
            context.pass_over(&place);
            return Ok(None);
        };

        let value = |paths| first(&object, paths).map(|(_, value)| value.to_owned());
        let id = value(platform.id).or_else(|| serde_json::value::to_raw_value(&self.records).ok());
        let date = value(platform.date).map(values::iso_date);
        let mut added = vec![("id", id), ("author", value(platform.author)), ("date", date)];
        added.extend(platform.chat.map(|key| ("chat", record.parent.as_ref().and_then(|chat| chat.get(key)).cloned())));
        // They come first, where a table shows them. A field that the record has of its own keeps its value.
        let mut post = Document::new(text, place);
        post.original = context.options.keep_lines.then(|| Original::Export.into());
        added.into_iter().for_each(|(name, value)| post.set_field(name, &value));
        for (name, value) in fields {
            let is_displaced =
                record.parent.is_some() && post.fields.contains_key(&name) && value.get().starts_with('{');
            post.fields.insert(if is_displaced { format!("input_{name}") } else { name }, value);
        }
        if chosen.is_some_and(|path| !is_usual(path)) || !platform.text.contains(&"text") {
            post.set_aside("text", &mut context.warnings);
        }
        Ok(Some(post))
    }
}
