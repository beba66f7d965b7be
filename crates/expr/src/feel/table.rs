//! Decision tables.

use std::rc::Rc;

use super::convert::context;
use super::evaluate::{Env, Evaluator};
use super::hit_policy::{HitPolicy, aggregate, select};
use super::{FeelName, FeelValue, JavaType, NULL, Term, Test, Tests, compare, truth};
use crate::error::Evaluated;
use crate::{EvalError, Name};

#[derive(Debug)]
pub struct Table {
    pub policy: HitPolicy,
    pub inputs: Vec<Input>,
    /// At least one, and just one where they are aggregated.
    pub outputs: Vec<Output>,
    pub rules: Vec<Rule>,
}

#[derive(Debug)]
pub struct Input {
    pub id: Name,
    pub expression: Term,
    pub kind: Option<JavaType>,
    /// What the column's cells call its value.
    pub variable: Name,
}

#[derive(Debug)]
pub struct Output {
    pub name: FeelName,
    pub kind: Option<JavaType>,
    /// The highest first.
    pub priorities: Vec<FeelValue>,
    pub default: Option<Term>,
}

#[derive(Debug)]
pub struct Rule {
    pub id: Name,
    /// One for each input.
    pub conditions: Vec<Tests>,
    /// One for each output. An empty cell gives no entry.
    pub conclusions: Vec<Option<Term>>,
}

pub(super) type Cells = Vec<Option<FeelValue>>;

pub(super) struct Hits<'m> {
    pub inputs: Vec<Rc<FeelValue>>,
    pub rules: Vec<&'m Rule>,
    /// One for each of `rules`, or else one with their aggregate or with the defaults.
    pub rows: Vec<Cells>,
}

impl Table {
    /// The result as DMN defines it.
    pub(super) fn value(&self, hits: &Hits<'_>) -> FeelValue {
        let mut rows = hits.rows.iter().map(|row| {
            let mut cells = row.iter().map(|cell| cell.clone().unwrap_or(NULL));
            match &self.outputs[..] {
                [_] => cells.next().unwrap_or(NULL),
                outputs => context(outputs.iter().map(|output| output.name.clone()).zip(cells)),
            }
        });
        if self.policy.gives_list() { FeelValue::List(rows.collect()) } else { rows.next().unwrap_or(NULL) }
    }
}

impl<'m> Evaluator<'m, '_> {
    pub fn hits(&mut self, table: &'m Table, env: Env) -> Evaluated<Hits<'m>> {
        let mut inputs = Vec::with_capacity(table.inputs.len());
        for input in &table.inputs {
            let value = self.value(&input.expression, env).and_then(|value| JavaType::convert(input.kind, value));
            let value = Rc::new(value.map_err(within("input", &input.id))?);
            let env = self.bind(env, "?", value.clone());
            inputs.push((self.bind(env, input.variable.as_str(), value.clone()), value));
        }
        let mut matched = Vec::new();
        for rule in &table.rules {
            if let Some(row) = self.try_rule(table, rule, &inputs, env).map_err(within("rule", &rule.id))? {
                matched.push((rule, row));
                if table.policy == HitPolicy::First {
                    break;
                }
            }
        }
        let (rules, mut rows): (Vec<_>, Vec<_>) = select(table, matched)?.into_iter().unzip();
        if rows.is_empty() && table.outputs.iter().any(|output| output.default.is_some()) {
            rows.push(self.row(table, table.outputs.iter().map(|output| &output.default), env)?);
        }
        if let HitPolicy::Collect(Some(aggregator)) = table.policy {
            let total = aggregate(aggregator, rows.into_iter().flatten().flatten().collect())?;
            rows = total.map(|total| vec![Some(total)]).into_iter().collect();
        }
        Ok(Hits { inputs: inputs.into_iter().map(|(_, value)| value).collect(), rules, rows })
    }

    fn try_rule(
        &mut self,
        table: &'m Table,
        rule: &'m Rule,
        inputs: &[(Env, Rc<FeelValue>)],
        env: Env,
    ) -> Evaluated<Option<Cells>> {
        self.budget.spend(1)?;
        for (tests, (env, input)) in rule.conditions.iter().zip(inputs) {
            if !self.matches(tests, input, *env)? {
                return Ok(None);
            }
        }
        self.row(table, rule.conclusions.iter(), env).map(Some)
    }

    fn row(&mut self, table: &'m Table, cells: impl Iterator<Item = &'m Option<Term>>, env: Env) -> Evaluated<Cells> {
        self.budget.spend(table.outputs.len())?;
        let mut cell = |output: &Output, term| JavaType::convert(output.kind, self.value(term, env)?);
        table
            .outputs
            .iter()
            .zip(cells)
            .map(|(output, term)| term.as_ref().map(|term| cell(output, term)).transpose())
            .collect()
    }

    fn matches(&mut self, tests: &'m Tests, input: &FeelValue, env: Env) -> Evaluated<bool> {
        let mut undecided = false;
        for test in &tests.any {
            let passed = match test {
                Test::Against(Term::Constant(value)) => {
                    self.budget.weigh(value).map(|()| compare::passes(input, value))?
                }
                Test::Against(term) => match self.value(term, env)? {
                    // Camunda takes any condition for the answer, unless the input is itself true or false.
                    FeelValue::Boolean(answer) if truth(input).is_none() => Some(answer),
                    value => compare::passes(input, &value),
                },
                Test::Condition(term @ (Term::Juel(_) | Term::Script(_))) => truth(&self.value(term, env)?),
                Test::Condition(term) => match self.value(term, env)? {
                    answer @ (FeelValue::Boolean(_) | FeelValue::Null(_)) => truth(&answer),
                    value => compare::passes(input, &value),
                },
            };
            match passed {
                Some(true) => return Ok(!tests.negated),
                Some(false) => {}
                None => undecided = true,
            }
        }
        Ok(tests.any.is_empty() || (tests.negated && !undecided))
    }
}

pub(super) fn within<'a>(part: &'a str, id: &'a str) -> impl Fn(EvalError) -> EvalError + 'a {
    // A recursion would repeat itself without end.
    move |error| if error.0.len() > 500 { error } else { EvalError(format!("{part} '{id}': {error}")) }
}
