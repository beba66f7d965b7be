//! Follows the stored checkpoints back from the latest, and compares them with the copy that is kept outside.

use paraf_kernel::Error;
use paraf_store::rows::CheckpointRow;
use paraf_store::{Query, Store};

use super::{Checkpoint, PublicKey, Reference, Signed};
use crate::verify::FaultList;

const PAGE: u64 = 512;

#[derive(Default)]
pub(crate) struct Lineage {
    /// The number of the table's last row, genuine or not.
    pub last_number: u64,
    /// The latest that the key has signed.
    pub latest: Option<(Checkpoint, Signed)>,
    pub count: u64,
    /// Whether the latest descends from the copy, or a break has given the copy up.
    pub honours_copy: bool,
    pub breaks: Vec<Checkpoint>,
    pub faults: FaultList,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Back {
    ToTheFirst,
    /// Only as far as it takes to find the latest and judge the copy.
    ToTheCopy,
}

impl Lineage {
    pub async fn trace(store: &Store, mut key: PublicKey, copy: Option<&Signed>, back: Back) -> Result<Self, Error> {
        let copy = copy.map(|copy| copy.reference(copy.claimed().map_or(0, |claimed| claimed.number)));
        let mut lineage = Self { honours_copy: copy.is_none(), ..Self::default() };
        let (mut expected, mut unbroken) = (None::<Reference>, true);
        // Nearly always the last row is the copy.
        let (mut below, mut wanted) = (None, 1);
        loop {
            let query = Query::all().and_some(below.map(|number: u64| CheckpointRow::number().below(number)));
            let rows = store.select(query.then_by_key_descending().take(wanted)).await?;
            let Some(last) = rows.last() else { break };
            (below, wanted) = (Some(last.number), PAGE.min(wanted * 8));
            for row in rows {
                let (number, signed) = (row.number, Signed::from(row));
                lineage.last_number = lineage.last_number.max(number);
                let Some(checkpoint) = signed.open(key).filter(|checkpoint| checkpoint.number == number) else {
                    lineage.faults.add(format!("checkpoint {number} is forged: the key {key} has not signed it"));
                    expected.take_if(|expected| expected.number == number);
                    continue;
                };
                let this = signed.reference(number);
                if let Some(missing) = expected.filter(|&expected| expected != this) {
                    lineage.faults.add(removed(missing));
                }
                unbroken &= lineage.latest.is_none() || expected == Some(this);
                lineage.honours_copy |=
                    unbroken && copy.is_some_and(|copy| copy == this || gives_up(&checkpoint, copy));
                lineage.count += 1;
                expected = checkpoint.previous;
                if let Some(resumed) = &checkpoint.resumed {
                    key = resumed.former_key.unwrap_or(key);
                    lineage.breaks.push(checkpoint.clone());
                }
                lineage.latest.get_or_insert((checkpoint, signed));
                if back == Back::ToTheCopy && (lineage.honours_copy || copy.is_some_and(|copy| number <= copy.number)) {
                    return Ok(lineage);
                }
            }
        }
        lineage.faults.extend(expected.map(removed));
        Ok(lineage)
    }

    /// Why the copy is not honoured.
    pub fn departure_from(&self, copy: &Signed) -> String {
        let (kept, last) = (copy.claimed().map_or(0, |claimed| claimed.number), self.last_number);
        let found = match last {
            0 => "the database has no checkpoints".to_owned(),
            last if last < kept => format!("the database's checkpoints end at {last}"),
            _ => "the database's latest does not descend from it".to_owned(),
        };
        format!("checkpoint {kept} is kept outside, but {found}: it was restored from a backup, replaced or altered")
    }
}

/// A break gives up the copy that it names, and all whose numbers it passes over, which other replicas may hold.
fn gives_up(checkpoint: &Checkpoint, copy: Reference) -> bool {
    let passed_over = checkpoint.previous.map_or(0, |previous| previous.number) + 1..checkpoint.number;
    checkpoint
        .resumed
        .as_ref()
        .is_some_and(|resumed| resumed.abandoned == Some(copy) || passed_over.contains(&copy.number))
}

fn removed(missing: Reference) -> String {
    format!("checkpoint {} was removed or replaced", missing.number)
}
