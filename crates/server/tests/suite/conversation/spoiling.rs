//! Before each request of the conversations, sends it with a bad value in each place, to both databases.
//!
//! Nothing is written meanwhile, so that every variant meets the state in which the request succeeds. Each place gets
//! some of the values, and `PARAF_SPOIL=all` gives it all.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use paraf_testkit::{Backend, Database};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::script::{Exchange, Party, Step};
use crate::harness::Paraf;

/// Of every so many variants, a quick run sends one.
const STRIDE: usize = 5;
const LONGEST_REFUSAL: usize = 32 << 10;

const TEXTS: [&str; 6] =
    ["a\0b", "", "'\"%_\\\r\n\u{202e}", "9999-12-30T22:00:00.000Z", "-009999-01-03T00:00:00Z", "-1"];
const NUMBERS: [&str; 8] = [
    "-1",
    "0",
    "2147483647",
    "4294967295",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e999999999",
];
/// A large value here rightly makes the server wait.
const WAITS: [&str; 3] = ["asyncResponseTimeout", "waitSeconds", "wait"];

#[test]
fn no_bad_value_breaks_the_server_and_both_databases_agree() {
    let stride = if std::env::var("PARAF_SPOIL").is_ok_and(|extent| extent == "all") { 1 } else { STRIDE };
    let mut scripts = super::scripts();
    scripts.sort_by(|a, b| a.0.cmp(&b.0));
    let (operations, mut tried, mut faults) = (paraf_server::camunda_operations(), BTreeSet::new(), Vec::new());
    let (mut made, mut statuses) = (0, Vec::new());
    for (name, steps) in scripts {
        let mut sides = [Backend::Sqlite, Backend::Postgres].map(|backend| {
            let paraf = Paraf::start(Database::new(backend));
            (Party::new(paraf.admin.clone(), false), paraf)
        });
        for (line, step) in steps {
            if let Step::Exchange(exchange) = &step
                && exchange.status < 300
            {
                let known = exchange.operation(&operations).map(|(_, path)| path.clone());
                let described = known.unwrap_or_else(|| pattern(&exchange.path));
                let operation = format!("{} {described}", exchange.method);
                let mut variants = variants(exchange, &described);
                variants.retain(|(place, value, _)| tried.insert((operation.clone(), place.clone(), *value)));
                for (place, _, variant) in variants {
                    made += 1;
                    if made % stride != 0 {
                        continue;
                    }
                    let fault = match sides.each_mut().map(|(party, paraf)| answer(party, paraf, &variant)) {
                        [Ok(one), Ok(other)] if one == other => {
                            statuses.push(one);
                            continue;
                        }
                        answers => format!("{answers:?} to {:.200} {:.400}", variant.path, variant.body),
                    };
                    faults.push(format!("{name}:{line}: {operation}, {place}: {fault}"));
                }
            }
            let strayed = sides.iter_mut().flat_map(|(party, paraf)| super::take(party, paraf, &step));
            faults.extend(strayed.map(|fault| format!("{name}:{line}: after the variants, {fault}")));
        }
    }
    let would_write = statuses.iter().filter(|&&status| status == 503).count();
    println!("{} of {made} variants were answered alike, and {would_write} would have written", statuses.len());
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(would_write > 0 && statuses.contains(&400));
}

/// The status, or what is wrong with the reply.
fn answer(party: &mut Party, paraf: &Paraf, variant: &Exchange) -> Result<u16, String> {
    paraf.set_read_only(variant.method != "GET");
    let asked = catch_unwind(AssertUnwindSafe(|| party.ask(variant).0));
    paraf.set_read_only(false);
    let reply = asked.map_err(|_| "no reply".to_owned())?;
    let body: Value = reply.text.parse().unwrap_or_default();
    // Camunda's clients expect 500 where a model fails, so the code tells that from a fault of the server.
    let is_sound = match body["parafCode"].as_str().or(body["code"].as_str()) {
        _ if reply.status < 400 => true,
        None | Some("INTERNAL") => false,
        Some(_) => reply.text.len() <= LONGEST_REFUSAL,
    };
    if is_sound { Ok(reply.status) } else { Err(format!("{} {:.300}", reply.status, reply.text)) }
}

/// A path without its query and its ids.
fn pattern(path: &str) -> String {
    let segments = path.split('?').take(1).flat_map(|path| path.split('/'));
    segments.map(|segment| if segment.starts_with('$') { "{id}" } else { segment }).collect::<Vec<_>>().join("/")
}

fn bad_texts() -> Vec<String> {
    // Of four bytes each, and too varied to compress.
    let long = |length: u32| (0..length).filter_map(|n| char::from_u32(0x1_0000 + n * n * 7919 % 0xf_0000)).collect();
    [long(255), long(700)].into_iter().chain(TEXTS.map(String::from)).collect()
}

fn bad_values(good: &Value) -> Vec<Value> {
    match good {
        Value::String(_) => bad_texts().into_iter().map(Value::from).collect(),
        Value::Number(_) => NUMBERS.map(|number| number.parse().unwrap()).into(),
        Value::Array(items) => {
            let many = items.iter().take(1).cycle().take(300).cloned().collect();
            vec![json!([]), json!([null]), many]
        }
        Value::Object(members) => {
            let renamed = |(key, value): (String, &Value)| Value::from_iter([(key, value.clone())]);
            let renamed = bad_texts().into_iter().take(4).zip(members.values().take(1).cycle()).map(renamed);
            [json!({}), Value::Null].into_iter().chain(renamed).collect()
        }
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Null => Vec::new(),
    }
}

/// Each with the place that it spoils, and the number of the bad value.
fn variants(exchange: &Exchange, described: &str) -> Vec<(String, usize, Exchange)> {
    let mut all = Vec::new();
    let mut add = |place: String, requests: Vec<(String, String)>| {
        let requests = requests.into_iter().enumerate();
        all.extend(requests.map(|(n, (path, body))| (place.clone(), n, exchange.variant(path, body))));
    };
    let (path, body) = (&exchange.path, &exchange.body);
    let in_path = |good: &str, bad: String| (path.replacen(good, &bad, 1), body.clone());
    let encoded = |text: &String| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let (route, query) = path.split_once('?').unwrap_or((path, ""));

    for (segment, name) in route.split('/').zip(described.split('/')).filter(|(_, name)| name.starts_with('{')) {
        let texts = bad_texts().into_iter().take(3);
        add(name.to_owned(), texts.map(|bad| in_path(&format!("/{segment}"), format!("/{}", encoded(&bad)))).collect());
    }
    for (name, good) in query.split('&').filter_map(|pair| pair.split_once('=')).filter(|it| !WAITS.contains(&it.0)) {
        let bad = if good.parse::<i64>().is_ok() { NUMBERS.map(String::from).into() } else { bad_texts() };
        let spoilt = bad.iter().map(|bad| in_path(&format!("{name}={good}"), format!("{name}={}", encoded(bad))));
        add(format!("?{name}"), spoilt.collect());
    }
    let fields = body.strip_prefix("form ").into_iter().flat_map(|parts| parts.split(' '));
    for (name, good) in fields.filter_map(|part| part.split_once('=')).filter(|(_, good)| !good.starts_with('@')) {
        let spoil = |bad| (path.clone(), body.replacen(&format!("{name}={good}"), &format!("{name}={bad}"), 1));
        add(name.to_owned(), bad_texts().into_iter().map(spoil).collect());
    }
    let json: Value = body.parse().unwrap_or_default();
    for pointer in pointers(&json, String::new()) {
        let spoil = |bad| {
            let mut json = json.clone();
            *json.pointer_mut(&pointer).unwrap() = bad;
            (path.clone(), json.to_string())
        };
        add(pointer.clone(), bad_values(json.pointer(&pointer).unwrap()).into_iter().map(spoil).collect());
    }
    all
}

/// Of a value and all that is in it. A list's first item stands for the others.
fn pointers(value: &Value, own: String) -> Vec<String> {
    let members = value.as_object().into_iter().flatten().filter(|(key, _)| !WAITS.contains(&key.as_str()));
    let members = members.map(|(key, member)| (key.replace('~', "~0").replace('/', "~1"), member));
    let inner = members.chain(value.get(0).map(|first| ("0".to_owned(), first)));
    let mut all: Vec<_> = inner.flat_map(|(token, inner)| pointers(inner, format!("{own}/{token}"))).collect();
    all.push(own);
    all
}
