//! Migrates a PostgreSQL schema, safely when several replicas start together.

use deadpool_postgres::Object;

use crate::migrations::Schema;
use crate::{StoreError, migrations};

pub(super) async fn migrate(client: &mut Object, schema: &str, wanted: Schema) -> Result<(), StoreError> {
    let encoding: String = client.query_one("SHOW server_encoding", &[]).await?.get(0);
    if encoding != "UTF8" {
        return Err(StoreError::Unusable(format!("the database's encoding is {encoding}; create it with UTF8")));
    }
    let transaction = client.transaction().await?;
    transaction.batch_execute("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0").await?;
    transaction.execute("SELECT pg_advisory_xact_lock(hashtext($1))", &[&schema]).await?;

    // Asked of the catalog tables themselves: the session's cache of them may be older than the lock.
    let found = "SELECT (SELECT count(*) FROM pg_namespace WHERE nspname = $1), \
                 (SELECT count(*) FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations')";
    let found = transaction.query_one(found, &[&schema]).await?;
    if found.get::<_, i64>(0) == 0 {
        transaction.batch_execute(&format!("CREATE SCHEMA {schema}")).await?;
    }
    if found.get::<_, i64>(1) == 0 {
        let columns = "number bigint PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now()";
        transaction.batch_execute(&format!("CREATE TABLE {schema}.migrations ({columns})")).await?;
    }
    let applied = format!("SELECT coalesce(max(number), 0) FROM {schema}.migrations");
    for migration in migrations::pending(transaction.query_one(&applied, &[]).await?.get(0), wanted)? {
        transaction.batch_execute(migration.postgres).await?;
        transaction.execute("INSERT INTO migrations (number) VALUES ($1)", &[&migration.number]).await?;
    }
    Ok(transaction.commit().await?)
}
