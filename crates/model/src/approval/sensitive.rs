//! The fields of a document that only some of its readers may see.

use paraf_expr::Name;
use serde_json::Value;

use super::DocumentSpec;
use super::document::path;
use super::fields::Path;
use super::reader::{Field, unknown};
use crate::Graph;

/// What stands in the place of a value that its reader may not see.
pub const MASK: &str = "***";

/// The keys of `document` whose fields are copied to events, rows and tasks.
const SHOWN_TO_ALL: [&str; 6] = ["unit", "amount", "currency", "commodity", "priority", "summary"];

/// A field, with who needs it besides the document's makers and auditors.
#[derive(Debug)]
pub struct Sensitive {
    pub(super) path: Path,
    /// The keys of the steps whose deciders or executors need it.
    pub steps: Vec<Name>,
    pub roles: Vec<Name>,
}

impl Sensitive {
    /// Masks the field wherever the value has it. A path through a list applies to each item.
    pub fn mask(&self, value: &mut Value) {
        // A result that is mere text, such as JSON that was cut or garbled, could hold the field anywhere.
        mask(value, if value.is_string() { &[] } else { &self.path.0 });
    }

    /// Whether a path is this field, lies within it, or leads to something that holds it.
    pub(super) fn overlaps(&self, other: &[Name]) -> bool {
        self.path.0.starts_with(other) || other.starts_with(&self.path.0)
    }
}

fn mask(value: &mut Value, path: &[Name]) {
    match (value, path) {
        (value, []) => *value = MASK.into(),
        (Value::Array(items), _) => items.iter_mut().for_each(|item| mask(item, path)),
        (value, [key, rest @ ..]) => value.get_mut(key.as_str()).into_iter().for_each(|inner| mask(inner, rest)),
    }
}

/// The `sensitive` of a definition's `document`.
pub(super) fn read_all(document: &Field, spec: &DocumentSpec) -> Vec<Sensitive> {
    let items = document.get("sensitive").and_then(|list| list.items()).unwrap_or_default();
    let all: Vec<_> = items.iter().filter_map(|item| read(item, spec)).collect();
    for field in SHOWN_TO_ALL.into_iter().filter_map(|key| document.get(key)) {
        let shown = field.value.as_str().and_then(Path::parse);
        if let Some(Sensitive { path, .. }) = shown.and_then(|shown| all.iter().find(|it| it.overlaps(&shown.0))) {
            field.error(format_args!("all who see a request see its {}, so {path} cannot be sensitive", field.key));
        }
    }
    all
}

fn read(item: &Field, spec: &DocumentSpec) -> Option<Sensitive> {
    let at = if item.value.is_object() {
        item.mapping(&["path", "steps", "roles"]);
        item.require("path", "the field, such as vendor.bankAccount")?
    } else {
        item.clone()
    };
    let names = |key| {
        let items = item.get(key).and_then(|list| list.items()).unwrap_or_default();
        items.iter().filter_map(|name| name.id().map(Name::from)).collect()
    };
    let sensitive = Sensitive { steps: names("steps"), roles: names("roles"), path: path(&at)? };
    spec.check_declared(&at, &sensitive.path);
    Some(sensitive)
}

/// Reports each of the `steps` that the route does not have.
pub(super) fn check_steps(definition: &Field, route: &Graph) {
    let keys: Vec<_> = route.nodes.iter().filter(|node| node.policy().is_some()).map(|node| node.id.as_str()).collect();
    let list = definition.get("document").and_then(|document| document.get("sensitive"));
    let lists = list.iter().flat_map(Field::children).filter_map(|item| item.get("steps"));
    for step in lists.flat_map(|steps| steps.children()) {
        if let Some(key) = step.value.as_str().filter(|key| !keys.contains(key)) {
            step.error(unknown("step", key, &keys));
        }
    }
}
