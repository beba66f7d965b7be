//! Evaluates a compiled rule.

use rust_decimal::Decimal;

use super::term::{Builtin, Fold, Term, Written};
use super::{Datum, Function, RuleScope};
use crate::error::{Evaluated, fail};
use crate::syntax::{Arithmetic, Binary, Unary};
use crate::{EvalError, Name, exact_product, exact_sum};

/// Lambdas within lambdas multiply, so the size of a rule does not bound its work.
const MAX_STEPS: usize = 1_000_000;
/// How much text one step may scan.
const BYTES_PER_STEP: usize = 256;
const MAX_READINGS: usize = 100;

/// The values of the parameters in reach, outermost first.
pub(super) type Frame = Vec<Datum>;

pub(super) struct Evaluator<'a> {
    scope: &'a dyn RuleScope,
    steps: usize,
    /// The values that went into the result, where they are wanted.
    pub readings: Option<Vec<(Name, Datum)>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a dyn RuleScope) -> Self {
        Self { scope, steps: 0, readings: None }
    }

    pub fn evaluate(&mut self, term: &Term, frame: &mut Frame) -> Evaluated<Datum> {
        let datum = match term {
            Term::Constant(datum) => Ok(datum.clone()),
            Term::Document => Ok(self.scope.document().clone()),
            Term::Requester => Ok(self.scope.requester()),
            Term::Each => self.scope.each(),
            Term::Parameter(slot) => Ok(frame[*slot].clone()),
            Term::Member(terms, path) => self.member(terms, path, frame),
            Term::IsNull(term) => {
                self.evaluate(term, frame).map(|datum| Datum::Boolean(matches!(datum, Datum::Missing(_))))
            }
            Term::Unary(operator, term) => self.evaluate(term, frame).and_then(|datum| unary(*operator, &datum)),
            Term::Binary(operator, terms) => self.binary(*operator, terms, frame),
            Term::Choice(terms) => self.choice(terms, frame),
            Term::List(terms) => self.list(terms, frame),
            Term::Host(function, terms, _) => self.host(*function, terms, frame),
            Term::Builtin(builtin, terms) => self.each(terms, frame).and_then(|data| self.builtin(*builtin, &data)),
            Term::Fold(fold, terms, written) => {
                // What a lambda reads would be noted once for each item.
                let readings = self.readings.take();
                let result = self.fold(*fold, terms, &written.list, frame);
                self.readings = readings;
                result
            }
            Term::Table(table) => self.table(table, frame),
            Term::Named(body, terms) => self.each(terms, frame).and_then(|mut frame| self.evaluate(body, &mut frame)),
        }?;
        self.spend(weight(&datum))?;
        if let Term::Member(_, written) | Term::Host(.., written) | Term::Fold(.., Written { whole: written, .. }) =
            term
            && !matches!(datum, Datum::Record(_) | Datum::Candidates(_) | Datum::List(_))
        {
            self.note(|| written.clone(), &datum);
        }
        Ok(datum)
    }

    pub fn note(&mut self, written: impl FnOnce() -> Name, datum: &Datum) {
        if let Some(readings) = self.readings.as_mut().filter(|readings| readings.len() < MAX_READINGS) {
            let reading = (written(), datum.clone());
            if !readings.contains(&reading) {
                readings.push(reading);
            }
        }
    }

    fn host(&mut self, function: Function, terms: &[Term], frame: &mut Frame) -> Evaluated<Datum> {
        let arguments = terms.iter().map(|term| self.present(term, frame)).collect::<Evaluated<Vec<_>>>()?;
        self.scope.call(function, &arguments)
    }

    pub fn present(&mut self, term: &Term, frame: &mut Frame) -> Evaluated<Datum> {
        self.evaluate(term, frame)?.present()
    }

    pub fn each(&mut self, terms: &[Term], frame: &mut Frame) -> Evaluated<Vec<Datum>> {
        let mut data = Vec::with_capacity(terms.len());
        for term in terms {
            data.push(self.evaluate(term, frame)?);
        }
        Ok(data)
    }

    fn choice(&mut self, [test, then, otherwise]: &[Term; 3], frame: &mut Frame) -> Evaluated<Datum> {
        let branch = if self.evaluate(test, frame)?.boolean()? { then } else { otherwise };
        self.evaluate(branch, frame)
    }

    fn member(&mut self, [base, key]: &[Term; 2], path: &Name, frame: &mut Frame) -> Evaluated<Datum> {
        let (base, key) = (self.evaluate(base, frame)?, self.present(key, frame)?);
        let found = match &base {
            Datum::Missing(_) => None,
            Datum::Record(fields) => fields.get(key.text()?),
            Datum::List(items) => match key {
                Datum::Number(index) if index.is_integer() => usize::try_from(index).ok().and_then(|at| items.get(at)),
                _ => return fail!("{path}: {}", key.is_not("a whole number as the index of a list")),
            },
            _ => return fail!("{path}: {}", base.is_not("a record or a list")),
        };
        Ok(match found {
            None | Some(Datum::Missing(_)) => Datum::Missing(path.clone()),
            Some(datum) => datum.clone(),
        })
    }

    fn binary(&mut self, operator: Binary, [left, right]: &[Term; 2], frame: &mut Frame) -> Evaluated<Datum> {
        let left = self.present(left, frame)?;
        let mut right = || self.present(right, frame);
        Ok(Datum::Boolean(match operator {
            Binary::Or => left.boolean()? || right()?.boolean()?,
            Binary::And => left.boolean()? && right()?.boolean()?,
            Binary::Equal => left.equals(&right()?)?,
            Binary::NotEqual => !left.equals(&right()?)?,
            Binary::Order(order) => order.holds(match (&left, &right()?) {
                (Datum::Text(left), Datum::Text(right)) => left.cmp(right),
                (_, right) => left.number()?.cmp(&right.number()?),
            }),
            Binary::Arithmetic(operator) => {
                return arithmetic(operator, left.number()?, right()?.number()?).map(Datum::Number);
            }
        }))
    }

    fn list(&mut self, terms: &[Term], frame: &mut Frame) -> Evaluated<Datum> {
        let mut items = Vec::with_capacity(terms.len());
        for term in terms {
            let datum = self.present(term, frame)?;
            self.splice(datum, &mut items)?;
        }
        Ok(Datum::List(items.into()))
    }

    /// Adds an item, or the items of a list. Rules so build flat lists only, and cannot nest data without bound.
    pub fn splice(&mut self, datum: Datum, into: &mut Vec<Datum>) -> Evaluated<()> {
        self.spend(weight(&datum))?;
        match datum {
            Datum::List(items) => items.iter().try_for_each(|item| self.splice(item.clone(), into))?,
            item => into.push(item),
        }
        Ok(())
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Datum]) -> Evaluated<Datum> {
        let subject = &arguments[0];
        Ok(match (builtin, subject) {
            (Builtin::Abs, _) => Datum::Number(subject.number()?.abs()),
            (Builtin::Size, Datum::Text(text)) => Datum::Number(text.chars().count().into()),
            (Builtin::Size, _) => Datum::Number(subject.list()?.len().into()),
            (Builtin::StartsWith, _) => Datum::Boolean(subject.text()?.starts_with(arguments[1].text()?)),
            (Builtin::EndsWith, _) => Datum::Boolean(subject.text()?.ends_with(arguments[1].text()?)),
            (Builtin::Contains, Datum::Text(text)) => Datum::Boolean(text.contains(arguments[1].text()?)),
            (Builtin::Contains, _) => {
                let (items, wanted) = (subject.list()?, arguments[1].clone().present()?);
                for item in items {
                    self.spend(weight(item))?;
                    if item.equals(&wanted)? {
                        return Ok(Datum::Boolean(true));
                    }
                }
                Datum::Boolean(false)
            }
        })
    }

    fn fold(&mut self, fold: Fold, [list, body]: &[Term; 2], written: &str, frame: &mut Frame) -> Evaluated<Datum> {
        let list = self.evaluate(list, frame)?;
        let mut tally = Tally::default();
        for (index, item) in list.list()?.iter().enumerate() {
            frame.push(item.clone());
            let step = self.present(body, frame).and_then(|result| self.tally(fold, item, result, &mut tally));
            frame.pop();
            step.map_err(|error| EvalError(format!("{written}[{index}]: {error}")))?;
            if tally.settled {
                break;
            }
        }
        Ok(match (fold, tally.number) {
            (Fold::Any, _) => Datum::Boolean(tally.settled),
            (Fold::All, _) => Datum::Boolean(!tally.settled),
            (Fold::Filter | Fold::Map, _) => Datum::List(tally.items.into()),
            (Fold::Count, _) => Datum::Number(tally.items.len().into()),
            (Fold::Min | Fold::Max, None) => return fail!("{written} is empty, so it has no least or greatest value"),
            (Fold::Sum | Fold::Min | Fold::Max, number) => Datum::Number(number.unwrap_or_default()),
        })
    }

    fn tally(&mut self, fold: Fold, item: &Datum, result: Datum, tally: &mut Tally) -> Evaluated<()> {
        match (fold, tally.number) {
            (Fold::Any, _) => tally.settled = result.boolean()?,
            (Fold::All, _) => tally.settled = !result.boolean()?,
            (Fold::Filter | Fold::Count, _) => tally.items.extend(result.boolean()?.then(|| item.clone())),
            (Fold::Map, _) => self.splice(result, &mut tally.items)?,
            (Fold::Sum | Fold::Min | Fold::Max, None) => tally.number = Some(result.number()?),
            (Fold::Sum, Some(sum)) => tally.number = Some(exact_sum(sum, result.number()?)?),
            (Fold::Min, Some(least)) => tally.number = Some(least.min(result.number()?)),
            (Fold::Max, Some(greatest)) => tally.number = Some(greatest.max(result.number()?)),
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS { fail!("the rule takes more than {MAX_STEPS} steps") } else { Ok(()) }
    }
}

/// What a fold has found so far.
#[derive(Default)]
struct Tally {
    number: Option<Decimal>,
    items: Vec<Datum>,
    /// No further item can change the result.
    settled: bool,
}

fn weight(datum: &Datum) -> usize {
    match datum {
        Datum::Text(text) => 1 + text.len() / BYTES_PER_STEP,
        Datum::Candidates(candidates) => 1 + candidates.len(),
        _ => 1,
    }
}

fn unary(operator: Unary, datum: &Datum) -> Evaluated<Datum> {
    Ok(match operator {
        Unary::Negate => Datum::Number(Decimal::ZERO - datum.number()?),
        Unary::Not => Datum::Boolean(!datum.boolean()?),
        Unary::Empty => Datum::Boolean(datum.is_empty()),
    })
}

fn arithmetic(operator: Arithmetic, left: Decimal, right: Decimal) -> Evaluated<Decimal> {
    let result = match operator {
        Arithmetic::Add => return exact_sum(left, right),
        Arithmetic::Subtract => return exact_sum(left, -right),
        Arithmetic::Multiply => return exact_product(left, right),
        Arithmetic::Divide | Arithmetic::Remainder if right.is_zero() => return fail!("division by zero"),
        Arithmetic::Divide => left.checked_div(right),
        Arithmetic::Remainder => left.checked_rem(right),
    };
    result.map_or_else(|| fail!("{left} divided by {right} is too large"), Ok)
}
