//! Finds calls to the application's Java beans in expressions.
//!
//! `orders.ship(id)` counts as one only if it could not succeed on any variable, so no expression that Paraf can
//! evaluate is ever taken for Java.

use std::collections::{HashMap, HashSet};
use std::iter;

use paraf_expr::{EvalError, Expression, Host, Name, Scope, Time, TimeZone, Value};

use super::xml::Element;

const ENGINE_OBJECTS: &[&str] = &["execution", "task", "externalTask", "authenticatedUserId"];
const KEYWORDS: &[&str] = &[
    "and",
    "div",
    "empty",
    "eq",
    "false",
    "ge",
    "gt",
    "instanceof",
    "le",
    "lt",
    "mod",
    "ne",
    "not",
    "null",
    "or",
    "true",
];

/// Camunda's attributes on BPMN elements that name a variable.
const VARIABLE_ATTRIBUTES: &[&str] = &[
    "elementVariable",
    "errorCodeVariable",
    "errorMessageVariable",
    "escalationCodeVariable",
    "initiator",
    "resultVariable",
    "resultVariableName",
    "variableName",
];

/// The most arguments that a method of a value takes.
const MAX_ARGUMENTS: usize = 3;

#[derive(Default)]
pub(super) struct Beans<'a> {
    /// The names that the file gives to variables.
    variables: HashSet<&'a str>,
    /// Whether any value has a method, by its name.
    methods: HashMap<Name, bool>,
}

pub(super) struct BeanCall<'t> {
    pub bean: &'t str,
    pub method: &'t str,
    /// Whether the first argument is `execution` or `task`, which no method of a value takes.
    pub passes_engine_object: bool,
}

impl<'a> Beans<'a> {
    pub fn of(root: Element<'a>) -> Self {
        let in_attributes = root
            .descendants()
            .flat_map(|element| VARIABLE_ATTRIBUTES.iter().filter_map(move |name| element.camunda(name)));
        let in_extensions = root.camunda_descendants().filter_map(|element| match element.tag() {
            "inputParameter" | "outputParameter" => element.attribute("name"),
            "in" | "out" => element.attribute("target"),
            "formField" => element.attribute("id"),
            _ => None,
        });
        let of_connector =
            root.camunda_descendants().any(|element| element.tag() == "connector").then_some("connector");
        let variables = in_attributes.chain(in_extensions).map(|name| name.value).chain(of_connector).collect();
        Self { variables, methods: HashMap::new() }
    }

    /// The call that a template begins with, which is evaluated whatever else it holds.
    pub fn leading_call<'t>(&mut self, template: &'t str) -> Option<BeanCall<'t>> {
        let code = template.trim_start().strip_prefix(['$', '#'])?.strip_prefix('{')?;
        self.call(code.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '!' | '(')))
    }

    pub fn first_call<'t>(&mut self, template: &'t str) -> Option<BeanCall<'t>> {
        operands(template).find_map(|code| self.call(code))
    }

    /// The call at the very beginning of `code`.
    fn call<'t>(&mut self, code: &'t str) -> Option<BeanCall<'t>> {
        let (bean, rest) = word(code);
        let (method, rest) = word(rest.strip_prefix('.')?);
        let (argument, rest) = word(rest.strip_prefix('(')?);
        if !is_variable_word(bean) || self.variables.contains(bean) {
            return None;
        }
        let passes_engine_object = matches!(argument, "execution" | "task") && rest.starts_with([',', ')']);
        let is_java =
            passes_engine_object || !*self.methods.entry(method.into()).or_insert_with(|| values_have(method));
        is_java.then_some(BeanCall { bean, method, passes_engine_object })
    }
}

impl BeanCall<'_> {
    /// Follows the name of the attribute or element that holds the call.
    pub fn fault(&self) -> String {
        let remedy = "have a task before it put the result in a variable";
        format!("calls the Java bean `{}`, so reaching `{}()` is an error; {remedy}", self.bean, self.method)
    }
}

/// Whether JUEL reads this text as the name of a variable.
pub(super) fn is_variable_word(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric())
        && text.chars().all(is_letter)
        && !KEYWORDS.contains(&text)
        && !ENGINE_OBJECTS.contains(&text)
}

/// The names of the functions that a template calls.
pub(super) fn functions(template: &str) -> impl Iterator<Item = &str> {
    operands(template)
        .map(word)
        .filter(|(name, rest)| rest.starts_with('(') && is_variable_word(name))
        .map(|(name, _)| name)
}

/// The rest of a template from each word on that stands in code, outside quotes and not after a dot.
fn operands(template: &str) -> impl Iterator<Item = &str> {
    let (mut in_code, mut quote, mut escaped, mut last, mut last_sign) = (false, None, false, ' ', ' ');
    template.char_indices().filter_map(move |(at, character)| {
        let begins = in_code && quote.is_none() && is_letter(character) && !is_letter(last) && last_sign != '.';
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') if in_code => quote = Some(character),
            (None, '{') if matches!(last, '$' | '#') => in_code = !template[..at - 1].ends_with('\\'),
            (None, '}') => in_code = false,
            _ => {}
        }
        last = character;
        if !character.is_whitespace() {
            last_sign = character;
        }
        begins.then(|| &template[at..])
    })
}

/// The word that `code` begins with, and what follows it.
fn word(code: &str) -> (&str, &str) {
    let code = code.trim_start();
    let (word, rest) = code.split_at(code.find(|c| !is_letter(c)).unwrap_or(code.len()));
    (word, rest.trim_start())
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Tries the method on a value of each type, so that the answer follows the evaluator as it gains methods.
fn values_have(method: &str) -> bool {
    let mut samples = [
        Value::String("a".into()),
        Value::Json("{}".into()),
        Value::List([].into()),
        Value::Map([].into()),
        Value::Date(Time::default()),
        Value::Double(0.0),
        Value::Boolean(true),
        Value::Xml("<a/>".into()),
    ]
    .map(Sample);
    (0..=MAX_ARGUMENTS).any(|count| {
        let arguments = iter::repeat_n("'a'", count).collect::<Vec<_>>().join(",");
        let Ok(call) = Expression::parse(&format!("${{value.{method}({arguments})}}")) else { return true };
        samples.iter_mut().any(|sample| !call.evaluate(sample).is_err_and(|error| error.0.contains("has no method")))
    })
}

/// A scope in which every variable has this value.
struct Sample(Value);

impl Scope for Sample {
    fn now(&self) -> Time {
        Time::default()
    }

    fn zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    fn variable(&mut self, _: &str) -> Result<Option<Value>, EvalError> {
        Ok(Some(self.0.clone()))
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, _: &str, _: &[Value]) -> Result<Value, EvalError> {
        Ok(Value::Null)
    }
}
