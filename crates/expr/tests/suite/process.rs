//! Process expressions.

use std::sync::Arc;

use paraf_expr::{EvalError, Expression, Host, Name, Object, Scope, Time, TimeZone, Value};
use serde_json::json;

use crate::{check, check_table, damage, nest};

const TABLE: &str = include_str!("tables/process.txt");

#[test]
fn agrees_with_camunda() {
    check_table(include_str!("tables/recorded.txt"), run);
}

#[test]
fn follows_java() {
    check_table(TABLE, run);
}

#[test]
fn dates_follow_the_zone() {
    check_table(include_str!("tables/zone.txt"), |source| run_with(source, Variables::in_amsterdam()));
}

#[test]
fn survives_typing_mistakes() {
    damage(TABLE, run);
}

#[test]
fn keeps_to_its_limits() {
    let deep = "error: more than 100 levels";
    let rows = [
        (nest("(", "1", ")", 99), "Long 1"),
        (nest("(", "1", ")", 100), deep),
        (nest("(", "1", ")", 100_000), deep),
        (nest("", "1", "+1", 99), "Long 100"),
        (nest("", "1", "+1", 100_000), deep),
        (nest("!", "t", "", 99), "Boolean false"),
        (nest("-", "1", "", 100_000), deep),
        (nest("e.concat(", "e", ")", 99), "String \"\""),
        (nest("", "n", ".a", 50_000), deep),
        (nest("t?1:", "2", "", 50_000), deep),
        (nest("", "s", ".replace('', s)", 20), "error: more than 16 MiB"),
        ("XML('<a>'.repeat(100000).concat('</a>'.repeat(100000))).textContent()".into(), "String \"\""),
        ("XML('<a'.concat(' b=\"\"'.repeat(2000)))".into(), "error: at most 1000 attributes"),
        (nest(" ", "1", "", 300_000), "error: longer than 262144 bytes"),
    ];
    check(rows.map(|(code, expected)| (format!("${{{code}}}"), expected)), run);
}

#[test]
fn tells_plain_text_from_code() {
    let literal = |source| Expression::parse(source).unwrap().literal().map(String::from);
    assert_eq!(literal(""), Some("".into()));
    assert_eq!(literal(r"\${a} for $5"), Some("${a} for $5".into()));
    assert_eq!(literal("${'a'}"), None);
    assert_eq!(Expression::text("${").literal(), Some("${"));
}

#[test]
fn converts_untyped_json() {
    let json = json!({"small": 1, "large": 5_000_000_000_i64, "fraction": 2.5, "list": [null, true, "a"]});
    let value = Value::from_json(&json);
    let Value::Map(entries) = &value else { panic!("an object becomes a map") };
    assert_eq!(
        Vec::from_iter(entries.iter().map(|(_, value)| value.type_name())),
        ["Integer", "Long", "Double", "Object"]
    );
    assert_eq!(value.to_json(), json);
}

fn run(source: &str) -> Result<String, String> {
    run_with(source, Variables::new())
}

fn run_with(source: &str, mut variables: Variables) -> Result<String, String> {
    let expression = Expression::parse(source).map_err(|error| error.to_string())?;
    let value = expression.evaluate(&mut variables).map_err(|error| error.0)?;
    Ok(format!("{} {}", value.type_name(), value.to_json()))
}

pub struct Variables(Vec<(Name, Value)>, TimeZone);

impl Variables {
    pub fn new() -> Self {
        let untyped = json!({
            "i": 7, "l": 9_007_199_254_740_993_i64, "d": 2.5, "t": true, "n": null,
            "s": "Hello World", "num": "42", "e": "", "u": "Zoë 東京", "raw": r#"{"a":[{"b":1},{"b":2}]}"#,
            "list": ["a", "b", "c"], "none": [], "map": {"k": "v", "n": 2, "in": {"x": true}},
            "externalTask": {"errorMessage": "no stock", "errorDetails": null, "retries": 2},
        });
        let Value::Map(untyped) = Value::from_json(&untyped) else { panic!("an object becomes a map") };
        let object = |format: &str, serialized: &str| {
            Value::Object(Arc::new(Object::new("com.acme.Order".into(), format.into(), serialized.into())))
        };
        let j = r#"{"name":"V-1","total":12.5,"count":3,"ok":true,"tags":["x","y"],"at":{"city":"Delft"},"gone":null}"#;
        let x = r#"<?xml version="1.0"?><order xmlns="urn:o" xmlns:t="urn:t?a&amp;b" id="7" t:rate="21">
            <line n="1">Tea &amp; <b>milk</b></line><line n="2"><![CDATA[<jam>]]></line><t:tax/><note xmlns=""/></order>"#;
        let typed = [
            ("sh", Value::Short(3)),
            ("day", Value::Date("2027-03-01T09:30:00Z".parse().unwrap())),
            ("later", Value::Date("2027-04-01T09:30:00Z".parse().unwrap())),
            ("j", Value::Json(j.into())),
            ("x", Value::Xml(x.into())),
            ("order", object("application/json", r#"{"amount":250,"paid":false}"#)),
            ("blob", object("application/x-java-serialized-object", "rO0=")),
        ];
        Self(untyped.iter().cloned().chain(typed.map(|(name, value)| (name.into(), value))).collect(), TimeZone::UTC)
    }

    pub fn in_amsterdam() -> Self {
        Self(Self::new().0, TimeZone::get("Europe/Amsterdam").unwrap())
    }
}

impl Scope for Variables {
    fn now(&self) -> Time {
        "2027-01-31T15:04:05.067Z".parse().unwrap()
    }

    fn zone(&self) -> TimeZone {
        self.1.clone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        Ok(self.0.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone()))
    }

    fn has_object(&self, object: Host) -> bool {
        object == Host::Execution
    }

    /// Answers any method but the two for variables with its own name.
    fn call(&mut self, _: Host, method: &str, arguments: &[Value]) -> Result<Value, EvalError> {
        match (method, arguments) {
            ("getVariable", [Value::String(name)]) => Ok(self.variable(name)?.unwrap_or(Value::Null)),
            ("setVariable", [Value::String(name), value]) => {
                self.0.push((name.clone(), value.clone()));
                Ok(Value::Null)
            }
            _ => Ok(method.into()),
        }
    }
}
