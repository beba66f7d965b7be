//! FEEL as Camunda's models use it, and its limits. The standard itself is tested by the TCK.

use paraf_expr::feel::{Term, Vocabulary};

use crate::scopes::Variables;
use crate::{check, check_table, damage, nest};

const TABLE: &str = include_str!("tables/feel.txt");

#[test]
fn follows_camunda() {
    check_table(TABLE, run);
}

#[test]
fn survives_typing_mistakes() {
    damage(TABLE, run);
}

#[test]
fn takes_local_times_in_the_callers_zone() {
    let rows = [
        ("string(now())", r#"String "2027-01-31T16:04:05.067+01:00""#),
        ("day.hour", "Long 10"),
        (r#"date and time("2027-07-01T00:30:00")"#, r#"Date "2027-06-30T22:30:00.000+0000""#),
        (r#"day = @"2027-03-01T09:30:00Z""#, "Boolean true"),
    ];
    check(rows, |source| run_with(source, Variables::in_amsterdam()));
}

#[test]
fn stops_what_runs_away() {
    check_table(include_str!("tables/feel_limits.txt"), run);
}

#[test]
fn refuses_what_is_too_deep_to_read() {
    let (deep, long) = ("error: nested more than 100 deep", "error: more than 2000 operators");
    let rows = [
        (nest("(", "1", ")", 99), "Long 1"),
        (nest("(", "1", ")", 100_000), deep),
        (nest("{a:", "1", "}", 100_000), deep),
        (nest("-", "1", "", 100_000), deep),
        (format!("1 instance of {}", nest("list<", "Any", ">", 100_000)), deep),
        (nest("", "1", "+1", 2000), "Long 2001"),
        (nest("", "1", "+1", 100_000), long),
        (nest("", "n", ".a", 100_000), long),
        (format!("count([{}])", nest("", "1", ",1", 100_000)), "Long 100001"),
        (format!("for {} return 1", nest("", "a in 1", ", a in 1", 10_000)), "error: more than 5000 deep"),
    ];
    check(rows, run);
}

fn run(source: &str) -> Result<String, String> {
    run_with(source, Variables::new())
}

fn run_with(source: &str, mut variables: Variables) -> Result<String, String> {
    let term = Term::parse(source, &Vocabulary::default()).map_err(|error| error.to_string())?;
    let value = term.evaluate(&mut variables).map_err(|error| error.0)?;
    Ok(format!("{} {}", value.type_name(), value.to_json()))
}
