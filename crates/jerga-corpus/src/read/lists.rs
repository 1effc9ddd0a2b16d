//! Files that hold no posts: name lists, and tables of a few columns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::table::cells::{Dialect, Row};
use super::text::Text;
use super::{Encoding, detect};
use crate::spreadsheet::unguard;
use crate::{Error, Label, Place, quote};

/// The most bytes in a name.
const MAX_NAME: usize = 1000;

/// The rows of a file that are not blank, each with its cells trimmed and no empty ones at its end.
/// Tabs part the cells; in a `.csv`, commas or semicolons may instead. Of a workbook, it reads the first sheet.
pub struct Rows {
    file: Place,
    rows: Box<dyn Iterator<Item = Result<Row, Error>> + Send>,
}

impl Rows {
    /// Opens the file at `path`.
    pub fn open(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        #[cfg(feature = "containers")]
        if let file = Place::path(path)
            && ["xlsx", "ods"].contains(&&*detect::extension(file.name()))
        {
            let workbook = std::fs::File::open(path).map_err(|error| file.error(error))?;
            return Ok(Self {
                rows: Box::new(crate::formats::first_sheet(workbook, &file)?.into_iter().map(Ok)),
                file,
            });
        }
        let mut text = Text::open(path, encoding)?;
        let mut separator = '\t';
        if detect::extension(text.file.name()) == "csv" {
            let head = text.head()?;
            let is_in_every_row =
                |&c: &char| head.lines().take(20).all(|line| line.trim().is_empty() || line.contains(c));
            separator = ['\t', ';'].into_iter().find(is_in_every_row).unwrap_or(',');
        }
        let file = text.file.clone();
        let rows = std::iter::from_fn(move || Dialect::Quoted(separator).row(&mut text).transpose());
        Ok(Self { file, rows: Box::new(rows) })
    }
}

impl Iterator for Rows {
    type Item = Result<(Place, Vec<String>), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let row = match self.rows.next()? {
                Ok(row) if row.is_blank() => continue,
                Ok(row) => row,
                Err(error) => return Some(Err(error)),
            };
            let plain = |cell: &String| unguard(cell).unwrap_or(cell).trim().to_owned();
            let mut cells: Vec<String> = row.cells.iter().map(plain).collect();
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            if !cells.is_empty() {
                return Some(Ok((self.file.at(row.line), cells)));
            }
        }
    }
}

/// A line of a name list.
#[derive(Clone, Debug)]
pub struct Name {
    /// The name as written.
    pub text: String,
    /// The type in its second column, or else the name of its file.
    pub label: Label,
    /// Whether the type was in a second column.
    pub is_explicit: bool,
    /// Where it is written.
    pub place: Place,
}

impl Name {
    /// Refuses a name that is blank or too long.
    pub fn new(text: &str, label: Label, is_explicit: bool, place: Place) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Err(place.error("a name is blank"));
        }
        if text.len() > MAX_NAME {
            return Err(place.error(format!("a name is at most {MAX_NAME} bytes: {}", quote(text))));
        }
        Ok(Self { text: text.trim().to_owned(), label, is_explicit, place })
    }
}

/// Names by type.
#[derive(Clone, Debug, Default)]
pub struct Lists(pub Vec<Name>);

impl Lists {
    /// Reads one list, or every `.txt`, `.tsv` and `.csv` of a folder. A line is a name, and perhaps
    /// its type in a second column. A first line that reads `name` and then more is a header.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        let place = Place::path(path);
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            files = listed.map_err(|error| place.error(error))?;
            files.retain(|file| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                !name.starts_with('.') && ["txt", "tsv", "csv"].contains(&&*detect::extension(&name))
            });
            files.sort();
            if files.is_empty() {
                let error = place.error("this folder holds no name list");
                return Err(error.hint("a list is a file such as person.txt, with a name a line"));
            }
        }
        let mut lists = Self::default();
        files.iter().try_for_each(|file| lists.add(file, encoding))?;
        Ok(lists)
    }

    /// The names of all the files and folders at `paths`.
    pub fn read_all(paths: &[PathBuf], encoding: Encoding) -> Result<Self, Error> {
        let each: Vec<Self> = paths.iter().map(|path| Self::read(path, encoding)).collect::<Result<_, _>>()?;
        Ok(Self(each.into_iter().flat_map(|lists| lists.0).collect()))
    }

    fn add(&mut self, path: &Path, encoding: Encoding) -> Result<(), Error> {
        let plain = detect::uncompressed(path);
        let of_file = plain.file_stem().unwrap_or_default().to_string_lossy().parse::<Label>();
        for (number, row) in Rows::open(path, encoding)?.enumerate() {
            let (place, cells) = row?;
            let (text, label) = match &cells[..] {
                [first, _] if number == 0 && ["name", "text"].contains(&&*first.to_lowercase()) => continue,
                [text] => (text, of_file.clone()),
                [text, label] if !text.is_empty() => (text, label.parse()),
                _ => {
                    let found = quote(&cells.join("\t"));
                    return Err(place.error(format!("expected a name, or a name and its type, found {found}")));
                }
            };
            let label = label.map_err(|message| place.error(message))?;
            self.0.push(Name::new(text, label, cells.len() == 2, place)?);
        }
        Ok(())
    }

    /// The names of each type.
    pub fn by_label(&self) -> BTreeMap<&Label, Vec<&str>> {
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        self.0.iter().for_each(|name| lists.entry(&name.label).or_default().push(&*name.text));
        lists
    }

    /// The names that have each [key](jerga_text::names::key), in the order of the keys.
    pub fn by_key(&self) -> Vec<(String, Vec<&Name>)> {
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        self.0.iter().for_each(|name| keys.entry(jerga_text::names::key(&name.text)).or_default().push(name));
        keys.into_iter().collect()
    }
}
