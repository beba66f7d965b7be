//! Lists that try indexes give the rows of the plain query, and read few of them.

use paraf_expr::Time;
use paraf_kernel::RootId;
use paraf_store::rows::{DefinitionRow, ExternalTaskRow, InstanceRow, JobRow, TaskRow};
use paraf_store::{Column, Condition, Field, Order, Query, Row, Store};
use paraf_testkit::{Backend, Database, eventually, on_both_databases, sql};

use crate::fixtures::open;

on_both_databases!(async pages_are_those_of_the_plain_query);

const SMALL: u32 = 9000;
const LARGE: u32 = 120_000;

/// Instance `i` has the root of millisecond `i / 3`, and every other one runs. Definition 11 has only the oldest
/// instances, and 12 only a few. Some instances and tasks began after their roots' times, and some before.
const FILL: &str = "
    CREATE TEMPORARY TABLE made AS WITH RECURSIVE counted (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM counted WHERE i < SIZE)
    SELECT i, i / 3 AS at, CAST(i / 3 AS bigint) * 2097152 + i % 3 AS root, i % 2 = 0 AS runs,
        CASE WHEN i % 997 < 2 THEN 12 WHEN i < SIZE / 2 THEN 11 ELSE 10 END AS definition,
        CASE WHEN i % 7 = 0 THEN i * 31 % 900 WHEN i % 11 = 0 THEN -(i % 5) ELSE 0 END AS delay FROM counted;
    INSERT INTO definitions SELECT DISTINCT definition, 1, 1, '', 'process', 'p' || definition, NULL, '', BYTES, 0 FROM made;
    INSERT INTO instances (root, n, definition, started_at, ended_at, tenant, state, business_key, start_node)
    SELECT root, 0, definition, at + delay, CASE WHEN NOT runs THEN at + i % 400 END, '',
        CASE WHEN runs THEN 'active' WHEN i % 501 = 0 THEN 'canceled' ELSE 'completed' END,
        CASE WHEN i % 4 = 0 THEN 'common' ELSE 'key' || i END, 'start' FROM made;
    INSERT INTO variable_hashes SELECT 1, root, 0 FROM made WHERE runs UNION ALL SELECT i + 10, root, 0 FROM made WHERE runs;
    INSERT INTO tasks (root, n, instance, definition, created_at, governed, escalated, priority, tenant, node, assignee, due_at, suspended)
    SELECT root, n, 0, definition, at + delay + (n - 1) * 50, 0, 0, CASE WHEN i % 14 = 0 THEN i % 99 ELSE 50 END, 't' || i % 3, 'task',
        CASE WHEN i % 1000 = 0 THEN 'rare' WHEN i % 8 = 0 THEN 'ann' END, CASE WHEN i % 6 = 0 THEN i * 17 % 5000 END, 0
    FROM made, (SELECT 1 AS n UNION ALL SELECT 2) AS numbers WHERE runs AND (n = 1 OR i % 10 = 0);
    INSERT INTO candidates SELECT 'group:' || n, tenant, root, n FROM tasks
    UNION ALL SELECT 'group:few', tenant, root, n FROM tasks WHERE definition = 12;
    INSERT INTO jobs (root, n, instance, definition, created_at, priority, retries, failures, due_at, available_at, in_turn,
        tenant, node, kind, suspended)
    SELECT root, 3, 0, definition, at, i % 22 / 20, i % 1500, 0, i * 13 % 3000, i * 13 % 3000 + i % 26 / 24 * 700, 0, '', 'timer',
        CASE WHEN i % 34 = 0 THEN 'connector' ELSE 'timer' END, i % 38 / 36 FROM made WHERE runs
    UNION ALL SELECT 12, 1, NULL, 12, 0, 0, 3, 0, 0, 0, 0, '', 'start', 'timer', 0;
    INSERT INTO external_tasks (root, n, created_at, priority, retries, failures, available_at, in_turn, tenant, node, topic,
        suspended)
    SELECT root, 4, at, 0, NULLIF(i % 10, 2), 0, 0, 0, '', 'work', 'topic' || definition, i % 3 / 2 FROM made WHERE runs;";

async fn filled(database: &Database, size: u32) -> Store {
    let (store, script) = (open(database).await, FILL.replace("SIZE", &size.to_string()));
    match database.backend() {
        Backend::Sqlite => {
            let connection = rusqlite::Connection::open(database.location()).unwrap();
            connection.execute_batch(&script.replace("BYTES", "x''")).unwrap();
        }
        Backend::Postgres => {
            sql(database.location(), &format!("SET search_path = paraf; {}", script.replace("BYTES", "''::bytea")));
        }
    }
    store
}

fn of_process<R: Row>(definition: Column<R, RootId>, keys: &[&str]) -> Condition<R> {
    definition.found_in(DefinitionRow::id(), DefinitionRow::key().among(keys.iter().map(|&key| key.into())))
}

fn instance_filters(size: u32) -> Vec<Condition<InstanceRow>> {
    type R = InstanceRow;
    let (running, ended) = (|| R::ended_at().is_null(), || R::ended_at().is_set());
    vec![
        Condition::always(),
        running(),
        ended(),
        R::definition().is(RootId(12)),
        R::definition().is(RootId(11)).and(running()),
        of_process(R::definition(), &["p11", "p12"]).and(ended()),
        R::business_key().is("key2001"),
        R::business_key().is("common").and(running()),
        R::state().is(R::CANCELED),
        Condition::root_has_variable(1).and(running()),
        Condition::root_has_variable(1).and(Condition::root_has_variable(2010)),
        R::started_at().at_least(Time::from_millis(i64::from(size) / 3 - 100)),
        R::started_at().below(Time::from_millis(200)),
        R::ended_at().at_most(Time::from_millis(200)),
        Condition::has_wait(JobRow::retries().is(0_u32)),
    ]
}

fn task_filters() -> Vec<Condition<TaskRow>> {
    let offered = |keys: &[&str]| Condition::found_by(keys.iter().map(|&key| key.into()));
    vec![
        Condition::always(),
        TaskRow::assignee().is("ann"),
        TaskRow::assignee().is("rare").or(offered(&["group:few"])),
        offered(&["group:1", "group:few"]).and(TaskRow::assignee().is_null()),
        offered(&["group:2"]),
        offered(&["group:none"]),
        of_process(TaskRow::definition(), &["p12"]),
        Condition::instance_found_in(InstanceRow::business_key().is("key2002")),
        Condition::has_variable(1),
        TaskRow::due_at().below(Time::from_millis(4)),
    ]
}

fn job_queries() -> Vec<Query<JobRow>> {
    let filters = vec![Condition::always(), JobRow::definition().is(RootId(12)), JobRow::retries().is(0_u32)];
    queries(filters, &[orders(JobRow::due_at())])
}

/// Each with whether it descends.
fn orders<R: Row, T: Field>(column: Column<R, T>) -> [(Order<R>, bool); 2] {
    [(column.ascending(), false), (column.descending(), true)]
}

fn queries<R: Row>(filters: Vec<Condition<R>>, orders: &[[(Order<R>, bool); 2]]) -> Vec<Query<R>> {
    let sorted = |filter: &Condition<R>, (order, descends): &(Order<R>, bool)| {
        let query = Query::of(filter.clone()).order_by(order.clone());
        if *descends { query.then_by_key_descending() } else { query.then_by_key() }
    };
    filters.iter().flat_map(|filter| orders.iter().flatten().map(move |order| sorted(filter, order))).collect()
}

fn instance_queries(size: u32) -> Vec<Query<InstanceRow>> {
    let sorts = [orders(InstanceRow::root()), orders(InstanceRow::started_at()), orders(InstanceRow::ended_at())];
    queries(instance_filters(size), &sorts)
}

fn task_queries() -> Vec<Query<TaskRow>> {
    queries(
        task_filters(),
        &[
            orders(TaskRow::root()),
            orders(TaskRow::created_at()),
            orders(TaskRow::due_at()),
            orders(TaskRow::priority()),
        ],
    )
}

async fn compare<R: Row + Clone + PartialEq>(store: &Store, queries: Vec<Query<R>>) {
    for (index, query) in queries.into_iter().enumerate() {
        let name = format!("query {index} of {}", R::TABLE.name);
        for (skipped, taken) in [(0, 1), (15, 20), (2200, 300)] {
            let page = query.clone().skip(skipped).take(taken);
            let found = store.find(page.clone()).await.unwrap();
            assert!(found == store.select(page).await.unwrap(), "{name}, from row {skipped}");
        }
        let narrowed = store.narrowed(query.clone()).await.unwrap();
        assert_eq!(store.count(narrowed).await, store.count(query).await, "{name}");
    }
}

async fn pages_are_those_of_the_plain_query(database: Database) {
    let store = filled(&database, SMALL).await;
    if database.backend() == Backend::Postgres {
        // The plain queries need statistics to end soon.
        sql(database.location(), "ANALYZE");
    }
    compare(&store, instance_queries(SMALL)).await;
    compare(&store, task_queries()).await;
    compare(&store, job_queries()).await;
    let work = ["topic10", "topic12"].map(|topic| ExternalTaskRow::topic().is(topic));
    let work = work.into_iter().chain([ExternalTaskRow::retries().is(0_u32)]).collect();
    compare(&store, queries(work, &[orders(ExternalTaskRow::root())])).await;
    let cursor = RootId(1000 << RootId::SEQUENCE_BITS).with(3);
    let jobs = [Condition::always(), Condition::id_above(cursor), Condition::id_below(cursor)];
    let jobs = jobs.map(|rest| JobRow::definition().is(RootId(12)).and(rest));
    compare(&store, queries(jobs.into(), &[orders(JobRow::root())])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_first_page_reads_a_small_part_of_postgres_with_and_without_statistics() {
    let database = Database::new(Backend::Postgres);
    drop(filled(&database, LARGE).await);
    let mut costly = Vec::new();
    for preparation in ["SELECT 1", "ANALYZE"] {
        sql(database.location(), preparation);
        let found = [
            costly_filters(&database, instance_queries(LARGE), 6).await,
            costly_filters(&database, task_queries(), 8).await,
            costly_filters(&database, job_queries(), 2).await,
        ];
        costly.extend(found.concat().into_iter().map(|filter| format!("after {preparation}: {filter}")));
    }
    assert!(costly.is_empty(), "{costly:#?}");
}

/// The filters whose pages read on average more than a tenth as many entries as there are running instances.
async fn costly_filters<R: Row>(database: &Database, queries: Vec<Query<R>>, orders: usize) -> Vec<String> {
    let (mut costly, mut before) = (Vec::new(), entries_read(database));
    for (filter, queries) in queries.chunks(orders).enumerate() {
        let store = open(database).await;
        for query in queries {
            store.find(query.clone().take(20)).await.unwrap();
        }
        drop(store);
        let read = entries_read(database) - before;
        before += read;
        costly.extend(
            (read > 6000 * orders as u64).then(|| format!("filter {filter} of {} read {read} entries", R::TABLE.name)),
        );
    }
    costly
}

/// A session publishes what it has read as it ends.
fn entries_read(database: &Database) -> u64 {
    let read = "SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) + sum(seq_tup_read) FROM pg_stat_user_tables \
                HAVING (SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()) = 1";
    eventually("the store's sessions have ended", || sql(database.location(), read).trim().parse().ok())
}
