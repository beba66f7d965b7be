//! Compares Paraf's reply with Camunda's, field by field.

use paraf_testkit::Reply;
use serde_json::Value;

/// Of ids, times and messages, which no two engines share, only the presence counts.
const OWN_ENDINGS: [&str; 12] = [
    "id",
    "ids",
    "time",
    "date",
    "created",
    "updated",
    "timestamp",
    "millis",
    "href",
    "configuration",
    "due",
    "followup",
];

pub fn differences(ours: &Reply, theirs: &Reply, excused: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    match (ours.text.parse::<Value>(), theirs.text.parse::<Value>()) {
        (Ok(own), Ok(other)) if ours.status < 300 => compare("", &own, &other, excused, &mut found),
        _ if ours.status < 300 && ours.text.is_empty() != theirs.text.is_empty() => {
            found.push("only one reply has a body".to_owned())
        }
        _ => {}
    }
    found.sort();
    found.dedup();
    found
}

fn compare(field: &str, ours: &Value, theirs: &Value, excused: &[String], found: &mut Vec<String>) {
    let folded = field.to_lowercase();
    let is_own = OWN_ENDINGS.iter().any(|it| folded.ends_with(it))
        && !["activityId", "failedActivityId", "tenantId", "workerId", "userId", "groupId", "jobConfiguration"]
            .contains(&field);
    match (ours, theirs) {
        _ if excused.iter().any(|it| it == field) => {}
        (Value::Object(own), Value::Object(other)) if field.starts_with("deployed") => {
            let by_key =
                |all: &serde_json::Map<_, Value>| all.values().map(|it| (it["key"].to_string(), it.clone())).collect();
            compare("", &by_key(own), &by_key(other), excused, found);
        }
        (Value::Object(own), Value::Object(other)) => {
            for name in own.keys().chain(other.keys()).filter(|name| !excused.contains(name)) {
                match (own.get(name), other.get(name)) {
                    (Some(own), Some(other)) => compare(name, own, other, excused, found),
                    (own, _) => {
                        found.push(format!("only {} has {name}", if own.is_some() { "Paraf" } else { "Camunda" }))
                    }
                }
            }
        }
        (Value::Array(own), Value::Array(other)) if own.len() == other.len() => {
            own.iter().zip(other).for_each(|(own, other)| compare(field, own, other, excused, found));
        }
        _ if ours == theirs || (is_own && !ours.is_array() && ours.is_null() == theirs.is_null()) => {}
        _ => found.push(format!(
            "{field} is {:.200} in Paraf and {:.200} in Camunda",
            ours.to_string(),
            theirs.to_string()
        )),
    }
}
