//! Names a privilege that the role lacks, since PostgreSQL's own errors often point elsewhere.

use tokio_postgres::{Error, GenericClient};

/// Each query gives what the role lacks, in words that follow "lacks".
pub(super) const TO_CREATE: &str = "
    SELECT 'USAGE on every schema in its search_path, or none of them exists' WHERE current_schema() IS NULL
    UNION ALL
    SELECT format('CREATE on the schema %I', current_schema()) WHERE NOT has_schema_privilege(current_schema(), 'CREATE')";

pub(super) const TO_READ_VERSION: &str = "
    SELECT 'SELECT on the table playerthree_schema' WHERE NOT has_table_privilege('playerthree_schema', 'SELECT')";

pub(super) const TO_MIGRATE: &str = "
    SELECT format('ownership of %s, which a migration needs; start one host as %s', oid::regclass, relowner::regrole)
    FROM pg_class
    WHERE oid IN ('playerthree_schema'::regclass, 'playerthree_records'::regclass) AND NOT pg_has_role(relowner, 'USAGE')
    LIMIT 1";

pub(super) const TO_RUN: &str = "
    SELECT format('%s on the table playerthree_records', string_agg(privilege, ', '))
    FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
    WHERE NOT has_table_privilege('playerthree_records', privilege) HAVING count(*) > 0
    UNION ALL
    SELECT 'EXECUTE on the function playerthree_commit'
    WHERE NOT has_function_privilege(to_regproc('playerthree_commit'), 'EXECUTE')";

/// The refusal, if the role lacks any of what `query` asks about.
pub(super) async fn refusal(
    client: &impl GenericClient,
    query: &str,
) -> Result<Option<String>, Error> {
    let query = format!(
        "SELECT format('the role %I lacks ', current_user) || string_agg(lacked, ' and ') FROM ({query}) AS missing (lacked)"
    );
    client.query_typed_one(&query, &[]).await?.try_get(0)
}
