//! What conversations cannot show of changing a plain task.

use paraf_engine::commands::*;
use paraf_engine::rows::PartRow;
use paraf_engine::{Code, Query};
use paraf_testkit::{Database, on_both_databases};

use crate::world::*;

on_both_databases!(async a_suspended_task_takes_no_change, what_a_comment_said_is_erased_with_it);

fn comment(task: paraf_engine::Id) -> AddRemark {
    AddRemark { task, remark: NewRemark::Comment { text: "first".to_owned(), instance: None } }
}

async fn a_suspended_task_takes_no_change(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let instance = world.ok(SYSTEM, start("")).await.id;
    let task = world.task().await;
    let assign = ChangeTask { task, change: TaskChange::Assign(Some("ann".into())) };
    let scope = VariableScope { id: task, is_task: true, local: true };
    let set = ChangeVariables { scope, set: variables("n=1"), remove: Vec::new() };

    world.ok(SYSTEM, SuspendInstance { instance, suspended: true }).await;
    let refusals = [
        world.engine.execute(SYSTEM, assign.clone()).await.err(),
        world.engine.execute(SYSTEM, set).await.err(),
        world.engine.execute(SYSTEM, comment(task)).await.err(),
        world.engine.execute(SYSTEM, SubmitTaskForm(complete(task))).await.err(),
    ];
    assert_eq!(refusals.map(|error| error.map(|error| error.code)), [Some(Code::Suspended); 4]);
    world.ok(SYSTEM, SuspendInstance { instance, suspended: false }).await;
    world.ok(SYSTEM, assign).await;
}

async fn what_a_comment_said_is_erased_with_it(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    world.ok(SYSTEM, start("")).await;
    let task = world.task().await;
    let (id, among) = (world.ok(SYSTEM, comment(task)).await.id, Remarks::TaskComments(task));
    let parts = async || world.engine.store().select(Query::of(PartRow::root().is(task.root))).await.unwrap();

    world.ok(SYSTEM, EditComment { among, id, text: "second".to_owned() }).await;
    assert_eq!(parts().await.iter().map(|part| part.data.ends_with(b"second")).collect::<Vec<_>>(), [true]);
    world.ok(SYSTEM, DeleteRemarks { among, only: None }).await;
    assert!(parts().await.is_empty());
}
