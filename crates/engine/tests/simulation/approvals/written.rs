//! The checker's definitions and documents as a user would write them.

use serde_json::{Value, json};

use super::definition::*;
use super::directory::Money;

impl Paper {
    pub fn json(&self, note: u64) -> Value {
        let Self { amount: Money(amount, currency), unit, commodity, keeper, centres } = self;
        json!({
            "amount": amount, "currency": currency, "unit": unit, "commodity": commodity, "keeper": keeper,
            "centres": centres, "note": note,
        })
    }
}

impl Definition {
    pub fn json(&self, code: &str, name: &str) -> Value {
        let unattended = match self.unattended {
            Unattended::Denied => json!("deny"),
            Unattended::Allowed => json!("allow"),
            Unattended::Capped(count, sum) => {
                json!({ "key": "document.unit", "period": "day", "count": count, "sum": format!("{sum} EUR") })
            }
        };
        without_nulls(json!({
            "code": code, "name": name, "submitters": "role('requester')", "unattended": unattended,
            "delegation": self.delegation, "substitution": if self.substitution { "allow" } else { "forbid" },
            "expiresAfter": self.expires.then(|| format!("PT{EXPIRES_AFTER}H")),
            "separation": self.bars_keeper.then(|| json!([{ "code": "KEEPER", "exclude": "user(document.keeper)" }])),
            "document": {
                "type": code, "unit": "unit", "amount": "amount", "currency": "currency", "commodity": "commodity",
                "approvalRelevant": ["amount", "currency", "unit", "commodity", "keeper", "centres"],
            },
            "nodes": self.nodes.iter().map(|node| self.node_json(node)).collect::<Vec<_>>(),
        }))
    }

    fn node_json(&self, node: &Node) -> Value {
        let lanes: Vec<Vec<_>> = node.lanes.iter().map(|lane| lane.iter().map(Step::json).collect()).collect();
        let mut json = match &lanes[..] {
            [only] => only[0].clone(),
            _ => json!({ "key": node.key, "type": "parallel", "branches": lanes }),
        };
        let leads = [("APPROVE", node.on_approve), ("REJECT", node.on_reject), ("REQUEST_CHANGE", Target::Returned)];
        let name = |target| match target {
            Target::Node(number) => self.nodes[number].key.as_str(),
            Target::Approved => "APPROVED",
            Target::Rejected => "REJECTED",
            Target::Returned => "DRAFT_RETURNED",
        };
        let leads = leads.into_iter().chain(node.on_timeout.map(|target| ("TIMEOUT", target)));
        json["transitions"] = leads.map(|(event, to)| json!({ "event": event, "to": name(to) })).collect();
        json["guard"] = json!(node.guard.map(Guard::text));
        without_nulls(json)
    }
}

impl Step {
    fn json(&self) -> Value {
        let (key, guard, text) = (&self.key, self.guard.map(Guard::text), |rule: Rule| rule.text(self.for_each));
        let Some(rule) = self.rule else {
            return without_nulls(json!({
                "key": key, "guard": guard, "type": "service", "topic": "check", "executors": "role('executor')",
                "timeout": format!("PT{TIMES_OUT_AFTER}H"),
            }));
        };
        let quorum = self.quorum.as_ref().map(|quorum| {
            let mut json = match quorum {
                Quorum::Count(count) => json!({ "count": count }),
                Quorum::Percent(share) => json!({ "share": format!("{share}%") }),
                Quorum::Weighted(share, weights) => {
                    json!({ "share": format!("{share}%"), "weights": Value::from_iter(weights.clone()) })
                }
                Quorum::All => json!({ "all": true }),
            };
            json["reject"] = json!(if self.patient { "when-unreachable" } else { "any" });
            json
        });
        let sla = |to| json!({ "escalate": [{ "after": format!("PT{ESCALATES_AFTER}H"), "to": text(to) }] });
        let bar = |group| json!([{ "code": "GROUP", "exclude": text(Rule::Group(group)) }]);
        without_nulls(json!({
            "key": key, "guard": guard, "candidateRule": text(rule), "quorum": quorum,
            "fallback": self.fallback.map(text), "sla": self.escalation.map(sla),
            "forEach": self.for_each.then_some("document.centres"), "separation": self.barred_group.map(bar),
            "assignment": self.direct.then_some("direct"),
        }))
    }
}

impl Guard {
    fn text(self) -> String {
        match self {
            Self::EurosAbove(euros) => format!("amountIn('EUR') > {euros}"),
            Self::Buys(commodity) => format!("document.commodity == '{commodity}'"),
        }
    }
}

impl Rule {
    fn text(self, for_each: bool) -> String {
        match self {
            Self::Role(role) => format!("role('{role}')"),
            Self::Group(group) => format!("group('{group}')"),
            Self::User(user) => format!("user('{user}')"),
            Self::Manager => "manager(requester)".to_owned(),
            Self::Owner => format!("owner({})", if for_each { "each" } else { "document.unit" }),
        }
    }
}

pub fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}
