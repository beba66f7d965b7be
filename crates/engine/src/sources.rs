//! Conditions that spare replaying the journals which cannot have what a search of history looks for.

use paraf_expr::Value;
use paraf_kernel::catalog::Family;
use paraf_kernel::process::Stored;
use paraf_kernel::{Error, encode, limits};
use paraf_model::NodeKind;
use paraf_store::rows::{DefinitionRow, InstanceRow, JournalRow, MarkRow};
use paraf_store::{Condition, Query, Row};

use crate::Engine;

/// Below this, whole numbers and doubles are equal only if they are the same number.
const EXACT: f64 = (1_u64 << 53) as f64;

impl Engine {
    /// At least the instances that have been at a node of some kind.
    pub async fn instances_with(&self, is_wanted: fn(&NodeKind) -> bool) -> Result<Condition<InstanceRow>, Error> {
        let mut having = Vec::new();
        for row in self.0.store.select(Query::of(DefinitionRow::family().is(Family::Process.name()))).await? {
            // One that cannot be read is left in, so that it fails only the lists that reach its instances.
            let lacks = matches!(self.definition(row.id).await,
                Ok(Some(definition)) if !definition.graph.nodes.iter().any(|node| is_wanted(&node.kind)));
            having.extend((!lacks).then_some(row.id));
        }
        Ok(InstanceRow::definition().among(having).or(marked(MarkRow::MIGRATION)))
    }
}

pub fn had_incident() -> Condition<InstanceRow> {
    marked(MarkRow::INCIDENT)
}

/// At least the rows in whose root a variable was given one of these values. A journal entry holds a small value
/// after its variable's name, so the database can look for those bytes. None where a value may be stored otherwise.
pub fn had_value<R: Row>(name: Option<&str>, values: &[Value]) -> Option<Condition<R>> {
    let forms = values.iter().map(equal_values).collect::<Option<Vec<_>>>()?.concat();
    let holds = |value| {
        let stored = Stored::Inline(value);
        let bytes = name.map_or_else(|| encode(&stored), |name| encode(&(name, &stored)));
        // The first byte is the format of a whole record.
        JournalRow::body().has_bytes(&bytes[1..])
    };
    Some(Condition::root_found_in(Condition::any(forms.into_iter().map(holds).collect())))
}

/// At least the rows in whose root's journal this name or id occurs.
pub fn had_text<R: Row>(text: &str) -> Condition<R> {
    if text.is_empty() {
        Condition::always()
    } else {
        Condition::root_found_in(JournalRow::body().has_bytes(text.as_bytes()))
    }
}

fn marked(kind: &str) -> Condition<InstanceRow> {
    Condition::root_found_in(MarkRow::kind().is(kind))
}

/// A number in each type that can hold it.
fn equal_values(value: &Value) -> Option<Vec<Value>> {
    let number = match value {
        Value::Null | Value::Boolean(_) | Value::Date(_) | Value::String(_) => {
            return (value.size() <= limits::INLINE_VALUE).then(|| vec![value.clone()]);
        }
        Value::Double(number) => *number,
        other => other.as_i64()? as f64,
    };
    let whole = (number.fract() == 0.0).then_some(number as i64);
    let forms = [
        Some(Value::Double(number)),
        (number == 0.0).then_some(Value::Double(-number)),
        whole.map(Value::Long),
        whole.and_then(|whole| whole.try_into().ok()).map(Value::Integer),
        whole.and_then(|whole| whole.try_into().ok()).map(Value::Short),
    ];
    (number.abs() < EXACT).then(|| forms.into_iter().flatten().collect())
}
