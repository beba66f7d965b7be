//! Both databases filter, sort and page alike.

use futures_util::future::join_all;
use paraf_kernel::RootId;
use paraf_kernel::process::{Task, WaitKind};
use paraf_store::rows::{CandidateRow, TaskRow};
use paraf_store::{Commit, Condition, Query, StoreError};
use paraf_testkit::{Database, on_both_databases};

use crate::fixtures::*;

on_both_databases!(async queries_give_the_same_rows_in_the_same_order, nul_is_refused, each_look_up_gets_its_own_answer);

fn task(name: Option<&str>, priority: i64) -> WaitKind {
    let candidates = name.map(|name| paraf_expr::Candidate::Group(name.into())).into_iter().collect();
    WaitKind::Task(Box::new(Task { name: name.map(Into::into), priority, candidates, ..Task::default() }))
}

async fn queries_give_the_same_rows_in_the_same_order(database: Database) {
    let store = open(&database).await;
    let names = [Some("b"), None, Some("B"), Some("é"), Some(""), Some("a"), Some("😀"), Some("'?$1"), Some("b")];
    let priorities = [0, i64::MAX, i64::MIN, 10, 9, 0, 0, -1, 0];
    write(&store, create(10, &root(names.into_iter().zip(priorities).map(|(name, rank)| task(name, rank))))).await;

    let (name, priority, id) = (TaskRow::name, TaskRow::priority, |n| RootId(10).with(n));
    let by_name = || Query::all().order_by(name().ascending());
    let cases: Vec<(Query<TaskRow>, &[u32])> = vec![
        (by_name(), &[5, 8, 3, 6, 1, 9, 4, 7, 2]),
        (Query::all().order_by(name().descending()), &[7, 4, 1, 9, 6, 3, 8, 5, 2]),
        (Query::all().order_by(priority().descending()), &[2, 4, 5, 1, 6, 7, 9, 8, 3]),
        (by_name().skip(3).take(2), &[6, 1]),
        (by_name().skip(5).take(2), &[9, 4]),
        (by_name().skip(7), &[7, 2]),
        (by_name().take(0), &[]),
        (by_name().skip(u64::MAX).take(u64::MAX), &[]),
        (Query::all().then_by_key_descending().take(2), &[9, 8]),
        (Query::of(name().is("b")), &[1, 9]),
        (Query::of(name().is("'?$1")), &[8]),
        (Query::of(name().is_null()), &[2]),
        (Query::of(name().above("b")), &[4, 7]),
        (Query::of(name().among(["a".into(), "".into(), "😀".into()])), &[5, 6, 7]),
        (Query::of(name().among([])), &[]),
        (Query::of(priority().among([i64::MIN, i64::MAX])), &[2, 3]),
        (Query::of(priority().is(0).negated().and(priority().below(10).or(name().is_null()))), &[2, 3, 5, 8]),
        (Query::of(Condition::id_above(id(3))).and(Condition::id_below(id(6))), &[4, 5]),
        (Query::of(Condition::id_is(id(3))), &[3]),
        (Query::of(Condition::id_found_in(CandidateRow::candidate().is("group:b"))), &[1, 9]),
        (Query::of(Condition::never()), &[]),
    ];
    // As look-ups, all at once and each twice, so that those that are alike are joined.
    let narrow = cases.iter().map(|(query, _)| query.clone().and(Condition::root_is(RootId(10))).then_by_key());
    let looked_up = join_all(narrow.cycle().take(2 * cases.len()).map(|query| store.select(query))).await;
    for (index, (rows, (_, expected))) in looked_up.into_iter().zip(cases.iter().cycle()).enumerate() {
        assert_eq!(rows.unwrap().iter().map(|row| row.n).collect::<Vec<_>>(), *expected, "look-up {index}");
    }
    for (index, (query, expected)) in cases.into_iter().enumerate() {
        let rows = store.select(query.then_by_key()).await.unwrap();
        assert_eq!(rows.iter().map(|row| row.n).collect::<Vec<_>>(), expected, "case {index}");
    }
    assert_eq!(store.count(by_name().and(name().is_set()).skip(1).take(1)).await.unwrap(), 8);
    assert_eq!(store.versions(vec![RootId(10), RootId(11)]).await.unwrap(), [(RootId(10), 1)]);
}

async fn nul_is_refused(database: Database) {
    let store = open(&database).await;
    let change = create(10, &root([task(Some("a\0b"), 0)]));
    assert_eq!(Commit::of(&change, &mut |_, _| None).unwrap_err(), StoreError::Nul);
    for condition in [TaskRow::name().is("a\0b"), TaskRow::name().among(["a\0b".into()])] {
        assert_eq!(store.select(Query::of(condition)).await, Err(StoreError::Nul));
    }
    assert_eq!(store.lease(Query::<paraf_store::rows::JobRow>::all(), grant("a\0b")).await, Err(StoreError::Nul));
}

async fn each_look_up_gets_its_own_answer(database: Database) {
    let store = open(&database).await;
    commit(&store, (10..60).map(|id| create(id, &root([task(None, id)])))).await;
    let spans = [0..0, 0..10, 9..11, 10..12, 11..12, 40..70, 0..100];
    let versions = join_all(spans.clone().map(|span| store.versions(span.map(RootId).collect())));
    let broken = store.select(Query::<TaskRow>::of(Condition::literal("no_such_column = 1").narrow()));
    let unvalued = || store.select(Query::<TaskRow>::of(Condition::literal("root = 12").narrow()));
    let (versions, broken, unvalued) = tokio::join!(versions, broken, join_all([unvalued(), unvalued()]));
    for (span, found) in spans.into_iter().zip(versions) {
        let expected = span.filter(|id| (10..60).contains(id)).map(|id| (RootId(id), 1));
        assert_eq!(found.unwrap(), Vec::from_iter(expected));
    }
    assert!(matches!(broken, Err(StoreError::Refused(_))), "{broken:?}");
    assert_eq!(Vec::from_iter(unvalued.into_iter().flat_map(Result::unwrap).map(|row| row.priority)), [12, 12]);
}
