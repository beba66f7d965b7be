//! What guards and candidate rules see: the document, the requester and the directory.

use std::cell::Cell;

use paraf_expr::{Candidate, Datum, EvalError, Function, Name, RuleScope, Time};

use crate::access::{ADMIN, AUDITOR, OPERATOR};
use crate::catalog::{Catalog, Money};

pub(crate) struct RuleFacts<'a> {
    pub catalog: &'a Catalog,
    pub document: Datum,
    pub requester: &'a Name,
    pub amount: Option<&'a Money>,
    /// Rates are those of the day of submission.
    pub submitted_at: Time,
    /// Set where a rule failed for want of a rate, which has a code of its own.
    pub lacked_rate: Cell<bool>,
}

impl RuleScope for RuleFacts<'_> {
    fn document(&self) -> &Datum {
        &self.document
    }

    fn requester(&self) -> Datum {
        Datum::Text(self.requester.clone())
    }

    /// A manager or owner who is not on record gives no candidate, so that the step falls back or blocks.
    fn call(&self, function: Function, argument: Datum) -> Result<Datum, EvalError> {
        let ids = ids(argument)?;
        let catalog = self.catalog;
        let candidate = |id: Name| match function {
            Function::Group => Some(Candidate::Group(id)),
            Function::Role => Some(Candidate::Role(id)),
            Function::Owner => catalog.units.get(&id)?.owner.clone().map(Candidate::User),
            Function::Manager => catalog.user(&id)?.manager.clone().map(Candidate::User),
            _ => Some(Candidate::User(id)),
        };
        match (function, ids.as_slice()) {
            (Function::AmountIn, [currency]) => self.amount_in(currency).map(Datum::Number),
            (Function::AmountIn, _) => Err(EvalError("amountIn takes one currency".to_owned())),
            _ => Ok(Datum::Candidates(ids.into_iter().filter_map(candidate).collect())),
        }
    }
}

impl RuleFacts<'_> {
    fn amount_in(&self, currency: &Name) -> Result<rust_decimal::Decimal, EvalError> {
        let money = self.amount.ok_or_else(|| EvalError("the document has no amount".to_owned()))?;
        if money.currency == *currency {
            return Ok(money.amount);
        }
        let Some(rate) = self.catalog.rate(&money.currency, currency, self.submitted_at) else {
            self.lacked_rate.set(true);
            return Err(EvalError(format!("the directory has no rate between {} and {currency}", money.currency)));
        };
        rate.convert(money)
    }
}

/// Holding a built-in role never makes anyone an approver.
pub(super) fn can_approve(candidate: &Candidate) -> bool {
    !matches!(candidate, Candidate::Role(role) if [ADMIN, OPERATOR, AUDITOR].contains(&role.as_str()))
}

fn ids(argument: Datum) -> Result<Vec<Name>, EvalError> {
    let expected = || EvalError("expected an id, a list of ids, or users".to_owned());
    let user = |candidate| if let Candidate::User(id) = candidate { Ok(id) } else { Err(expected()) };
    let ids = match argument {
        Datum::Text(id) => vec![id],
        Datum::Candidates(candidates) => candidates.into_iter().map(user).collect::<Result<_, _>>()?,
        Datum::List(items) => items.iter().cloned().map(ids).collect::<Result<Vec<_>, _>>()?.concat(),
        _ => return Err(expected()),
    };
    ids.iter().try_for_each(|id| crate::limits::name("an id", id)).map_err(|error| EvalError(error.message))?;
    Ok(ids)
}
