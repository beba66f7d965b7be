//! PostgreSQL's queues are vacuumed once much has passed through them.

use paraf_testkit::{Backend, Database, sql};

use crate::fixtures::open;

#[tokio::test(flavor = "multi_thread")]
async fn only_a_clogged_queue_is_vacuumed() {
    let database = Database::new(Backend::Postgres);
    let store = open(&database).await;
    let run = |statement: &str| sql(database.location(), statement);
    for (rows, vacuums) in [(100, "0"), (50_000, "1"), (100, "1")] {
        let pass =
            format!("INSERT INTO paraf.unsealed SELECT 1, generate_series(1, {rows}); DELETE FROM paraf.unsealed");
        run(&format!("ALTER TABLE paraf.unsealed SET (autovacuum_enabled = off); {pass}"));
        // A session reports its figures as it ends.
        while run("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'ALTER%'")
            != "0"
        {}
        store.clear_queues().await.unwrap();
        assert_eq!(run("SELECT sum(vacuum_count) FROM pg_stat_user_tables"), vacuums, "after {rows} rows");
    }
}
