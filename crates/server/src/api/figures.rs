//! Figures for tuning approval rules.

use axum::Json;
use paraf_engine::worklists::Outcomes;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::Queried;
use super::list_filters::FigureQuery;
use super::problem::Answer;
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_figures))
}

#[derive(Serialize, ToSchema)]
struct Figures {
    from: Time,
    before: Time,
    definitions: Vec<DefinitionFigures>,
    /// The requests of all definitions.
    total: Endings,
    /// The same, by the day of their submission, earliest first. A day without any is left out.
    days: Vec<DayFigures>,
}

#[derive(Serialize, ToSchema)]
struct DayFigures {
    #[schema(format = Date)]
    day: String,
    #[serde(flatten)]
    requests: Endings,
}

#[derive(Serialize, ToSchema)]
struct DefinitionFigures {
    definition: String,
    #[serde(flatten)]
    requests: Endings,
    /// Of the approved, those with no human decision. They have no waiting time.
    unattended: u64,
    executed: u64,
    unknown: u64,
    /// Of the approved, those that expired unused.
    lapsed: u64,
    steps: Vec<StepFigures>,
}

#[derive(Serialize, ToSchema)]
struct StepFigures {
    step: String,
    #[serde(flatten)]
    openings: Endings,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Endings {
    volume: u64,
    open: u64,
    approved: u64,
    rejected: u64,
    changes_requested: u64,
    expired: u64,
    /// Cancelled, superseded or sent back, or answered by a service with an event of its own.
    other: u64,
    /// Those that passed a due time.
    overdue: u64,
    /// Of those that are no longer open, from 0 to 1.
    rejected_share: Option<f64>,
    expired_share: Option<f64>,
    /// Until a decision or expiry, in wall time.
    wait_seconds: Option<Waits>,
}

#[derive(Serialize, ToSchema)]
struct Waits {
    mean: f64,
    median: f64,
    p90: f64,
    longest: f64,
}

impl From<Outcomes> for Endings {
    fn from(outcomes: Outcomes) -> Self {
        let (ended, seconds) = (outcomes.ended(), |percent| Some(outcomes.percentile(percent)?.as_secs_f64()));
        let share = |count| (ended > 0).then(|| (count as f64 / ended as f64 * 1e4).round() / 1e4);
        let waits = || {
            let mean = outcomes
                .waits
                .iter()
                .map(|wait| wait.as_millis())
                .sum::<u128>()
                .checked_div(outcomes.waits.len() as u128)?;
            Some(Waits { mean: mean as f64 / 1e3, median: seconds(50)?, p90: seconds(90)?, longest: seconds(100)? })
        };
        let Outcomes { open, approved, rejected, changes_requested, expired, other, overdue, .. } = outcomes;
        Self {
            volume: open + ended,
            open,
            approved,
            rejected,
            changes_requested,
            expired,
            other,
            overdue,
            rejected_share: share(rejected),
            expired_share: share(expired),
            wait_seconds: waits(),
        }
    }
}

/// Volume, waiting time and the shares rejected and expired, for each approval definition and step
#[utoipa::path(get, path = "/figures", tag = "requests", params(FigureQuery), responses((status = OK, body = Figures)))]
async fn get_figures(Queried(call, query): Queried<FigureQuery>) -> Answer<Json<Figures>> {
    let figures = call.engine.figures(&call.caller, query.filter()?).await?;
    let definitions = figures.definitions.into_iter().map(|(code, own)| DefinitionFigures {
        definition: code.into(),
        requests: own.requests.into(),
        unattended: own.unattended,
        executed: own.executed,
        unknown: own.unknown,
        lapsed: own.lapsed,
        steps: own
            .steps
            .into_iter()
            .map(|(key, step)| StepFigures { step: key.into(), openings: step.into() })
            .collect(),
    });
    let days = figures.days.into_iter().map(|(day, own)| DayFigures { day: day.to_string(), requests: own.into() });
    Ok(Json(Figures {
        from: Time(figures.from),
        before: Time(figures.before),
        definitions: definitions.collect(),
        total: figures.total.into(),
        days: days.collect(),
    }))
}
