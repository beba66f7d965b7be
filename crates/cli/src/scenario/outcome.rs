//! Whether an action succeeded or was refused, as its step says that it must.

use anyhow::{Result, anyhow, bail, ensure};
use paraf_engine::{Code, Error};

use super::fields::Fields;

/// The outer error is a fault in the step. Only the inner one, which is the engine's, can satisfy `refused`.
pub type Outcome<T = ()> = Result<Result<T, Error>>;

pub struct Wanted {
    refusal: Option<String>,
    /// A part of the refusal's message.
    saying: Option<String>,
}

impl Wanted {
    pub fn of(fields: &mut Fields) -> Result<Self> {
        let wanted = Self { refusal: fields.optional("refused")?, saying: fields.optional("saying")? };
        ensure!(wanted.refusal.is_some() || wanted.saying.is_none(), "`saying` needs `refused` beside it");
        Ok(wanted)
    }

    pub fn judge(self, outcome: Result<(), Error>) -> Result<()> {
        let Some(code) = self.refusal else {
            return outcome.map_err(|error| anyhow!("expected: success\nfound:    {}", refused(error)));
        };
        let says = |error: &Error| self.saying.as_ref().is_none_or(|part| error.message.contains(part));
        let found = match outcome {
            Err(error) if codes(&error).contains(&code) && says(&error) => return Ok(()),
            Err(error) => refused(error).to_string(),
            Ok(()) => "success".to_owned(),
        };
        let saying = self.saying.map(|part| format!(", saying {part}")).unwrap_or_default();
        bail!("expected: refused with {code}{saying}\nfound:    {found}")
    }
}

pub fn refused(error: Error) -> anyhow::Error {
    anyhow!("refused with {}: {error}", codes(&error).join(", "))
}

/// The codes of all of an error's reasons.
fn codes(error: &Error) -> Vec<String> {
    let mut codes: Vec<_> = error.reasons.iter().map(|reason| reason.code).collect();
    codes.insert(0, error.code);
    codes.dedup();
    let own_rules = error.reasons.iter().filter_map(|reason| Some(reason.rule.as_ref()?.to_string()));
    codes.iter().map(Code::to_string).chain(own_rules).collect()
}
