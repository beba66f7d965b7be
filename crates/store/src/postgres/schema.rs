//! Migrates a PostgreSQL schema, safely when several replicas start together.

use tokio_postgres::Client;

use super::connections::Connections;
use crate::migrations::Schema;
use crate::{StoreError, migrations};

/// Nothing is prepared, because a pooler would leave that in a session which others use.
pub(super) async fn migrate(writer: &Connections, schema: &str, wanted: Schema) -> Result<(), StoreError> {
    let client = writer.get().await?;
    let encoding: String = client.query_typed_one("SHOW server_encoding", &[]).await?.get(0);
    if encoding != "UTF8" {
        return Err(StoreError::Unusable(format!("the database's encoding is {encoding}; create it with UTF8")));
    }
    client.batch_execute(&writer.begin).await?;
    let migrated = apply(&client, schema, wanted).await;
    let ended = client.batch_execute(if migrated.is_ok() { "COMMIT" } else { "ROLLBACK" }).await;
    migrated.and_then(|()| Ok(ended?))
}

async fn apply(client: &Client, schema: &str, wanted: Schema) -> Result<(), StoreError> {
    let number = async |query: String| Ok::<i64, StoreError>(client.query_typed_one(&query, &[]).await?.get(0));
    client.batch_execute("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0").await?;
    client.batch_execute(&format!("SELECT pg_advisory_xact_lock(hashtext('{schema}'))")).await?;

    // Asked of the catalog tables themselves: the session's cache of them may be older than the lock.
    if number(format!("SELECT count(*) FROM pg_namespace WHERE nspname = '{schema}'")).await? == 0 {
        client.batch_execute(&format!("CREATE SCHEMA {schema}")).await?;
    }
    if number(format!("SELECT count(*) FROM pg_tables WHERE schemaname = '{schema}' AND tablename = 'migrations'"))
        .await?
        == 0
    {
        let columns = "number bigint PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now()";
        client.batch_execute(&format!("CREATE TABLE {schema}.migrations ({columns})")).await?;
    }
    let applied = number(format!("SELECT coalesce(max(number), 0) FROM {schema}.migrations")).await?;
    for migration in migrations::pending(applied, wanted)? {
        client.batch_execute(migration.postgres).await?;
        client.batch_execute(&format!("INSERT INTO migrations (number) VALUES ({})", migration.number)).await?;
    }
    Ok(())
}
