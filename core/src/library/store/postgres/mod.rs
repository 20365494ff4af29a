//! A store in PostgreSQL 13 or later, which many hosts share.
//!
//! Every operation is one unnamed statement, so it is one round trip and needs no session state.

mod address;
mod connection;
mod errors;
mod privileges;
mod schema;
mod tls;
mod url;

use std::time::{Duration, Instant};

use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use self::address::DatabaseAddress;
use self::connection::DatabaseConnection;
use self::schema::MigrationError;
use super::interface::{
    Changes, Expected, Record, RecordKind, Store, StoreError, StoreResult, Write,
};
use crate::host::{Error, Word};

const LIMIT: Duration = Duration::from_secs(10);
/// For a listing or a migration.
const BULK_LIMIT: Duration = Duration::from_secs(120);
/// Deletions are remembered for a day. A host reads everything again after missing this much.
const LONGEST_GAP: Duration = Duration::from_secs(3600);
const FORGET_DELETIONS: &str =
    "DELETE FROM playerthree_records WHERE value IS NULL AND changed_at < now() - interval '1 day'";

/// Transactions do not commit in the order of their numbers, so the cursor is a whole snapshot.
const CHANGES: &str = "
    SELECT epoch::text, pg_current_snapshot()::text, kind, key, value
    FROM playerthree_schema LEFT JOIN playerthree_records
      ON game = $1 AND changed_by >= pg_snapshot_xmin($2::pg_snapshot)
      AND changed_by < pg_snapshot_xmax(pg_current_snapshot())
      AND NOT pg_visible_in_snapshot(changed_by, $2::pg_snapshot)";

pub(super) struct PostgresStore {
    connection: DatabaseConnection,
    game: String,
    /// When changes were last asked for, on which connection, and of which epoch.
    last_asked: Option<(Instant, u64, String)>,
    last_swept: Option<Instant>,
}

impl PostgresStore {
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self {
            connection: DatabaseConnection::new(DatabaseAddress::parse(url)?),
            game: String::new(),
            last_asked: None,
            last_swept: None,
        })
    }

    pub fn reset(&mut self) -> StoreResult {
        self.migrate(true)
    }

    fn migrate(&mut self, reset: bool) -> StoreResult {
        let migrate = async |client: &mut Client| match schema::migrate(client, reset).await {
            Ok(()) => Ok(Ok(())),
            Err(MigrationError::Refused(reason)) => Ok(Err(StoreError(reason))),
            Err(MigrationError::Database(error)) => Err(error),
        };
        self.connection.write(BULK_LIMIT, migrate)?
    }
}

fn changed_record(row: &Row) -> Result<Option<Record>, tokio_postgres::Error> {
    let Some(kind) = row
        .try_get::<_, Option<&str>>(2)?
        .and_then(RecordKind::named)
    else {
        return Ok(None);
    };
    Ok(Some(Record {
        kind,
        key: row.try_get(3)?,
        value: row.try_get(4)?,
    }))
}

impl Store for PostgresStore {
    fn open(&mut self, game: &str, _kinds: &[RecordKind]) -> StoreResult {
        self.game = game.into();
        self.migrate(false)
    }

    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        self.connection.read(LIMIT, async |client| {
            let query =
                "SELECT value FROM playerthree_records WHERE game = $1 AND kind = $2 AND key = $3";
            let rows = client
                .query_typed(
                    query,
                    &[
                        (&self.game, Type::TEXT),
                        (&kind.as_str(), Type::TEXT),
                        (&key, Type::TEXT),
                    ],
                )
                .await?;
            rows.first().map_or(Ok(None), |row| row.try_get(0))
        })
    }

    fn get_many(&mut self, kind: RecordKind, keys: &[&str]) -> StoreResult<Vec<Option<String>>> {
        self.connection.read(LIMIT, async |client| {
            let query = "
                SELECT (SELECT value FROM playerthree_records WHERE game = $1 AND kind = $2 AND key = wanted)
                FROM unnest($3) WITH ORDINALITY AS given (wanted, position) ORDER BY position";
            let rows = client
                .query_typed(
                    query,
                    &[(&self.game, Type::TEXT), (&kind.as_str(), Type::TEXT), (&keys, Type::TEXT_ARRAY)],
                )
                .await?;
            rows.iter().map(|row| row.try_get(0)).collect()
        })
    }

    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        self.connection.read(BULK_LIMIT, async |client| {
            let query = "SELECT key, value FROM playerthree_records WHERE game = $1 AND kind = $2 AND value IS NOT NULL";
            let rows = client.query_typed(query, &[(&self.game, Type::TEXT), (&kind.as_str(), Type::TEXT)]).await?;
            rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
        })
    }

    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        fn column<'a, T>(writes: &'a [Write], of: impl Fn(&'a Write) -> T) -> Vec<T> {
            writes.iter().map(of).collect()
        }
        let expected = column(writes, |write| {
            if let Expected::Exactly(text) = &write.expected {
                text.as_deref()
            } else {
                None
            }
        });
        self.connection.write(LIMIT, async |client| {
            let committed = client
                .query_typed(
                    "SELECT playerthree_commit($1, $2, $3, $4, $5, $6, $7, $8)",
                    &[
                        (&schema::VERSION, Type::INT4),
                        (&self.game, Type::TEXT),
                        (
                            &column(writes, |write| write.kind.as_str()),
                            Type::TEXT_ARRAY,
                        ),
                        (&column(writes, |write| &write.key), Type::TEXT_ARRAY),
                        (&column(writes, |write| &write.value), Type::TEXT_ARRAY),
                        (
                            &column(writes, |write| write.kind.is_listed()),
                            Type::BOOL_ARRAY,
                        ),
                        (
                            &column(writes, |write| write.expected != Expected::Anything),
                            Type::BOOL_ARRAY,
                        ),
                        (&expected, Type::TEXT_ARRAY),
                    ],
                )
                .await;
            match committed
                .as_ref()
                .err()
                .and_then(tokio_postgres::Error::code)
            {
                Some(&SqlState::T_R_SERIALIZATION_FAILURE | &SqlState::T_R_DEADLOCK_DETECTED) => {
                    Ok(false)
                }
                _ => committed.map(|_| true),
            }
        })
    }

    fn changes(&mut self, cursor: Option<&str>) -> StoreResult<Option<Changes>> {
        if self
            .last_swept
            .is_none_or(|swept| swept.elapsed() > LONGEST_GAP)
        {
            self.last_swept = Some(Instant::now());
            // Another host may be sweeping too, and one that fails loses nothing.
            _ = self.connection.write(LIMIT, async |client| {
                client.batch_execute(FORGET_DELETIONS).await
            });
        }
        let (epoch, snapshot, records) = self.connection.read(LIMIT, async |client| {
            let rows = client
                .query_typed(CHANGES, &[(&self.game, Type::TEXT), (&cursor, Type::TEXT)])
                .await?;
            let text = |column| {
                rows.first()
                    .map_or(Ok(String::new()), |row| row.try_get(column))
            };
            Ok((
                text(0)?,
                text(1)?,
                rows.iter()
                    .filter_map(|row| changed_record(row).transpose())
                    .collect::<Result<_, _>>()?,
            ))
        })?;
        // Another connection may lead to a replica or a backup that lacks what this host has seen.
        let generation = self.connection.generation;
        let is_unbroken = self
            .last_asked
            .replace((Instant::now(), generation, epoch.clone()))
            .is_some_and(|last| {
                last.0.elapsed() < LONGEST_GAP && (last.1, last.2) == (generation, epoch)
            });
        Ok(Some(Changes {
            cursor: snapshot,
            records: (is_unbroken && cursor.is_some()).then_some(records),
        }))
    }

    fn locate(&self, kind: RecordKind, key: &str) -> String {
        format!(
            "the row of playerthree_records with game {}, kind {} and key {key}",
            self.game,
            kind.as_str()
        )
    }
}
