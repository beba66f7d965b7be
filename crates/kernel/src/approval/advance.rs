//! Brings a request up to date with its decisions, the time and the directory. Doing so twice changes nothing more.

use paraf_expr::Name;
use paraf_model::{Node, Verdict};

use super::route::Ahead;
use super::{Panel, Seat, SeatKind, State, Step, Walk};
use crate::audit::AuditEvent;
use crate::chain::Sealed;
use crate::{Code, Decided, Id, RootId, Tx, limits};

impl Tx<'_> {
    pub(crate) fn advance(&mut self, id: Id) -> Decided<()> {
        self.end_if_over(id)?;
        self.lapse_lease(id)?;
        while self.request(id)?.1.state == State::Pending && self.move_on(id)? {}
        for task in self.open_tasks(id)? {
            self.refresh(task)?;
        }
        self.check_executors(id)?;
        self.keep_cases(id)?;
        self.sound_case_alarms(id.root);
        self.keep_waits(id.root)
    }

    /// Lets what is due take effect before a command, in case the job that is to see to it has not yet run.
    pub(crate) fn catch_up(&mut self, root: RootId) -> Decided<()> {
        let Some(found) = self.own_root(root)?.filter(|it| it.document.is_some() || !it.cases.is_empty()) else {
            return Ok(());
        };
        if found.runtime.waits.values().filter_map(|wait| wait.job()).all(|job| job.due > self.now) {
            return Ok(());
        }
        if let Some(document) = &found.document {
            return self.advance(root.with(document.latest().n));
        }
        self.sound_case_alarms(root);
        self.keep_waits(root)
    }

    /// Where an attempt may yet take effect, the request is only called off.
    pub(crate) fn cancel_request(&mut self, id: Id, comment: Sealed) -> Decided<()> {
        let request = self.request(id)?.1;
        if request.execution.unsettled().next().is_none() {
            self.note(id, AuditEvent::RequestCancelled { comment });
        } else {
            self.note(id, AuditEvent::ExecutionCalledOff { comment });
        }
        self.advance(id)
    }

    /// No ending may hide an attempt that could still land.
    fn end_if_over(&mut self, id: Id) -> Decided<()> {
        let request = self.request(id)?.1;
        if !request.state.expires() || request.may_run_again(self.now) {
            return Ok(());
        }
        let ending = match (&request.execution.drift, request.execution.called_off) {
            _ if request.execution.unsettled().next().is_some() => return self.doubt(id),
            (Some(_), _) => AuditEvent::RequestSuperseded { by_revision: None },
            (None, Some(comment)) => AuditEvent::RequestCancelled { comment },
            (None, None) => AuditEvent::RequestExpired,
        };
        self.note(id, ending);
        Ok(())
    }

    pub(crate) fn open_tasks(&self, id: Id) -> Decided<Vec<Id>> {
        Ok(self.request(id)?.1.open_seats().map(|(_, seat)| id.root.with(seat.task)).collect())
    }

    /// Says whether the route must be walked again.
    fn move_on(&mut self, id: Id) -> Decided<bool> {
        self.sound_alarms(id)?;
        let request = self.request(id)?.1;
        let (graph, approval) = self.approval(request.submission.definition)?;
        let Walk { mut behind, passed, ahead } = Walk::of(graph, request)?;
        let waiting = if let Ahead::Steps(nodes) = &ahead { &nodes[..] } else { &[] };
        if let Ahead::BackTo(place) = ahead {
            behind.truncate(place);
        }
        let on_the_way = |step: &Step| {
            behind.iter().any(|kept| kept.n() == step.n()) || waiting.iter().any(|node| node.id == step.key)
        };
        // Votes in a branch that another's refusal has closed stay as they were cast.
        let ends = matches!(ahead, Ahead::End(verdict) if verdict != Verdict::Approve);
        let astray = request.steps.iter().filter(|step| step.void || !on_the_way(step));
        let closing: Vec<_> = astray.flat_map(|step| closing(id.root, step, !ends)).collect();
        let opening: Vec<_> = waiting.iter().filter(|node| request.current(&node.id).is_none()).copied().collect();
        let unattended =
            !behind.iter().flat_map(|step| step.standing()).any(|(_, vote)| vote.verdict == Verdict::Approve);

        closing.into_iter().for_each(|event| self.note(id, event));
        opening.into_iter().try_for_each(|node| self.open_step(id, node))?;
        let ending = match ahead {
            Ahead::Steps(_) => return Ok(false),
            Ahead::BackTo(_) => return Ok(true),
            Ahead::End(Verdict::Approve) if unattended && !self.draw_on_allowance(id)? => {
                AuditEvent::CapReached { steps: super::unattended::review(graph, &passed)? }
            }
            Ahead::End(Verdict::Approve) => {
                let valid_until = approval.execution.valid_for.and_then(|time| time.after(self.now, self.zone));
                AuditEvent::RequestApproved { unattended, valid_until }
            }
            Ahead::End(Verdict::RequestChange) => AuditEvent::ChangesRequested,
            Ahead::End(_) => AuditEvent::RequestRejected,
        };
        self.note(id, ending);
        Ok(true)
    }

    /// Voids one opening of a step. The next [`Self::advance`] voids all that came after it, and opens it afresh.
    pub(crate) fn void_step(&mut self, id: Id, key: &str) -> Decided<()> {
        let events = self.request(id)?.1.current(key).map(|step| closing(id.root, step, true));
        events.into_iter().flatten().for_each(|event| self.note(id, event));
        Ok(())
    }

    fn open_step(&mut self, id: Id, node: &Node) -> Decided<()> {
        let request = self.request(id)?.1;
        if request.steps.len() >= limits::OPENINGS {
            return Err(Code::TooLarge
                .because(format!("steps may open {} times in a request", limits::OPENINGS))
                .into());
        }
        let kinds = request.seat_kinds(node);
        kinds.into_iter().try_for_each(|kind| self.open_seat(id, &node.id, kind).map(drop))
    }

    /// In the step's current opening, or else in a new one.
    pub(crate) fn open_seat(&mut self, id: Id, key: &Name, kind: SeatKind) -> Decided<Id> {
        let task = id.root.with(self.next_number(id.root));
        let (request, seat) = (self.request(id)?.1, Seat::new(task.n, kind.clone()));
        let (current, new) = (request.current(key), Step::new(key.clone(), self.now, seat.clone()));
        let panel = Panel::convene(self, id, current.unwrap_or(&new), &seat)?;
        let (beside, holder) = (current.map(|step| id.root.with(step.n())), panel.direct_holder());
        self.note(
            id,
            AuditEvent::TaskOpened { task, step: key.clone(), beside, seat: kind, candidates: panel.candidates },
        );
        holder
            .into_iter()
            .for_each(|holder| self.note(id, AuditEvent::TaskClaimed { task, step: key.clone(), holder }));
        Ok(task)
    }
}

/// What is still to be recorded to close a step, with its decisions if they are to `fall`.
fn closing(root: RootId, step: &Step, fall: bool) -> Vec<AuditEvent> {
    let voided = step.standing().filter(|_| fall).map(|(seat, decision)| AuditEvent::DecisionVoided {
        task: root.with(seat.task),
        step: step.key.clone(),
        by: decision.by.clone(),
    });
    let closed = (!step.void).then(|| AuditEvent::StepClosed { task: root.with(step.n()), step: step.key.clone() });
    voided.chain(closed).collect()
}
