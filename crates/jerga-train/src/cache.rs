//! Keeps on disk what is slow to work out for each post: an encoder's states, and a teacher's labels.
//!
//! A file holds up to a thousand posts, found by their words. So any run that has some of the same posts
//! reuses them, and an interrupted one loses seconds.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use jerga::internal::{Archive, Known, post_key};
use jerga_corpus::count;
use jerga_kernels::Tensor;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::Chore;

const FILE_POSTS: usize = 1000;
const ENDING: &str = "jerga-cache";

/// The folder that a user's programs keep their caches in.
pub(crate) fn user_cache() -> PathBuf {
    let given = std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    given.map_or_else(|| std::env::home_dir().unwrap_or_else(std::env::temp_dir).join(".cache"), PathBuf::from)
}

/// A folder of results.
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    keys: Vec<u64>,
}

impl Cache {
    /// The usual limit, in megabytes.
    pub const MEGABYTES: u32 = 4000;

    /// A cache of at most that many `megabytes` in `folder`, or in the user's cache folder.
    pub fn new(folder: Option<PathBuf>, megabytes: u32) -> Self {
        Self { folder: folder.unwrap_or_else(|| user_cache().join("jerga")), limit: u64::from(megabytes) * 1_000_000 }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|ending| ending == ENDING))
    }

    /// What the files of one `kind` hold of the `wanted` posts. A damaged file is as good as none.
    fn find(&self, kind: &str, wanted: &HashSet<u64>) -> Known {
        let mut known = Known::new();
        for path in
            self.files().filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(kind)))
        {
            let is_new = |key: &u64| wanted.contains(key) && !known.contains_key(key);
            let useful = Archive::<Header>::peek(&path).is_some_and(|header| header.keys.iter().any(is_new));
            if let Some(Archive { header: Header { keys }, mut tensors }) =
                useful.then(|| Archive::load(&path).ok()).flatten()
            {
                let posts = keys.into_iter().enumerate().filter(|(_, key)| wanted.contains(key));
                known.extend(posts.filter_map(|(number, key)| Some((key, tensors.remove(&number.to_string())?))));
                // The time only orders files for eviction, so a cache that is read-only still serves.
                let _ = File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
        known
    }

    /// Adds a file, and deletes those that were used longest ago until the rest are within the limit.
    fn keep(&self, kind: &str, keys: Vec<u64>, values: &[Tensor]) -> Result<(), String> {
        let path = self.folder.join(format!("{kind}-{:016x}.{ENDING}", xxh3_64(bytemuck::cast_slice(&keys))));
        let tensors = values.iter().enumerate().map(|(number, tensor)| (number.to_string(), tensor.clone())).collect();
        fs::create_dir_all(&self.folder).map_err(|error| format!("{}: {error}", self.folder.display()))?;
        Archive { header: Header { keys }, tensors }.save(&path).map_err(|error| error.to_string())?;
        let dated = |path: PathBuf| path.metadata().ok().map(|file| ((file.modified().ok(), path), file.len()));
        let mut size = 0;
        for ((_, path), bytes) in self.files().filter_map(dated).collect::<BTreeMap<_, _>>().into_iter().rev() {
            size += bytes;
            if size > self.limit {
                // Another run may have deleted it.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// A tensor for each of `posts`, from the cache or else from `compute`. `maker` tells one `compute` from
    /// another, and `what` is the results' name in messages.
    pub(crate) fn fill(
        &self,
        (what, maker): (&str, &str),
        posts: &[Vec<&str>],
        report: &mut dyn FnMut(Chore),
        mut compute: impl FnMut(&[Vec<&str>]) -> Vec<Tensor>,
    ) -> Known {
        let kind = format!("{:032x}", xxh3_128(format!("{} {what} {maker}", env!("CARGO_PKG_VERSION")).as_bytes()));
        let mut wanted: HashSet<u64> = posts.iter().map(|post| post_key(post)).collect();
        let (mut known, distinct) = (self.find(&kind, &wanted), wanted.len());
        let is_missing = |post: &&Vec<&str>| wanted.remove(&post_key(post)) && !known.contains_key(&post_key(post));
        let missing: Vec<_> = posts.iter().filter(is_missing).cloned().collect();
        report(Chore::Note(format!(
            "{what}: {}, {} of them in the cache",
            count(distinct, "post"),
            jerga_corpus::thousands(known.len())
        )));
        let size = |posts: &[Vec<&str>]| posts.iter().map(|post| post.len() as u64).sum::<u64>();
        let (mut done, total, mut writable) = (0, size(&missing), self.limit > 0);
        for posts in missing.chunks(FILE_POSTS) {
            report(Chore::Progress { done, total });
            let (keys, values): (Vec<_>, _) = (posts.iter().map(|post| post_key(post)).collect(), compute(posts));
            if writable && let Err(error) = self.keep(&kind, keys.clone(), &values) {
                report(Chore::Warning(format!(
                    "{error}\nhint: this run goes on with no cache; --cache DIR gives it another"
                )));
                writable = false;
            }
            known.extend(keys.into_iter().zip(values));
            done += size(posts);
        }
        report(Chore::Progress { done, total });
        known
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The posts that had to be worked out.
    fn fill(cache: &Cache, maker: &str, posts: &[&str]) -> Vec<String> {
        let (posts, mut computed): (Vec<_>, _) = (posts.iter().map(|&post| vec![post]).collect(), Vec::new());
        let value = |post: &Vec<&str>| Tensor::from_floats(&[post[0].len() as f32; 1000], &[1000]);
        let known = cache.fill(("lengths", maker), &posts, &mut |_| (), |posts| {
            computed.extend(posts.iter().map(|post| post.concat()));
            posts.iter().map(value).collect()
        });
        assert!(posts.iter().all(|post| known[&post_key(post)].bytes() == value(post).bytes()));
        computed
    }

    #[test]
    fn a_post_is_worked_out_once_for_each_maker_unless_its_file_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().into()), 1);
        assert_eq!(fill(&cache, "one", &["a", "bb", "a"]), ["a", "bb"]);
        assert_eq!(fill(&cache, "one", &["ccc", "bb"]), ["ccc"]);
        assert_eq!(fill(&cache, "two", &["bb"]), ["bb"]);
        cache.files().for_each(|path| fs::write(&path, [&fs::read(&path).unwrap()[..500], b"x"].concat()).unwrap());
        assert_eq!(fill(&cache, "one", &["a"]), ["a"]);
    }

    #[test]
    fn the_files_that_were_used_longest_ago_make_room_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), vec![0; 20_000]).unwrap();
        let cache = Cache { folder: folder.path().into(), limit: 10_000 };
        for post in ["a", "b", "a", "c"] {
            fill(&cache, "one", &[post]);
            // Some file systems count whole seconds.
            for file in cache.files().map(|path| File::options().append(true).open(path).unwrap()) {
                file.set_modified(file.metadata().unwrap().modified().unwrap() - std::time::Duration::from_secs(9))
                    .unwrap();
            }
        }
        assert_eq!(fill(&cache, "one", &["a", "b", "c"]), ["b"]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
