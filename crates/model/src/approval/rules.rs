//! Compiles a definition's rules, and checks each against its purpose and the document.

use paraf_expr::{Function, Rule, RuleBook, SyntaxError, Yield};
use serde_json::Value;

use super::DocumentSpec;
use super::fields::Path;
use super::reader::Field;

/// Holders of these roles run the system, and so must not sign in that capacity.
const BUILT_IN_ROLES: &[&str] = &["admin", "operator", "auditor"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Guard,
    /// Says who may decide a step.
    Approvers,
    /// Says who may not.
    Excluded,
    /// Gives an id or a list of them.
    Values,
    /// Says who may do something else, such as submit.
    Actors,
}

pub(super) struct Rules<'a> {
    book: RuleBook,
    document: Option<&'a DocumentSpec>,
}

impl<'a> Rules<'a> {
    pub fn new(named: Option<Field>, document: Option<&'a DocumentSpec>) -> Self {
        let mut book = RuleBook::default();
        for entry in named.and_then(|named| named.entries()).unwrap_or_default() {
            let body = if entry.value.is_object() { entry.not_run("decision tables as rules") } else { source(&entry) };
            if let Some(Err(error)) = body.map(|body| book.define(entry.key, body)) {
                report(&entry, &error);
            }
        }
        Self { book, document }
    }

    pub fn compile(&self, field: &Field, purpose: Purpose) -> Option<Rule> {
        let rule = self.book.compile(source(field)?).map_err(|error| report(field, &error)).ok()?;
        let key = field.key;
        let (calls, paths) = (rule.calls(), rule.document_paths().into_iter().map(Path).collect::<Vec<_>>());
        match (purpose, rule.yields()) {
            (Purpose::Guard, Some(Yield::Boolean)) => {}
            (Purpose::Guard, None) if !paths.iter().any(|path| self.is_bare_non_boolean(&rule, path)) => {}
            (Purpose::Guard, _) => {
                field.error(format_args!("`{key}` must be a condition, such as document.total > 1000"));
            }
            (Purpose::Values, None | Some(Yield::Other)) => {}
            (Purpose::Values, _) => field.error(format_args!("`{key}` must give an id or a list of ids")),
            (_, Some(Yield::Candidates)) if calls.iter().any(|call| call.0 != Function::AmountIn) => {}
            _ => field.error(format_args!("`{key}` gives no candidates; use user, group, role, owner or manager")),
        }
        for (function, argument) in calls {
            match (function, argument.as_deref()) {
                (Function::Role, Some(role)) if purpose == Purpose::Approvers && BUILT_IN_ROLES.contains(&role) => {
                    field.error(format_args!("the built-in role `{role}` never approves; name a role of your own"));
                }
                (Function::AmountIn, _) if self.lacks_amount() => {
                    field.error("amountIn needs `amount` and `currency` under `document`");
                }
                _ => {}
            }
        }
        if let Some(document) = self.document {
            for path in paths {
                if document.check_declared(field, &path) && purpose != Purpose::Actors {
                    document.check_relevant(field, &path, "the route");
                }
            }
        }
        Some(rule)
    }

    pub fn lacks_amount(&self) -> bool {
        self.document.is_some_and(|document| !document.has_amount())
    }

    pub fn lacks_priority(&self) -> bool {
        self.document.is_some_and(|document| !document.has_priority())
    }

    /// Whether a rule is nothing but a field that cannot be true or false.
    fn is_bare_non_boolean(&self, rule: &Rule, path: &Path) -> bool {
        rule.source().trim().strip_prefix("document.") == Some(&path.0.join("."))
            && self.document.is_some_and(|document| !document.may_be(path, &["boolean"]))
    }
}

/// YAML reads the simplest rules, such as `true` and `1000`, as values.
fn source<'a>(field: &Field<'a>) -> Option<&'a str> {
    match field.value {
        Value::Bool(truth) => Some(if *truth { "true" } else { "false" }),
        Value::Number(number) => Some(number.as_str()),
        Value::String(_) => field.text(),
        _ => field.expected("a rule"),
    }
}

fn report(field: &Field, error: &SyntaxError) {
    field.error(format_args!("`{}`: {}", field.key, error.message));
}
