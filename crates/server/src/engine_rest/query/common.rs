//! The filters that many resources share.

use paraf_engine::rows::*;
use paraf_engine::store::{Column, Row};
use paraf_engine::{Condition, Id, Name, RootId};

use super::Sieve;

/// The row of something that an instance waits for.
pub(in crate::engine_rest) trait WaitRow: Row {
    /// Its instance, its token and its definition, and then its tenant and its node.
    fn place() -> ([Column<Self, u32>; 2], Column<Self, RootId>, [Column<Self, Name>; 2]);
}

macro_rules! wait_rows {
    ($($row:ident),+) => {$(
        impl WaitRow for $row {
            fn place() -> ([Column<Self, u32>; 2], Column<Self, RootId>, [Column<Self, Name>; 2]) {
                ([Self::instance(), Self::token()], Self::definition(), [Self::tenant(), Self::node()])
            }
        }
    )+};
}

wait_rows!(TaskRow, JobRow, ExternalTaskRow, SubscriptionRow, IncidentRow);

fn waits_in<R: WaitRow>(instances: Vec<Id>) -> Condition<R> {
    Condition::ids_in(R::place().0[0], instances)
}

impl<R: Row> Sieve<'_, R> {
    /// `including` names the flag that adds what has no tenant to a list of tenants.
    pub fn tenant(&mut self, tenant: Column<R, Name>, including: &str) {
        let shared = self.sibling(including).then(Name::default);
        self.custom("tenantIdIn", true, |ids| Ok(tenant.among(ids.into_iter().map(Name::from).chain(shared))));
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
        let ([_, token], definition, [tenant, node]) = R::place();
        self.ids("processInstanceId", waits_in);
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
