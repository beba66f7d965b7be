//! Where and when a definition applies.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::DocumentSpec;
use super::reader::Field;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remit<Moment = Time> {
    pub document_type: Name,
    /// The path of the field that holds a document's unit.
    pub unit_field: Option<Name>,
    /// Each with those below it. Without any, the definition governs what no other does.
    pub units: Vec<Name>,
    pub effective_from: Option<Moment>,
    /// The first moment at which it no longer applies.
    pub effective_to: Option<Moment>,
}

/// A day begins with the clocks of the engine's zone, which a file does not know.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    StartOf(Date),
    At(Timestamp),
}

impl Bound {
    fn in_zone(self, zone: &TimeZone) -> Time {
        let moment = match self {
            Self::StartOf(day) => zone.to_timestamp(day.into()).unwrap_or(Timestamp::MAX),
            Self::At(moment) => moment,
        };
        Time::from_millis(moment.as_millisecond())
    }
}

impl Remit {
    pub fn has_begun(&self, at: Time) -> bool {
        self.effective_from.is_none_or(|from| from <= at)
    }

    pub fn covers(&self, at: Time) -> bool {
        self.has_begun(at) && self.effective_to.is_none_or(|to| at < to)
    }
}

impl Remit<Bound> {
    pub fn in_zone(&self, zone: &TimeZone) -> Remit {
        let Self { document_type, unit_field, units, effective_from, effective_to } = self.clone();
        let [effective_from, effective_to] = [effective_from, effective_to].map(|bound| Some(bound?.in_zone(zone)));
        Remit { document_type, unit_field, units, effective_from, effective_to }
    }

    pub(super) fn read(root: &Field, document: Option<&DocumentSpec>) -> Self {
        let remit = Self {
            document_type: document.map(|document| document.kind.clone()).unwrap_or_default(),
            unit_field: document.and_then(DocumentSpec::unit_field),
            units: root.get("units").and_then(|list| units(&list, document)).unwrap_or_default(),
            effective_from: root.get("effectiveFrom").and_then(|field| moment(&field, Ok)),
            effective_to: root.get("effectiveTo").and_then(|field| moment(&field, Date::tomorrow)),
        };
        if let (Some(from), Some(to), Some(field)) = (remit.effective_from, remit.effective_to, root.get("effectiveTo"))
            && to.in_zone(&TimeZone::UTC) <= from.in_zone(&TimeZone::UTC)
        {
            field.error("`effectiveTo` must be after `effectiveFrom`");
        }
        remit
    }
}

fn units(list: &Field, document: Option<&DocumentSpec>) -> Option<Vec<Name>> {
    let items = list.items()?;
    if items.is_empty() {
        return list.refuse("`units` lists no unit; leave it out to govern every unit that no other definition does");
    }
    if document.is_some_and(|document| document.unit_field().is_none()) {
        list.error("`units` needs `unit` under `document`, to tell which unit a document is of");
    }
    let mut units: Vec<Name> = items.iter().filter_map(|item| item.id().map(Name::from)).collect();
    units.sort();
    units.dedup();
    Some(units)
}

/// A time with its offset, or a day. `edge` gives the day at whose start the bound lies.
fn moment(field: &Field, edge: fn(Date) -> Result<Date, jiff::Error>) -> Option<Bound> {
    let read = |text: &str| match text.len() {
        10 => edge(text.parse().ok()?).ok().map(Bound::StartOf),
        _ => text.parse().ok().map(Bound::At),
    };
    let moment = field.value.as_str().and_then(read);
    moment.or_else(|| field.expected("a day such as 2027-04-01, or a time such as 2027-04-01T00:00:00+07:00"))
}
