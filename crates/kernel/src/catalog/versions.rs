//! The versions of approval definitions, and which of them governs a document.

use std::collections::BTreeSet;

use paraf_expr::{Name, Time};
use paraf_model::approval::Remit;
use serde::{Deserialize, Serialize};

use super::{Catalog, Family, Release, Series};
use crate::{Code, Error};

/// Where a version of an approval definition stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub remit: Remit,
    pub authored: Act,
    pub published: Option<Act>,
    /// The first of the two people that a tenant can require for retiring.
    pub retirement_asked: Option<Asked>,
    pub retired: Option<Act>,
    /// Whether its units pass to the next definition up once no version of its own is in effect.
    pub releases_units: bool,
}

/// Who did something, and when. The embedding program has no name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    pub by: Option<Name>,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub act: Act,
    pub releases_units: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Draft,
    Published,
    Retired,
}

/// A definition's hold on its units at some moment.
struct Hold<'a> {
    code: &'a Name,
    remit: &'a Remit,
    /// False once every version has ended or been retired. The hold remains, so that documents are refused and do not
    /// fall to a laxer definition.
    in_effect: bool,
}

impl Standing {
    pub fn status(&self) -> Status {
        match (&self.published, &self.retired) {
            (_, Some(_)) => Status::Retired,
            (Some(_), None) => Status::Published,
            (None, None) => Status::Draft,
        }
    }

    /// Whether its time has come while it was published.
    fn has_applied(&self, at: Time) -> bool {
        self.published.is_some() && self.remit.has_begun(self.retired.as_ref().map_or(at, |retired| retired.at))
    }
}

impl Series {
    /// Newest first.
    pub fn standings(&self) -> impl Iterator<Item = (&Release, &Standing)> {
        self.releases.iter().rev().filter_map(|release| Some((release, release.standing.as_deref()?)))
    }

    /// The latest published version whose dates cover the moment.
    pub fn in_effect(&self, at: Time) -> Option<(&Release, &Standing)> {
        self.standings().find(|(_, standing)| standing.status() == Status::Published && standing.remit.covers(at))
    }

    /// `now`, and each later moment at which another version can come into effect.
    pub fn turning_points(&self, now: Time) -> impl Iterator<Item = Time> {
        let published = self.standings().filter(|(_, standing)| standing.status() == Status::Published);
        let bounds = published.flat_map(|(_, standing)| [standing.remit.effective_from, standing.remit.effective_to]);
        bounds.flatten().filter(move |&bound| bound > now).chain([now])
    }

    /// The latest version that has been in effect, though it may have ended.
    pub(crate) fn last_applied(&self, at: Time) -> Option<(&Release, &Standing)> {
        self.standings().find(|(_, standing)| standing.has_applied(at))
    }

    fn hold(&self, at: Time) -> Option<Hold<'_>> {
        let current = self.in_effect(at);
        let (_, standing) =
            current.or_else(|| self.last_applied(at).filter(|(_, standing)| !standing.releases_units))?;
        Some(Hold { code: &self.key, remit: &standing.remit, in_effect: current.is_some() })
    }
}

impl Catalog {
    pub fn approval_series(&self) -> impl Iterator<Item = &Series> {
        let from_first = self.series.range((Family::Approval, Name::default())..).map(|(_, series)| &**series);
        from_first.take_while(|series| series.family == Family::Approval)
    }

    pub fn versions_of(&self, code: &Name) -> Result<&Series, Error> {
        self.series(Family::Approval, code).ok_or_else(|| Error::not_found("approval definition", code))
    }

    /// The version that a submission takes.
    pub fn version_in_effect(&self, code: &Name, at: Time) -> Result<&Release, Error> {
        let series = self.versions_of(code)?;
        series.in_effect(at).map(|(release, _)| release).ok_or_else(|| {
            let next = series.turning_points(at).filter(|&later| series.in_effect(later).is_some()).min();
            let outlook = next.map_or("an administrator must publish one".into(), |next| format!("one is from {next}"));
            Code::NoVersionInEffect.because(format!("no version of {code} is in effect; {outlook}"))
        })
    }

    /// Refuses a document that is not this definition's to govern, so that a submitter cannot pick a laxer one.
    pub fn check_governs(&self, code: &Name, kind: &Name, unit: Option<&Name>, at: Time) -> Result<(), Error> {
        let holds: Vec<_> = holds(self.approval_series(), kind, at).collect();
        let of =
            |unit: Option<&Name>| holds.iter().filter(|hold| names(hold.remit, unit)).max_by_key(|hold| hold.in_effect);
        let nearest = unit.and_then(|unit| self.ancestry(unit).find_map(|unit| of(Some(&unit.id))));
        let documents = format!("documents of type '{kind}'{}", unit.map_or(String::new(), |id| format!(" in {id}")));
        match nearest.or_else(|| of(None)) {
            Some(hold) if hold.code == code => Ok(()),
            Some(Hold { code: right, in_effect: true, .. }) => {
                Err(Code::WrongDefinition.because(format!("{documents} go under {right}, and not under {code}")))
            }
            Some(Hold { code: right, .. }) => Err(Code::NoVersionInEffect.because(format!(
                "{documents} go under {right}, of which no version is in effect; an administrator must publish one"
            ))),
            None => Err(Code::WrongDefinition.because(format!("neither {code} nor any other governs {documents}"))),
        }
    }

    /// Refuses changes after which, now or later, a document would have two definitions.
    pub(crate) fn check_remits(&self, changed: &[Series], now: Time) -> Result<(), Error> {
        let kept = self.approval_series().filter(|series| changed.iter().all(|new| new.key != series.key));
        let all: Vec<_> = kept.chain(changed).collect();
        let moments: BTreeSet<_> = all.iter().flat_map(|series| series.turning_points(now)).collect();
        for (at, own) in moments.iter().flat_map(|&at| changed.iter().filter_map(move |new| Some((at, new.hold(at)?))))
        {
            let kind = &own.remit.document_type;
            let mut others = holds(all.iter().copied(), kind, at).filter(|other| other.code != own.code);
            if let Some(cause) = others.find_map(|other| clash(&own, &other)) {
                let when = if at > now { format!(" from {at}") } else { String::new() };
                let message = format!("{} cannot govern documents of type '{kind}'{when}, because {cause}", own.code);
                return Err(Code::InvalidDefinition.because(message));
            }
        }
        Ok(())
    }
}

fn holds<'a>(all: impl Iterator<Item = &'a Series>, kind: &Name, at: Time) -> impl Iterator<Item = Hold<'a>> {
    all.filter_map(move |series| series.hold(at)).filter(move |hold| hold.remit.document_type == *kind)
}

/// None stands for all that no definition names.
fn names(remit: &Remit, unit: Option<&Name>) -> bool {
    unit.map_or(remit.units.is_empty(), |unit| remit.units.binary_search(unit).is_ok())
}

fn clash(own: &Hold<'_>, other: &Hold<'_>) -> Option<String> {
    let shared = own.remit.units.iter().map(Some).chain([None]).filter(|&unit| names(own.remit, unit));
    let shared: Vec<_> = shared.filter(|&unit| names(other.remit, unit)).collect();
    if let (true, Some(unit)) = (own.in_effect && other.in_effect, shared.first()) {
        return Some(format!("{} does{}", other.code, unit.map_or(String::new(), |unit| format!(" in {unit}"))));
    }
    // A submitter could fill the two fields with different units. A lapsed definition matters while it holds any.
    let matters = |hold: &Hold<'_>| hold.in_effect || hold.remit.units.len() > shared.len();
    let differs = own.remit.unit_field != other.remit.unit_field;
    (differs && matters(own) && matters(other) && (own.in_effect || other.in_effect)).then(|| {
        let field = other.remit.unit_field.as_ref().map_or("no field".into(), |field| format!("`{field}`"));
        format!("{} reads their unit from {field}; the definitions of a type must agree on `document.unit`", other.code)
    })
}
