//! What executors and operators do with an approval.

use paraf_engine::approval::Outcome as Reported;
use paraf_engine::commands::{Begin, ExtendLease, Reconcile, Report, RetryExecution};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::actions::Act;
use super::outcome::Outcome;

pub const ACTIONS: [&str; 5] = ["begin", "extend", "report", "reconcile", "retry-execution"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a mapping such as { manual: true }")]
struct Beginning {
    document: Map<String, Value>,
    manual: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Found {
    Done,
    NoEffect,
}

impl Act<'_, '_> {
    pub async fn on_execution(&mut self) -> Outcome {
        let request = self.world.request(self.fields.optional("revision")?).await?.request.id;
        let reason = self.fields.optional("reason")?;
        // A user's own last attempt, or else anybody's or none at all, so that it is the engine that refuses.
        let mut attempts = self.world.attempts.iter().filter(|(_, attempt)| attempt.root == request.root);
        let attempt = attempts.clone().rfind(|(user, _)| *user == self.user).or(attempts.next_back());
        let attempt = attempt.map_or(request, |(_, attempt)| *attempt);
        match self.name {
            "begin" => {
                let Beginning { document, manual } = self.fields.required(self.name)?;
                let document = self.world.file.defaults().document.clone().into_iter().chain(document).collect();
                let permit =
                    self.reply_to(Begin { request, document: Some(document), attachments: None, manual, reason });
                Ok(permit.await?.map(|permit| self.world.attempts.push((self.user.clone(), permit.attempt))))
            }
            "report" => {
                let (outcome, result): (Reported, _) =
                    (self.fields.required(self.name)?, self.fields.optional("result")?);
                self.send(Report { attempt, outcome, reason, status: None, result }).await
            }
            "reconcile" => {
                let took_effect = self.fields.required::<Found>(self.name)? == Found::Done;
                self.send(Reconcile { request, took_effect, reason }).await
            }
            name => {
                self.fields.nothing(name)?;
                if name == "extend" {
                    self.send(ExtendLease { attempt }).await
                } else {
                    self.send(RetryExecution { request, reason }).await
                }
            }
        }
    }
}
