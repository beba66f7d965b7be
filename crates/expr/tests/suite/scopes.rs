//! What the tables' expressions and rules can see.

use std::sync::Arc;

use paraf_expr::{
    Candidate, Datum, EvalError, Function, Host, Name, Object, RuleBook, RuleScope, Scope, Time, TimeZone, Value,
};
use serde_json::json;

const DOCUMENT: &str = r#"{
    "total": 1200.50, "category": "CAPEX", "costCenter": "CC-1", "urgent": true, "note": null, "code": "7",
    "vendor": {"name": "Acme", "country": "NL"}, "tags": ["a", "b"], "none": [], "holes": [1, null],
    "lines": [{"amount": 0.1, "unit": "CC-1", "tax": 1}, {"amount": 0.2, "unit": "CC-2"}, {"amount": 5, "unit": "CC-1"}]
}"#;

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

pub fn book() -> RuleBook {
    let mut book = RuleBook::default();
    for (signature, body) in [
        ("budget.owner(costCenter)", "owner(costCenter)"),
        ("limits.large", "1000"),
        ("isLarge", "document.total > limits.large"),
        ("isFrom(party, country)", "party.country == country"),
        ("staff(name)", "role(name)"),
        ("orZero(x)", "x == null ? 0 : x"),
    ] {
        book.define(signature, body).unwrap();
    }
    book
}

pub struct Request(Datum);

pub fn request() -> Request {
    Request(Datum::from_json(&serde_json::from_str(DOCUMENT).unwrap()).unwrap())
}

impl RuleScope for Request {
    fn document(&self) -> &Datum {
        &self.0
    }

    fn requester(&self) -> Datum {
        Datum::Text("ann".into())
    }

    fn call(&self, function: Function, arguments: &[Datum]) -> Result<Datum, EvalError> {
        let Datum::Text(name) = arguments[0].clone() else { return Err(EvalError("the host wants text".into())) };
        let candidate = match function {
            Function::AmountIn | Function::Parameter => return Ok(Datum::Number(99.into())),
            Function::User => Candidate::User(name),
            Function::Group => Candidate::Group(name),
            Function::Role => Candidate::Role(name),
            _ => Candidate::User(format!("{function:?} of {name}").into()),
        };
        Ok(Datum::Candidates(vec![candidate]))
    }
}
