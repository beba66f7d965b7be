//! The checker's account of a document's latest request: where it stands after the commands that were accepted.

use std::collections::{BTreeMap, BTreeSet};

use super::definition::*;
use super::directory::*;
use super::sitting::*;

/// For each unit and day, the worth of each request that was approved unattended.
pub type Allowances = BTreeMap<(Word, i64), Vec<i64>>;

#[derive(Clone, Debug)]
pub struct Ledger {
    pub definition: Definition,
    pub paper: Paper,
    pub requester: Word,
    pub submitted: i64,
    /// The makers and editors of every revision.
    pub hands: BTreeSet<Word>,
    pub state: Word,
    pub sittings: BTreeMap<String, Sitting>,
    pub last_voter: Option<Word>,
    expires: Option<i64>,
    /// The nodes that it has entered, up to the one at which it stands.
    path: Vec<usize>,
    /// What applies despite its guard, because the cap was reached.
    forced: BTreeSet<String>,
}

impl Ledger {
    pub fn new(definition: &Definition, paper: Paper, requester: Word, hands: BTreeSet<Word>, now: i64) -> Self {
        Self {
            expires: definition.expires.then_some(now + EXPIRES_AFTER),
            definition: definition.clone(),
            paper,
            requester,
            submitted: now,
            hands,
            state: "pending",
            sittings: BTreeMap::new(),
            last_voter: None,
            path: vec![0],
            forced: BTreeSet::new(),
        }
    }

    pub fn revise(&mut self, mut next: Self, directory: &Directory) {
        next.hands.extend(&self.hands);
        let stays_apart = |sitting: &Sitting| {
            sitting
                .votes()
                .flat_map(|vote| [vote.actor, vote.holder])
                .all(|id| !next.keeps_out(directory, &sitting.step, id))
        };
        if matches!(self.state, "pending" | "approved")
            && self.asks_the_same(&next)
            && self.sittings.values().all(stays_apart)
        {
            let Self { definition, requester, submitted, hands, .. } = next;
            next = Self { definition, requester, submitted, hands, ..self.clone() };
        }
        *self = next;
    }

    pub fn move_to(&mut self, definition: &Definition) {
        let moved = Self { definition: definition.clone(), ..self.clone() };
        if !self.asks_the_same(&moved) {
            (self.sittings, self.path) = (BTreeMap::new(), vec![0]);
        }
        self.definition = moved.definition;
    }

    fn asks_the_same(&self, other: &Self) -> bool {
        let steps = |ledger: &Self| -> Vec<_> {
            let holds = |guard: Option<Guard>| guard.is_none_or(|guard| guard.holds(&ledger.paper, ledger.submitted));
            let of_node = |node: &Node| -> Vec<_> {
                let inner = node.lanes.iter().flatten().map(|step| holds(node.guard) && holds(step.guard));
                inner.chain([holds(node.guard)]).collect()
            };
            ledger.definition.nodes.iter().map(of_node).collect()
        };
        self.paper == other.paper && self.definition == other.definition && steps(self) == steps(other)
    }

    pub fn keeps_out(&self, directory: &Directory, step: &Step, id: Word) -> bool {
        self.hands.contains(id)
            || self.definition.bars_keeper && self.paper.keeper == id
            || step.barred_group.is_some_and(|group| directory.people[id].groups.contains(&group))
    }

    pub fn votes(&self) -> impl Iterator<Item = &Vote> {
        self.sittings.values().flat_map(Sitting::votes)
    }

    pub fn bench<'a>(&'a self, directory: &'a Directory, key: &str, chair: usize) -> Bench<'a> {
        assert!(self.open_chairs().contains(&(key, chair)), "seat {chair} of {key} is not open");
        Bench { directory, ledger: self, sitting: &self.sittings[key], chair }
    }

    pub fn sitting(&mut self, key: &str) -> &mut Sitting {
        self.sittings.get_mut(key).unwrap_or_else(|| panic!("{key} has not opened"))
    }

    pub fn open_chairs(&self) -> BTreeSet<(&str, usize)> {
        let open = self.sittings.iter().filter(|(_, sitting)| self.state == "pending" && sitting.ended.is_none());
        open.flat_map(|(key, sitting)| {
            (0..sitting.chairs.len()).filter(|&chair| !sitting.is_satisfied(chair)).map(|chair| (key.as_str(), chair))
        })
        .collect()
    }

    /// Forgets what came after a step, and the step too unless it is to be `kept`.
    pub fn return_to(&mut self, key: &str, kept: bool, now: i64) {
        assert!(self.sittings.contains_key(key), "{key} is not on the way");
        if self.state != "pending" {
            assert!(matches!(self.state, "approved" | "rejected" | "changes_requested"), "it was {}", self.state);
            (self.state, self.expires) = ("pending", self.definition.expires.then_some(now + EXPIRES_AFTER));
        }
        self.rewind(key, kept);
    }

    fn rewind(&mut self, key: &str, kept: bool) {
        let nodes = self.definition.nodes.clone();
        let has_it = |&node: &usize| nodes[node].lanes.iter().flatten().any(|step| step.key == key);
        let place = self.path.iter().position(has_it).unwrap();
        self.cut_path(place + 1);
        for lane in &nodes[self.path[place]].lanes {
            for step in lane.iter().skip_while(|step| step.key != key).skip(kept.into()) {
                self.sittings.remove(&step.key);
            }
        }
    }

    fn cut_path(&mut self, length: usize) {
        for node in self.path.split_off(length) {
            for step in self.definition.nodes[node].lanes.iter().flatten() {
                self.sittings.remove(&step.key);
            }
        }
    }

    pub fn wait(&mut self, hours: i64, now: i64) {
        if self.state == "pending" && self.expires.is_some_and(|end| end <= now) {
            self.state = "expired";
        }
        let leads_on = self.definition.nodes[*self.path.last().unwrap()].on_timeout.is_some();
        let running = |sitting: &&mut Sitting| self.state == "pending" && sitting.ended.is_none() && !sitting.paused;
        for sitting in self.sittings.values_mut().filter(running) {
            sitting.hours += hours;
            sitting.escalated |= sitting.hours >= ESCALATES_AFTER;
            sitting.ended = (leads_on && sitting.hours >= TIMES_OUT_AFTER).then_some(Say::Timeout);
        }
    }

    /// Moves on as far as the decisions carry it, and fixes the voters of the quorums that are then open.
    pub fn proceed(&mut self, directory: &Directory, allowances: &mut Allowances) {
        while self.state == "pending" {
            let node = self.definition.nodes[*self.path.last().unwrap()].clone();
            let Some(say) = self.leave(&node) else { break };
            self.sittings.retain(|_, sitting| sitting.ended.is_some());
            let target = match say {
                Say::Approve => node.on_approve,
                Say::Timeout => node.on_timeout.unwrap_or(node.on_reject),
                Say::Change => Target::Returned,
                _ => node.on_reject,
            };
            match target {
                Target::Node(next) => {
                    self.cut_path(self.path.iter().position(|&seen| seen == next).unwrap_or(self.path.len()));
                    self.path.push(next);
                }
                Target::Approved => self.conclude(directory.now, allowances),
                Target::Rejected => self.state = "rejected",
                Target::Returned => self.state = "changes_requested",
            }
        }
        for key in self.open_quorums() {
            let bench = self.bench(directory, &key, 0);
            let (fell_back, eligible, sitting) = (bench.falls_back(), bench.eligible(), self.sitting(&key));
            sitting.fell_back = fell_back;
            if sitting.voters.is_empty() && !matches!(sitting.step.quorum, Some(Quorum::Count(_))) {
                sitting.voters = eligible.into_iter().map(|id| (id, 1)).collect();
            }
        }
    }

    pub fn open_quorums(&self) -> Vec<String> {
        let voting = self.open_chairs().into_iter().filter(|&(key, chair)| self.sittings[key].quorum(chair).is_some());
        voting.map(|(key, _)| key.to_owned()).collect()
    }

    fn applies(&self, node: &Node, step: &Step) -> bool {
        let holds = |guard: Option<Guard>| guard.is_none_or(|guard| guard.holds(&self.paper, self.submitted));
        holds(node.guard) && holds(step.guard) || self.forced.contains(&step.key)
    }

    /// How the node ends, if it does. Opens the steps that are next in their lanes.
    fn leave(&mut self, node: &Node) -> Option<Say> {
        let mut unfinished = Vec::new();
        for lane in &node.lanes {
            let ended = |step: &Step| self.sittings.get(&step.key).and_then(|sitting| sitting.ended);
            let next = lane.iter().find(|step| self.applies(node, step) && ended(step) != Some(Say::Approve));
            let Some(step) = next else { continue };
            let sitting = self.sittings.entry(step.key.clone()).or_insert_with(|| Sitting::open(step, &self.paper));
            unfinished.push(sitting.ended);
        }
        if unfinished.is_empty() { Some(Say::Approve) } else { unfinished.into_iter().flatten().next() }
    }

    pub fn is_attended(&self) -> bool {
        self.votes().any(|vote| vote.say == Say::Approve)
    }

    fn conclude(&mut self, now: i64, allowances: &mut Allowances) {
        match self.definition.unattended {
            _ if self.is_attended() => {}
            Unattended::Denied => panic!("a definition was published that lets a request through unattended"),
            Unattended::Allowed => {}
            Unattended::Capped(count, euros) => {
                let used = allowances.entry((self.paper.unit, now / 24)).or_default();
                let worth = self.paper.amount.worth(self.submitted);
                if used.len() >= count || used.iter().sum::<i64>() + worth > euros * 10 {
                    let mut steps = self.path.iter().flat_map(|&node| self.definition.nodes[node].lanes.concat());
                    let key = steps.find(|step| step.rule.is_some()).expect("nobody is there to review it").key;
                    self.rewind(&key, false);
                    self.forced.insert(key);
                    return;
                }
                used.push(worth);
            }
        }
        (self.state, self.expires) = ("approved", None);
    }

    /// What must hold of every approved request, beyond each vote's having been admitted when it was cast.
    pub fn vouch(&self) {
        assert_eq!(self.state, "approved", "it was approved without all the decisions that it needs");
        let mut seen = BTreeMap::new();
        for (key, sitting) in &self.sittings {
            for (vote, chair) in
                sitting.chairs.iter().flat_map(|chair| chair.votes.iter().map(move |vote| (vote, chair)))
            {
                assert_eq!(vote.on, self.paper, "{} decided on something else", vote.actor);
                for id in BTreeSet::from([vote.actor, vote.holder]) {
                    assert!(!self.hands.contains(id), "{id} had a hand in the document");
                    // One approval may sign for several cost centres of a step.
                    let again = seen.insert(id, key).is_some_and(|earlier| earlier != key || chair.centre.is_none());
                    assert!(!again, "{id} decided twice");
                }
            }
        }
    }
}
