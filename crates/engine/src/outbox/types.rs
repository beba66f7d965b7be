//! A choice of event types.

use paraf_kernel::outbox::Kind;
use paraf_kernel::{Code, Error};

#[derive(Clone, Debug, Default)]
pub struct Types(Option<Vec<Kind>>);

impl Types {
    /// Each pattern is a type, or the beginning of some with `*` after it. Without any, all are chosen.
    pub fn matching<'p>(patterns: impl IntoIterator<Item = &'p str>) -> Result<Self, Error> {
        let mut chosen = Vec::new();
        for pattern in patterns {
            let fits = |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start));
            let before = chosen.len();
            chosen.extend(Kind::ALL.iter().filter(|kind| fits(kind.name())));
            if chosen.len() == before {
                return Err(Code::InvalidRequest.because(format!(
                    "no event has the type '{pattern}'; give one such as paraf.process.ended or paraf.task.*"
                )));
            }
        }
        Ok(Self(Some(chosen).filter(|chosen| !chosen.is_empty())))
    }

    pub fn contains(&self, kind: Kind) -> bool {
        self.0.as_ref().is_none_or(|chosen| chosen.contains(&kind))
    }
}
