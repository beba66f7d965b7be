//! The waits of a document or a case, which become rows: a task for each open seat and each open task of a case, and
//! one job, which is due at the next deadline.

use std::collections::BTreeMap;

use paraf_expr::Candidate;
use paraf_model::NodeKind;

use super::{Request, Seat, Step};
use crate::case::{Case, CaseTask, TASK_NODE};
use crate::process::{Event, Job, Task, Wait, WaitKind, Work};
use crate::{Decided, RootId, Tx};

impl Tx<'_> {
    pub(crate) fn keep_waits(&mut self, root: RootId) -> Decided<()> {
        let (cases, waits) = (&self.root(root).cases, &self.root(root).runtime.waits);
        let mut deadline = cases.iter().filter_map(|case| Some(case.next_alarm()?.0)).min();
        let of_cases = cases.iter().flat_map(|case| case.open_tasks().map(|task| (task.id.n, of_case(case, task))));
        let mut tasks: BTreeMap<_, _> = of_cases.collect();
        if let Some(request) = self.document(root)?.map(|document| document.latest()) {
            deadline = deadline.into_iter().chain(self.next_deadline(root, request)?).min();
            for (step, seat) in request.open_seats() {
                tasks.insert(seat.task, self.of_seat(root, request, step, seat)?);
            }
        }
        let stays = |n, wait: &Wait| wait.job().map_or(tasks.contains_key(n), |job| Some(job.due) == deadline);
        let gone = waits.iter().filter(|(n, wait)| !stays(n, wait));
        let mut events: Vec<_> = gone.map(|(&n, _)| Event::WaitClosed { n, canceled: false }).collect();
        for (n, wait) in tasks {
            match waits.get(&n) {
                Some(known) if known.kind == wait.kind => {}
                Some(_) => events.push(Event::WaitChanged { n, kind: wait.kind }),
                None => events.push(Event::WaitOpened { n, wait }),
            }
        }
        let unset = deadline.filter(|&due| waits.values().filter_map(|wait| wait.job()).all(|job| job.due != due));
        events.into_iter().for_each(|event| self.emit(root, event));
        if let Some(due) = unset {
            self.open_wait(root, None, "deadline".into(), Job::waiting(Work::Deadline, 0, due));
        }
        Ok(())
    }

    fn of_seat(&self, root: RootId, request: &Request, step: &Step, seat: &Seat) -> Decided<Wait> {
        let node = self.definition(request.submission.definition)?.node(&step.key)?;
        let description = if let NodeKind::UserTask(task) = &node.kind { task.description.as_ref() } else { None };
        let task = Task {
            name: node.name.clone(),
            description: description.map(|text| text.source().into()),
            assignee: seat.claimed_by.clone(),
            candidates: seat.candidates.clone(),
            priority: request.submission.priority.rank(),
            due: self.watch(root, request, step)?.due(),

            // It tells a program what is asked of it, as a form's key does for a person.
            form_key: node.policy().and_then(|policy| Some(policy.service.as_ref()?.topic.clone())),
            governed: true,
            ..Task::default()
        };
        Ok(Wait { token: None, node: step.key.clone(), created: step.opened_at, kind: WaitKind::Task(Box::new(task)) })
    }
}

/// Its title stays out, because a wait is on a record that cannot be erased.
fn of_case(case: &Case, task: &CaseTask) -> Wait {
    let kind = WaitKind::Task(Box::new(Task {
        assignee: task.assignee.clone(),
        candidates: Vec::from_iter(task.group.clone().map(Candidate::Group)),
        priority: case.priority.rank(),
        due: task.due,
        governed: true,
        ..Task::default()
    }));
    Wait { token: None, node: TASK_NODE.into(), created: task.opened_at, kind }
}
