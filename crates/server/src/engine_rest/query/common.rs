//! The filters that many resources share.

use paraf_engine::rows::*;
use paraf_engine::store::{Column, Row};
use paraf_engine::{Condition, Name, RootId};

use super::Sieve;

/// The row of something that an instance waits for.
pub(in crate::engine_rest) trait WaitRow: Row {
    fn place() -> Place<Self>;
}

/// The columns that say where a wait is.
pub(in crate::engine_rest) struct Place<R> {
    instance: Column<R, u32>,
    token: Column<R, u32>,
    definition: Column<R, RootId>,
    tenant: Column<R, Name>,
    node: Column<R, Name>,
}

macro_rules! wait_rows {
    ($($row:ident),+) => {$(
        impl WaitRow for $row {
            fn place() -> Place<Self> {
                let (instance, token, definition) = (Self::instance(), Self::token(), Self::definition());
                Place { instance, token, definition, tenant: Self::tenant(), node: Self::node() }
            }
        }
    )+};
}

wait_rows!(TaskRow, JobRow, ExternalTaskRow, SubscriptionRow, IncidentRow);

impl<R: Row> Sieve<'_, R> {
    /// `including` names the flag that adds what has no tenant to a list of tenants.
    pub fn tenant(&mut self, tenant: Column<R, Name>, including: &str) {
        let shared = self.sibling(including).then(Name::default);
        self.custom("tenantIdIn", true, |ids| {
            Ok(tenant.among(ids.into_iter().filter(|id| !id.is_empty()).map(Name::from).chain(shared)))
        });
        self.flag("withoutTenantId", || tenant.is(""));
        self.options(&[including]);
    }

    pub fn suspension(&mut self, suspended: Column<R, bool>) {
        self.flag("active", || suspended.is(false));
        self.flag("suspended", || suspended.is(true));
    }

    pub fn definition(&mut self, definition: Column<R, RootId>) {
        self.column("processDefinitionId", definition);
        self.via(
            |it| definition.found_in(DefinitionRow::id(), it),
            |sieve| {
                sieve.column("processDefinitionKey", DefinitionRow::key());
                sieve.column("processDefinitionName", DefinitionRow::name());
                sieve.column("deploymentId", DefinitionRow::deployment());
                sieve.flag("processDefinitionWithoutTenantId", || DefinitionRow::tenant().is(""));
            },
        );
    }
}

impl<R: WaitRow> Sieve<'_, R> {
    pub fn wait(&mut self, including: &str) {
        let Place { instance, token, definition, tenant, node } = R::place();
        self.ids("processInstanceId", |ids| Condition::ids_in(instance, ids));
        self.ids("executionId", |ids| Condition::ids_in(token, ids));
        self.column("activityId", node);
        self.definition(definition);
        self.tenant(tenant, including);
        self.via(Condition::instance_found_in, |sieve| {
            sieve.column("processInstanceBusinessKey", InstanceRow::business_key())
        });
    }
}

impl Sieve<'_, InstanceRow> {
    /// For instances, and for all that is read out of them.
    pub fn instance(&mut self) {
        self.ids("processInstanceId", Condition::id_among);
        self.column("rootProcessInstanceId", InstanceRow::root());
        self.column("businessKey", InstanceRow::business_key());
        self.column("processInstanceBusinessKey", InstanceRow::business_key());
        self.definition(InstanceRow::definition());
        self.tenant(InstanceRow::tenant(), "");
    }
}
