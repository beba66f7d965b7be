//! How many of a step's candidates must approve.

use std::collections::HashSet;

use paraf_expr::{Function, Name, Rule, exact_decimal};
use rust_decimal::Decimal;
use serde_json::Value;

use super::Policy;
use super::reader::Field;
use super::rules::Rules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quorum {
    pub threshold: Threshold,
    pub reject: Rejection,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Threshold {
    Count(u32),
    /// At least this fraction of the users' weights or, where none are given, of the candidates.
    Share {
        fraction: Decimal,
        weights: Vec<(Name, Decimal)>,
    },
    All,
}

/// When rejections reject the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    Any,
    WhenUnreachable,
}

/// Gives nothing for a quorum that any one decision settles.
pub(super) fn read(field: &Field) -> Option<Quorum> {
    let quorum = match field.value {
        Value::String(text) if text == "all" => Quorum { threshold: Threshold::All, reject: Rejection::Any },
        Value::Object(_) => mapping(field)?,
        _ => return field.expected("`all`, or a mapping such as { count: 2 }"),
    };
    Some(quorum).filter(|quorum| *quorum != Quorum { threshold: Threshold::Count(1), reject: Rejection::Any })
}

/// Refuses a quorum that neither the candidates nor the fallback can meet, even once every escalation has fired.
pub(super) fn check_reach(field: &Field, policy: &Policy, rules: &Rules) {
    let firsts = || [&policy.candidates].into_iter().chain(&policy.fallback);
    let panels = firsts().flat_map(|first| policy.deadlines.chains().map(move |chain| (first, chain)));
    let panels: Vec<Vec<&Rule>> = panels.map(|(first, chain)| [first].into_iter().chain(chain).collect()).collect();
    match policy.quorum.as_ref().map(|quorum| &quorum.threshold) {
        Some(&Threshold::Count(count)) => {
            let size = |panel: &[&Rule]| {
                let given = panel.iter().try_fold(0, |sum, rule| rules.most_people(rule)?.checked_add(sum));
                given.into_iter().chain(named_users(panel).map(|users| users.len())).min().unwrap_or(usize::MAX)
            };
            if let Some(most) = panels.iter().map(|panel| size(panel)).max().filter(|&most| most < count as usize) {
                field.error(format_args!("a quorum of {count} cannot be met: at most {most} can be asked to vote"));
            }
        }
        Some(Threshold::Share { fraction, weights }) => {
            let needed = fraction * weights.iter().map(|(_, weight)| weight).sum::<Decimal>();
            let weigh = |users: HashSet<Name>| -> Decimal {
                weights.iter().filter(|(user, _)| users.contains(user)).map(|(_, weight)| weight).sum()
            };
            if panels.iter().all(|panel| named_users(panel).is_some_and(|users| weigh(users) < needed)) {
                field.error("this share cannot be met: the candidate rule leaves out too much of the weights");
            }
        }
        _ => {}
    }
}

fn mapping(field: &Field) -> Option<Quorum> {
    field.mapping(&["count", "share", "weights", "all", "reject"])?;
    let rejections = [("any", Rejection::Any), ("when-unreachable", Rejection::WhenUnreachable)];
    let reject = field.get("reject").map_or(Some(Rejection::Any), |reject| reject.choice("value", &rejections));
    if let (Some(weights), None) = (field.get("weights"), field.get("share")) {
        weights.error("`weights` count only toward a `share`");
    }
    let threshold = match (field.get("count"), field.get("share"), field.get("all")) {
        (Some(count), None, None) => match count.value.as_u64().map(u32::try_from) {
            Some(Ok(count @ 1..)) => Threshold::Count(count),
            _ => return count.expected("a whole number of approvals, 1 or more"),
        },
        (None, Some(share), None) => {
            let weights = field.get("weights").map_or(Some(Vec::new()), |field| weights(&field));
            Threshold::Share { fraction: fraction(&share)?, weights: weights? }
        }
        (None, None, Some(all)) if all.value == true => Threshold::All,
        (None, None, Some(all)) => return all.expected("true"),
        _ => return field.refuse("a quorum needs exactly one of `count`, `share` and `all`"),
    };
    Some(Quorum { threshold, reject: reject? })
}

fn fraction(share: &Field) -> Option<Decimal> {
    let percent = share.value.as_str().and_then(|text| exact_decimal(text.strip_suffix('%')?.trim_end()).ok());
    let fraction = match share.value {
        Value::Number(number) => exact_decimal(number.as_str()).ok(),
        _ => percent.map(|percent| percent / Decimal::ONE_HUNDRED),
    };
    let fraction = fraction.filter(|fraction| Decimal::ZERO < *fraction && *fraction <= Decimal::ONE);
    fraction.or_else(|| share.expected("a share above 0% and up to 100%, such as 70%"))
}

fn weights(field: &Field) -> Option<Vec<(Name, Decimal)>> {
    let entries = field.entries()?;
    if entries.is_empty() {
        return field.refuse("`weights` names nobody");
    }
    let weight = |entry: &Field| {
        let small =
            |weight: &Decimal| *weight < Decimal::from(1_000_000_000_000_u64) && weight.normalize().scale() <= 6;
        Some(entry.positive()?).filter(small).or_else(|| entry.expected("a weight of up to 12 digits and 6 decimals"))
    };
    let weights: Vec<_> = entries.iter().filter_map(|entry| Some((entry.key.into(), weight(entry)?))).collect();
    (weights.len() == entries.len()).then_some(weights)
}

/// All whom the rules can give, where they only name users.
fn named_users(rules: &[&Rule]) -> Option<HashSet<Name>> {
    let calls = rules.iter().flat_map(|rule| rule.calls());
    let users = calls.map(|(function, user)| user.filter(|_| matches!(function, Function::User)));
    users.collect::<Option<HashSet<_>>>().filter(|users| !users.is_empty())
}
