//! What a definition asks of its documents, and the reading of each submitted one.

use paraf_expr::{Datum, JsonExcess, Name, exact_decimal, is_reserved_key};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::fields::{Hop, MAX_DEPTH, Path, Selection, describe};
use super::fingerprint::{fingerprint, shortest};
use super::reader::Field;
use super::schema::Schema;
use super::sensitive::{self, Sensitive};

/// How many of a document's faults are reported.
const MAX_FAULTS: usize = 20;
const MAX_SUMMARY_CHARS: usize = 200;

#[derive(Debug)]
pub struct DocumentSpec {
    /// The definition's `document.type`.
    pub kind: Name,
    schema: Option<Schema>,
    unit: Option<Path>,
    amount: Option<Path>,
    currency: Option<Path>,
    commodity: Option<Path>,
    priority: Option<Path>,
    summary: Option<Path>,
    relevant: Selection,
    pub sensitive: Vec<Sensitive>,
}

/// A document that its definition accepts.
#[derive(Clone, Debug)]
pub struct Content {
    /// The document as rules see it.
    pub datum: Datum,
    pub unit: Option<Name>,
    /// The value and its currency.
    pub amount: Option<(Decimal, Name)>,
    pub commodity: Option<Name>,
    pub priority: Priority,
    /// One line for lists of tasks.
    pub summary: Option<Name>,
    /// SHA-256 of the approval-relevant fields in canonical form.
    pub fingerprint: [u8; 32],
    /// The same, of the entire document.
    pub whole: [u8; 32],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
    Urgent,
}

impl Priority {
    pub const ALL: [Self; 4] = [Self::Low, Self::Normal, Self::High, Self::Urgent];

    pub fn name(self) -> &'static str {
        ["low", "normal", "high", "urgent"][self as usize]
    }

    /// On the scale of all tasks, where 50 is normal.
    pub fn rank(self) -> i64 {
        25 * (self as i64 + 1)
    }

    fn of(value: &Value) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|priority| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(priority.name())))
    }
}

impl DocumentSpec {
    pub fn json_schema(&self) -> Option<&Value> {
        self.schema.as_ref().map(Schema::as_written)
    }

    /// Only the fields that the fingerprint covers.
    pub fn relevant_part(&self, document: &Value) -> Value {
        self.relevant.of(document)
    }

    /// That of a document which need not fit the schema. None where its relevant part could never have been read.
    pub fn fingerprint_of(&self, document: &Value) -> Option<[u8; 32]> {
        let relevant = self.relevant_part(document);
        let mut numbers = Numbers { spec: self, path: Vec::new(), faults: Vec::new() };
        let settled = numbers.settle(&relevant);
        numbers.faults.is_empty().then(|| fingerprint(&settled, &self.relevant))
    }

    /// The JSON pointer of the field that has the amount.
    pub fn amount_pointer(&self) -> Option<String> {
        let keys = &self.amount.as_ref()?.0;
        Some(keys.iter().fold(String::new(), |path, key| crate::yaml::child_pointer(&path, key)))
    }

    /// Checks a submitted document. Each error is a sentence that names its field.
    pub fn read(&self, document: &Value) -> Result<Content, Vec<String>> {
        if !document.is_object() {
            return Err(vec!["The document must be an object of named fields.".into()]);
        }
        let mut numbers = Numbers { spec: self, path: Vec::new(), faults: Vec::new() };
        let document = numbers.settle(document);
        let mut faults = numbers.faults;
        if let (Some(schema), []) = (&self.schema, &faults[..]) {
            faults.extend(schema.faults(&document).take(MAX_FAULTS));
        }
        if !faults.is_empty() {
            return Err(faults);
        }

        let mut fields = Fields { document: &document, faults };
        let unit = fields.take(&self.unit, "the id of a unit", as_id);
        let amount = fields.take(&self.amount, "the amount, as a number that is not negative", as_amount);
        let currency = fields.take(&self.currency, "the code of a currency", as_id);
        let commodity = fields.take(&self.commodity, "the name of a commodity", as_id);
        let stated = self.priority.as_ref().and_then(|path| path.find(&document)).is_some_and(|value| !value.is_null());
        let priority = stated.then(|| fields.take(&self.priority, "low, normal, high or urgent", Priority::of));
        if !fields.faults.is_empty() {
            return Err(fields.faults);
        }

        let whole = fingerprint(&document, &Selection::All);
        Ok(Content {
            datum: Datum::from_json(&document)
                .map_err(|error| vec![format!("The document cannot be read: {error}.")])?,
            unit,
            amount: amount.zip(currency),
            commodity,
            priority: priority.flatten().unwrap_or_default(),
            summary: self.summary.as_ref().and_then(|path| as_line(path.find(&document)?)),
            fingerprint: match &self.relevant {
                Selection::All => whole,
                relevant => fingerprint(&document, relevant),
            },
            whole,
        })
    }

    /// Gives what could be read even after an error, so that the rules are still checked against it.
    pub(super) fn compile(field: &Field) -> Option<Self> {
        field.mapping(&[
            "type",
            "unit",
            "amount",
            "currency",
            "commodity",
            "priority",
            "summary",
            "sensitive",
            "approvalRelevant",
            "schema",
        ])?;
        let kind = field.require("type", "the kind of document, such as purchase_order").and_then(|kind| kind.id());
        let mut spec = Self {
            kind: kind.unwrap_or_default().into(),
            schema: field.get("schema").and_then(|schema| Schema::compile(&schema)),
            unit: None,
            amount: None,
            currency: None,
            commodity: None,
            priority: None,
            summary: None,
            relevant: Selection::All,
            sensitive: Vec::new(),
        };
        if let Some(relevant) = field.get("approvalRelevant").and_then(|list| spec.selection(&list)) {
            spec.relevant = relevant;
        }
        spec.unit = field.get("unit").and_then(|unit| spec.key_field(&unit, &["string", "integer", "number"]));
        spec.amount = field.get("amount").and_then(|amount| spec.key_field(&amount, &["number", "integer"]));
        spec.currency = field.get("currency").and_then(|currency| spec.key_field(&currency, &["string"]));
        spec.commodity =
            field.get("commodity").and_then(|commodity| spec.key_field(&commodity, &["string", "integer"]));
        spec.priority = field.get("priority").and_then(|at| path(&at).filter(|path| spec.check_declared(&at, path)));
        spec.summary = field.get("summary").and_then(|at| spec.summary_field(&at));
        spec.sensitive = sensitive::read_all(field, &spec);
        if let (Some(alone), None) | (None, Some(alone)) = (field.get("amount"), field.get("currency")) {
            alone.error("`amount` and `currency` go together; name the field of each");
        }
        Some(spec)
    }

    fn selection(&self, list: &Field) -> Option<Selection> {
        let items = list.items()?;
        if items.is_empty() {
            return list.refuse("`approvalRelevant` lists no field; leave it out to cover the whole document");
        }
        let mut selection = Selection::nothing();
        for item in &items {
            if let Some(path) = path(item) {
                self.check_declared(item, &path);
                selection.add(&path.0);
            }
        }
        Some(selection)
    }

    /// Reads the path of the unit, the amount or the currency.
    fn key_field(&self, field: &Field, allowed: &[&str]) -> Option<Path> {
        let path = path(field)?;
        if self.check_declared(field, &path) {
            self.check_relevant(field, &path, &format!("the {}", field.key));
        }
        if !self.may_be(&path, allowed) {
            field
                .error(format_args!("the schema must give {path} the type {}, as it is the {}", allowed[0], field.key));
        }
        Some(path)
    }

    fn summary_field(&self, field: &Field) -> Option<Path> {
        let path = path(field).filter(|path| self.check_declared(field, path))?;
        if !self.may_be(&path, &["string"]) {
            field.error(format_args!("the schema must give {path} the type string, as it is the summary"));
        }
        Some(path)
    }

    pub(super) fn check_declared(&self, at: &Field, path: &Path) -> bool {
        self.schema.as_ref().and_then(|schema| schema.undeclared(path)).map(|fault| at.error(fault)).is_none()
    }

    /// A field outside the fingerprint can change while the approvals given so far still stand.
    pub(super) fn check_relevant(&self, at: &Field, path: &Path, dependant: &str) {
        if !self.relevant.covers(path) {
            at.error(format_args!("{dependant} depends on {path}, so `approvalRelevant` must cover it"));
        }
    }

    /// Whether the schema lets a field have one of these types.
    pub(super) fn may_be(&self, path: &Path, allowed: &[&str]) -> bool {
        let types = self.schema.as_ref().map(|schema| schema.types(path.hops())).unwrap_or_default();
        types.is_empty() || types.iter().any(|name| allowed.contains(name))
    }

    pub(super) fn has_priority(&self) -> bool {
        self.priority.is_some()
    }

    pub(super) fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    pub(super) fn unit_field(&self) -> Option<Name> {
        self.unit.as_ref().map(|path| path.0.join(".").into())
    }

    pub(super) fn has_amount(&self) -> bool {
        self.amount.is_some() && self.currency.is_some()
    }

    fn is_number_field(&self, path: &[Hop]) -> bool {
        let hops = || path.iter().copied();
        self.amount.as_ref().is_some_and(|amount| amount.hops().eq(hops()))
            || self.schema.as_ref().is_some_and(|schema| {
                let types = schema.types(hops());
                !types.contains(&"string") && (types.contains(&"number") || types.contains(&"integer"))
            })
    }
}

pub(super) fn path(field: &Field) -> Option<Path> {
    Path::parse(field.text()?).or_else(|| field.expected("field names joined by dots, such as lines.amount"))
}

/// Copies a document so that each number, and each numeral in a number field, is a plain decimal of bounded size.
struct Numbers<'a> {
    spec: &'a DocumentSpec,
    path: Vec<Hop<'a>>,
    faults: Vec<String>,
}

impl<'a> Numbers<'a> {
    fn settle(&mut self, value: &'a Value) -> Value {
        match value {
            _ if self.path.len() > MAX_DEPTH => {
                let field = describe([self.path[0]]);
                self.fault(format!("{field} is nested more than {MAX_DEPTH} deep."))
            }
            Value::Number(number) => self.number(number),
            Value::String(text) if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                match text.parse() {
                    Ok(number) if self.spec.is_number_field(&self.path) => self.number(&number),
                    _ => value.clone(),
                }
            }
            Value::Array(items) => items.iter().enumerate().map(|(at, item)| self.child(Hop::Item(at), item)).collect(),
            // A process can make one from its variables. It would be read back as another document.
            Value::Object(entries) if entries.keys().any(|key| is_reserved_key(key)) => {
                self.fault(format!("The document cannot be read: {}.", JsonExcess::ReservedKey))
            }
            Value::Object(entries) => {
                let entries = entries.iter().map(|(key, entry)| (key.clone(), self.child(Hop::Key(key), entry)));
                entries.collect::<Map<_, _>>().into()
            }
            _ => value.clone(),
        }
    }

    fn child(&mut self, hop: Hop<'a>, value: &'a Value) -> Value {
        self.path.push(hop);
        let settled = self.settle(value);
        self.path.pop();
        settled
    }

    fn number(&mut self, number: &Number) -> Value {
        match exact_decimal(number.as_str()).ok().and_then(|decimal| decimal.to_string().parse().ok()) {
            Some(plain) => Value::Number(plain),
            None => {
                let field = describe(self.path.iter().copied());
                self.fault(format!("{field} cannot be held exactly: a number may have up to 28 digits."))
            }
        }
    }

    fn fault(&mut self, fault: String) -> Value {
        if self.faults.len() < MAX_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
        Value::Null
    }
}

/// Takes from a document the fields that its definition names.
struct Fields<'a> {
    document: &'a Value,
    faults: Vec<String>,
}

impl Fields<'_> {
    fn take<T>(&mut self, path: &Option<Path>, what: &str, convert: fn(&Value) -> Option<T>) -> Option<T> {
        let path = path.as_ref()?;
        let taken = path.find(self.document).and_then(convert);
        if taken.is_none() {
            self.faults.push(format!("{path} must hold {what}."));
        }
        taken
    }
}

fn as_id(value: &Value) -> Option<Name> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.into()),
        Value::Number(number) => Some(shortest(number).into()),
        _ => None,
    }
}

fn as_line(value: &Value) -> Option<Name> {
    let words = value.as_str()?.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line: String = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(MAX_SUMMARY_CHARS).collect();
    (!line.is_empty()).then(|| line.into())
}

fn as_amount(value: &Value) -> Option<Decimal> {
    exact_decimal(value.as_number()?.as_str()).ok().filter(|amount| *amount >= Decimal::ZERO)
}
