//! The demo's inbox: two messages that expired, one that cannot be read, and one that still waits.

use std::time::Duration;

use anyhow::Result;
use paraf_engine::{Caller, Clock, Engine, Store, Time, TimeZone, inbox};

const HOUR_MILLIS: i64 = 3_600_000;
const TIME_TO_LIVE: Duration = Duration::from_hours(1);

/// Each with how many hours ago it came.
const MESSAGES: [(i64, &str); 4] = [
    (
        51,
        r#"{"id": "INV-874", "name": "invoice-received", "businessKey": "PO-0977", "variables": {"total": "18500.80"}}"#,
    ),
    (27, r#"{"id": "ASN-5520", "businessKey": "PO-979", "variables": {"parcels": 3}}"#),
    (
        6,
        r#"{"id": "INV-890", "name": "invoice-received", "businessKey": "PO-1005", "variables": {"total": "9900.00"}}"#,
    ),
    (2, r#"{"id": "ASN-5531", "name": "order-shipped", "businessKey": "PO-1003", "timeToLiveSeconds": 604800}"#),
];

pub async fn receive(database: &str) -> Result<()> {
    let now = Clock::real().now();
    let ago = |hours| Time::from_millis(now.millis() - hours * HOUR_MILLIS);
    let clock = Clock::stopped_at(ago(MESSAGES[0].0));
    let engine = Engine::new(Store::open(database, clock.clone()).await?, TimeZone::UTC);
    for (hours, payload) in MESSAGES {
        clock.set(ago(hours));
        engine.receive(&Caller::System, None, vec![inbox::arrival("http".into(), None, payload.as_bytes())]).await?;
        while engine.work_inbox().await? {}
        clock.set(ago(hours).plus(TIME_TO_LIVE));
        while engine.work_inbox().await? {}
    }
    Ok(())
}
