//! Lists, counts and look-ups, written once for every kind of row.

use axum::routing::get;
use axum::{Json, Router};
use paraf_engine::catalog::Definition;
use paraf_engine::rows::{DefinitionRow, InstanceRow};
use paraf_engine::store::{Column, Field, Order, Row};
use paraf_engine::{Code, Condition, Engine, Error, Id, Listed, Name, Query, RootId};
use serde_json::{Value, json};

use super::error::{Answer, unsupported};
use super::extract::{At, Parameters, Signed, flag};
use super::wire;

pub(super) trait Resource: 'static {
    type Row: Listed;
    const NAME: &str;

    /// What all of its rows have in common, where a table holds others too.
    fn base() -> Option<Condition<Self::Row>> {
        None
    }

    /// None for a filter that it does not have.
    fn filter(filter: &Filter<'_>) -> Option<Filtered<Self::Row>>;

    fn order(_by: &str, _descending: bool) -> Option<Order<Self::Row>> {
        None
    }

    fn show(row: &Self::Row, definition: Option<&Definition>) -> Value;
}

/// One query parameter.
pub(super) struct Filter<'p> {
    pub name: &'p str,
    pub value: &'p str,
}

pub(super) type Filtered<R> = Result<Condition<R>, Error>;

pub(super) fn listed<R: Resource>(path: &str) -> Router<Engine> {
    Router::new().route(path, get(list::<R>)).route(&format!("{path}/count"), get(count::<R>))
}

async fn list<R: Resource>(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let (window, order) = (Window::of(&mut parameters)?, order::<R>(&mut parameters)?);
    let mut query = order.into_iter().fold(query::<R>(&parameters)?, Query::order_by).then_by_key().skip(window.first);
    if let Some(most) = window.most {
        query = query.take(most);
    }
    let rows = session.engine.list(&session.caller, query).await?;
    Ok(Json(rows.iter().map(|(row, definition)| R::show(row, definition.as_deref())).collect()))
}

async fn count<R: Resource>(Signed(session): Signed, mut parameters: Parameters) -> Answer {
    Window::of(&mut parameters).and(order::<R>(&mut parameters))?;
    Ok(Json(json!({ "count": session.engine.count(&session.caller, query::<R>(&parameters)?).await? })))
}

pub(super) async fn one<R: Resource>(Signed(session): Signed, At(id): At) -> Answer {
    let query = Query::of(Condition::id_is(id.parse()?)).and_some(R::base());
    let found = session.engine.list(&session.caller, query).await?.pop();
    let (row, definition) = found.ok_or_else(|| Error::not_found(R::NAME, id))?;
    Ok(Json(R::show(&row, definition.as_deref())))
}

pub(super) fn query<R: Resource>(parameters: &Parameters) -> Result<Query<R::Row>, Error> {
    Ok(filtered(parameters, R::filter)?.and_some(R::base()))
}

/// The instances whose executions, activities or variables are listed.
pub(super) fn containing(parameters: &Parameters) -> Result<Query<InstanceRow>, Error> {
    filtered(parameters, |filter| filter.of_instance())
}

/// A parameter that is no known filter is refused: ignoring it would give the wrong rows.
fn filtered<R: Row>(parameters: &Parameters, known: fn(&Filter<'_>) -> Option<Filtered<R>>) -> Result<Query<R>, Error> {
    parameters.0.iter().try_fold(Query::all(), |query, (name, value)| {
        let condition = known(&Filter { name, value });
        Ok(query.and(condition.ok_or_else(|| unsupported(&format!("the parameter '{name}'")))??))
    })
}

fn order<R: Resource>(parameters: &mut Parameters) -> Result<Option<Order<R::Row>>, Error> {
    match (parameters.take("sortBy"), parameters.take("sortOrder").as_deref()) {
        (None, None) => Ok(None),
        (Some(by), Some(direction @ ("asc" | "desc"))) => {
            R::order(&by, direction == "desc").map(Some).ok_or_else(|| unsupported(&format!("sorting by '{by}'")))
        }
        _ => Err(Code::InvalidRequest.because("sortBy goes with sortOrder, which is asc or desc")),
    }
}

pub(super) fn by<R: Row, T: Field>(column: Column<R, T>, descending: bool) -> Option<Order<R>> {
    Some(if descending { column.descending() } else { column.ascending() })
}

/// Which part of a list is wanted.
pub(super) struct Window {
    first: u64,
    most: Option<u64>,
}

impl Window {
    pub fn of(parameters: &mut Parameters) -> Result<Self, Error> {
        Ok(Self { first: parameters.number("firstResult")?.unwrap_or(0), most: parameters.number("maxResults")? })
    }

    /// For lists that are put together from instances' records and journals.
    pub fn cut(&self, items: impl Iterator<Item = Value>) -> Json<Vec<Value>> {
        Json(items.skip(self.first as usize).take(self.most.map_or(usize::MAX, |most| most as usize)).collect())
    }
}

impl Filter<'_> {
    pub fn is<R: Row>(&self, column: Column<R, Name>) -> Filtered<R> {
        Ok(column.is(self.value))
    }

    pub fn among<R: Row>(&self, column: Column<R, Name>) -> Filtered<R> {
        Ok(column.among(self.value.split(',').map(Name::from)))
    }

    /// Camunda's flags narrow a list when they are true, and do nothing when they are false.
    pub fn when<R: Row>(&self, condition: Condition<R>) -> Filtered<R> {
        Ok(if flag(self.name, self.value)? { condition } else { Condition::always() })
    }

    /// An id that Paraf cannot have issued matches nothing.
    pub fn id<R: Row>(&self, condition: impl FnOnce(Id) -> Condition<R>) -> Filtered<R> {
        Ok(self.value.parse().map_or_else(|_| Condition::never(), condition))
    }

    pub fn root_id<R: Row>(&self, column: Column<R, RootId>) -> Filtered<R> {
        Ok(wire::definition_id(self.value).map_or_else(|_| Condition::never(), |id| column.is(id)))
    }

    pub fn of_tenant<R: Row>(&self, tenant: Column<R, Name>) -> Option<Filtered<R>> {
        match self.name {
            "tenantIdIn" => Some(self.among(tenant)),
            "withoutTenantId" => Some(self.when(tenant.is(""))),
            _ => None,
        }
    }

    pub fn of_definition<R: Row>(&self, definition: Column<R, RootId>) -> Option<Filtered<R>> {
        let keyed = match self.name {
            "processDefinitionId" => return Some(self.root_id(definition)),
            "processDefinitionKey" => self.is(DefinitionRow::key()),
            "processDefinitionKeyIn" => self.among(DefinitionRow::key()),
            _ => return None,
        };
        Some(keyed.map(|keyed| definition.found_in(DefinitionRow::id(), keyed)))
    }

    /// The filters by which running and historic instances, and what is in them, are narrowed.
    pub fn of_instance(&self) -> Option<Filtered<InstanceRow>> {
        match self.name {
            "processInstanceId" => Some(self.id(Condition::id_is)),
            "processInstanceIds" | "processInstanceIdIn" => {
                let ids = self.value.split(',').filter_map(|id| id.parse::<Id>().ok());
                let (roots, called): (Vec<_>, Vec<_>) = ids.partition(|id| id.n == 0);
                let roots = InstanceRow::root().among(roots.iter().map(|id| id.root)).and(InstanceRow::n().is(0_u32));
                Some(Ok(called.into_iter().map(Condition::id_is).fold(roots, Condition::or)))
            }
            "businessKey" | "processInstanceBusinessKey" => Some(self.is(InstanceRow::business_key())),
            _ => self.of_definition(InstanceRow::definition()).or_else(|| self.of_tenant(InstanceRow::tenant())),
        }
    }
}

/// The filters that every kind of wait has.
macro_rules! filter_wait {
    ($filter:ident) => {
        match $filter.name {
            "processInstanceId" => Some($filter.id(|id| Self::root().is(id.root).and(Self::instance().is(id.n)))),
            "activityId" => Some($filter.is(Self::node())),
            _ => $filter.of_definition(Self::definition()).or_else(|| $filter.of_tenant(Self::tenant())),
        }
    };
}

pub(super) use filter_wait;
