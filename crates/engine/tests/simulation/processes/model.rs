//! Random BPMN, built of blocks with one way in and one way out. Such a model is sound: left to its flows, every join
//! gets its tokens, every error is caught, and nothing runs without end.
//!
//! It reads the variables `pick` (0 to 2), `flag`, `broken` and `purpose`. A piece's id is its name in the plan.

use fastrand::Rng;

use crate::bpmn::{self, flow, message, timer};
use crate::chance::{chance, pick};
use crate::plan::Plan;

/// Fails for as long as `broken` is true.
const FRAGILE: &str = "${broken ? missing : 1}";
const ERROR: &str = "<errorEventDefinition/>";
const CANCEL: &str = "<cancelEventDefinition/>";
const SIGNAL: &str = "<signalEventDefinition signalRef='go'/>";
const ESCALATION: &str = "<escalationEventDefinition escalationRef='up'/>";
const COMPENSATION: &str = "<compensateEventDefinition/>";
const CONDITION: &str = "<conditionalEventDefinition camunda:variableName='flag'><condition>${flag}</condition>\
    </conditionalEventDefinition>";
/// Enough items to be kept on shelves.
const WIDE: u32 = 34;

/// The first node of a piece, and the last.
type Ends = (String, String);

/// What may be drawn at a place.
#[derive(Clone, Copy)]
struct Room {
    depth: u32,
    catches_errors: bool,
    is_transaction: bool,
    /// Tokens may pass more than once, and an inclusive join would then wait for the wrong ones.
    is_crowded: bool,
    repeats: bool,
    is_wide: bool,
    /// Not where a signal may have led, which could go on for ever.
    may_signal: bool,
    may_call: bool,
}

/// Writes the elements of one scope.
struct Author<'p> {
    plan: &'p Plan,
    version: u32,
    xml: String,
}

/// The process `p`, or `q`, which that calls. Later versions differ from the first in some pieces.
pub fn process(plan: &Plan, key: &str, version: u32) -> String {
    let is_called = key == "q";
    let room = Room {
        depth: if is_called { 1 } else { 3 },
        catches_errors: is_called,
        is_transaction: false,
        is_crowded: false,
        repeats: is_called,
        is_wide: false,
        may_signal: !is_called,
        may_call: !is_called,
    };
    let body = Author { plan, version, xml: String::new() }.scope(key, "", "", room);
    bpmn::process(key, &[""; 0]).replace("</process>", &format!("{body}</process>"))
}

impl Author<'_> {
    fn part(&self, id: &str, percent: u32) -> Option<Rng> {
        let mut anew = self.plan.rng(&format!("{id} {}", self.version));
        let mut rng = if self.version > 0 && chance(&mut anew, 10) { anew } else { self.plan.rng(id) };
        (chance(&mut rng, percent) && self.plan.keeps(id)).then_some(rng)
    }

    /// The inside of a process or subprocess.
    fn scope(&self, id: &str, attributes: &str, trigger: &str, room: Room) -> String {
        let (mut inner, handler) = (Author { xml: String::new(), ..*self }, format!("{id}h"));
        let mut own = room;
        if let Some(mut rng) = self.part(&handler, 30).filter(|_| room.depth > 0) {
            let (pong, soon) = (message("pong"), timer("Duration", "PT20M"));
            let mut triggers = vec![&pong[..], &pong, &soon, CONDITION, ERROR, ESCALATION];
            triggers.extend((id.len() > 1 && trigger.is_empty()).then_some(COMPENSATION));
            let trigger = pick(&mut rng, &triggers);
            let interrupts = format!("isInterrupting='{}'", [ERROR, COMPENSATION].contains(&trigger) || rng.bool());
            own.catches_errors |= trigger == ERROR;
            let inside = self.scope(&handler, &interrupts, trigger, Room { is_transaction: false, ..room.deeper() });
            inner.node("subProcess", &handler, "triggeredByEvent='true'", &inside);
        }
        let start = inner.node("startEvent", &format!("{id}_start"), attributes, trigger);
        inner.path_to_end(start, id, own);
        inner.xml
    }

    fn path_to_end(&mut self, from: Ends, id: &str, room: Room) {
        let (blocks, end) = (self.sequence(id, room), self.node("endEvent", &format!("{id}_end"), "", ""));
        self.chain([from, blocks, end]);
    }

    fn sequence(&mut self, id: &str, room: Room) -> Ends {
        // An id tells the way to its piece, so the odds fall with its length, and every model ends.
        let odds = match id.len() {
            1 => [100, 100, 60],
            2..6 => [90, 45, 10],
            6..10 => [70, 15, 0],
            _ => [0; 3],
        };
        let mut blocks = Vec::new();
        for (place, percent) in odds.into_iter().enumerate() {
            let id = format!("{id}{place}");
            blocks.extend(self.part(&id, percent).map(|mut rng| self.block(&id, &mut rng, room)));
        }
        if blocks.is_empty() { self.node("task", &format!("{id}_pass"), "", "") } else { self.chain(blocks) }
    }

    fn block(&mut self, id: &str, rng: &mut Rng, room: Room) -> Ends {
        let awaited = [message("ping"), timer("Duration", "PT10M"), SIGNAL.into(), CONDITION.into()];
        match rng.u32(if room.depth == 0 { 32..100 } else { 0..100 }) {
            0..12 => self.branches(id, "parallelGateway", &["", "", ""][rng.usize(..2)..], room),
            12..19 if !room.is_crowded => {
                self.branches(id, "inclusiveGateway", &["pick != 0", "pick != 1", "pick != 2"][rng.usize(..2)..], room)
            }
            12..23 => self.branches(id, "exclusiveGateway", &["pick == 0", "pick != 0"], room),
            23..28 => {
                let split = self.node("eventBasedGateway", id, "", "");
                let merge = self.node("exclusiveGateway", &format!("{id}_merge"), "", "");
                for (name, trigger) in ["a", "b"].into_iter().zip(&awaited[rng.usize(..3)..]) {
                    let event = self.node("intermediateCatchEvent", &format!("{id}{name}"), "", trigger);
                    let blocks = self.sequence(&event.0, room.deeper());
                    self.chain([split.clone(), event, blocks, merge.clone()]);
                }
                (split.0, merge.1)
            }
            28..32 => self.twice(id, room),
            32..40 => self.node("intermediateCatchEvent", id, "", &pick(rng, &awaited)),
            40..51 => {
                let thrown = [COMPENSATION, COMPENSATION, ESCALATION, SIGNAL];
                self.node("intermediateThrowEvent", id, "", pick(rng, &thrown[..3 + usize::from(room.may_signal)]))
            }
            51..58 => self.exit(id, rng, room),
            _ => self.activity(id, rng, room),
        }
    }

    fn branches(&mut self, id: &str, gateway: &str, conditions: &[&str], room: Room) -> Ends {
        let (split, join) = (self.node(gateway, id, "", ""), self.node(gateway, &format!("{id}_join"), "", ""));
        for (name, condition) in ["a", "b", "c"].into_iter().zip(conditions) {
            let branch = self.sequence(&format!("{id}{name}"), room.deeper());
            self.flow_if(id, &branch.0, condition);
            self.chain([branch, join.clone()]);
        }
        (split.0, join.1)
    }

    /// A loop that goes back the first time.
    fn twice(&mut self, id: &str, room: Room) -> Ends {
        let merge = self.node("exclusiveGateway", id, "", "");
        let body = self.sequence(&format!("{id}a"), Room { is_crowded: true, ..room.deeper() });
        let is_first = format!("camunda:expression='${{!execution.hasVariable(\"{id}\")}}'");
        let count =
            self.node("serviceTask", &format!("{id}_count"), &format!("{is_first} camunda:resultVariable='{id}'"), "");
        let (split, on) = (self.node("exclusiveGateway", &format!("{id}_again"), "", ""), format!("{id}_on"));
        self.flow_if(&split.0, id, id);
        self.flow_if(&split.0, &on, &format!("!{id}"));
        (self.chain([merge, body, count, split]).0, self.node("task", &on, "", "").1)
    }

    /// A way to an end event that ends more than its own path.
    fn exit(&mut self, id: &str, rng: &mut Rng, room: Room) -> Ends {
        let mut endings = vec!["<terminateEventDefinition/>"];
        endings.extend(["<errorEventDefinition errorRef='error-a'/>"; 3].iter().filter(|_| room.catches_errors));
        endings.extend([CANCEL; 6].iter().filter(|_| room.is_transaction));
        let end = self.node("endEvent", &format!("{id}_exit"), "", pick(rng, &endings));
        let (on, value) = (self.node("task", &format!("{id}_on"), "", ""), rng.u32(..3));
        self.flow_if(id, &end.0, &format!("pick == {value}"));
        self.flow_if(id, &on.0, &format!("pick != {value}"));
        (self.node("exclusiveGateway", id, "", "").0, on.1)
    }

    fn activity(&mut self, id: &str, rng: &mut Rng, room: Room) -> Ends {
        let (repetition, mut inner) = self.repetition(id, room);
        let (mut boundaries, mut extensions, mut inside) = (Vec::new(), String::new(), String::new());
        let (tag, attributes) = match rng.u32(if room.depth == 0 { 30..100 } else { 0..100 }) {
            0..22 => ("subProcess", String::new()),
            22..30 => {
                boundaries.push(("g", CANCEL.to_owned(), true));
                ("transaction", String::new())
            }
            30..38 if inner.may_call => {
                let given = ["pick", "flag", "broken", "purpose"];
                extensions.extend(given.map(|name| format!("<camunda:in source='{name}' target='{name}'/>")));
                boundaries.push(("g", ERROR.to_owned(), true));
                ("callActivity", "calledElement='q'".to_owned())
            }
            38..45 if !inner.is_wide => {
                // With the second, a task that is reached again submits a new revision.
                let document = pick(rng, &["${execution.activityInstanceId}", "${execution.id}"]);
                let terms = format!("definition='PAY' documentId='{document}-{id}' variables='purpose'");
                extensions += &format!("<approval xmlns='urn:paraf:bpmn' {terms}/>");
                boundaries.extend(chance(rng, 70).then(|| ("g", ERROR.to_owned(), true)));
                ("userTask", String::new())
            }
            45..55 => ("serviceTask", "camunda:type='external' camunda:topic='work'".to_owned()),
            55..62 => ("serviceTask", "camunda:class='delegate'".to_owned()),
            62..72 => ("serviceTask", format!("camunda:expression='{FRAGILE}'")),
            _ => ("userTask", String::new()),
        };
        if let Some(mut rng) = self.part(&format!("{id}e"), 25) {
            let triggers = [message("ping"), timer("Duration", "PT30M"), ERROR.to_owned()];
            let trigger = pick(&mut rng, &triggers[..3 - boundaries.len()]);
            boundaries.push(("e", trigger.clone(), trigger == ERROR || rng.bool()));
        }
        if let Some(mut rng) = self.part(&format!("{id}f"), 20) {
            let triggers = [SIGNAL.into(), CONDITION.into(), timer("Cycle", "R2/PT15M"), ESCALATION.to_owned()];
            let escalates = !["serviceTask", "transaction"].contains(&tag);
            boundaries.push(("f", pick(&mut rng, &triggers[..3 + usize::from(escalates)]), rng.bool()));
        }
        if let Some(mut rng) = self.part(&format!("{id}_listener"), 8) {
            let event = pick(&mut rng, &["start", "end"]);
            extensions += &format!("<camunda:executionListener event='{event}' expression='{FRAGILE}'/>");
        }
        if ["subProcess", "transaction"].contains(&tag) {
            inner.catches_errors |= boundaries.iter().any(|(_, trigger, _)| trigger == ERROR);
            (inner.is_transaction, inner.is_crowded) = (tag == "transaction", false);
            inside = self.scope(&format!("{id}s"), "", "", inner);
        }
        if !inside.contains(&format!("{COMPENSATION}</startEvent>")) {
            self.compensation(id);
        }
        let inside = format!("<extensionElements>{extensions}</extensionElements>{repetition}{inside}");
        let activity = self.node(tag, id, &attributes, &inside);
        boundaries.into_iter().fold(activity, |ends, (name, trigger, interrupts)| {
            let attached = format!("attachedToRef='{id}' cancelActivity='{interrupts}'");
            let event = self.node("boundaryEvent", &format!("{id}{name}"), &attached, &trigger);
            self.side_path(ends, event, interrupts, room)
        })
    }

    /// One that interrupts comes back to the main path, and any other has an end of its own.
    fn side_path(&mut self, main: Ends, event: Ends, interrupts: bool, room: Room) -> Ends {
        let (id, room) = (event.0.clone(), Room { depth: room.depth / 2, ..room });
        if !interrupts {
            self.path_to_end(event, &id, Room { is_crowded: true, may_signal: false, ..room });
            return main;
        }
        let (blocks, merge) = (self.sequence(&id, room), self.node("exclusiveGateway", &format!("{id}_merge"), "", ""));
        self.chain([event, blocks, merge.clone()]);
        self.chain([main, merge])
    }

    /// With the room inside the activity.
    fn repetition(&self, id: &str, room: Room) -> (String, Room) {
        let Some(mut rng) = self.part(&format!("{id}_loop"), 22) else { return (String::new(), room.deeper()) };
        let (is_wide, mut inner) = (!room.repeats && chance(&mut rng, 5), Room { repeats: true, ..room.deeper() });
        if is_wide {
            inner = Room { depth: 0, is_wide, may_signal: false, may_call: false, ..inner };
        }
        let (count, sequential) = if is_wide { (WIDE, false) } else { (pick(&mut rng, &[0, 2, 2, 3]), rng.bool()) };
        let enough = "<completionCondition>${nrOfCompletedInstances >= 2}</completionCondition>";
        let enough = if chance(&mut rng, if is_wide { 70 } else { 25 }) { enough } else { "" };
        let (tag, waits) = ("multiInstanceLoopCharacteristics", self.continuations(&format!("{id}_item")));
        let count = format!("<loopCardinality>{count}</loopCardinality>");
        (format!("<{tag} isSequential='{sequential}' {waits}>{count}{enough}</{tag}>"), inner)
    }

    fn compensation(&mut self, id: &str) {
        let handler = format!("{id}_undo");
        let Some(mut rng) = self.part(&handler, 35) else { return };
        self.node(pick(&mut rng, &["userTask", "userTask", "task"]), &handler, "isForCompensation='true'", "");
        self.xml += &format!(
            "<boundaryEvent id='{id}_done' attachedToRef='{id}'>{COMPENSATION}</boundaryEvent>\
             <association associationDirection='One' sourceRef='{id}_done' targetRef='{handler}'/>"
        );
    }

    fn continuations(&self, id: &str) -> &'static str {
        let (before, after) = ("camunda:asyncBefore='true'", "camunda:asyncAfter='true'");
        self.part(&format!("{id}_async"), 14).map_or("", |mut rng| pick(&mut rng, &[before, after]))
    }

    fn node(&mut self, tag: &str, id: &str, attributes: &str, inside: &str) -> Ends {
        let waits = Some(self.continuations(id)).filter(|it| tag != "eventBasedGateway" || it.contains("Before"));
        let head = [tag, &format!("id='{id}'"), attributes, waits.unwrap_or_default()].join(" ");
        self.xml += &format!("\n<{}>{inside}</{tag}>", head.trim_end());
        (id.to_owned(), id.to_owned())
    }

    fn chain(&mut self, pieces: impl IntoIterator<Item = Ends>) -> Ends {
        let join = |(first, last): Ends, next: Ends| {
            self.xml += &flow(&last, &next.0);
            (first, next.1)
        };
        pieces.into_iter().reduce(join).unwrap()
    }

    fn flow_if(&mut self, source: &str, target: &str, condition: &str) {
        let guarded = format!("><conditionExpression>${{{condition}}}</conditionExpression></sequenceFlow>");
        self.xml += &flow(source, target).replace("/>", if condition.is_empty() { "/>" } else { &guarded });
    }
}

impl Room {
    fn deeper(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self }
    }
}
