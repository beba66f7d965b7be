//! DMN tables as approval rules.

use paraf_expr::{Datum, EvalError, Function, RuleScope};
use paraf_model::{Format, compile_with};

/// `head` is the table's attributes, and each row has its cells between bars, with the output last.
fn table(head: &str, inputs: &[&str], rows: &[&str]) -> String {
    let text = |cell: &str| format!("<text><![CDATA[{}]]></text>", cell.trim());
    let inputs =
        inputs.iter().map(|input| format!("<input><inputExpression>{}</inputExpression></input>", text(input)));
    let rows = rows.iter().map(|row| {
        let (conditions, output) = row.rsplit_once('|').unwrap();
        let conditions = conditions.split('|').map(|cell| format!("<inputEntry>{}</inputEntry>", text(cell)));
        format!("<rule>{}<outputEntry>{}</outputEntry></rule>", conditions.collect::<String>(), text(output))
    });
    format!(
        r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="d" name="d" namespace="n">
        <decision id="t"><decisionTable {head}>{}<output name="out"><outputValues><text>"high", "low"</text>
        </outputValues></output>{}</decisionTable></decision></definitions>"#,
        inputs.collect::<String>(),
        rows.collect::<String>(),
    )
}

/// What the table gives for a document, or why it cannot be published or evaluated.
fn outcome(dmn: &str, document: &str) -> String {
    let definition = "
code: C
submitters: role('a')
document:
  type: t
  approvalRelevant: [total, kind, day]
  schema: { properties: { total: { type: number }, kind: { enum: [A, B, it's] }, day: {}, note: {} } }
rules: { 't(amount)': { dmn: t.dmn } }
nodes: [{ key: A, candidateRule: 'empty t(document.total) ? user(\"a\") : user(\"b\")' }]";
    let mut compiled =
        compile_with(Format::Approval, "c.yaml", definition.as_bytes(), &|_| Some(dmn.as_bytes().into()));
    let Some(graph) = compiled.graphs.pop() else { return format!("refused: {}", compiled.diagnostics[0].message) };
    let rule = &graph.node("A").unwrap().policy().unwrap().candidates;
    let scope = Document(Datum::from_json(&serde_json::from_str(document).unwrap()).unwrap());
    match rule.evaluate(&scope) {
        Ok(_) => rule.readings(&scope).last().map(|(name, value)| format!("{name} = {}", value.to_json())).unwrap(),
        Err(error) => format!("failed: {error}"),
    }
}

struct Document(Datum);

impl RuleScope for Document {
    fn document(&self) -> &Datum {
        &self.0
    }

    fn requester(&self) -> Datum {
        Datum::Text("ann".into())
    }

    fn call(&self, _: Function, _: &[Datum]) -> Result<Datum, EvalError> {
        Ok(Datum::Candidates(Vec::new()))
    }
}

#[test]
fn cells_are_exact_and_strict() {
    let no_row = "failed: no row of the table t matches";
    let cases = [
        ("amount", "<= 0.3", r#"{"total": 0.3}"#, "t (row 1) = true"),
        ("amount", "<= 0.3", r#"{"total": 0.3000000000000000000000000001}"#, no_row),
        ("amount", "9007199254740993", r#"{"total": 9007199254740992}"#, no_row),
        ("amount * 3 - 0.1", "0.2", r#"{"total": 0.1}"#, "t (row 1) = true"),
        ("amount", "[-5..10000000)", r#"{"total": -5}"#, "t (row 1) = true"),
        ("amount", "[-5..10000000)", r#"{"total": 1e7}"#, no_row),
        ("amount", "]1..2], 7", r#"{"total": 1}"#, no_row),
        ("amount", "? > 1 and not(? between 3 and 4)", r#"{"total": 5}"#, "t (row 1) = true"),
        ("document.kind", r#"not("A", "B")"#, r#"{"kind": "it's"}"#, "t (row 1) = true"),
        ("document.kind", r#""it's""#, r#"{"kind": "it's"}"#, "t (row 1) = true"),
        ("requester", r#""ann""#, "{}", "t (row 1) = true"),
        ("document.day", r#"< date("2027-04-01")"#, r#"{"day": "2027-03-31"}"#, "t (row 1) = true"),
        ("amount", "-", "{}", "t (row 1) = true"),
        ("amount", "null", "{}", "t (row 1) = true"),
        ("amount", "not(5)", "{}", "failed: in the row '1' of t: document.total is missing"),
        (
            "document.day",
            "> 5",
            r#"{"day": "6"}"#,
            "failed: in the row '1' of t: expected a number, found the text '6'",
        ),
    ];
    for (input, cell, document, expected) in cases {
        let dmn = table("", &[input], &[&format!("{cell} | true")]);
        assert_eq!(outcome(&dmn, document), expected, "{input} {cell} on {document}");
    }
}

#[test]
fn hit_policies() {
    let ranked = [r#"> 1 | "low""#, r#"> 2 | "high""#, r#"> 9 | "low""#];
    let cases: [(_, &[_], _); 9] = [
        ("", &ranked, "failed: the rows '1' and '2' of the table t both match"),
        ("hitPolicy='ANY'", &ranked, "failed: the rows '1' and '2' of the table t both match"),
        ("hitPolicy='ANY'", &["> 1 | 1", "> 2 | 1.0"], "t (row 1, 2) = 1"),
        ("hitPolicy='FIRST'", &ranked, r#"t (row 1) = "low""#),
        ("hitPolicy='PRIORITY'", &ranked, r#"t (row 2) = "high""#),
        ("hitPolicy='OUTPUT ORDER'", &ranked, r#"t (row 2, 1) = ["high","low"]"#),
        ("hitPolicy='COLLECT'", &ranked, r#"t (row 1, 2) = ["low","high"]"#),
        ("hitPolicy='COLLECT'", &["> 9 | 1"], "failed: no row of the table t matches"),
        ("hitPolicy='COLLECT' aggregation='SUM'", &["> 1 | 0.1", "> 2 | 0.2"], "t = 0.3"),
    ];
    for (head, rows, expected) in cases {
        assert_eq!(outcome(&table(head, &["amount"], rows), r#"{"total": 5}"#), expected, "{head}");
    }
}

#[test]
fn publication_checks_a_table_as_it_does_any_rule() {
    let cases = [
        ("document.note", "1 | true", "the route depends on `note`, so `approvalRelevant` must cover it"),
        ("amount", "> document.note | true", "the route depends on `note`"),
        ("document.totl", "1 | true", "did you mean `total`?"),
        ("total", "1 | true", "unknown name 'total'"),
        ("amount", r#""5" | true"#, "in the row '1' of t, `document.total` (a number) cannot be compared"),
        ("document.kind", r#""C" | true"#, "is never the text 'C'"),
        ("amount", "1 | ", "in the row '1', the output is empty"),
        ("amount", "> | true", "is broken"),
        ("now()", "1 | true", "work anything else out in a rule"),
        ("amount", "0.00000000000000000000000000001 | true", "cannot be held exactly"),
    ];
    for (input, row, expected) in cases {
        let found = outcome(&table("", &[input], &[row]), "{}");
        assert!(found.starts_with("refused: ") && found.contains(expected), "{input} {row}: {found}");
    }
}

#[test]
fn a_table_may_have_a_thousand_rows() {
    let rows: Vec<_> = (0..1000).map(|n| format!(r#"[{n}..{}) | "A", "B" | {n}"#, n + 1)).collect();
    let dmn = table("", &["amount", "document.kind"], &Vec::from_iter(rows.iter().map(String::as_str)));
    assert_eq!(outcome(&dmn, r#"{"total": 998.5, "kind": "B"}"#), "t (row 999) = 998");
}
