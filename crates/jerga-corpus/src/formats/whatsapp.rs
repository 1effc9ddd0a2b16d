//! WhatsApp's export of a chat. A message starts with `[date, time] sender: ` on an iPhone, and with
//! `date, time - sender: ` on Android. The date is in the phone's locale, and is kept as it is written.

use std::sync::LazyLock;

use regex::Regex;

use super::{Format, InputFormat, Open};
use crate::original::Original;
use crate::read::detect::Head;
use crate::read::text::{MAX_RECORD, Text, is_blank, lone_carriage_return};
use crate::read::{Context, Labels, PostReader};
use crate::{Document, Error, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        is_evident,
        ..InputFormat::new("whatsapp", "WhatsApp's export of a chat.", Open::Text(open))
    }],
    outputs: &[],
};

/// An iPhone puts this left-to-right mark before whatever WhatsApp itself says.
const MARK: char = '\u{200e}';

/// The most bytes in a date and a time, with their direction marks.
const MAX_STAMP: usize = 100;

/// Android does not mark these, so they are known only in some languages.
const NOTICES: &[&str] = &[
    "null",
    "This message was deleted",
    "You deleted this message",
    "Missed voice call",
    "Missed video call",
    "Waiting for this message",
    "Se eliminó este mensaje",
    "Eliminaste este mensaje",
    "Mensagem apagada",
    "Ce message a été supprimé",
    "Vous avez supprimé ce message",
    "Diese Nachricht wurde gelöscht",
    "Du hast diese Nachricht gelöscht",
    "Questo messaggio è stato eliminato",
    "Pesan ini dihapus",
    "Bu mesaj silindi",
    "تم حذف هذه الرسالة",
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A date and a time in either order and any digits, with a few letters such as `p. m.` or `오후` around them.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(\d{1,4}\D{1,2}\d{1,2}\D{1,2}\d{1,4}|\d{1,2} \D{3,15} \d{4}|\D{3,10} \d{1,2}, \d{4})";
    let time = r"\d{1,2}([:.]| ?h ?)\d{2}([:.]\d{2})?";
    regex(&format!(r"^({date}\D{{1,16}}{time}|\D{{0,6}}{time}\D{{1,12}}{date})\D{{0,16}}$"))
});

/// `<Media omitted>` in any language, or the name of an attached file.
static ATTACHMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(<[^<>]*\p{L}[^<>]*>|(\u{200e}.*|[A-Z]{3}-\d{8}-WA.*) \([^()]+\)|.* \(file attached\))$")
});

/// `<This message was edited>` in any language.
static EDITED: LazyLock<Regex> = LazyLock::new(|| regex(r" \u{200e}?<\p{L}+( \p{L}+)+\.?>$"));

#[derive(Clone, Copy, PartialEq)]
enum Phone {
    Iphone,
    Android,
}

fn is_direction_mark(c: char) -> bool {
    matches!(c, '\u{200e}' | '\u{200f}' | '\u{61c}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

impl Phone {
    /// The date and the rest of `line`, if it starts a message or a notice.
    fn split(self, line: &str) -> Option<(String, &str)> {
        let line = line.trim_start_matches(is_direction_mark);
        let (stamp, rest) = match self {
            Self::Iphone => line.strip_prefix('[')?.split_once(']').map(|(stamp, rest)| (stamp, rest.trim_start()))?,
            Self::Android => {
                line.split_once(" - ").filter(|(stamp, _)| stamp.len() < MAX_STAMP).or(line.split_once(" – "))?
            }
        };
        if stamp.len() >= MAX_STAMP || stamp.chars().filter(|c| c.is_numeric()).count() < 7 {
            return None;
        }
        let stamp = stamp.replace(is_direction_mark, "");
        STAMP.is_match(&stamp).then_some((stamp, rest))
    }

    fn of(line: &str) -> Option<Self> {
        [Self::Iphone, Self::Android].into_iter().find(|phone| phone.split(line).is_some())
    }

    /// What the sender typed, without what WhatsApp added.
    fn typed(self, message: &str, has_attachment: bool) -> &str {
        let message = EDITED.find(message).map_or(message, |edited| &message[..edited.start()]);
        if self == Self::Iphone {
            let is_notice = message.starts_with(MARK) || has_attachment && message.contains(" • \u{200e}");
            let caption = message.rsplit_once(MARK).filter(|_| has_attachment).map(|(caption, _)| caption.trim_end());
            return if is_notice { "" } else { caption.unwrap_or(message) };
        }
        let (first, caption) = message.split_once('\n').unwrap_or((message, ""));
        match message.trim_matches(is_direction_mark).trim_end_matches('.') {
            notice if NOTICES.contains(&notice) => "",
            _ if ATTACHMENT.is_match(first.trim_end().trim_matches('\u{200f}')) => caption,
            _ => message,
        }
    }
}

/// The sender and the message. A notice has no sender, but may quote a group's name that has a colon.
fn split_sender(rest: &str) -> Option<(&str, &str)> {
    let colon = rest.match_indices(':').find(|&(at, _)| rest[at + 1..].starts_with([' ', '\u{a0}']))?.0;
    Some((&rest[..colon], rest[colon + 1..].strip_prefix([' ', '\u{a0}'])?))
        .filter(|(sender, _)| !sender.contains(['"', '“', '„', '«', '\n']))
}

/// The first line starts a message or a notice, and some line has a sender.
fn is_evident(head: &Head<'_>) -> bool {
    let mut lines = head.text.lines().filter(|line| !is_blank(line)).peekable();
    let Some(phone) = lines.peek().filter(|_| head.may_be_plain_text).and_then(|first| Phone::of(first)) else {
        return false;
    };
    lines.filter_map(|line| phone.split(line)).any(|(_, rest)| split_sender(rest).is_some())
}

fn open(text: Text, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    if context.options.labels == Labels::Required {
        return Err(context.file.error("this is an export from WhatsApp, which has no labels").fatal());
    }
    context.has_labels = true;
    Ok(Box::new(Chat { text, messages: 0 }))
}

struct Chat {
    text: Text,
    messages: usize,
}

impl Chat {
    /// Adds to `message` the lines before the next one.
    fn read_rest(&mut self, message: &mut String, phone: Phone) -> Result<(), Error> {
        while let Some(line) = self.text.next_line()? {
            if phone.split(&line.text).is_some() {
                self.text.held = Some(line);
                break;
            }
            if message.len() + line.text.len() > MAX_RECORD {
                return Err(self
                    .text
                    .file
                    .at(line.number)
                    .error("a message is longer than the limit of 64 MiB")
                    .fatal());
            }
            message.extend(["\n", &line.text]);
        }
        Ok(())
    }
}

impl PostReader for Chat {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        while let Some(line) = self.text.next_line()? {
            if is_blank(&line.text) {
                continue;
            }
            let place = context.file.at(line.number);
            let Some((phone, (date, rest))) =
                Phone::of(&line.text).and_then(|phone| Some((phone, phone.split(&line.text)?)))
            else {
                return Err(place.error(format!("expected a date, a time and a sender, found {}", quote(&line.text))));
            };
            if rest.split('\r').skip(1).any(|later| phone.split(later).is_some()) {
                return Err(lone_carriage_return(&place).fatal());
            }
            let mut rest = rest.to_owned();
            self.read_rest(&mut rest, phone)?;
            self.messages += 1;
            let (sender, message) = split_sender(&rest).unwrap_or_default();
            let text = phone.typed(message.trim_end(), line.text.starts_with(MARK));
            if text.trim().is_empty() {
                context.pass_over(&place);
                continue;
            }
            let mut post = Document::new(text.to_owned(), place);
            post.original = context.options.keep_lines.then(|| Original::Export.into());
            post.set_field("id", &self.messages);
            post.set_field("author", &sender.replace(is_direction_mark, ""));
            post.set_field("date", &date);
            return Ok(Some(post));
        }
        Ok(None)
    }
}
