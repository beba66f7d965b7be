//! The way forward after a restore from a backup or the loss of the key: a signed break, which stays on the record.

use paraf_expr::Name;
use paraf_kernel::{Code, Error, limits};
use paraf_store::{Sealing, Store};

use super::sealer::obstacle;
use super::{Back, Break, Checkpoint, Lineage, PublicKey, SealFiles, Sealer};

pub struct Resume {
    pub by: Name,
    pub reason: String,
    /// Goes on from a checkpoint of this key, with the key in the files or else a new one.
    pub former_key: Option<PublicKey>,
}

impl Resume {
    /// Goes on from the database's latest genuine checkpoint. What contradicts that one stays a fault.
    pub async fn run(self, store: &Store, files: SealFiles) -> Result<Checkpoint, Error> {
        let Self { by, reason, former_key } = self;
        limits::name("the operator's name", &by)?;
        limits::at_most("the reason", &reason, limits::COMMENT)?;
        if reason.trim().is_empty() {
            return Err(Code::ReasonRequired.because("give a reason"));
        }
        if let Some(key) = former_key {
            if Lineage::trace(store, key, None, Back::ToTheCopy).await?.latest.is_none() {
                return Err(Code::InvalidRequest.because(format!("the key {key} has signed no checkpoint here")));
            }
            files.make_key()?;
        }
        let missing =
            format!("there is no key at {}; if it is lost, name its public key as the former one", files.key.display());
        let sealer = Sealer::with_existing_key(store, files.clone())?.ok_or(Code::InvalidRequest.because(missing))?;
        let (own, copy) = (sealer.public_key(), sealer.copy(&None).await?);
        let former_key = former_key.filter(|&former| former != own);

        let mut lineage = Lineage::trace(store, own, copy.as_ref(), Back::ToTheCopy).await?;
        if former_key.is_none() && obstacle(&lineage, copy.as_ref(), own).is_none() {
            return Err(Code::InvalidRequest.because("sealing has not stopped, so there is nothing to resume"));
        }
        if let Some(former) = former_key {
            lineage = Lineage::trace(store, former, copy.as_ref(), Back::ToTheCopy).await?;
        }
        if lineage.latest.is_none() && lineage.last_number > 0 {
            let advice = "use the key that made them, or name it as the former one";
            return Err(
                Code::InvalidRequest.because(format!("the key {own} has signed none of the checkpoints; {advice}"))
            );
        }

        let mut next = sealer.successor(lineage.latest.as_ref());
        let lost = copy.filter(|_| !lineage.honours_copy).and_then(|copy| Some((copy.claimed()?, copy)));
        let abandoned = lost.as_ref().map(|(lost, copy)| copy.reference(lost.number));
        let lost_entries = lost.map_or(0, |(lost, _)| lost.entries.saturating_sub(next.entries));
        next.number = 1 + lineage.last_number.max(abandoned.map_or(0, |lost| lost.number));
        next.last_break = Some(next.number);
        next.resumed = Some(Break { by, reason, abandoned, lost_entries, former_key });
        let (checkpoint, signed) = sealer.sign(&next);
        store.seal(Sealing { checkpoint, new_pages: Vec::new(), old_pages: Vec::new(), entries: Vec::new() }).await?;
        files.publish(own)?;
        sealer.keep(&mut None, signed).await.map(|()| next)
    }
}
