//! Walks a JSON store's directories for what a killed host has left behind.
//!
//! The directory of a pool or a history may hold a user's files, and those of other games. So a file counts
//! only if it has a name that the library gives, and never where it could be another game's.

use std::fs::{self, DirEntry, File, ReadDir};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::library::store::interface::{RecordKind, StoreError, StoreResult};

/// The entries that one call looks at, so that other work waits only for milliseconds.
const ENTRIES_AT_ONCE: usize = 500;

/// The extension of a file that has been set aside.
pub(super) const ORPHAN: &str = "orphan";
const ORPHANS_KEPT: Duration = Duration::from_secs(30 * 86_400);

pub(super) fn failed(doing: &str, path: &Path, error: io::Error) -> StoreError {
    StoreError(format!("cannot {doing} {}: {error}", path.display()))
}

/// Whether records of this kind are of use only while another names them.
pub(super) fn can_be_orphan(kind: RecordKind) -> bool {
    matches!(
        kind,
        RecordKind::Artifact | RecordKind::PoolArtifact | RecordKind::Replay
    )
}

/// Renames the file, or deletes it if that was done long ago. Says whether it renamed it.
pub(super) fn set_aside(path: &Path) -> io::Result<bool> {
    let aside = path.with_extension(ORPHAN);
    if path.try_exists()? {
        File::options()
            .write(true)
            .open(path)?
            .set_modified(SystemTime::now())?;
        return fs::rename(path, aside).map(|()| true);
    }
    if aside.try_exists()?
        && aside
            .metadata()?
            .modified()?
            .elapsed()
            .is_ok_and(|age| age > ORPHANS_KEPT)
    {
        fs::remove_file(aside)?;
    }
    Ok(false)
}

#[derive(Default)]
pub(super) struct Scan {
    game: String,
    /// The last one is being read.
    folders: Vec<Folder>,
}

struct Folder {
    kind: RecordKind,
    path: PathBuf,
    /// What the keys of its files start with.
    prefix: String,
    entries: Option<ReadDir>,
}

/// Whether the library could have given a record this key.
fn is_own_key(kind: RecordKind, key: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match kind {
        RecordKind::Key => key == "commanders",
        RecordKind::Artifact => {
            matches!(key.split('/').collect::<Vec<_>>()[..], [_, _, version] if is_number(version))
        }
        RecordKind::PoolArtifact => key.strip_prefix("pol_").is_some_and(is_number),
        RecordKind::Replay => key
            .strip_prefix("m_")
            .is_some_and(|id| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit())),
        _ => true,
    }
}

/// Every game that has opened a shared directory has a folder of its own under `records` or `publishers`.
fn is_shared_with_another_game(kind: RecordKind, path: &Path, game: &str) -> io::Result<bool> {
    let games = match kind {
        RecordKind::PoolArtifact => path.join("publishers"),
        RecordKind::Replay => path.join("records"),
        _ => return Ok(false),
    };
    // Without a folder for this game, the directory is inside a `dataDir`, where each game has its own.
    if !games.join(game).is_dir() {
        return Ok(false);
    }
    for entry in fs::read_dir(games)? {
        if entry?.file_name() != game {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Scan {
    pub fn new(dirs: impl Iterator<Item = (RecordKind, PathBuf)>, game: &str) -> Self {
        let folder = |(kind, path)| Folder {
            kind,
            path,
            prefix: String::new(),
            entries: None,
        };
        Self {
            game: game.into(),
            folders: dirs.map(folder).collect(),
        }
    }

    /// Deletes some temporary files, and gives some keys of artifacts, replays and matches. `None` at the end.
    pub fn next_keys(&mut self) -> StoreResult<Option<Vec<(RecordKind, String)>>> {
        if self.folders.is_empty() {
            return Ok(None);
        }
        let mut keys = Vec::new();
        let mut left = ENTRIES_AT_ONCE;
        while left > 0
            && let Some(folder) = self.folders.pop()
        {
            let path = folder.path.clone();
            match self.read_some(folder, &mut left, &mut keys) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(failed("sweep", &path, error));
                }
                _ => {}
            }
        }
        Ok(Some(keys))
    }

    fn read_some(
        &mut self,
        mut folder: Folder,
        left: &mut usize,
        keys: &mut Vec<(RecordKind, String)>,
    ) -> io::Result<()> {
        let mut entries = folder
            .entries
            .take()
            .map_or_else(|| fs::read_dir(&folder.path), Ok)?;
        let found: Vec<DirEntry> = entries.by_ref().take(*left).collect::<Result<_, _>>()?;
        *left -= found.len();
        // Asked after the reading, since a game makes its folder before it writes any file.
        if is_shared_with_another_game(folder.kind, &folder.path, &self.game)? {
            return Ok(());
        }
        for entry in found {
            let key = format!("{}{}", folder.prefix, entry.file_name().to_string_lossy());
            match key
                .rsplit_once('.')
                .filter(|(key, _)| is_own_key(folder.kind, key))
            {
                Some((_, "tmp")) => fs::remove_file(entry.path())?,
                Some((key, "json" | ORPHAN))
                    if can_be_orphan(folder.kind) || folder.kind == RecordKind::Match =>
                {
                    keys.push((folder.kind, key.into()));
                }
                _ if folder.kind == RecordKind::Artifact
                    && key.matches('/').count() < 2
                    && entry.file_type()?.is_dir() =>
                {
                    self.folders.push(Folder {
                        kind: folder.kind,
                        path: entry.path(),
                        prefix: key + "/",
                        entries: None,
                    });
                }
                _ => {}
            }
        }
        if *left == 0 {
            self.folders.push(Folder {
                entries: Some(entries),
                ..folder
            });
        }
        Ok(())
    }
}
