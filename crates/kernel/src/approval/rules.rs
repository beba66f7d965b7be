//! What guards and candidate rules see: the document, the requester and the directory.

use std::cell::{Cell, RefCell};

use paraf_expr::{Candidate, Datum, EvalError, Function, Name, RuleScope, Time};

use crate::access::{ADMIN, AUDITOR, OPERATOR};
use crate::catalog::{Catalog, Money, Rate};
use crate::{Code, Error};

pub(crate) struct RuleFacts<'a> {
    pub catalog: &'a Catalog,
    pub document: Datum,
    pub requester: &'a Name,
    pub amount: Option<&'a Money>,
    unit: Option<Name>,
    /// The value that the seat at hand stands for.
    pub each: Option<&'a Name>,
    /// Rates are those of the day of submission.
    submitted_at: Time,
    /// Those recorded at submission, and those that have been looked up since.
    rates: RefCell<Vec<Rate>>,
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

    fn each(&self) -> Result<Datum, EvalError> {
        self.each.cloned().map(Datum::Text).ok_or_else(|| EvalError("`each` has no value here".to_owned()))
    }

    /// A manager or owner who is not on record gives no candidate, so that the step falls back or blocks.
    fn call(&self, function: Function, arguments: &[Datum]) -> Result<Datum, EvalError> {
        let ids = ids(arguments[0].clone())?;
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
            (Function::Parameter, [name]) => self.parameter(name),
            (Function::AmountIn | Function::Parameter, _) => Err(EvalError("expected one name, not a list".to_owned())),
            // A panel answers this wherever it can have a meaning.
            (Function::AuthorizedManager, _) => Err(EvalError("authorizedManager needs a step and a role".to_owned())),
            _ => Ok(Datum::Candidates(ids.into_iter().filter_map(candidate).collect())),
        }
    }
}

impl<'a> RuleFacts<'a> {
    pub fn new(
        catalog: &'a Catalog,
        document: Datum,
        requester: &'a Name,
        amount: Option<&'a Money>,
        unit: Option<Name>,
        submitted_at: Time,
    ) -> Self {
        Self {
            catalog,
            document,
            requester,
            amount,
            unit,
            submitted_at,
            each: None,
            rates: RefCell::default(),
            lacked_rate: false.into(),
        }
    }

    pub fn with_recorded(self, rates: &[Rate]) -> Self {
        Self { rates: rates.to_vec().into(), ..self }
    }

    /// Between the document's currency and another. The directory is asked only for one that is not on record.
    pub fn rate(&self, other: &Name) -> Option<Rate> {
        let own = self.amount.map(|money| &money.currency).filter(|&own| own != other)?;
        let mut rates = self.rates.borrow_mut();
        if let Some(known) = rates.iter().find(|rate| rate.from == *other || rate.to == *other) {
            return Some(known.clone());
        }
        rates.push(self.catalog.rate(own, other, self.submitted_at)?.clone());
        rates.last().cloned()
    }

    /// Those that rules have used, and those that anybody's limit would need.
    pub fn rates_to_record(&self) -> Vec<Rate> {
        self.catalog.limit_currencies.iter().for_each(|currency| drop(self.rate(currency)));
        self.rates.take()
    }

    /// The refusal of a submission for which a rule cannot be worked out.
    pub fn unroutable(&self, rule: &str, error: &EvalError) -> Error {
        let code = if self.lacked_rate.get() { Code::NoRate } else { Code::InvalidDocument };
        code.because(format!("{rule} cannot be worked out: {error}"))
    }

    fn parameter(&self, name: &Name) -> Result<Datum, EvalError> {
        let unit = self.unit.as_ref().ok_or_else(|| EvalError("the document has no unit".to_owned()))?;
        let missing = || EvalError(format!("neither {unit} nor a unit above it has the parameter '{name}'"));
        self.catalog.parameter(unit, name).ok_or_else(missing)
    }

    pub fn amount_in(&self, currency: &Name) -> Result<rust_decimal::Decimal, EvalError> {
        let money = self.amount.ok_or_else(|| EvalError("the document has no amount".to_owned()))?;
        if money.currency == *currency {
            return Ok(money.amount);
        }
        let Some(rate) = self.rate(currency) else {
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

pub(crate) fn ids(argument: Datum) -> Result<Vec<Name>, EvalError> {
    let expected = || EvalError("expected an id, a list of ids, or users".to_owned());
    let user = |candidate| if let Candidate::User(id) = candidate { Ok(id) } else { Err(expected()) };
    let ids = match argument {
        Datum::Text(id) => vec![id],
        Datum::Number(id) => vec![id.normalize().to_string().into()],
        Datum::Missing(path) => return Err(EvalError(format!("{path} is missing"))),
        Datum::Candidates(candidates) => candidates.into_iter().map(user).collect::<Result<_, _>>()?,
        Datum::List(items) => items.iter().cloned().map(ids).collect::<Result<Vec<_>, _>>()?.concat(),
        _ => return Err(expected()),
    };
    ids.iter().try_for_each(|id| crate::limits::name("an id", id)).map_err(|error| EvalError(error.message))?;
    Ok(ids)
}
