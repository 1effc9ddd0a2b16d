//! Expands `*` in file names, which the shells of Windows leave to the program.

use std::ffi::{OsStr, OsString};

use glob::{MatchOptions, Pattern, glob_with};

/// The files that `argument` matches, sorted. Only `*` is special: `?` and brackets are common in names and in text.
fn matches(argument: &OsStr) -> Option<Vec<OsString>> {
    let argument = argument.to_str().filter(|argument| argument.contains('*'))?;
    let pattern = argument.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
    let options = MatchOptions { case_sensitive: false, require_literal_leading_dot: true, ..MatchOptions::new() };
    let paths = glob_with(&pattern, options).ok()?.map(|path| Some(path.ok()?.into_os_string()));
    paths.collect::<Option<Vec<_>>>().filter(|paths| !paths.is_empty())
}

/// `arguments`, with each that matches files replaced by those. The post that follows `--text` is left alone.
pub(crate) fn expand(arguments: Vec<OsString>) -> Vec<OsString> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let is_post = expanded.last().is_some_and(|flag| flag == "--text");
        match matches(&argument).filter(|_| !is_post) {
            Some(paths) => expanded.extend(paths),
            None => expanded.push(argument),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_files_but_not_in_a_post() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).into_os_string();
        for name in ["b [1].csv", "a [1].csv", ".hidden [1].csv", "c.txt"] {
            std::fs::write(path(name), "").unwrap();
        }
        let untouched = vec![path("*.json"), "--text".into(), path("*.txt")];
        let expanded = expand([vec![path("* [1].csv")], untouched.clone()].concat());
        assert_eq!(expanded, [vec![path("a [1].csv"), path("b [1].csv")], untouched].concat());
    }
}
