//! History. Instances have rows; all that is inside them is replayed from their journals.

mod activities;
mod cleanup;
mod decisions;
mod deletion;
mod details;
mod external_task_log;
mod identity_links;
mod incidents;
mod instances;
mod job_log;
mod operation_log;
mod replay;
mod statistics;
mod tasks;
mod variables;

use paraf_engine::rows::InstanceRow;

use super::operations::Operations;
use super::query::one;
use activities::PastActivity;
use details::Detail;
use external_task_log::ExternalTaskLog;
use job_log::JobLog;
use variables::PastVariable;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<InstanceRow>("/history/process-instance")
        .get("/history/process-instance/{id}", one::<InstanceRow>)
        .delete("/history/process-instance/{id}", deletion::instance)
        .post("/history/process-instance/delete", deletion::instances)
        .delete("/history/process-instance/{id}/variable-instances", deletion::variables)
        .searched::<PastActivity>("/history/activity-instance")
        .get("/history/activity-instance/{id}", one::<PastActivity>)
        .get("/history/task", tasks::list)
        .post("/history/task", tasks::list)
        .get("/history/task/count", tasks::count)
        .post("/history/task/count", tasks::count)
        .searched::<PastVariable>("/history/variable-instance")
        .get("/history/variable-instance/{id}", one::<PastVariable>)
        .get("/history/variable-instance/{id}/data", variables::data)
        .delete("/history/variable-instance/{id}", deletion::variable)
        .listed::<Detail>("/history/detail")
        .post("/history/detail", super::query::list::<Detail>)
        .get("/history/detail/{id}", one::<Detail>)
        .get("/history/detail/{id}/data", details::data)
        .listed::<incidents::PastIncident>("/history/incident")
        .searched::<JobLog>("/history/job-log")
        .get("/history/job-log/{id}", one::<JobLog>)
        .get("/history/job-log/{id}/stacktrace", job_log::stacktrace)
        .searched::<ExternalTaskLog>("/history/external-task-log")
        .get("/history/external-task-log/{id}", one::<ExternalTaskLog>)
        .get("/history/external-task-log/{id}/error-details", external_task_log::error_details)
        .listed::<identity_links::LinkLog>("/history/identity-link-log")
        .listed::<decisions::PastDecision>("/history/decision-instance")
        .get("/history/decision-instance/{id}", one::<decisions::PastDecision>)
        .get("/history/process-definition/{id}/statistics", statistics::of_definition)
        .listed::<paraf_engine::rows::LogRow>("/history/user-operation")
        .put("/history/user-operation/{operationId}/set-annotation", operation_log::set_annotation)
        .put("/history/user-operation/{operationId}/clear-annotation", operation_log::clear_annotation)
        .post("/history/cleanup", cleanup::run)
        .get("/history/cleanup/configuration", cleanup::configuration)
        .get("/history/cleanup/job", cleanup::job)
        .get("/history/cleanup/jobs", cleanup::jobs)
}
