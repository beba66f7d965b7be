//! JavaScript.

use paraf_expr::{EvalError, Host, Scope, Script, Time, TimeZone, Value};

use crate::scopes::Variables;
use crate::{check, check_table, nest};

#[test]
fn exchanges_values() {
    check_table(include_str!("tables/scripts.txt"), run);
}

#[test]
fn dates_follow_the_zone() {
    check_table(include_str!("tables/script_zone.txt"), |source| {
        let value = Script::compile(source).unwrap().evaluate(&mut Variables::in_amsterdam());
        value.map(|value| value.to_json().to_string()).map_err(|error| error.0)
    });
}

#[test]
fn calls_the_engine() {
    check_table(include_str!("tables/script_calls.txt"), |source| {
        let mut engine = Engine::new();
        let script = Script::compile(source).map_err(|error| error.to_string())?;
        let error = script.evaluate(&mut engine).err().map(|error| format!("fails: {error}"));
        engine.log.extend(error);
        Ok(engine.log.join("; "))
    });
}

#[test]
fn keeps_to_its_limits() {
    let table = || check_table(include_str!("tables/script_limits.txt"), run);
    std::thread::Builder::new().stack_size(2 << 20).spawn(table).unwrap().join().unwrap();
    let rows = [
        (nest("(", "1", ")", 20), "Integer 1"),
        (nest("(", "1", ")", 100_000), "error: nested too deeply"),
        (nest(" ", "1", "", 300_000), "error: longer than 262144 bytes"),
    ];
    check(rows, run);
}

#[test]
fn compiles_without_running() {
    for source in ["throw new SyntaxError('ran')", "while (true);", "unknown()", "", "// nothing"] {
        assert_eq!(Script::compile(source).unwrap().source(), source);
    }
}

#[test]
fn names_the_place_of_a_mistake() {
    let source = "var a = 'Zoë';\r\nvar b = ;\r\n";
    let error = Script::compile(source).unwrap_err();
    assert!(error.message.contains("line 2"), "{error}");
    assert_eq!(source[..error.offset].matches('\n').count(), 1, "{error}");
    check([("var a;\n\nlist.get(9)", "error: at line 3: Error: index 9 is out of bounds")], run);
}

#[test]
fn starts_afresh_and_draws_the_same_numbers() {
    let source = "globalThis.runs = (globalThis.runs || 0) + 1; [runs, Math.random()]";
    assert_eq!(run(source).unwrap(), run(source).unwrap());
}

fn run(source: &str) -> Result<String, String> {
    let script = Script::compile(source).map_err(|error| error.to_string())?;
    let value = script.evaluate(&mut Engine::new()).map_err(|error| error.0)?;
    Ok(format!("{} {}", value.type_name(), value.to_json()))
}

/// Logs calls other than reads of variables, and refuses the variable `unloaded`.
struct Engine {
    variables: Variables,
    log: Vec<String>,
}

impl Engine {
    fn new() -> Self {
        Self { variables: Variables::new(), log: Vec::new() }
    }
}

impl Scope for Engine {
    fn now(&self) -> Time {
        self.variables.now()
    }

    fn zone(&self) -> TimeZone {
        self.variables.zone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        if name == "unloaded" { Err(EvalError("not loaded".into())) } else { self.variables.variable(name) }
    }

    fn has_object(&self, _: Host) -> bool {
        true
    }

    fn call(&mut self, object: Host, method: &str, arguments: &[Value]) -> Result<Value, EvalError> {
        if method != "getVariable" {
            let arguments = Vec::from_iter(arguments.iter().map(|value| value.to_json().to_string()));
            self.log.push(format!("{object:?}.{method}({})", arguments.join(", ")));
        }
        match (method, arguments) {
            ("throwBpmnError", _) => Err(EvalError("thrown".into())),
            // As a listener would, in the middle of a call.
            ("complete", [Value::String(source)]) => Script::compile(source).unwrap().evaluate(self),
            _ => self.variables.call(object, method, arguments),
        }
    }
}
