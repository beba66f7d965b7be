//! The moves that take a request off its usual way: approvers' interventions, and operators' corrections.

use paraf_engine::commands::*;

use super::directory::*;
use super::game::{File, Game, word};
use super::moves::{Aim, reason};
use super::sitting::{Chair, Say};
use crate::chance::{maybe, pick};

impl Game<'_> {
    pub async fn intervene(&mut self, aim: &Aim) {
        let (&Aim { file, task, revision, actor, holder, chair, ref key }, other) = (aim, pick(&mut self.rng, &PEOPLE));
        let File { ledger, shown } = &self.files[file];
        if ledger.sittings.get(key).is_some_and(|sitting| sitting.paused) {
            if self.attempt(file, ledger.requester, Answer { task, answer: reason() }).await.is_some() {
                self.files[file].ledger.sitting(key).paused = false;
            }
            return;
        }
        let back = Intervention::SendBack(self.rng.choice(&shown.request.steps).unwrap().key.clone());
        let ways =
            [Intervention::Ask, Intervention::Escalate, Intervention::AddSigner(other.into()), back.clone(), back];
        let way = pick(&mut self.rng, &ways);
        let command = Intervene {
            task,
            revision,
            intervention: way.clone(),
            on_behalf_of: Some(holder.into()),
            reason: reason(),
        };
        if self.attempt(file, actor, command).await.is_none() {
            return;
        }
        self.require_admitted(aim, chair, holder, matches!(way, Intervention::SendBack(_)).then_some(Say::Change));
        let ledger = &mut self.files[file].ledger;
        ledger.last_voter = None;
        let sitting = ledger.sitting(key);
        let by_chain = sitting.step.escalation.is_some() && !sitting.escalated && !sitting.chairs[chair].of_signer;
        match way {
            Intervention::Ask => sitting.paused = true,
            Intervention::Escalate if by_chain => sitting.escalated = true,
            Intervention::Escalate if sitting.quorum(chair).is_some() => panic!("a voter chose another voter"),
            Intervention::Escalate => sitting.chairs[chair].appointed.extend(self.directory.people[holder].manager),
            Intervention::AddSigner(_) => {
                sitting.chairs.push(Chair { of_signer: true, appointed: vec![other], ..Chair::default() })
            }
            Intervention::SendBack(to) => ledger.return_to(&to, false, self.directory.now),
        }
    }

    pub async fn take_back(&mut self, file: usize) {
        let steps = self.files[file].shown.request.steps.iter();
        let cast: Vec<_> = steps
            .flat_map(|step| {
                step.seats
                    .iter()
                    .flat_map(|seat| &seat.seat.decisions)
                    .map(|cast| (step.task, step.key.clone(), word(&cast.by)))
            })
            .collect();
        let Some((task, key, actor)) = self.rng.choice(cast.into_iter().rev().take(2)) else { return };
        if self.attempt(file, actor, TakeBack { task, reason: None }).await.is_none() {
            return;
        }
        let ledger = &mut self.files[file].ledger;
        assert_eq!((ledger.state, ledger.last_voter.take()), ("pending", Some(actor)), "it was too late to take back");
        ledger.return_to(&key, true, self.directory.now);
        let sitting = ledger.sitting(&key);
        sitting.chairs.iter_mut().for_each(|chair| chair.votes.retain(|vote| vote.actor != actor));
        if sitting.ended.take().is_some() {
            (sitting.hours, sitting.paused) = (0, false);
        }
    }

    pub async fn reassign(&mut self, &Aim { file, task, chair, ref key, .. }: &Aim) {
        let (operator, to) = (pick(&mut self.rng, &OPERATORS), pick(&mut self.rng, &PEOPLE));
        let Some(sitting) = self.files[file].ledger.sittings.get(key).filter(|sitting| sitting.step.rule.is_some())
        else {
            return;
        };
        let from = self.rng.choice(&sitting.voters).map(|(voter, _)| *voter);
        let from = from.or(maybe(&mut self.rng, 50, |rng| pick(rng, &PEOPLE)));
        let command = Reassign { task, from: from.map(Into::into), to: to.into(), reason: reason() };
        if self.attempt(file, operator, command).await.is_none() {
            return;
        }
        assert_ne!(operator, to, "an operator took a task");
        let sitting = self.files[file].ledger.sitting(key);
        let (voting, chair) = (sitting.quorum(chair).is_some(), &mut sitting.chairs[chair]);
        if voting {
            chair.relieved.extend(from);
            chair.relieved.retain(|&id| id != to);
            sitting.voters.iter_mut().filter(|(voter, _)| Some(*voter) == from).for_each(|(voter, _)| *voter = to);
        } else {
            chair.reassigned = Some(sitting.escalated);
        }
        chair.appointed.retain(|&id| voting && Some(id) != from);
        chair.appointed.push(to);
        chair.reassigners.push(operator);
    }

    /// Proposes a correction, and has it confirmed or else declined.
    pub async fn correct(&mut self, &Aim { file, .. }: &Aim) {
        let File { ledger, shown } = &self.files[file];
        let (request, step) = (shown.request.id, self.rng.choice(&shown.request.steps).unwrap().key.clone());
        let reopens = ledger.state != "pending" || self.rng.bool();
        let correction = if reopens { Correction::Reopen(step.clone()) } else { Correction::MoveToCurrentVersion };
        let (first, second) = (pick(&mut self.rng, &OPERATORS), pick(&mut self.rng, &OPERATORS));
        let proposed = self.attempt(file, first, ProposeCorrection { request, correction, reason: reason() }).await;
        let Some(correction) = proposed.map(|request| request.proposal.unwrap().id) else { return };
        let settle = |confirm| SettleCorrection { correction, confirm, reason: None };
        if self.send(second, settle(true)).await.is_none() {
            self.send(first, settle(false)).await.expect("whoever proposed may decline");
            return;
        }
        assert_ne!(first, second, "one operator was enough");
        let ledger = &mut self.files[file].ledger;
        match reopens {
            true => ledger.return_to(&step, false, self.directory.now),
            false => ledger.move_to(self.definition.as_ref().unwrap()),
        }
    }

    pub async fn cancel(&mut self, file: usize) {
        let (request, actor) = (self.files[file].shown.request.id, pick(&mut self.rng, &PEOPLE[..6]));
        if self.attempt(file, actor, CancelRequest { request, duplicate_of: None, reason: reason() }).await.is_some() {
            self.files[file].ledger.state = "cancelled";
        }
    }
}
