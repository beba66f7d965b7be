//! Compiles a definition's rules, and checks each against its purpose and the document.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use paraf_expr::{Checked, Climb, Function, Kind, Layout, Rule, RuleBook, SyntaxError};
use serde_json::Value;

use super::DocumentSpec;
use super::fields::Path;
use super::layout::DocumentLayout;
use super::reader::Field;
use super::tables::{TableFile, Tables};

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
    /// The faults of named rules. Each is reported where it is written, and not again wherever its rule is used.
    reported: HashSet<String>,
    pub tables: Vec<TableFile>,
    /// Those of every rule that has been compiled.
    pub climbs: RefCell<BTreeSet<Climb>>,
}

impl<'a> Rules<'a> {
    pub fn new(named: Option<Field>, document: Option<&'a DocumentSpec>) -> Self {
        let mut rules = Self {
            book: RuleBook::default(),
            document,
            reported: HashSet::new(),
            tables: Vec::new(),
            climbs: RefCell::default(),
        };
        let mut tables = Tables::default();
        for entry in named.and_then(|named| named.entries()).unwrap_or_default() {
            let defined = if entry.value.is_object() {
                tables.find(&entry).map(|(table, column)| rules.book.define_table(entry.key, table, column))
            } else {
                source(&entry).map(|body| rules.book.define(entry.key, body))
            };
            if let Some(rule) = defined.and_then(|defined| defined.map_err(|error| report(&entry, &error)).ok()) {
                let faults = rules.check_types(&entry, &rule).faults;
                rules.reported.extend(faults);
            }
        }
        Self { tables: tables.into_files(), ..rules }
    }

    pub fn compile(&self, field: &Field, purpose: Purpose) -> Option<Rule> {
        let rule = self.book.compile(source(field)?).map_err(|error| report(field, &error)).ok()?;
        let (key, checked, calls) = (field.key, self.check_types(field, &rule), rule.calls());
        self.climbs.borrow_mut().extend(rule.climbs());
        let names_somebody = calls.iter().any(|(function, _)| function.gives_candidates());
        match purpose {
            Purpose::Guard if checked.kinds.contains(&Kind::Boolean) => {}
            Purpose::Guard => field.error(format_args!("`{key}` must be a condition, such as document.total > 1000")),
            Purpose::Values if checked.items.iter().any(|kind| matches!(kind, Kind::Text | Kind::Number)) => {}
            Purpose::Values => field.error(format_args!("`{key}` must give an id or a list of ids")),
            _ if names_somebody && checked.items.contains(&Kind::Candidates) => {}
            _ => field.error(format_args!("`{key}` gives no candidates; use user, group, role, owner or manager")),
        }
        for (function, argument) in calls {
            self.check_call(field, purpose, function, argument.as_deref());
        }
        if let Some(document) = self.document.filter(|_| purpose != Purpose::Actors) {
            let declared = |path: &Path| document.schema().is_none_or(|schema| schema.undeclared(path).is_none());
            for path in rule.document_paths().into_iter().map(Path).filter(declared) {
                document.check_relevant(field, &path, "the route");
            }
        }
        Some(self.keep_secrets(field, purpose, rule))
    }

    /// Candidates and the values of `forEach` are recorded in events. Any other rule could tell only by its errors.
    fn keep_secrets(&self, field: &Field, purpose: Purpose, rule: Rule) -> Rule {
        let (read, mut sensitive) = (rule.document_paths(), self.document.iter().flat_map(|spec| &spec.sensitive));
        let Some(secret) = sensitive.find(|secret| read.iter().any(|path| secret.overlaps(path))) else { return rule };
        let (key, path) = (field.key, &secret.path);
        if purpose == Purpose::Approvers || key == "forEach" {
            field.error(format_args!(
                "all who see a request see what `{key}` gives, so it cannot read the sensitive {path}"
            ));
        }
        rule.failing_with(
            format!("a value is missing or unfit; no more is said, as the rule reads the sensitive {path}").into(),
        )
    }

    pub fn lacks_amount(&self) -> bool {
        self.document.is_some_and(|document| !document.has_amount())
    }

    pub fn lacks_priority(&self) -> bool {
        self.document.is_some_and(|document| !document.has_priority())
    }

    pub fn most_people(&self, rule: &Rule) -> Option<usize> {
        rule.most_people(&self.layout())
    }

    fn layout(&self) -> impl Layout {
        DocumentLayout(self.document.and_then(DocumentSpec::schema))
    }

    fn check_types(&self, field: &Field, rule: &Rule) -> Checked {
        let checked = rule.check(&self.layout());
        for fault in checked.faults.iter().filter(|fault| !self.reported.contains(*fault)) {
            field.error(format_args!("`{}`: {fault}", field.key));
        }
        checked
    }

    fn check_call(&self, field: &Field, purpose: Purpose, function: Function, argument: Option<&str>) {
        match (function, argument) {
            (Function::Role | Function::AuthorizedManager, Some(role))
                if purpose == Purpose::Approvers && BUILT_IN_ROLES.contains(&role) =>
            {
                field.error(format_args!("the built-in role `{role}` never approves; name a role of your own"));
            }
            (Function::AuthorizedManager, _) if purpose != Purpose::Approvers => {
                field.error("authorizedManager can be used only in a rule for who may decide");
            }
            (Function::AmountIn, _) if self.lacks_amount() => {
                field.error("amountIn needs `amount` and `currency` under `document`");
            }
            (Function::Parameter, _) if self.document.is_some_and(|document| document.unit_field().is_none()) => {
                field.error("parameter reads the document's unit, so it needs `unit` under `document`");
            }
            _ => {}
        }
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
