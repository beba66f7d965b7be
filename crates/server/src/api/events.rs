//! The feed of events.

use std::time::Duration;

use axum::Json;
use paraf_engine::outbox::{CloudEvent, FeedQuery, Since, Types};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::Queried;
use super::problem::{Answer, Problem};

const DEFAULT_LIMIT: usize = 100;
const MOST_EVENTS: usize = 1000;
const LONGEST_WAIT: u64 = 60;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(read_events))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Reading {
    /// The `next` of the page before, or `now`. Without one it begins with the oldest event that is kept.
    cursor: Option<String>,
    /// With commas between them. `*` at the end of one stands for any rest.
    types: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// The seconds to wait for a first event.
    #[param(maximum = 60, default = 0)]
    wait: Option<u64>,
}

#[derive(Serialize, ToSchema)]
struct EventPage {
    items: Vec<CloudEvent>,
    /// The cursor to go on with, also where there are no items.
    next: String,
    /// Whether more can be read at once.
    more: bool,
}

/// Read events in order, and wait for new ones
#[utoipa::path(get, path = "/events", tag = "events", params(Reading), responses((status = OK, body = EventPage)))]
async fn read_events(Queried(call, reading): Queried<Reading>) -> Answer<Json<EventPage>> {
    let since = match reading.cursor.as_deref() {
        None => Since::Oldest,
        Some("now") => Since::Now,
        Some(cursor) => Since::After(cursor.parse()?),
    };
    let (limit, wait) = (reading.limit.unwrap_or(DEFAULT_LIMIT), reading.wait.unwrap_or(0));
    if !(1..=MOST_EVENTS).contains(&limit) || wait > LONGEST_WAIT {
        let advice = format!("the limit must be from 1 to {MOST_EVENTS}, and the wait at most {LONGEST_WAIT} seconds");
        return Err(Problem::invalid(advice));
    }
    let types = Types::matching(reading.types.iter().flat_map(|types| types.split(',')))?;
    let query = FeedQuery { since, types, limit, wait: Duration::from_secs(wait) };
    let page = call.engine.events(&call.caller, query).await?;
    Ok(Json(EventPage { items: page.events, next: page.next.to_string(), more: page.more }))
}
