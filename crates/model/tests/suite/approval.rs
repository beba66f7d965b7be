//! Approval definitions: the graphs they give, the faults they are refused for, and the documents they accept.

use paraf_model::approval::{Content, Quorum, Rejection, Threshold};
use paraf_model::{Compiled, Format, Graph, NodeKind, Severity, Verdict, compile};

const PURCHASE_ORDER: &str = include_str!("../data/purchase-order.yaml");

fn read(text: &str) -> Compiled {
    compile(Format::Approval, "definition.yaml", text.as_bytes())
}

#[track_caller]
fn graph(text: &str) -> Graph {
    let mut compiled = read(text);
    compiled.graphs.pop().unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

/// Each case is a definition. A line that ends in `#! text` must get an error that contains the text, and no other
/// line may get one. `#!` can be repeated.
#[test]
fn faults() {
    let mut failures = Vec::new();
    let files = [include_str!("../data/definition-faults.yaml"), include_str!("../data/rule-faults.yaml")];
    for case in files.iter().flat_map(|file| file.split("\n---\n")) {
        let compiled = read(case);
        let mut errors: Vec<_> = compiled.diagnostics.iter().filter(|d| d.severity == Severity::Error).collect();
        assert_eq!(compiled.graphs.is_empty(), !errors.is_empty(), "{case}");
        for (line, text) in (1..).zip(case.lines()) {
            for expected in text.split("#! ").skip(1).map(str::trim) {
                match errors.iter().position(|error| error.line == line && error.to_string().contains(expected)) {
                    Some(found) => drop(errors.remove(found)),
                    None => failures.push(format!("missing: {text}")),
                }
            }
        }
        let title = case.lines().next().unwrap();
        failures.extend(errors.iter().map(|error| format!("unexpected: {error} {title}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn sizes_are_limited() {
    let step = |key: &str| format!("{{ key: {key}, candidateRule: user('a') }},");
    let cases = [
        ("é".repeat(255), step("A"), None),
        ("é".repeat(256), step("A"), Some("`code` is longer than 255 characters")),
        ("C".into(), step(&"k".repeat(256)), Some("`key` is longer than 255 characters")),
        ("C".into(), (0..500).map(|n| step(&format!("S{n}"))).collect(), None),
        ("C".into(), step("A").repeat(501), Some("a definition may have 500 nodes, and this one has 501")),
        ("C".into(), "x,".repeat(300), Some("100 more errors are not listed")),
    ];
    for (code, nodes, fault) in cases {
        let compiled = read(&format!("code: {code}\nsubmitters: user('b')\ndocument: {{ type: t }}\nnodes: [{nodes}]"));
        assert_eq!(compiled.diagnostics.first().map(|error| error.message.as_str()), fault);
    }
}

#[test]
fn the_purchase_order_compiles_with_default_transitions() {
    let graph = graph(PURCHASE_ORDER);
    assert_eq!((graph.key.as_str(), graph.name.as_deref()), ("PO_APPROVAL", Some("Purchase order")));
    let [first] = graph[graph.initial.unwrap()].outgoing[..] else { panic!("expected one flow from the start") };
    let (mut node, mut route) = (&graph[graph[first].target], Vec::new());
    while let Some(policy) = node.policy() {
        route.push((node.id.as_str(), node.guard.is_some(), policy.quorum.is_some()));
        let target = |event| graph.after(node, event).next().unwrap();
        for (event, verdict) in [("REJECT", Verdict::Reject), ("REQUEST_CHANGE", Verdict::RequestChange)] {
            assert!(matches!(target(event).kind, NodeKind::Conclusion(end) if end == verdict));
        }
        node = target("APPROVE");
    }
    assert!(matches!(node.kind, NodeKind::Conclusion(Verdict::Approve)) && node.id == "APPROVED");
    let expected = [
        ("SUPERVISOR", false, false),
        ("BUDGET", false, false),
        ("FINANCE", true, false),
        ("ASSETS", true, false),
        ("BOARD", true, true),
    ];
    assert_eq!(route, expected);
}

#[test]
fn quorums() {
    let share = |weights| Threshold::Share { fraction: "0.7".parse().unwrap(), weights };
    let cases = [
        ("{ count: 1 }", None),
        ("{ count: 1, reject: when-unreachable }", Some((Threshold::Count(1), Rejection::WhenUnreachable))),
        ("all", Some((Threshold::All, Rejection::Any))),
        ("{ all: true }", Some((Threshold::All, Rejection::Any))),
        ("{ share: 0.7 }", Some((share(Vec::new()), Rejection::Any))),
        ("{ share: 70%, weights: { a: 5 } }", Some((share(vec![("a".into(), 5.into())]), Rejection::Any))),
    ];
    for (text, expected) in cases {
        let graph = graph(&PURCHASE_ORDER.replace("{ count: 2 }", text));
        let expected = expected.map(|(threshold, reject)| Quorum { threshold, reject });
        assert_eq!(graph.node("BOARD").unwrap().policy().unwrap().quorum, expected, "{text}");
    }
}

/// Reads a JSON document under a definition whose `document` has these further entries.
fn content(entries: &str, document: &str) -> Result<Content, Vec<String>> {
    let nodes = "[{ key: A, candidateRule: user('a') }]";
    let graph = graph(&format!("code: C\nsubmitters: user('b')\ndocument: {{ type: t, {entries} }}\nnodes: {nodes}"));
    graph.approval.unwrap().document.read(&serde_json::from_str(document).unwrap())
}

#[test]
fn a_field_is_checked_exactly() {
    let too_long = "`n` cannot be held exactly: a number may have up to 28 digits.";
    let cases = [
        ("exclusiveMinimum: 0", "0.0000000000000000000000000001", ""),
        ("exclusiveMinimum: 0", "0.00", "`n` is less than or equal to the minimum of 0."),
        ("exclusiveMinimum: 10000000", "10000000.0000000001", ""),
        ("maximum: 10000000", "10000000.0000000001", "`n` is greater than the maximum of 10000000."),
        ("maximum: 0.1", "0.10000000000000000001", "`n` is greater than the maximum of 0.1."),
        ("minimum: 0.10000000000000000001", "0.1", "`n` is less than the minimum of 0.10000000000000000001."),
        ("maximum: 9007199254740992", "9007199254740993", "`n` is greater than the maximum of 9007199254740992."),
        ("maximum: 9007199254740992", "9007199254740992.5", "`n` is greater than the maximum of 9007199254740992."),
        ("multipleOf: 0.01", "19.99", ""),
        ("multipleOf: 0.01", "12345678901234567890123456.07", ""),
        ("multipleOf: 0.01", "19.990000000000000001", "`n` is not a multiple of 0.01."),
        ("multipleOf: 1", "10000000.0000000001", "`n` is not a multiple of 1."),
        ("const: 0.1", "0.10000000000000000001", "In `n`: 0.1 was expected."),
        ("enum: [5, 6]", "5.00", ""),
        ("type: integer", "5.0", ""),
        ("type: integer", "10000000.0000000001", "`n` is not of type \"integer\"."),
        ("type: number", "123456789012345678901234567890", too_long),
        ("multipleOf: 0.01", "1e999999999", too_long),
        ("multipleOf: 0.01", "1e-999999999", too_long),
        ("type: number", "\"1e999999999\"", too_long),
        ("type: number, minimum: 5", "\"5.00\"", ""),
        ("type: number, minimum: 5", "\"4.99\"", "`n` is less than the minimum of 5."),
        ("type: number", "\"5,00\"", "`n` is not of type \"number\"."),
        ("anyOf: [{ type: integer }, { type: 'null' }]", "\"5\"", ""),
        ("items: { $ref: '#' }", r#"[{"n": []}, {}]"#, "`n[1].n` is required."),
        ("format: date", "\"2027-02-30\"", "`n` is not a \"date\"."),
        ("", &format!("{}{}", "[".repeat(100), "]".repeat(100)), "`n` is nested more than 64 deep."),
    ];
    for (keywords, value, expected) in cases {
        let schema = format!("schema: {{ required: [n], properties: {{ n: {{ {keywords} }} }} }}");
        let faults = content(&schema, &format!(r#"{{"n": {value}}}"#)).err().unwrap_or_default();
        assert_eq!(faults.join(" "), expected, "{value} under {keywords}");
    }
}

#[test]
fn the_unit_and_the_amount_must_be_there() {
    let amount = "`sum.net` must hold the amount, as a number that is not negative.";
    let cases = [
        (r#"{"cc": "CC-1", "sum": {"net": 5.50}, "ccy": "EUR"}"#, "CC-1 5.50 EUR"),
        (r#"{"cc": 100, "sum": {"net": "0"}, "ccy": "EUR"}"#, "100 0 EUR"),
        (r#"{"cc": "CC-1", "sum": {"net": -0.01}, "ccy": "EUR"}"#, amount),
        (r#"{"cc": "CC-1", "sum": [{"net": 1}], "ccy": "EUR"}"#, amount),
        (
            r#"{"cc": null, "sum": {"net": 1}}"#,
            "`cc` must hold the id of a unit. `ccy` must hold the code of a currency.",
        ),
        ("[]", "The document must be an object of named fields."),
    ];
    for (document, expected) in cases {
        let outcome = match content("unit: cc, amount: sum.net, currency: ccy", document) {
            Ok(Content { unit: Some(unit), amount: Some((value, currency)), .. }) => {
                format!("{unit} {value} {currency}")
            }
            other => other.unwrap_err().join(" "),
        };
        assert_eq!(outcome, expected, "{document}");
    }
}

#[test]
fn fingerprints() {
    let entries = "approvalRelevant: [total, code, any, lines.price], schema: {
        $defs: { line: { properties: { price: { type: number }, note: {} } } },
        properties: { total: { type: number }, code: { type: string }, any: {}, lines: { items: { $ref: '#/$defs/line' } } } }";
    let (same, irrelevant, different) = ((true, true), (true, false), (false, false));
    let cases = [
        (r#""total": 5.0, "code": "a""#, r#""code": "a", "total": "5.00""#, same),
        (r#""total": 500"#, r#""total": 5e2"#, same),
        (r#""total": 0"#, r#""total": -0.0"#, same),
        (r#""lines": [{"price": 1}]"#, r#""lines": [{"price": "1.0"}]"#, same),
        (r#""total": 5"#, r#""total": 5, "note": "x""#, irrelevant),
        (r#""lines": [{"price": 1, "note": "a"}]"#, r#""lines": [{"price": 1, "note": "b"}]"#, irrelevant),
        (r#""total": 50"#, r#""total": 5"#, different),
        (r#""total": 10000000"#, r#""total": 10000000.0000000001"#, different),
        (r#""code": "5.0""#, r#""code": "5.00""#, different),
        (r#""any": "5""#, r#""any": 5"#, different),
        (r#""any": null"#, "", different),
        (r#""any": ["ab", "c"]"#, r#""any": ["a", "bc"]"#, different),
        (r#""any": [[1], 2]"#, r#""any": [[1, 2]]"#, different),
        (r#""lines": [{"price": 1}, {"price": 2}]"#, r#""lines": [{"price": 2}, {"price": 1}]"#, different),
        (r#""lines": [{"price": 1}]"#, r#""lines": [{"price": 1}, {}]"#, different),
    ];
    for (left, right, expected) in cases {
        let [a, b] = [left, right].map(|fields| content(entries, &format!("{{{fields}}}")).unwrap());
        assert_eq!((a.fingerprint == b.fingerprint, a.whole == b.whole), expected, "{left} and {right}");
    }
}

/// Stored requests hold fingerprints, so a change to the encoding would void their approvals.
#[test]
fn the_encoding_of_a_fingerprint_is_fixed() {
    let content = content("", r#"{"b": [1.50, true, false, null], "a": "é"}"#).unwrap();
    let hex: String = content.fingerprint.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(hex, "b696537dfc9f1f0a12ef12d2e8482dffb8e4b7760bc6feee4582dd7c67e9736a");
}
