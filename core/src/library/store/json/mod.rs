//! A store of JSON files, for one process at a time. Each file is replaced whole, or not at all.

mod scan;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::scan::{ORPHAN, Scan, can_be_orphan, failed, set_aside};
use super::interface::{HANDOVER, RecordKind, Store, StoreError, StoreResult, Write};
use crate::process::platform::{create_private_dir, create_private_file, sync_dir};

/// One file for each record, so that the cost of a write does not depend on how many there are.
pub struct JsonStore {
    root: PathBuf,
    /// Whether `root` has a directory for each of commanders, pool and history, and in those for each game.
    is_data_dir: bool,
    game: String,
    locks: Vec<File>,
    scan: Scan,
}

/// Owners whose names differ only in case must not share a file on macOS or Windows.
fn file_stem(key: &str) -> String {
    let mut stem = String::new();
    for char in key.chars() {
        if char.is_ascii_uppercase() {
            stem.push('!');
        }
        stem.push(char.to_ascii_lowercase());
    }
    stem
}

/// The reverse of [`file_stem`].
fn key_of(stem: &str) -> String {
    let mut parts = stem.split('!');
    let mut key = parts.next().unwrap_or_default().to_owned();
    for mut part in parts.map(str::chars) {
        if let Some(first) = part.next() {
            key.push(first.to_ascii_uppercase());
        }
        key.extend(part);
    }
    key
}

fn create_dirs(dir: &Path) -> io::Result<()> {
    let Some(parent) = dir.parent().filter(|_| !dir.is_dir()) else {
        return Ok(());
    };
    create_dirs(parent)?;
    match create_private_dir(dir) {
        Err(_) if dir.is_dir() => Ok(()),
        created => created.and_then(|()| sync_dir(parent)),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    let temporary = path.with_extension("tmp");
    create_dirs(dir)?;
    let written = create_private_file(&temporary).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    written
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    sync_dir(dir)
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.and_then(|()| sync_dir(path.parent().unwrap_or(path))),
    }
}

fn read(kind: RecordKind, path: &Path) -> StoreResult<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        // What is not text is passed on as damaged, so that the rest of the history can still be read.
        Err(error)
            if error.kind() == ErrorKind::InvalidData
                && matches!(kind, RecordKind::Match | RecordKind::Index) =>
        {
            Ok(Some(String::new()))
        }
        read => read.map(Some).map_err(|error| failed("read", path, error)),
    }
}

fn lock(dir: &Path) -> StoreResult<File> {
    let path = dir.join("lock");
    let deadline = Instant::now() + HANDOVER;
    let file = create_dirs(dir)
        .and_then(|()| create_private_file(&path))
        .map_err(|error| failed("create", &path, error))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(failed("lock", &path, error)),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(10))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(StoreError(format!(
                    "another host has locked {}; JSON files serve one host at a time, and PostgreSQL serves many",
                    path.display()
                )));
            }
        }
    }
}

impl JsonStore {
    /// For everything, under `<dir>/commanders`, `<dir>/pool` and `<dir>/history`.
    pub fn in_data_dir(dir: impl Into<PathBuf>) -> Self {
        Self {
            is_data_dir: true,
            ..Self::at(dir)
        }
    }

    /// For one of commanders, pool and history, in `dir` itself.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        // The game may change its working directory later.
        Self {
            root: std::path::absolute(&dir).unwrap_or(dir),
            is_data_dir: false,
            game: String::new(),
            locks: Vec::new(),
            scan: Scan::default(),
        }
    }

    fn dir(&self, kind: RecordKind) -> PathBuf {
        let section = |name| {
            if self.is_data_dir {
                self.root.join(name).join(&self.game)
            } else {
                self.root.clone()
            }
        };
        // Several games may share a pool's or a history's directory.
        let own = |dir: PathBuf| {
            if self.is_data_dir {
                dir
            } else {
                dir.join(&self.game)
            }
        };
        match kind {
            RecordKind::Key => section("commanders"),
            RecordKind::Owner => section("commanders").join("owners"),
            RecordKind::Artifact => section("commanders").join("artifacts"),
            RecordKind::Host => section("commanders").join("hosts"),
            RecordKind::Publisher => own(section("pool").join("publishers")),
            RecordKind::PoolArtifact => section("pool"),
            RecordKind::Match => own(section("history").join("records")),
            RecordKind::Replay => section("history"),
            RecordKind::Index => own(section("history").join("index")),
            RecordKind::Surface => section("commanders").join("surfaces"),
            RecordKind::Rating => own(section("pool").join("ratings")),
            RecordKind::Pairing => own(section("pool").join("pairings")),
            RecordKind::LadderMatch => own(section("pool").join("matches")),
            RecordKind::PoolSurface => own(section("pool").join("surfaces")),
        }
    }

    fn path(&self, kind: RecordKind, key: &str) -> PathBuf {
        self.dir(kind).join(
            if kind.is_listed() {
                file_stem(key)
            } else {
                key.into()
            } + ".json",
        )
    }
}

impl Store for JsonStore {
    fn open(&mut self, game: &str, kinds: &[RecordKind]) -> StoreResult {
        self.game = game.into();
        for kind in kinds.iter().filter(|kind| {
            matches!(
                kind,
                RecordKind::Key | RecordKind::Publisher | RecordKind::Match
            )
        }) {
            self.locks.push(lock(&self.dir(*kind))?);
        }
        self.scan = Scan::new(kinds.iter().map(|kind| (*kind, self.dir(*kind))), game);
        Ok(())
    }

    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        let path = self.path(kind, key);
        match read(kind, &path)? {
            None if can_be_orphan(kind) => read(kind, &path.with_extension(ORPHAN)),
            text => Ok(text),
        }
    }

    fn contains(&mut self, kind: RecordKind, key: &str) -> StoreResult<bool> {
        let exists = |path: &Path| {
            path.try_exists()
                .map_err(|error| failed("read", path, error))
        };
        let path = self.path(kind, key);
        Ok(exists(&path)? || (can_be_orphan(kind) && exists(&path.with_extension(ORPHAN))?))
    }

    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        let dir = self.dir(kind);
        let mut records = Vec::new();
        let files = match fs::read_dir(&dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(records),
            files => files.map_err(|error| failed("list", &dir, error))?,
        };
        for file in files {
            let file = file.map_err(|error| failed("list", &dir, error))?;
            // Editors and file managers leave hidden files of their own.
            let name = file.file_name();
            if let Some(stem) = name
                .to_str()
                .and_then(|name| name.strip_suffix(".json"))
                .filter(|stem| !stem.starts_with('.'))
            {
                records.extend(read(kind, &file.path())?.map(|text| (key_of(stem), text)));
            }
        }
        Ok(records)
    }

    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        for write in writes {
            if !write.expected.is_met(|| self.get(write.kind, &write.key))? {
                return Ok(false);
            }
        }
        for Write {
            kind, key, value, ..
        } in writes
        {
            let path = self.path(*kind, key);
            match value {
                Some(text) => {
                    replace(&path, text).map_err(|error| failed("write", &path, error))?
                }
                None if kind.is_listed() => {
                    remove(&path).map_err(|error| failed("delete", &path, error))?
                }
                // Nothing refers to it any more, so the commit stands whether or not it goes.
                None => {
                    _ = fs::remove_file(&path);
                    _ = fs::remove_file(path.with_extension(ORPHAN));
                    let own_dirs = path.ancestors().skip(1).take(key.matches('/').count());
                    for dir in own_dirs {
                        _ = fs::remove_dir(dir);
                    }
                }
            }
        }
        Ok(true)
    }

    fn scan(&mut self) -> StoreResult<Option<Vec<(RecordKind, String)>>> {
        self.scan.next_keys()
    }

    fn set_aside(&mut self, kind: RecordKind, key: &str) -> StoreResult<bool> {
        let path = self.path(kind, key);
        set_aside(&path).map_err(|error| failed("set aside", &path, error))
    }

    fn locate(&self, kind: RecordKind, key: &str) -> String {
        self.path(kind, key).display().to_string()
    }
}
