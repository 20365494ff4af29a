//! Brings a database to this library's schema, or says why it cannot.

use tokio_postgres::{Client, Error, GenericClient};

/// Each takes the schema from the version before. One that has been released never changes.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];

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

/// 0 for a database without our tables, and `None` for tables of our name that we did not make.
async fn version(client: &impl GenericClient) -> Result<Option<i32>, Error> {
    let survey = r"
        SELECT count(*) > 0, count(*) FILTER (
          WHERE table_name = 'playerthree_schema' AND (column_name, data_type) IN (('version', 'integer'), ('epoch', 'uuid'))
        ) = 2
        FROM information_schema.columns WHERE table_schema = current_schema() AND table_name LIKE 'playerthree\_%'";
    let found = client.query_typed_one(survey, &[]).await?;
    if !found.try_get::<_, bool>(1)? {
        return Ok((!found.try_get::<_, bool>(0)?).then_some(0));
    }
    let rows = client
        .query_typed("SELECT version FROM playerthree_schema", &[])
        .await?;
    Ok(if let [row] = &rows[..] {
        row.try_get::<_, Option<i32>>(0)?
            .filter(|version| *version > 0)
    } else {
        None
    })
}

/// With `reset`, first drops what is there. The inner error is a refusal.
pub(super) async fn migrate(client: &mut Client, reset: bool) -> Result<Result<(), String>, Error> {
    let transaction = client.transaction().await?;
    transaction
        .batch_execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        .await?;
    transaction.batch_execute(TAKE_TURNS).await?;
    if reset {
        transaction.batch_execute(DROP_ALL).await?;
    }
    let Some(found) = version(&transaction).await? else {
        return Ok(Err(
            "the database has playerthree_ tables of an unknown schema; use another database, or have an \
                       operator drop them with `playerthree db reset`"
                .into(),
        ));
    };
    let Some(missing) = MIGRATIONS.get(found as usize..) else {
        return Ok(Err(format!(
            "the database has schema version {found}, which is newer than this library's {VERSION}; upgrade the library"
        )));
    };
    for migration in missing {
        transaction.batch_execute(migration).await?;
        transaction
            .batch_execute("UPDATE playerthree_schema SET version = version + 1")
            .await?;
    }
    transaction.commit().await.map(Ok)
}
