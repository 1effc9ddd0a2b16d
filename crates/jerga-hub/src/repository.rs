//! One model on the hub, and its folder in the cache.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::client::RemoteFile;
use crate::{HubError, Settings, Watcher};

const COMMIT_LENGTH: usize = 40;
/// Every model has it, so it is the file whose commit is asked for.
const CONFIG: &str = "config.json";

pub(crate) fn is_hexadecimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether `part` is safe both in an address and in a path.
fn is_plain(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Does `work` once the folder of `path` exists.
fn in_new_folder<T>(path: &Path, work: impl FnOnce() -> io::Result<T>) -> Result<T, HubError> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| work()).map_err(|cause| HubError::Download { path: path.to_owned(), cause })
}

/// One revision of a model. Once the cache has a file, the hub is not asked for it again.
pub struct Repository {
    name: String,
    revision: String,
    commit: OnceCell<String>,
    folder: PathBuf,
    settings: Settings,
}

impl Repository {
    /// The model called `name`, if that is `NAME` or `OWNER/NAME`, perhaps with `@` and a branch, a tag or a commit.
    pub fn new(name: &str, settings: Settings) -> Option<Self> {
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let folder = settings.cache.join(format!("models--{}", name.replace('/', "--")));
        let is_valid = name.splitn(2, '/').chain(revision.split('/')).all(is_plain);
        is_valid.then(|| Self {
            name: name.into(),
            revision: revision.into(),
            commit: OnceCell::new(),
            folder,
            settings,
        })
    }

    /// `OWNER/NAME`
    pub fn name(&self) -> &str {
        &self.name
    }

    fn remote<'a>(
        &'a self,
        revision: &'a str,
        file: &'a str,
        watcher: &'a dyn Watcher,
    ) -> Result<RemoteFile<'a>, HubError> {
        if self.settings.is_offline {
            return Err(HubError::Offline { file: file.into(), cache: self.folder.clone() });
        }
        Ok(RemoteFile { settings: &self.settings, repository: &self.name, revision, file, watcher })
    }

    /// The commit that its files come from: the one that the revision stood for when the cache first had it.
    pub fn commit(&self, watcher: &dyn Watcher) -> Result<&str, HubError> {
        if let Some(commit) = self.commit.get() {
            return Ok(commit);
        }
        let reference = self.folder.join("refs").join(&self.revision);
        let commit = if self.revision.len() == COMMIT_LENGTH && is_hexadecimal(&self.revision) {
            self.revision.clone()
        } else if let Some(commit) = fs::read_to_string(&reference).ok().filter(|commit| is_hexadecimal(commit)) {
            commit
        } else {
            let commit = self.remote(&self.revision, CONFIG, watcher)?.commit()?;
            // Under another name first, so that no other process reads a part of it.
            let draft = reference.with_added_extension(std::process::id().to_string());
            in_new_folder(&reference, || fs::write(&draft, &commit).and_then(|()| fs::rename(&draft, &reference)))?;
            commit
        };
        Ok(self.commit.get_or_init(|| commit))
    }

    /// Where the first of `files` that it has is. One in the cache comes before any that would be downloaded.
    pub fn first_of(&self, files: &[&str], watcher: &dyn Watcher) -> Result<PathBuf, HubError> {
        let commit = self.commit(watcher)?;
        let snapshot = self.folder.join("snapshots").join(commit);
        let candidates = || files.iter().filter(|file| is_plain(file));
        if let Some(path) = candidates().map(|file| snapshot.join(file)).find(|path| path.exists()) {
            return Ok(path);
        }
        for file in candidates() {
            let path = snapshot.join(file);
            match self.download(&self.remote(commit, file, watcher)?, &path) {
                Err(HubError::NoFile(_)) => {}
                result => return result.map(|()| path),
            }
        }
        Err(HubError::NoFile(files.join(" or ")))
    }

    /// What has come so far stays in the cache, so a later run goes on from there. Processes take turns.
    fn download(&self, remote: &RemoteFile<'_>, path: &Path) -> Result<(), HubError> {
        let draft = self.folder.join("blobs").join(format!("{}-{}.incomplete", remote.revision, remote.file));
        let lock_path = draft.with_extension("lock");
        let _lock = in_new_folder(&lock_path, || File::create(&lock_path).and_then(|lock| lock.lock().map(|()| lock)))?;
        if path.exists() {
            return Ok(());
        }
        let mut partial =
            in_new_folder(&draft, || File::options().create(true).write(true).truncate(false).open(&draft))?;
        remote.download(&mut partial, &draft)?;
        drop(partial);
        in_new_folder(path, || fs::rename(&draft, path))
    }
}
