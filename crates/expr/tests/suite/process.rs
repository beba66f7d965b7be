//! Process expressions.

use paraf_expr::{Expression, Value};
use serde_json::json;

use crate::scopes::Variables;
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
