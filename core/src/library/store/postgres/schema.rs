//! Brings a database to this library's schema, or says why it cannot.

use tokio_postgres::{Client, Error, GenericClient};

use super::privileges;

/// Each takes the schema from the version before. One that has been released never changes.
const MIGRATIONS: [&str; 2] = [include_str!("1.sql"), include_str!("2.sql")];

pub(super) const VERSION: i32 = MIGRATIONS.len() as i32;

/// Hosts that start together take turns.
const TAKE_TURNS: &str = "SELECT pg_advisory_xact_lock(hashtext('playerthree_schema'))";

const DROP_ALL: &str = r"
DO $$
DECLARE doomed text;
BEGIN
  FOR doomed IN
    SELECT format('TABLE %I.%I', schemaname, tablename) FROM pg_tables
    WHERE schemaname = current_schema() AND tablename LIKE 'playerthree\_%'
    UNION ALL
    SELECT format('FUNCTION %s', oid::regprocedure) FROM pg_proc
    WHERE pronamespace = to_regnamespace(quote_ident(current_schema())) AND proname LIKE 'playerthree\_%'
  LOOP
    EXECUTE 'DROP ' || doomed || ' CASCADE';
  END LOOP;
END
$$";

/// Whether there are tables of our name, and whether we made them. The catalog also shows those that the role may not use.
const SURVEY: &str = r"
    SELECT count(*) > 0, count(*) FILTER (
      WHERE relname = 'playerthree_schema' AND (attname, atttypid) IN (('version', 'integer'::regtype), ('epoch', 'uuid'::regtype))
    ) = 2
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = to_regnamespace(quote_ident(current_schema())) AND relkind IN ('r', 'p', 'v', 'f')
      AND relname LIKE 'playerthree\_%'";

const UNKNOWN_SCHEMA: &str = "the database has playerthree_ tables of an unknown schema; use another database, or have an \
    operator drop them with `playerthree db reset`";

/// By default a role's own schema comes first in its path, and a second store there would hide the shared one.
const HIDES_ANOTHER: &str = "SELECT coalesce(current_schema() = current_user AND to_regclass('playerthree_schema') IS NOT NULL, false)";
const HIDDEN_STORE: &str = "the role has a schema of its own, and a later one in its search_path has a store; \
    set its search_path to the one that it should use";

pub(super) enum MigrationError {
    Refused(String),
    Database(Error),
}

impl From<Error> for MigrationError {
    fn from(error: Error) -> Self {
        Self::Database(error)
    }
}

async fn require(client: &impl GenericClient, privileges: &str) -> Result<(), MigrationError> {
    let refusal = privileges::refusal(client, privileges).await?;
    refusal.map_or(Ok(()), |reason| Err(MigrationError::Refused(reason)))
}

/// 0 for a database without our tables.
async fn version(client: &impl GenericClient) -> Result<i32, MigrationError> {
    let unknown = || MigrationError::Refused(UNKNOWN_SCHEMA.into());
    let found = client.query_typed_one(SURVEY, &[]).await?;
    let (has_tables, are_ours): (bool, bool) = (found.try_get(0)?, found.try_get(1)?);
    if !has_tables {
        let hides_another = client.query_typed_one(HIDES_ANOTHER, &[]).await?;
        if hides_another.try_get(0)? {
            return Err(MigrationError::Refused(HIDDEN_STORE.into()));
        }
        return Ok(0);
    }
    if !are_ours {
        return Err(unknown());
    }
    require(client, privileges::TO_READ_VERSION).await?;
    let rows = client
        .query_typed("SELECT version FROM playerthree_schema", &[])
        .await?;
    let [row] = &rows[..] else {
        return Err(unknown());
    };
    row.try_get::<_, Option<i32>>(0)?
        .filter(|version| *version > 0)
        .ok_or_else(unknown)
}

/// With `reset`, first drops what is there.
pub(super) async fn migrate(client: &mut Client, reset: bool) -> Result<(), MigrationError> {
    let transaction = client.transaction().await?;
    transaction
        .batch_execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        .await?;
    transaction.batch_execute(TAKE_TURNS).await?;
    if reset {
        transaction.batch_execute(DROP_ALL).await?;
    }
    let found = version(&transaction).await?;
    let Some(missing) = MIGRATIONS.get(found as usize..) else {
        return Err(MigrationError::Refused(format!(
            "the database has schema version {found}, which is newer than this library's {VERSION}; upgrade the library"
        )));
    };
    if !missing.is_empty() {
        let needed = if found == 0 {
            privileges::TO_CREATE
        } else {
            privileges::TO_MIGRATE
        };
        require(&transaction, needed).await?;
        transaction.batch_execute(&missing.concat()).await?;
        // Under a publication, the table can be updated only once the second migration has given it a key.
        let update = format!("UPDATE playerthree_schema SET version = {VERSION}");
        transaction.batch_execute(&update).await?;
    }
    require(&transaction, privileges::TO_RUN).await?;
    Ok(transaction.commit().await?)
}
