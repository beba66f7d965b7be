//! Checkpoints: what they cover, what they refuse to, and how sealing goes on after a restore.

use std::fs;

use paraf_engine::commands::Submit;
use paraf_engine::rows::{SealPageRow, UnsealedRow};
use paraf_engine::seal::{PublicKey, Resume, SealFiles, Sealer};
use paraf_engine::{Caller, Code, Verification};
use paraf_testkit::{Database, on_both_databases};
use tempfile::TempDir;

use crate::tampering::{alter, back_up, disarm, restore, rewrite};
use crate::world::*;

on_both_databases!(async
    replicas_seal_everything_once,
    a_late_commit_is_sealed,
    a_contradiction_is_never_signed,
    a_restore_stops_sealing_until_it_is_on_record,
    a_lost_key_is_replaced_on_the_record,
);

/// What one server keeps outside the database.
pub struct Vault {
    pub files: SealFiles,
    _folder: TempDir,
}

impl Vault {
    pub async fn of(world: &World) -> Self {
        let _folder = TempDir::new().unwrap();
        Self { files: SealFiles::in_folder(_folder.path()), _folder }.given_to(world).await
    }

    /// With the same key and a copy of its own.
    async fn twin(&self, replica: &World) -> Self {
        let _folder = TempDir::new().unwrap();
        let files = SealFiles { key: self.files.key.clone(), ..SealFiles::in_folder(_folder.path()) };
        Self { files, _folder }.given_to(replica).await
    }

    async fn given_to(self, world: &World) -> Self {
        assert!(
            world.engine.use_sealer(Sealer::open(world.engine.store(), self.files.clone()).await.unwrap().unwrap())
        );
        self
    }

    pub async fn verification(&self, world: &World) -> Verification {
        Verification::against(world.engine.store(), &self.files.anchor().unwrap()).await.unwrap()
    }

    pub async fn faults(&self, world: &World) -> Vec<String> {
        self.verification(world).await.faults.listed
    }

    async fn resume(&self, world: &World, former_key: Option<PublicKey>) -> Option<Code> {
        let resume = Resume { by: "operator".into(), reason: "the disk failed".into(), former_key };
        code(resume.run(world.engine.store(), self.files.clone()).await)
    }
}

async fn organised(database: Database) -> (World, Vault) {
    let world = World::new(database).await;
    let vault = Vault::of(&world).await;
    world.organise(SYSTEM).await;
    (world, vault)
}

async fn submit(world: &World, id: impl ToString) -> paraf_engine::approval::RequestView {
    world.ok(&Caller::user("requester"), Submit { document_id: id.to_string().into(), ..expense() }).await.request
}

async fn replicas_seal_everything_once(database: Database) {
    let (world, vault) = organised(database).await;
    let replica = world.replica().await;
    let twin = vault.twin(&replica).await;
    let work = async |world: &World, name: &str| {
        let mut sealed = 0;
        for batch in 0..8 {
            futures_util::future::join_all((0..10).map(|n| submit(world, format!("{name}-{batch}-{n}")))).await;
            let round = world.engine.seal().await.unwrap();
            assert_eq!(round.complaint(), None);
            sealed += round.entries;
        }
        sealed
    };
    let watch = async {
        for _ in 0..4 {
            assert_eq!(vault.faults(&world).await, [""; 0]);
        }
    };
    let (one, other, ()) = tokio::join!(work(&world, "a"), work(&replica, "b"), watch);
    assert_eq!(one + other, 2 + 160);

    let before = world.rows::<SealPageRow>().await;
    submit(&world, "last").await;
    let found = twin.verification(&world).await;
    assert_eq!((found.unsealed.entries, found.unsealed.chains, found.unsealed.since), (1, 1, Some(world.clock.now())));
    assert_eq!(replica.engine.seal().await.unwrap().entries, 1);
    let kept = world.rows::<SealPageRow>().await.into_iter().filter(|page| before.contains(page)).count();
    assert!(before.len() > 3 && kept >= before.len() - 2, "only a leaf and the top are replaced");
    let found = vault.verification(&world).await;
    assert_eq!((found.faults.count, found.unsealed.entries, found.unchecked.len()), (0, 0, 0));
    assert_eq!(found.checkpoint.unwrap().entries, 163);
}

/// Its rows, hidden here, become visible only after later ones have been sealed.
async fn a_late_commit_is_sealed(database: Database) {
    let (world, vault) = organised(database).await;
    let slow = submit(&world, "slow").await.id.root.0;
    alter(&world, &format!("DELETE FROM unsealed WHERE root = {slow}"));
    submit(&world, "fast").await;
    assert_eq!(world.engine.seal().await.unwrap().entries, 3);
    alter(&world, &format!("INSERT INTO unsealed VALUES ({slow}, 1)"));
    assert_eq!(world.engine.seal().await.unwrap().entries, 1);
    assert_eq!((vault.faults(&world).await, world.rows::<UnsealedRow>().await), (vec![], vec![]));
}

async fn a_contradiction_is_never_signed(database: Database) {
    let (world, vault) = organised(database).await;
    let request = submit(&world, "E-1").await;
    let (root, nobody) = (request.id.root, Caller::user("nobody"));
    world.refusal(&nobody, approve(&request)).await.unwrap();
    world.engine.seal().await.unwrap();
    disarm(&world);
    rewrite(&world, root, |bodies, _| bodies[1] = bodies[1].replace("nobody", "admin")).await;
    world.replica().await.refusal(&nobody, approve(&request)).await.unwrap();
    submit(&world, "E-2").await;

    let round = async || world.engine.seal().await.map(|round| (round.entries, words(round.refused.values()))).unwrap();
    assert_eq!(round().await, (1, "entry 3 was altered".to_owned()));
    // Nor when it is passed off as a new chain.
    alter(&world, &format!("INSERT INTO unsealed VALUES ({0}, 1), ({0}, 2)", root.0));
    assert_eq!(round().await, (0, "entry 1 was written twice".to_owned()));
    assert!(vault.faults(&world).await[0].contains("not those that were sealed"));
    alter(&world, "DELETE FROM seal_pages");
    assert_eq!(round().await, (0, "its seal was altered or removed".to_owned()));
    alter(&world, "DELETE FROM checkpoints");
    fs::remove_file(&vault.files.checkpoint).unwrap();
    assert_eq!(code(world.engine.seal().await), Some(Code::NotSealed));
}

async fn a_restore_stops_sealing_until_it_is_on_record(database: Database) {
    let (world, vault) = organised(database).await;
    let replica = world.replica().await;
    let twin = vault.twin(&replica).await;
    world.engine.seal().await.unwrap();
    assert_eq!(vault.resume(&world, None).await, Some(Code::InvalidRequest));
    disarm(&world);
    back_up(&world);
    for (sealer, id) in [(&replica, "lost"), (&world, "lost too")] {
        submit(&world, id).await;
        sealer.engine.seal().await.unwrap();
    }
    restore(&world);
    submit(&world, "later").await;
    for server in [&world, &replica] {
        assert_eq!(code(server.engine.seal().await), Some(Code::NotSealed));
    }
    assert!(vault.faults(&world).await[0].contains("restored from a backup"));

    assert_eq!(vault.resume(&world, None).await, None);
    assert_eq!(replica.engine.seal().await.unwrap().entries, 1);
    assert_eq!(world.engine.seal().await.unwrap().entries, 0);
    for vault in [vault, twin] {
        let found = vault.verification(&world).await;
        assert_eq!((found.faults.listed, found.checkpoint.unwrap().last_break), (vec![], Some(4)));
        let told = found.breaks[0].describe_break().unwrap();
        assert!(
            told.contains("\"the disk failed\"; checkpoint 3 was given up, and at least 2 sealed entries"),
            "{told}"
        );
    }
}

async fn a_lost_key_is_replaced_on_the_record(database: Database) {
    let (world, vault) = organised(database).await;
    world.engine.seal().await.unwrap();
    let former = vault.files.public().unwrap();
    fs::remove_file(&vault.files.key).unwrap();
    assert!(Sealer::open(world.engine.store(), vault.files.clone()).await.unwrap().is_none());
    assert_eq!(vault.resume(&world, None).await, Some(Code::InvalidRequest));
    assert_eq!(vault.resume(&world, former).await, None);

    submit(&world, "later").await;
    assert_eq!(code(world.engine.seal().await), Some(Code::NotSealed), "the old key signs nothing more");
    let restarted = world.replica().await;
    let vault = vault.given_to(&restarted).await;
    assert_eq!(restarted.engine.seal().await.unwrap().entries, 1);
    let found = vault.verification(&world).await;
    assert_eq!((found.faults.listed, found.checkpoints), (vec![], 3));
    assert_ne!(vault.files.public().unwrap(), former);
}
