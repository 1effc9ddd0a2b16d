//! The platforms' JSON exports. To add one, describe it here.

use super::{Markup, Platform};

/// What a description leaves out.
const USUAL: Platform = Platform {
    name: "",
    arrays: &[""],
    is_one_large_object: false,
    roots: &[""],
    signatures: &[],
    text: &["text"],
    retweeted_text: &[],
    title: None,
    markup: Markup::None,
    id: &["id"],
    author: &[],
    date: &["created_at"],
    chat: None,
    post_has: &[],
    notice_has: &[],
    placeholders: &[],
};

const TWITTER_V1: Platform = Platform {
    name: "Twitter",
    arrays: &["", "statuses", "results"],
    roots: &["", "tweet"],
    signatures: &[&["id_str", "created_at", "text"], &["id_str", "created_at", "full_text"]],
    text: &["extended_tweet.full_text", "full_text", "text"],
    retweeted_text: &[
        "retweeted_status.extended_tweet.full_text",
        "retweeted_status.full_text",
        "retweeted_status.note_tweet.text",
        "retweeted_status.text",
    ],
    id: &["id_str"],
    author: &["user.screen_name"],
    ..USUAL
};

/// A tweet alone, or a line of the filtered stream.
const TWITTER_V2: Platform = Platform {
    arrays: &[""],
    roots: &["", "data"],
    signatures: &[
        &["edit_history_tweet_ids", "text"],
        &["referenced_tweets", "text"],
        &["note_tweet", "text"],
        &["__twarc", "text"],
        &["author_id", "conversation_id", "text"],
    ],
    text: &["note_tweet.text", "text"],
    id: &["id"],
    author: &["user.username", "author.username", "author_id"],
    ..TWITTER_V1
};

const TELEGRAM: Platform = Platform {
    name: "Telegram",
    arrays: &["messages", "chats.list.messages", "left_chats.list.messages"],
    is_one_large_object: true,
    signatures: &[&["type", "date", "text"], &["type", "date_unixtime"]],
    author: &["from", "author", "from_id"],
    date: &["date"],
    chat: Some("name"),
    post_has: &[("type", "message")],
    ..USUAL
};

/// Messenger and Instagram.
const META: Platform = Platform {
    name: "Meta",
    arrays: &["messages"],
    is_one_large_object: true,
    signatures: &[&["sender_name", "timestamp_ms"]],
    text: &["content"],
    markup: Markup::EscapedBytes,
    author: &["sender_name"],
    date: &["timestamp_ms"],
    notice_has: &["call_duration", "users", "is_unsent"],
    ..USUAL
};

const REDDIT_COMMENTS: Platform = Platform {
    name: "Reddit",
    arrays: &["", "data", "data.children"],
    roots: &["", "data"],
    signatures: &[&["body", "subreddit"], &["body", "created_utc"]],
    text: &["body"],
    author: &["author"],
    date: &["created_utc"],
    placeholders: &["[deleted]", "[removed]"],
    ..USUAL
};

pub(super) const PLATFORMS: &[Platform] = &[
    REDDIT_COMMENTS,
    Platform { signatures: &[&["selftext", "title"]], title: Some("title"), text: &["selftext"], ..REDDIT_COMMENTS },
    TWITTER_V1,
    TWITTER_V2,
    // A page of tweets, which may have no other fields.
    Platform { arrays: &["data"], roots: &[""], signatures: &[&["id", "text"]], ..TWITTER_V2 },
    // The other files of an archive: long tweets, likes and direct messages.
    Platform {
        name: "Twitter",
        roots: &["noteTweet", "like"],
        signatures: &[&["noteTweetId"], &["tweetId"]],
        text: &["core.text", "fullText"],
        id: &["noteTweetId", "tweetId"],
        date: &["createdAt"],
        ..USUAL
    },
    Platform {
        name: "Twitter",
        arrays: &["dmConversation.messages"],
        roots: &["messageCreate"],
        signatures: &[&["senderId"]],
        author: &["senderId"],
        date: &["createdAt"],
        ..USUAL
    },
    TELEGRAM,
    META,
    // Messenger's chats with end-to-end encryption.
    Platform {
        signatures: &[&["senderName", "timestamp"]],
        text: &["text"],
        markup: Markup::None,
        author: &["senderName"],
        date: &["timestamp"],
        chat: Some("threadName"),
        notice_has: &["isUnsent"],
        ..META
    },
    // Statuses from the API.
    Platform {
        name: "Mastodon",
        arrays: &["", "statuses"],
        signatures: &[&["content", "account.acct"]],
        text: &["reblog.content", "content"],
        markup: Markup::Html,
        author: &["account.acct"],
        ..USUAL
    },
    // An archive's outbox.json, in which a boost is only a link.
    Platform {
        name: "Mastodon",
        arrays: &["orderedItems"],
        is_one_large_object: true,
        signatures: &[&["type", "object"]],
        text: &["object.content"],
        markup: Markup::Html,
        author: &["actor"],
        date: &["published"],
        ..USUAL
    },
    // Jetstream.
    Platform {
        name: "Bluesky",
        signatures: &[&["did", "time_us"]],
        text: &["commit.record.text"],
        id: &["commit.rkey"],
        author: &["did"],
        date: &["commit.record.createdAt"],
        post_has: &[("commit.collection", "app.bsky.feed.post")],
        ..USUAL
    },
    // Feeds, searches and a repository's records, from the API.
    Platform {
        name: "Bluesky",
        arrays: &["", "feed", "posts", "records"],
        roots: &["", "post"],
        signatures: &[&["uri", "cid", "record"], &["uri", "cid", "value"]],
        text: &["record.text", "value.text"],
        id: &["uri"],
        author: &["author.handle"],
        date: &["record.createdAt", "value.createdAt"],
        ..USUAL
    },
];

/// A record with one of these paths is a notice of Twitter's, which may come before any tweet.
pub(super) const NOTICES: &[&str] = &[
    "limit.track",
    "delete.status",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "disconnect.code",
    "warning.code",
    "meta.result_count",
];
