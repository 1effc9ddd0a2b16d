//! Tells code, markup and tables from a file with a post a line.

use super::text::is_blank;

const CODE: &[&str] = &["py", "js", "ts", "r", "sql", "sh", "css", "yaml", "yml", "toml", "ipynb", "java", "php", "rs"];
const MARKUP: &[&str] = &["html", "htm", "xhtml", "xml", "xmi", "rss", "svg", "rtf", "tex", "srt", "vtt"];
const MARKUP_STARTS: &[&str] = &["<?xml", "<!doctype", "<html", "{\\rtf"];

/// How many lines are looked at.
const LINES: usize = 200;

/// Whether there are some `lines`, and `separator` cuts them all alike. In prose, a space follows a comma.
fn is_table(lines: &[&str], separator: char) -> bool {
    let cuts = |line: &&str| {
        let outside_quotes = line.split('"').step_by(2);
        let cuts_in = |part: &str| part.split(separator).skip(1).filter(|cell| !cell.starts_with(' ')).count();
        outside_quotes.map(cuts_in).sum::<usize>()
    };
    let first = lines.first().map_or(0, cuts);
    lines.len() > 1 && first > 0 && 5 * lines.iter().filter(|line| cuts(line) == first).count() >= 4 * lines.len()
}

/// What the file that has this `extension` and starts with `head` is, if it is plainly not a post a line.
pub(super) fn recognise(extension: &str, head: &str) -> Option<&'static str> {
    let lines: Vec<&str> = head.lines().filter(|line| !is_blank(line)).take(LINES).collect();
    let first = lines.first()?.trim().to_lowercase();
    let most = |test: fn(&str) -> bool| 2 * lines.iter().filter(|line| test(line.trim())).count() > lines.len();
    if MARKUP.contains(&extension)
        || MARKUP_STARTS.iter().any(|start| first.starts_with(start))
        || most(|line| line.starts_with('<') && line.ends_with('>'))
    {
        return Some("markup");
    }
    if CODE.contains(&extension) || first.starts_with("#!/") || most(|line| line.ends_with([';', '{', '}', '['])) {
        return Some("code");
    }
    ['\t', ',', ';', '|'].into_iter().any(|separator| is_table(&lines, separator)).then_some("a table")
}
