//! Keeps on disk what is slow to compute for each post: an encoder's states, and a teacher's labels.
//!
//! A file holds up to a thousand posts, found by their words. So any run that has some of the same posts
//! reuses them, and an interrupted one loses seconds.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use jerga_hub::user_cache;
use jerga_kernels::Tensor;
use jerga_model::{Archive, Cause, Fingerprint, PostTensors, post_key};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Event, Monitor, Task, Warning};

const POSTS_IN_A_FILE: usize = 1000;
const EXTENSION: &str = "jerga-cache";

/// A folder for an encoder's states and a teacher's labels.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    /// In bytes.
    limit: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    /// The key of each post. Its tensor is named after its place here.
    keys: Vec<u64>,
}

impl Default for Cache {
    fn default() -> Self {
        Self::new(None, Self::DEFAULT_MEGABYTES)
    }
}

impl Cache {
    /// The default limit.
    pub const DEFAULT_MEGABYTES: u32 = 4000;

    /// A cache of at most that many `megabytes` in `folder`, or else in `jerga` in the user's cache folder, such as
    /// `~/.cache`. With 0, nothing is written.
    pub fn new(folder: Option<PathBuf>, megabytes: u32) -> Self {
        Self { folder: folder.unwrap_or_else(|| user_cache().join("jerga")), limit: u64::from(megabytes) * 1_000_000 }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|found| found == EXTENSION))
    }

    /// What the files whose names start with `prefix` hold of the `wanted` posts. A damaged file is as good as none.
    fn find(&self, prefix: &str, wanted: &HashSet<u64>) -> PostTensors {
        let mut found = PostTensors::new();
        let has_prefix =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix));
        for path in self.files().filter(has_prefix) {
            let is_new = |key: &u64| wanted.contains(key) && !found.contains_key(key);
            if !Archive::<Header>::read_header(&path).is_some_and(|header| header.keys.iter().any(is_new)) {
                continue;
            }
            let Ok(Archive { header: Header { keys }, tensors }) = Archive::load(&path) else { continue };
            for (number, key) in keys.into_iter().enumerate().filter(|(_, key)| wanted.contains(key)) {
                found.extend(tensors.get(&number.to_string()).map(|tensor| (key, tensor.detached())));
            }
            // The time only orders files for eviction, so a cache that is read-only still serves.
            let _ = File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        found
    }

    fn store(&self, prefix: &str, keys: Vec<u64>, values: &[Tensor]) -> Result<(), jerga_model::Error> {
        let path = self.folder.join(format!("{prefix}-{:016x}.{EXTENSION}", xxh3_64(bytemuck::cast_slice(&keys))));
        let tensors = values.iter().enumerate().map(|(number, tensor)| (number.to_string(), tensor.clone())).collect();
        fs::create_dir_all(&self.folder).map_err(|error| Cause::Io(error).at(&self.folder))?;
        Archive { header: Header { keys }, tensors }.save(&path)?;
        self.evict();
        Ok(())
    }

    /// Deletes the files that were used longest ago until the rest are within the limit.
    fn evict(&self) {
        let dated = |path: PathBuf| path.metadata().ok().map(|file| ((file.modified().ok(), path), file.len()));
        let oldest_first: BTreeMap<_, _> = self.files().filter_map(dated).collect();
        let mut size = 0;
        for ((_, path), bytes) in oldest_first.into_iter().rev() {
            size += bytes;
            if size > self.limit {
                // Another run may have deleted it.
                let _ = fs::remove_file(path);
            }
        }
    }

    /// A tensor for each of `posts`, from the cache or else from `compute`. `key` is a hash of all that the results
    /// depend on, besides the posts.
    pub(crate) fn get_or_compute(
        &self,
        task: Task,
        key: u128,
        posts: &[Vec<&str>],
        monitor: &Monitor<'_>,
        mut compute: impl FnMut(&[Vec<&str>]) -> Result<Vec<Tensor>, Error>,
    ) -> Result<PostTensors, Error> {
        let prefix = format!("{:032x}", Fingerprint::of(&(env!("CARGO_PKG_VERSION"), key)));
        let mut wanted: HashSet<u64> = posts.iter().map(|post| post_key(post)).collect();
        let mut results = self.find(&prefix, &wanted);
        monitor.send(Event::CacheLookup { task, posts: wanted.len(), cached: results.len() });

        let is_missing = |post: &&Vec<&str>| wanted.remove(&post_key(post)) && !results.contains_key(&post_key(post));
        let missing: Vec<_> = posts.iter().filter(is_missing).cloned().collect();
        let words = |posts: &[Vec<&str>]| posts.iter().map(|post| post.len() as u64).sum::<u64>();
        let total = words(&missing);
        let mut done = 0;
        let mut is_writable = self.limit > 0;
        for posts in missing.chunks(POSTS_IN_A_FILE) {
            monitor.progress(task, done, total);
            let keys: Vec<u64> = posts.iter().map(|post| post_key(post)).collect();
            let values = compute(posts)?;
            if is_writable && let Err(error) = self.store(&prefix, keys.clone(), &values) {
                monitor.warn(Warning::CacheNotWritten(error.to_string()));
                is_writable = false;
            }
            results.extend(keys.into_iter().zip(values));
            done += words(posts);
        }
        if total > 0 {
            monitor.progress(task, done, total);
        }
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The posts that had to be computed.
    fn computed(cache: &Cache, key: u128, posts: &[&str]) -> Vec<String> {
        let posts: Vec<_> = posts.iter().map(|&post| vec![post]).collect();
        let mut computed = Vec::new();
        let value = |post: &Vec<&str>| Tensor::from_floats(&[post[0].len() as f32; 1000], &[1000]);
        let results = cache.get_or_compute(Task::EncoderStates, key, &posts, &Monitor::silent(), |posts| {
            computed.extend(posts.iter().map(|post| post.concat()));
            Ok(posts.iter().map(value).collect())
        });
        let results = results.unwrap();
        assert!(posts.iter().all(|post| results[&post_key(post)].bytes() == value(post).bytes()));
        computed
    }

    #[test]
    fn a_post_is_computed_once_for_each_key_unless_its_file_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().into()), 1);
        assert_eq!(computed(&cache, 1, &["a", "bb", "a"]), ["a", "bb"]);
        assert_eq!(computed(&cache, 1, &["ccc", "bb"]), ["ccc"]);
        assert_eq!(computed(&cache, 2, &["bb"]), ["bb"]);
        cache.files().for_each(|path| fs::write(&path, [&fs::read(&path).unwrap()[..500], b"x"].concat()).unwrap());
        assert_eq!(computed(&cache, 1, &["a"]), ["a"]);
    }

    #[test]
    fn the_files_that_were_used_longest_ago_make_room_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), vec![0; 20_000]).unwrap();
        let cache = Cache { folder: folder.path().into(), limit: 10_000 };
        for post in ["a", "b", "a", "c"] {
            computed(&cache, 1, &[post]);
            // Some file systems count whole seconds.
            for file in cache.files().map(|path| File::options().append(true).open(path).unwrap()) {
                file.set_modified(file.metadata().unwrap().modified().unwrap() - std::time::Duration::from_secs(9))
                    .unwrap();
            }
        }
        assert_eq!(computed(&cache, 1, &["a", "b", "c"]), ["b"]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
