//! `for`, `some`, `every` and filters.

use std::cmp::Ordering;
use std::iter::successors;
use std::rc::Rc;

use dsntk_feel::FeelNumber;

use super::convert::whole;
use super::evaluate::{Env, Evaluator};
use super::{Domain, FeelName, FeelValue, NULL, Quantifier, Term, compare, ternary, truth};
use crate::error::Evaluated;

type Items = Box<dyn Iterator<Item = FeelValue>>;

struct Pass<'m> {
    quantifier: Quantifier,
    body: &'m Term,
    results: Vec<FeelValue>,
}

impl<'m> Evaluator<'m, '_> {
    pub fn repeat(
        &mut self,
        quantifier: Quantifier,
        domains: &'m [(FeelName, Domain)],
        body: &'m Term,
        env: Env,
    ) -> Evaluated<FeelValue> {
        let mut pass = Pass { quantifier, body, results: Vec::new() };
        let settled = self.visit(&mut pass, domains, env)?;
        Ok(settled.unwrap_or_else(|| match quantifier {
            Quantifier::For { .. } => FeelValue::List(pass.results),
            _ => ternary(
                pass.results.iter().all(|result| truth(result).is_some()).then_some(quantifier == Quantifier::Every),
            ),
        }))
    }

    /// Gives the loop's value as soon as that is settled.
    fn visit(
        &mut self,
        pass: &mut Pass<'m>,
        domains: &'m [(FeelName, Domain)],
        env: Env,
    ) -> Evaluated<Option<FeelValue>> {
        let Some(((name, domain), inner)) = domains.split_first() else {
            let mut env = env;
            if pass.quantifier == (Quantifier::For { partial: true }) {
                let so_far = pass.results.iter().map(|result| self.budget.copy(result)).collect::<Evaluated<_>>()?;
                env = self.bind(env, "partial", FeelValue::List(so_far));
            }
            let result = self.value(pass.body, env)?;
            if let (Quantifier::Some, Some(true)) | (Quantifier::Every, Some(false)) = (pass.quantifier, truth(&result))
            {
                return Ok(Some(result));
            }
            pass.results.push(result);
            return Ok(None);
        };
        let Some(items) = self.items(domain, env)? else { return Ok(Some(NULL)) };
        for item in items {
            let settled = self.within(|evaluator| {
                let env = evaluator.bind(env, name.as_str(), item);
                evaluator.visit(pass, inner, env)
            })?;
            if settled.is_some() {
                return Ok(settled);
            }
        }
        Ok(None)
    }

    fn items(&mut self, domain: &'m Domain, env: Env) -> Evaluated<Option<Items>> {
        Ok(match domain {
            Domain::Steps(first, last) => steps(self.value(first, env)?, self.value(last, env)?),
            Domain::Items(items) => match self.value(items, env)? {
                FeelValue::List(items) => Some(Box::new(items.into_iter())),
                FeelValue::Range(first, from, last, to) => {
                    let rises = compare::order(&first, &last).is_some_and(Ordering::is_le);
                    steps(*first, *last).filter(|_| rises && from.closed() && to.closed())
                }
                FeelValue::Null(_) => None,
                single => Some(Box::new(std::iter::once(single))),
            },
        })
    }

    pub fn filter(&mut self, list: &'m Term, selector: &'m Term, env: Env) -> Evaluated<FeelValue> {
        let list = self.shared(list, env)?;
        let items = match &*list {
            FeelValue::Null(_) => return Ok(NULL),
            FeelValue::List(items) => &items[..],
            single => std::slice::from_ref(single),
        };
        if items.is_empty() {
            let is_index = self.value(selector, env)?.is_number();
            return Ok(if is_index { NULL } else { FeelValue::List(Vec::new()) });
        }
        let mut kept = Vec::new();
        for item in items {
            let copy = Rc::new(self.budget.copy(item)?);
            let env = self.bind(env, "item", copy.clone());
            let env = self.bind(env, None, copy);
            match self.value(selector, env)? {
                FeelValue::Number(index) => {
                    return self.budget.copy(position(index, items.len()).map_or(&NULL, |at| &items[at]));
                }
                FeelValue::Boolean(true) => kept.push(item.clone()),
                FeelValue::Boolean(false) | FeelValue::Null(_) => {}
                _ => return Ok(NULL),
            }
        }
        Ok(FeelValue::List(kept))
    }
}

/// FEEL counts from 1, and back from -1.
fn position(index: FeelNumber, length: usize) -> Option<usize> {
    let index = whole(index)?;
    let distance = usize::try_from(index.unsigned_abs()).ok().filter(|distance| (1..=length).contains(distance))?;
    Some(if index > 0 { distance - 1 } else { length - distance })
}

fn steps(first: FeelValue, last: FeelValue) -> Option<Items> {
    let direction =
        compare::order(&first, &last).filter(|_| matches!(first, FeelValue::Number(_) | FeelValue::Date(_)))?;
    let next = move |current: &FeelValue| {
        let next = match current {
            FeelValue::Number(number) => FeelValue::Number(*number - FeelNumber::from(direction as i8)),
            FeelValue::Date(day) if direction.is_lt() => FeelValue::Date(day.add_days(1)?),
            FeelValue::Date(day) => FeelValue::Date(day.sub_days(1)?),
            _ => return None,
        };
        (direction.is_ne() && compare::order(&next, &last)? != direction.reverse()).then_some(next)
    };
    Some(Box::new(successors(Some(first), next)))
}
