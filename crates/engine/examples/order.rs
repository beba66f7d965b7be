//! Embeds the engine, registers a delegate in place of a Java class, and runs a model with no server.
//!
//! `cargo run -p paraf-engine --example order`

use paraf_engine::process::Variables;
use paraf_engine::{Call, Caller, Engine, Failure, Outcome};

#[tokio::main]
async fn main() -> Result<(), Failure> {
    for (name, value) in run_an_order().await? {
        println!("{name} = {value}");
    }
    Ok(())
}

async fn run_an_order() -> Result<Variables, Failure> {
    let folder = tempfile::tempdir()?;
    let engine = Engine::open(&folder.path().join("orders.db").to_string_lossy()).await?;
    engine.register("com.example.ChargeCard", charge_card);

    let paraf = engine.session(Caller::System);
    paraf.deploy("order.bpmn", include_str!("order.bpmn")).await?;
    let order = paraf.start("order", Some("A-1001"), &[("quantity", 3.into()), ("price", 1250.into())]).await?;
    let packing = paraf.wait_for_task(order, "pack").await?;
    paraf.complete(packing, &[("parcels", 1.into())]).await?;
    let variables = paraf.wait_for_end(order).await?;

    engine.stop_jobs().await;
    Ok(variables)
}

/// A real one would give `call.key()` to the payment provider, so that a second attempt does not charge twice.
async fn charge_card(call: Call) -> Result<Outcome, Failure> {
    let cents = call.field("cents")?.as_i64().ok_or("the amount is not a whole number")?;
    if cents > 100_000 {
        return Ok(Outcome::error("declined", "the amount is over the card's limit"));
    }
    let order = call.business_key().unwrap_or_default();
    Ok(Outcome::done().set("receipt", format!("{cents} cents for {order}")))
}

#[tokio::test]
async fn the_order_is_charged_and_packed() {
    let variables = run_an_order().await.unwrap();
    assert_eq!((&variables["receipt"], &variables["parcels"]), (&"3750 cents for A-1001".into(), &1.into()));
}
