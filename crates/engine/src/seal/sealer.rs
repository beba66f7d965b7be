//! Signs checkpoints. It trusts nothing in the database that its own signature does not lead to.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use paraf_kernel::chain::Head;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{AuditRow, CheckpointRow, UnsealedRow};
use paraf_store::{Query, Sealing, Store};
use tokio::sync::Mutex;

use super::keys::SigningKey;
use super::{Back, Checkpoint, Lineage, PublicKey, SealFiles, Signed, Tree};
use crate::engine::compute;

/// Entries in one checkpoint, whose commit holds up those of commands.
const BATCH: u64 = 2048;

/// Any number of them may work on one database, if they have the same key.
pub struct Sealer {
    pub(super) store: Store,
    files: SealFiles,
    pub(super) key: SigningKey,
    /// The copy as it was last written, so that losing its file loses nothing. Held for a whole round.
    pub(super) kept: Mutex<Option<Signed>>,
    went_back: AtomicBool,
}

/// What one round did.
#[derive(Debug, Default)]
pub struct Round {
    pub entries: u64,
    /// The chains that contradict what was sealed, and why. Their new entries stay unsealed.
    pub refused: BTreeMap<RootId, String>,
}

impl Sealer {
    /// Makes the key if there is none and nothing has been sealed yet. None if the key is missing otherwise.
    pub async fn open(store: &Store, files: SealFiles) -> Result<Option<Self>, Error> {
        if !files.key.exists() && Signed::last(store).await?.is_none() && files.copy()?.is_none() {
            files.make_key()?;
        }
        let sealer = Self::with_existing_key(store, files)?;
        if let Some(sealer) = &sealer {
            // Shows at once whether the folder can be written to, and whether executions may begin.
            sealer.files.publish(sealer.public_key())?;
            sealer.obstacle().await?;
        }
        Ok(sealer)
    }

    /// Writes no file.
    pub fn with_existing_key(store: &Store, files: SealFiles) -> Result<Option<Self>, Error> {
        Ok(files.signing_key()?.map(|key| Self {
            store: store.clone(),
            files,
            key,
            kept: None.into(),
            went_back: false.into(),
        }))
    }

    pub fn public_key(&self) -> PublicKey {
        self.key.public()
    }

    /// Seals all that has been committed. Fails with `NOT_SEALED` if the database is not where it was left.
    pub async fn seal(&self) -> Result<Round, Error> {
        let mut kept = self.kept.lock().await;
        let (mut round, mut queue) = (Round::default(), Query::all());
        loop {
            let latest = self.latest(&mut kept).await?;
            let waiting = self.store.unsealed(queue.clone().then_by_key().take(BATCH)).await?;
            let Some((last, _)) = waiting.last() else { return Ok(round) };
            let rest = (waiting.len() as u64 == BATCH).then(|| Query::all().after(last.clone()));
            let mut tree = Tree::under(latest.as_ref().and_then(|(checkpoint, _)| checkpoint.tree));
            tree.load(&self.store, waiting.iter().map(|(place, _)| place.root)).await?;
            let Extended { heads, entries, refused } = extend(&tree, waiting);

            let (count, base) = (entries.len() as u64, latest.as_ref().map(|(checkpoint, _)| checkpoint.number));
            let mut written = Ok(None);
            if count > 0 {
                let rewritten = tree.with(&heads);
                let mut next = self.successor(latest.as_ref());
                (next.tree, next.entries) = (rewritten.top, next.entries + count);
                let (new_pages, old_pages) = (rewritten.new_pages, rewritten.old_pages);
                let (checkpoint, signed) = self.sign(&next);
                written =
                    self.store.seal(Sealing { checkpoint, new_pages, old_pages, entries }).await.map(|()| Some(signed));
            }
            if !matches!(written, Ok(Some(_))) && Signed::last(&self.store).await?.map(|(number, _)| number) != base {
                // Another replica was faster, so what was read did not fit together.
                continue;
            }
            if let Some(signed) = written? {
                self.keep(&mut kept, signed).await?;
            }
            round.entries += count;
            round.refused.extend(refused);
            let Some(rest) = rest else { return Ok(round) };
            queue = rest;
        }
    }

    /// What the database can be verified against.
    pub(crate) async fn anchor(&self) -> Result<super::Anchor, Error> {
        let kept = self.kept.lock().await;
        Ok(super::Anchor { key: Some(self.public_key()), copy: self.copy(&kept).await? })
    }

    /// Why it could not go on sealing, if it could not. Writes nothing.
    pub async fn obstacle(&self) -> Result<Option<String>, Error> {
        Ok(self.survey(&None).await?.1)
    }

    /// Whether the database, when last looked at, lacked what had been sealed.
    pub(crate) fn has_seen_a_loss(&self) -> bool {
        self.went_back.load(Relaxed)
    }

    async fn survey(&self, kept: &Option<Signed>) -> Result<(Lineage, Option<String>), Error> {
        let copy = self.copy(kept).await?;
        let lineage = Lineage::trace(&self.store, self.public_key(), copy.as_ref(), Back::ToTheCopy).await?;
        self.went_back.store(ends_with_own_key(&lineage) && copy.is_some() && !lineage.honours_copy, Relaxed);
        let obstacle = obstacle(&lineage, copy.as_ref(), self.public_key());
        Ok((lineage, obstacle))
    }

    /// The checkpoint to go on from. If another replica has made it, it becomes this one's copy.
    async fn latest(&self, kept: &mut Option<Signed>) -> Result<Option<(Checkpoint, Signed)>, Error> {
        let (lineage, obstacle) = self.survey(kept).await?;
        if let Some(obstacle) = obstacle {
            return Err(Code::NotSealed.because(format!("sealing has stopped: {obstacle}. See 'paraf audit resume'")));
        }
        if let Some((_, signed)) = lineage.latest.as_ref().filter(|(_, signed)| kept.as_ref() != Some(signed)) {
            self.keep(kept, signed.clone()).await?;
        }
        Ok(lineage.latest)
    }

    /// The later of the file, which replicas may share, and what this process remembers.
    pub(super) async fn copy(&self, kept: &Option<Signed>) -> Result<Option<Signed>, Error> {
        let files = self.files.clone();
        let copies = kept.clone().into_iter().chain(compute(move || files.copy()).await??);
        Ok(copies.max_by_key(|copy| copy.claimed().map(|claimed| claimed.number)))
    }

    pub(super) async fn keep(&self, kept: &mut Option<Signed>, signed: Signed) -> Result<(), Error> {
        let (files, copy) = (self.files.clone(), signed.clone());
        compute(move || files.keep(&copy)).await??;
        *kept = Some(signed);
        Ok(())
    }

    /// One that seals nothing more.
    pub(super) fn successor(&self, latest: Option<&(Checkpoint, Signed)>) -> Checkpoint {
        let earlier = latest.map(|(checkpoint, _)| checkpoint);
        Checkpoint {
            number: earlier.map_or(1, |earlier| earlier.number + 1),
            at: self.store.now(),
            key: self.public_key(),
            previous: latest.map(|(checkpoint, signed)| signed.reference(checkpoint.number)),
            tree: earlier.and_then(|earlier| earlier.tree),
            entries: earlier.map_or(0, |earlier| earlier.entries),
            last_break: earlier.and_then(|earlier| earlier.last_break),
            resumed: None,
        }
    }

    pub(super) fn sign(&self, checkpoint: &Checkpoint) -> (CheckpointRow, Signed) {
        let signed = checkpoint.signed(&self.key);
        let Signed { body, signature } = signed.clone();
        (CheckpointRow { number: checkpoint.number, body, signature }, signed)
    }
}

/// Why nothing may be signed until an operator says so.
pub(super) fn obstacle(lineage: &Lineage, copy: Option<&Signed>, key: PublicKey) -> Option<String> {
    if !ends_with_own_key(lineage) {
        return Some(format!("checkpoint {} was not signed with this server's key, {key}", lineage.last_number));
    }
    copy.filter(|_| !lineage.honours_copy).map(|copy| lineage.departure_from(copy))
}

fn ends_with_own_key(lineage: &Lineage) -> bool {
    lineage.last_number == lineage.latest.as_ref().map_or(0, |(latest, _)| latest.number)
}

#[derive(Default)]
struct Extended {
    heads: BTreeMap<RootId, Head>,
    entries: Vec<UnsealedRow>,
    refused: BTreeMap<RootId, String>,
}

/// Each new head is worked out from the sealed one, never taken from the database.
fn extend(tree: &Tree, waiting: Vec<(UnsealedRow, Option<AuditRow>)>) -> Extended {
    let mut extended = Extended::default();
    for chain in waiting.chunk_by(|(one, _), (other, _)| one.root == other.root) {
        let root = chain[0].0.root;
        let sealed = tree.head(root).ok_or_else(|| "its seal was altered or removed".to_owned());
        let head = chain.iter().fold(sealed, |head, (place, entry)| {
            let (mut head, entry) = (head?, entry.as_ref().ok_or_else(|| format!("entry {} is missing", place.seq))?);
            head.follow(root, entry.seq, entry.body.as_bytes(), entry.hash).map(|()| head)
        });
        match head {
            Ok(head) => {
                extended.heads.insert(root, head);
                extended.entries.extend(chain.iter().map(|(place, _)| place.clone()));
            }
            Err(fault) => drop(extended.refused.insert(root, fault)),
        }
    }
    extended
}
