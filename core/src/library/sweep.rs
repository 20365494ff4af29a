//! Clears away the code and the replays that a killed host wrote, and that no record names.
//!
//! It runs between transactions on a store that only this host uses, so nothing that it finds is half written.

use super::ledger::Ledger;
use super::{Expected, Kind, Write};
use crate::host::{Error, Event, Trace, Warning};

/// What the sweep has found so far.
#[derive(Default)]
pub(super) struct Swept {
    summaries: u64,
    set_aside: u64,
}

enum Standing {
    Named,
    /// The record that would name it is there, and does not.
    Disowned,
    /// The record that would name it is missing: after a crash, or because an operator has moved it.
    Orphaned,
}

impl Ledger {
    /// Does a short part of the sweep, and says whether there may be more.
    pub fn sweep(&mut self) -> Result<bool, Error> {
        // The cache may lack what a failed commit has written all the same.
        if self.has_doubts() {
            return Ok(false);
        }
        let Some(keys) = self.scan()? else {
            return self.finish_sweep().map(|()| false);
        };
        for (kind, key) in keys {
            self.swept.summaries += u64::from(kind == Kind::Match);
            match self.standing_of(kind, &key)? {
                Standing::Named => {}
                Standing::Disowned => {
                    _ = self.commit(&[Write {
                        kind,
                        key,
                        value: None,
                        expected: Expected::Anything,
                    }])?
                }
                Standing::Orphaned => {
                    self.swept.set_aside += u64::from(self.set_aside(kind, &key)?)
                }
            }
        }
        Ok(true)
    }

    fn finish_sweep(&mut self) -> Result<(), Error> {
        let Swept {
            summaries,
            set_aside,
        } = std::mem::take(&mut self.swept);
        if set_aside > 0 {
            let text = format!(
                "no record names {set_aside} files of code or replays, so they now end in .orphan; \
                 they are deleted after 30 days unless their records come back"
            );
            self.core.emit(Event::Trace(Trace::Warning {
                code: Warning::OrphansSetAside,
                text,
            }));
        }
        if summaries > 0 {
            self.index_added_summaries(summaries)
        } else {
            Ok(())
        }
    }

    fn standing_of(&mut self, kind: Kind, key: &str) -> Result<Standing, Error> {
        let is_named = match kind {
            Kind::Artifact => return Ok(self.standing_of_version(key)),
            Kind::PoolArtifact => self.core.state.lock().entries.contains_key(key),
            Kind::Replay => self.text(Kind::Match, key)?.is_some(),
            _ => true,
        };
        Ok(if is_named {
            Standing::Named
        } else {
            Standing::Orphaned
        })
    }

    fn standing_of_version(&self, key: &str) -> Standing {
        let [owner, id, version] = key.split('/').collect::<Vec<_>>()[..] else {
            return Standing::Named;
        };
        let state = self.core.state.lock();
        // Where file names ignore case, owners who differ only in that share a folder.
        let commander = state.commander(owner, id).ok().or_else(|| {
            let namesakes = state
                .owners
                .values()
                .filter(|other| other.owner.eq_ignore_ascii_case(owner));
            namesakes
                .flat_map(|other| &other.commanders)
                .find(|commander| commander.id == id)
        });
        match commander {
            Some(commander)
                if commander
                    .versions
                    .iter()
                    .any(|kept| kept.version.to_string() == version) =>
            {
                Standing::Named
            }
            Some(_) => Standing::Disowned,
            None => Standing::Orphaned,
        }
    }
}
