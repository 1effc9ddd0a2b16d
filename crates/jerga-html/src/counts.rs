//! Counts of names as a page: a table with bars, and for each name a chart, its variants and some posts.

use jerga_corpus::{count, thousands};
use jerga_mentions::count::{Counts, Row};
use maud::{Markup, html};

use crate::{COLOURS, View, opening};

/// How many names the first chart compares.
const CHARTED: usize = 5;
/// The most groups in a chart. Of more, it has those with most mentions.
const MAX_GROUPS: usize = 400;

/// The groups that the charts show, in order.
fn charted_groups(counts: &Counts) -> Vec<&String> {
    let mut groups: Vec<&String> = counts.groups.iter().collect();
    groups.sort_by_cached_key(|group| {
        std::cmp::Reverse(counts.entities.iter().map(|row| row.mentions_in(group)).sum::<usize>())
    });
    groups.truncate(MAX_GROUPS);
    groups.sort();
    groups
}

/// A bar for each of `rows` in each of `groups`. Its labels are outside the drawing, so that they keep their size.
fn chart(rows: &[(&Row, String)], groups: &[&String]) -> Markup {
    let highest =
        rows.iter().flat_map(|(row, _)| groups.iter().map(|group| row.mentions_in(group))).max().unwrap_or(0).max(1);
    let group_width = rows.len() + 1;
    let named: Vec<&String> = match groups.len() {
        0..=6 => groups.to_vec(),
        count => vec![groups[0], groups[count / 2], groups[count - 1]],
    };
    html! {
        figure {
            figcaption.aside { "The highest bar is " (count(highest, "mention")) "." }
            svg.chart viewBox={ "0 0 " (group_width * groups.len()) " " (highest) } preserveAspectRatio="none" role="img" aria-label="Mentions in each group" {
                @for (place, group) in groups.iter().enumerate() {
                    @for (number, (row, colour)) in rows.iter().enumerate().filter(|(_, (row, _))| row.mentions_in(group) > 0) {
                        @let mentions = row.mentions_in(group);
                        rect class=(colour) x={ (place * group_width + number) ".5" } y=(highest - mentions) width="1" height=(mentions) {
                            title { (row.name) ", " (group) ": " (thousands(mentions)) }
                        }
                    }
                }
            }
            div.axis.aside.every[groups.len() <= 6] { @for group in named { bdi { (group) } } }
        }
    }
}

/// A whole page on `counts`, with a line of `summary`.
pub fn counts(counts: &Counts, summary: &str) -> String {
    let view = View::new(counts.entities.iter().map(|row| &row.label).collect::<std::collections::BTreeSet<_>>());
    let groups = charted_groups(counts);
    let most = counts.entities.first().map_or(1, |row| row.mentions);
    let leading: Vec<_> =
        counts.entities.iter().take(CHARTED).zip((0..COLOURS).map(|colour| format!("c{colour}"))).collect();
    let page = html! {
        (opening("Who and what is mentioned"))
        p.aside { (summary) }
        @if !groups.is_empty() {
            p { @for (row, colour) in &leading { mark class=(colour) { bdi { (row.name) } } " " } }
            (chart(&leading, &groups))
        }
        div.wide { table #counts {
            thead { tr { th { "name" } th { "type" } th { "mentions" } th { "posts" } th {} } }
            @for (number, row) in counts.entities.iter().enumerate() {
                tr {
                    th { a href={ "#name-" (number) } { bdi { (row.name) } } }
                    td { mark class=(view.colour(&row.label)) { bdi { (row.label) } } }
                    td { (thousands(row.mentions)) }
                    td { (thousands(row.posts)) }
                    td { meter value=(row.mentions) max=(most) {} }
                }
            }
        } }
        @for (number, row) in counts.entities.iter().enumerate() {
            h2 id={ "name-" (number) } { bdi { (row.name) } @if let Some(id) = &row.id { " " small { (id) } } }
            p.aside { (count(row.mentions, "mention")) " in " (count(row.posts, "post")) ", as " (row.variants_text(Row::LISTED_VARIANTS)) }
            @if !groups.is_empty() { (chart(&[(row, view.colour(&row.label))], &groups)) }
            @for example in &row.examples { (view.post(example, false)) }
        }
    };
    page.into_string()
}
