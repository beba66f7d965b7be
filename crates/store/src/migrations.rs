//! The numbered migrations. Both dialects have every number, and a released one is never edited.

use crate::StoreError;

pub(crate) struct Migration {
    pub number: i64,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

pub(crate) const ALL: &[Migration] = &[Migration {
    number: 1,
    sqlite: include_str!("../migrations/sqlite/0001_initial.sql"),
    postgres: include_str!("../migrations/postgres/0001_initial.sql"),
}];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schema {
    Migrate,
    /// Refuse a database that would need a migration.
    AsItIs,
}

/// What a database at version `applied` still needs.
pub(crate) fn pending(applied: i64, schema: Schema) -> Result<&'static [Migration], StoreError> {
    if schema == Schema::AsItIs && applied < ALL.len() as i64 {
        let cause =
            if applied == 0 { "holds no Paraf data" } else { "is of an older Paraf; start the server on it first" };
        return Err(StoreError::Unusable(format!("the database {cause}")));
    }
    usize::try_from(applied).ok().and_then(|applied| ALL.get(applied..)).ok_or_else(|| {
        StoreError::Unusable(format!(
            "the database has schema version {applied}, written by a newer Paraf; this one knows versions up to {}. \
             Nothing was changed. Upgrade Paraf to open it",
            ALL.len()
        ))
    })
}
