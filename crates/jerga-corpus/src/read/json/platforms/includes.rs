//! Version 2 of Twitter's API keeps a page's authors and retweeted tweets apart, under `includes`.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::document::Fields;
use crate::read::json::paths;

/// The users and the tweets of a page, by id.
#[derive(Default)]
pub(super) struct Includes {
    users: HashMap<String, Box<RawValue>>,
    tweets: HashMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Identified {
    id: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// The items of the array at `path` that have an id.
fn items<'a>(fields: &'a Fields, path: &str) -> impl Iterator<Item = (Identified, &'a RawValue)> {
    let all = paths::get(fields, path).and_then(|array| serde_json::from_str::<Vec<&RawValue>>(array.get()).ok());
    all.into_iter().flatten().filter_map(|item| Some((serde_json::from_str(item.get()).ok()?, item)))
}

impl Includes {
    pub(super) fn of(page: &Fields) -> Self {
        let by_id = |path| items(page, path).map(|(item, json)| (item.id, json.to_owned())).collect();
        Self { users: by_id("includes.users"), tweets: by_id("includes.tweets") }
    }

    /// `tweet`, with its `user` and any `retweeted_status` where version 1.1 has them.
    pub(super) fn join<'a>(&self, mut tweet: Cow<'a, Fields>) -> Cow<'a, Fields> {
        let user = tweet.get("author_id").and_then(|id| self.users.get(id.get().trim_matches('"'))).cloned();
        let reference = items(&tweet, "referenced_tweets").find(|(item, _)| item.kind.as_deref() == Some("retweeted"));
        // In a page that twarc has flattened, the reference is the tweet itself.
        let retweeted = reference.map(|(item, json)| self.tweets.get(&item.id).map_or(json, |found| found).to_owned());
        for (name, value) in [("user", user), ("retweeted_status", retweeted)] {
            if let Some(value) = value {
                tweet.to_mut().insert(name.to_owned(), value);
            }
        }
        tweet
    }
}
