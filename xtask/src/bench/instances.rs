//! Process instances whose business keys and variables follow from their numbers.

use anyhow::Result;

use super::callers::{Caller, scatter, text};
use super::paraf::admin;

/// Who an instance is about, where no directory says.
pub const NOBODY: (&str, &str) = ("CC-0", "nobody");

pub fn business_key(number: u64) -> String {
    format!("SO-{:010}", scatter(number))
}

/// The value of the variable `invoice`, which no other instance has.
pub fn invoice(number: u64) -> String {
    format!("INV-{:08X}", scatter(scatter(number)))
}

/// Gives its id.
pub fn start(caller: &mut Caller, process: &str, number: u64, (centre, buyer): (&str, &str)) -> Result<String> {
    let (key, invoice, choice) = (business_key(number), invoice(number), scatter(number));
    let (amount, urgent) = (500 + choice % 20_000, choice.is_multiple_of(7));
    let body = format!(
        r#"{{"businessKey":"{key}","variables":{{"amount":{{"value":{amount},"type":"Long"}},"invoice":{{"value":"{invoice}","type":"String"}},"buyer":{{"value":"{buyer}","type":"String"}},"costCenter":{{"value":"{centre}","type":"String"}},"urgent":{{"value":{urgent},"type":"Boolean"}}}}}}"#
    );
    let reply = caller.post(admin(), &format!("/engine-rest/process-definition/key/{process}/start"), &body)?;
    Ok(text(&reply, "id")?.to_owned())
}
