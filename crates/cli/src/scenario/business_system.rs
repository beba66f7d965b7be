//! Plays the business system that definitions ask. Until a step says otherwise, it agrees to everything.

use paraf_engine::Engine;
use paraf_engine::approval::Outcome;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BusinessSystem {
    /// What the source gives.
    document: Option<Map<String, Value>>,
    /// The guard's reason for saying no.
    veto: Option<String>,
    /// What a target replies to the call that executes. Default: done.
    target: Option<Outcome>,
    /// What a status target replies. Default: that it cannot say yet.
    status: Option<Map<String, Value>>,
    down: bool,
}

impl BusinessSystem {
    pub fn answer_for(self, engine: &Engine) {
        engine.simulate_targets(move |inquiry| {
            let reply = match &self.document {
                _ if self.down => return Err("the scenario has taken it down".to_owned()),
                _ if inquiry.body["type"] == "execute" => json!({ "outcome": self.target.unwrap_or(Outcome::Done) }),
                _ if inquiry.body["type"] == "status" => {
                    self.status.clone().map_or(json!({ "outcome": "pending" }), Value::Object)
                }
                _ if inquiry.body["type"] == "guard" => json!({ "allow": self.veto.is_none(), "reason": self.veto }),
                Some(document) => json!({ "document": document }),
                None => json!({ "unchanged": true }),
            };
            Ok(reply.to_string().into_bytes())
        });
    }
}
