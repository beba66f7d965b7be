//! Which version of a process or decision a call leads to.

use paraf_expr::Name;
use paraf_model::Binding;

use super::{Definition, Family};
use crate::access::DEFAULT_TENANT;
use crate::{Decided, Tx};

/// What a call names, with its expressions evaluated.
pub(crate) struct Callee<'c> {
    pub family: Family,
    pub key: Name,
    pub binding: &'c Binding,
    /// The number or the tag, where the binding has one.
    pub version: Option<Name>,
    pub tenant: Option<Name>,
}

impl<'a> Tx<'a> {
    /// From the caller's `own` tenant, or else from the default tenant. No other tenant's can be called.
    pub(crate) fn callee(
        &self,
        caller: &Definition,
        own: &str,
        callee: &Callee<'_>,
    ) -> Decided<Option<&'a Definition>> {
        let Callee { family, key, binding, version, tenant: named } = callee;
        for tenant in [own, DEFAULT_TENANT] {
            if named.as_ref().is_some_and(|named| named != tenant) {
                continue;
            }
            let releases = self.catalog(tenant)?.series(*family, key).map(|series| &series.releases);
            for release in releases.into_iter().flatten().rev() {
                let bound = match binding {
                    Binding::Latest => true,
                    Binding::Deployment => release.deployment == caller.info.deployment,
                    Binding::Version(_) => version.as_deref() == Some(&release.version.to_string()),
                    Binding::VersionTag(_) => self.definition(release.definition)?.graph.version_tag == *version,
                };
                if bound {
                    return self.definition(release.definition).map(Some);
                }
            }
        }
        Ok(None)
    }
}
