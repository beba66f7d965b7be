//! What people do to a request, rightly or not. Whatever Paraf accepts goes into the checker's ledger.

use std::collections::BTreeSet;

use paraf_engine::Id;
use paraf_engine::approval::{RequestView, Verdict};
use paraf_engine::commands::*;
use serde_json::json;

use super::definition::*;
use super::directory::*;
use super::game::{File, Game, word};
use super::ledger::Ledger;
use super::sitting::*;
use crate::chance::*;

/// A seat, which may have closed, and who tries to act on it for whom.
pub struct Aim {
    pub file: usize,
    pub task: Id,
    pub key: String,
    pub chair: usize,
    pub revision: u64,
    pub actor: Word,
    pub holder: Word,
}

pub fn reason() -> Option<String> {
    Some("because".to_owned())
}

impl Game<'_> {
    pub async fn act_on(&mut self, file: usize) {
        let Some(aim) = self.aim(file) else { return self.submit(file).await };
        let File { ledger, shown } = &self.files[file];
        let is_service = ledger.sittings.get(&aim.key).is_some_and(|sitting| sitting.step.rule.is_none());
        let (ended, blocked) = (ledger.state != "pending", shown.request.block.is_some());
        match self.rng.u32(..100) {
            0..60 if ended => self.submit(file).await,
            60..84 if ended => self.correct(&aim).await,
            0..35 if blocked && !is_service => self.reassign(&aim).await,
            35..45 if blocked => self.submit(file).await,
            0..60 if is_service => self.serve(&aim).await,
            0..62 => self.decide(&aim).await,
            62..67 => self.submit(file).await,
            67..71 => self.claim(&aim).await,
            71..84 => self.intervene(&aim).await,
            84..89 => self.take_back(file).await,
            89..94 => self.reassign(&aim).await,
            94..99 => self.correct(&aim).await,
            _ => self.cancel(file).await,
        }
    }

    fn aim(&mut self, file: usize) -> Option<Aim> {
        let (File { ledger, shown }, rng) = (self.files.get(file)?, &mut self.rng);
        let steps = shown.request.steps.iter();
        let mut seats: Vec<_> =
            steps.flat_map(|step| step.seats.iter().enumerate().map(move |seat| (step, seat))).collect();
        if !shown.deciders.is_empty() && chance(rng, 93) {
            seats.retain(|(_, (_, seat))| seat.open);
        }
        let (step, (chair, seat)) = rng.choice(seats)?;
        let offered = shown.deciders.get(&seat.task).and_then(|deciders| rng.choice(deciders));
        let anybody = maybe(rng, 92, |rng| pick(rng, &PEOPLE)).unwrap_or(ROBOT);
        let actor = offered.filter(|_| chance(rng, 80)).map_or(anybody, |id| word(id));
        let mut holders = PEOPLE.to_vec();
        if seat.open && chance(rng, 90) {
            holders.retain(|holder| ledger.bench(&self.directory, &step.key, chair).admits(actor, holder, None));
        }
        let revision = shown.request.submission.revision - u64::from(chance(rng, 3));
        let own = (actor, rng.choice(holders).unwrap_or(actor));
        // Stand-ins would otherwise be too rare to meet the other rules.
        let stands_in = |&(actor, holder): &(Word, Word)| {
            seat.open && actor != holder && ledger.bench(&self.directory, &step.key, chair).admits(actor, holder, None)
        };
        let given = self.directory.delegations.iter().map(|given| (given.to, given.holder));
        let given: Vec<_> = given.filter(stands_in).collect();
        let (actor, holder) = rng.choice(given).filter(|_| chance(rng, 60)).unwrap_or(own);
        Some(Aim { file, task: seat.task, key: step.key.to_string(), chair, revision, actor, holder })
    }

    /// A refusal must leave the request as it was.
    pub async fn attempt<C: Repeatable + Clone>(&mut self, file: usize, actor: Word, command: C) -> Option<C::Reply> {
        let reply = self.send(actor, command).await;
        if let Some(before) = self.files.get(file).filter(|_| reply.is_none()).map(|file| file.shown.request.clone()) {
            assert_eq!(json!(self.read(before.id).await.request), json!(before), "after a refusal");
        }
        reply
    }

    pub fn require_admitted(&self, aim: &Aim, chair: usize, holder: Word, say: Option<Say>) {
        let File { ledger, shown } = &self.files[aim.file];
        assert_eq!(aim.revision, shown.request.submission.revision, "an earlier revision was acted on");
        let bench = ledger.bench(&self.directory, &aim.key, chair);
        assert!(bench.admits(aim.actor, holder, say), "{} may not act for {holder} at {:?}", aim.actor, bench.sitting);
    }

    async fn submit(&mut self, file: usize) {
        let (earlier, rng) = (self.files.get(file), &mut self.rng);
        let mut paper = earlier.map_or_else(|| Paper::random(rng), |earlier| earlier.ledger.paper.clone());
        match rng.u32(..10) {
            0..3 => paper = Paper::random(rng),
            3 => paper.keeper = pick(rng, &PEOPLE),
            4 => paper.amount.0 += 1,
            _ => {}
        }
        let revision = earlier.map_or(1, |earlier| earlier.shown.request.submission.revision + 1);
        let requester = earlier.map(|earlier| earlier.ledger.requester);
        let requester = requester.filter(|id| self.directory.people[id].active && chance(rng, 80));
        let requester = requester.unwrap_or_else(|| pick(rng, &REQUESTERS));
        let voter = earlier.and_then(|earlier| earlier.ledger.last_voter);
        let editor = maybe(rng, 15, |rng| voter.filter(|_| rng.bool()).unwrap_or_else(|| pick(rng, &PEOPLE)));
        let creator = maybe(rng, 7, |rng| pick(rng, &PEOPLE));
        let command = Submit {
            definition: self.code.as_str().into(),
            document_id: file.to_string().into(),
            revision,
            document: paper.json(revision),
            created_by: creator.map(Into::into),
            editors: editor.into_iter().map(Into::into).collect(),
            ..Submit::default()
        };
        let Some(submitted) = self.attempt(file, requester, command).await else { return };
        self.cluster.count("request");
        let hands: BTreeSet<_> = [requester].into_iter().chain(editor).chain(creator).collect();
        let ledger = Ledger::new(self.definition.as_ref().unwrap(), paper, requester, hands, self.directory.now);
        if let Some(earlier) = self.files.get_mut(file) {
            earlier.shown.request = submitted.request;
            return earlier.ledger.revise(ledger, &self.directory);
        }
        let shown = self.read(submitted.request.id).await;
        self.files.push(File { ledger, shown });
    }

    async fn decide(&mut self, aim: &Aim) {
        let (verdict, say) = match self.rng.u32(..100) {
            0..83 => (Verdict::Approve, Say::Approve),
            83..93 => (Verdict::Reject, Say::Reject),
            93..98 => (Verdict::Abstain, Say::Abstain),
            _ => (Verdict::RequestChange, Say::Change),
        };
        let (&Aim { file, task, revision, actor, .. }, on_behalf_of) =
            (aim, self.rng.bool().then(|| aim.holder.into()));
        let command = Decide {
            task,
            revision,
            verdict,
            on_behalf_of,
            reason: reason(),
            reason_code: None,
            attachments: Vec::new(),
        };
        let Some(after) = self.attempt(file, actor, command).await else { return };

        // Paraf says for whom and for which seats it took the decision, and the checker whether it might.
        let seats = |request: &RequestView| {
            let step = request.steps.iter().find(|step| step.seats.iter().any(|seat| seat.task == task));
            step.unwrap().seats.iter().map(|seat| seat.seat.clone()).collect::<Vec<_>>()
        };
        let (before, after) = (seats(&self.files[file].shown.request), seats(&after));
        let new =
            |chair: usize| Some((chair, word(after[chair].decisions.get(before[chair].decisions.len())?.holder())));
        let signed: Vec<_> = (0..before.len()).filter_map(new).collect();
        assert!(signed.iter().any(|&(chair, _)| chair == aim.chair), "the decision was lost");
        signed.iter().for_each(|&(chair, holder)| self.require_admitted(aim, chair, holder, Some(say)));

        let ledger = &mut self.files[file].ledger;
        ledger.last_voter = Some(actor);
        let (on, sitting) = (ledger.paper.clone(), ledger.sitting(&aim.key));
        for (chair, holder) in signed {
            sitting.chairs[chair].votes.push(Vote { actor, holder, say, on: on.clone() });
        }
        let ends = match say {
            Say::Approve => (0..sitting.chairs.len()).all(|chair| sitting.is_satisfied(chair)),
            // When a quorum is out of reach is left to Paraf, as that approves nothing.
            Say::Reject if sitting.step.patient && sitting.quorum(aim.chair).is_some() => after[0].outcome.is_some(),
            _ => say != Say::Abstain,
        };
        sitting.ended = ends.then_some(say);
    }

    async fn serve(&mut self, &Aim { file, task, ref key, actor, .. }: &Aim) {
        let (event, say) = if chance(&mut self.rng, 85) { ("APPROVE", Say::Approve) } else { ("REJECT", Say::Reject) };
        if chance(&mut self.rng, 85) {
            if self
                .attempt(file, actor, CallBack { task, revision: None, event: event.into(), result: None })
                .await
                .is_some()
            {
                assert_eq!(actor, ROBOT, "somebody answered who is no executor");
                self.files[file].ledger.sitting(key).ended = Some(say);
            }
            return;
        }
        let (retry, operator) = (self.rng.bool(), pick(&mut self.rng, &OPERATORS));
        if self.attempt(file, operator, RepairService { task, retry, reason: reason() }).await.is_some() {
            let sitting = self.files[file].ledger.sitting(key);
            (sitting.hours, sitting.ended) = (0, (!retry).then_some(Say::Timeout));
        }
    }

    async fn claim(&mut self, &Aim { file, task, actor, .. }: &Aim) {
        match chance(&mut self.rng, 75) {
            true => drop(self.attempt(file, actor, ClaimTask { task, user: None }).await),
            false => drop(self.attempt(file, actor, ReleaseTask { task }).await),
        }
    }
}
