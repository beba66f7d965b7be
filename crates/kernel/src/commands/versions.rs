//! Listing, publishing and retiring the versions of approval definitions.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::access::{Permission, Tenants};
use crate::audit::AuditEvent;
use crate::catalog::{Act, Asked, Catalog, DefinitionInfo, Entry, Family, Series, Standing, Status};
use crate::{Code, Command, Decided, Error, RootId, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub definition: DefinitionInfo,
    pub standing: Standing,
    /// Whether a submission would take this version now.
    pub in_effect: bool,
}

/// Gives versions in the order of their codes, and each code's newest first.
#[derive(Clone, Debug, Default)]
pub struct ReadVersions {
    pub tenant: Option<Name>,
    pub code: Option<Name>,
    pub status: Option<Status>,
    /// The version that the last page ended with.
    pub after: Option<RootId>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct ReadVersion {
    pub definition: RootId,
}

#[derive(Clone, Debug, Serialize)]
pub struct PublishVersion {
    pub definition: RootId,
}

/// Takes a version out of use, or discards a draft. Running requests keep it.
#[derive(Clone, Debug, Serialize)]
pub struct RetireVersion {
    pub definition: RootId,
    /// Lets the definition's units pass to the next definition up, where no other version of it is in effect.
    pub release_units: bool,
}

impl Command for ReadVersions {
    type Reply = Vec<Version>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Version>> {
        tx.access.require(Permission::Inspect)?;
        let catalog = catalog_of(tx, &tx.access.tenant(self.tenant.as_ref())?)?;
        let wanted =
            catalog.approval_series().filter(|series| self.code.as_ref().is_none_or(|code| series.key == *code));
        let mut all = wanted.flat_map(|series| series.standings().map(move |version| (series, version)));
        if let Some(after) = self.after {
            all.find(|(_, (release, _))| release.definition == after);
        }
        let listed = all.filter(|(_, (_, standing))| self.status.is_none_or(|status| status == standing.status()));
        let page = listed.take(self.limit.unwrap_or(usize::MAX));
        page.map(|(series, (release, _))| view(tx, series, release.definition)).collect()
    }
}

impl Command for ReadVersion {
    type Reply = Version;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Version> {
        tx.access.require(Permission::Inspect)?;
        open(tx, self.definition).map(|(_, version)| version)
    }
}

impl Command for PublishVersion {
    type Reply = Version;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Version> {
        tx.access.require(Permission::Administer)?;
        let (catalog, Version { definition, mut standing, .. }) = open(tx, self.definition)?;
        if standing.status() != Status::Draft {
            return Err(Code::IllegalTransition.because(format!("{} is not a draft", title(&definition))).into());
        }
        if catalog.settings.second_person_publishes {
            require_second_person(tx, catalog, &standing.authored, "publish")?;
        }
        standing.published = Some(act(tx, catalog));
        let series = with(catalog, &definition, standing)?;
        let event = publication(catalog, &series, definition.into(), tx.now)?;
        change(tx, catalog, series, self.definition, event)
    }
}

impl Command for RetireVersion {
    type Reply = Version;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Version> {
        tx.access.require(Permission::Administer)?;
        let (catalog, Version { definition: info, mut standing, .. }) = open(tx, self.definition)?;
        let (definition, releases_units) = (Box::new(info.clone()), self.release_units);
        if standing.retired.is_some() && (standing.releases_units || !releases_units) {
            return Err(Code::IllegalTransition.because(format!("{} is already retired", title(&info))).into());
        }
        // Retiring can bring back an earlier version or let in another definition, so it changes policy too.
        let takes_two = catalog.settings.second_person_publishes && standing.published.is_some();
        let asked = standing.retirement_asked.take().filter(|asked| asked.releases_units == releases_units);
        let event = if takes_two && asked.is_none() {
            standing.retirement_asked = Some(Asked { act: act(tx, catalog), releases_units });
            AuditEvent::RetirementAsked { definition, releases_units }
        } else {
            if let Some(asked) = asked.filter(|_| takes_two) {
                require_second_person(tx, catalog, &asked.act, "retire")?;
            }
            standing.retired.get_or_insert(act(tx, catalog));
            standing.releases_units = releases_units;
            AuditEvent::DefinitionRetired { definition, releases_units }
        };
        change(tx, catalog, with(catalog, &info, standing)?, self.definition, event)
    }
}

/// Checks a version that `series` shows as published. [`Catalog::check_remits`] sets it against other definitions.
pub(super) fn publication(
    catalog: &Catalog,
    series: &Series,
    definition: Box<DefinitionInfo>,
    now: Time,
) -> Result<AuditEvent, Error> {
    let refuse = |fault: &str| Err(Code::InvalidDefinition.because(format!("{} {fault}", title(&definition))));
    if let Some(unit) = find(series, definition.id)?.remit.units.iter().find(|unit| !catalog.units.contains_key(*unit))
    {
        return refuse(&format!("names the unit '{unit}', which is not in the directory"));
    }
    let applies = |at| series.in_effect(at).is_some_and(|(release, _)| release.definition == definition.id);
    if !series.turning_points(now).any(applies) {
        return refuse("would never apply: its `effectiveTo` has passed, or later versions cover all of its time");
    }
    Ok(AuditEvent::DefinitionPublished { definition })
}

pub(super) fn act(tx: &Tx<'_>, catalog: &Catalog) -> Act {
    Act { by: tx.access.actor_in(&catalog.tenant), at: tx.now }
}

fn require_second_person(tx: &Tx<'_>, catalog: &Catalog, first: &Act, verb: &str) -> Result<(), Error> {
    if tx.access.person().is_some() && act(tx, catalog).by != first.by {
        return Ok(());
    }
    let other = first.by.as_ref().map_or(String::new(), |first| format!(" other than {first}"));
    Err(Code::SecondPersonRequired.because(format!("a person{other} with the role admin must {verb} this version")))
}

/// Taking part in another tenant's processes gives no sight of its approval policy.
fn catalog_of<'a>(tx: &Tx<'a>, tenant: &Name) -> Decided<&'a Catalog> {
    if !sees(tx, tenant) {
        return Err(Error::not_found("tenant", tenant).into());
    }
    tx.catalog(tenant)
}

fn sees(tx: &Tx<'_>, tenant: &Name) -> bool {
    *tenant == tx.access.home.tenant || tx.access.tenants() == Tenants::All
}

/// A version with its tenant's catalog.
pub(super) fn open<'a>(tx: &Tx<'a>, id: RootId) -> Decided<(&'a Catalog, Version)> {
    let info = &tx.definition(id)?.info;
    if info.family != Family::Approval || !sees(tx, &info.tenant) {
        return Err(Error::not_found("definition", id).into());
    }
    let catalog = tx.catalog(&info.tenant)?;
    Ok((catalog, view(tx, catalog.versions_of(&info.key)?, id)?))
}

fn find(series: &Series, id: RootId) -> Result<&Standing, Error> {
    let found = series.standings().find(|(release, _)| release.definition == id);
    found.map(|(_, standing)| standing).ok_or_else(|| Error::not_found("definition", id))
}

fn view(tx: &Tx<'_>, series: &Series, id: RootId) -> Decided<Version> {
    Ok(Version {
        definition: tx.definition(id)?.info.clone(),
        standing: find(series, id)?.clone(),
        in_effect: series.in_effect(tx.now).is_some_and(|(current, _)| current.definition == id),
    })
}

fn title(definition: &DefinitionInfo) -> String {
    format!("version {} of {}", definition.version, definition.key)
}

fn with(catalog: &Catalog, definition: &DefinitionInfo, standing: Standing) -> Result<Series, Error> {
    let mut series = catalog.versions_of(&definition.key)?.clone();
    if let Some(release) = series.releases.iter_mut().find(|release| release.definition == definition.id) {
        release.standing = Some(standing.into());
    }
    Ok(series)
}

fn change(tx: &mut Tx<'_>, catalog: &Catalog, series: Series, id: RootId, event: AuditEvent) -> Decided<Version> {
    catalog.check_remits(std::slice::from_ref(&series), tx.now)?;
    let changed = view(tx, &series, id)?;
    tx.put(catalog, Entry::Series(series))?;
    tx.audit(catalog.root, None, event);
    Ok(changed)
}
