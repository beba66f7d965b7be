//! Business rule tasks: a decision is evaluated, recorded, and mapped to a variable.

use paraf_expr::Value;
use paraf_expr::feel::{Evaluation, Row};
use paraf_model::DecisionTask;

use crate::Decided;
use crate::catalog::Family;
use crate::process::context::Context;
use crate::process::{At, DecisionRecord, Event, Run, Stored};

/// What the task's output parameters and end listeners call the result.
const RESULT: &str = "decisionResult";

impl<'a> Run<'_, 'a> {
    pub(super) fn run_decision(&mut self, at: At<'a>, task: &DecisionTask) -> Decided<()> {
        let definition = self.bound(at, Family::Decision, &task.decision)?;
        let decision = definition.decision()?;
        let outcome = Context::at(at).evaluate(self, "the decision", |scope| decision.evaluate(scope))?;
        for evaluation in &outcome.evaluations {
            let n = self.tx.next_number(at.id.root);
            let Evaluation { decision, inputs, rules, result } = evaluation;
            let (inputs, result) = (self.stored(at, decision, map(inputs))?, self.stored(at, decision, list(result))?);
            let (token, definition, decision, rules) = (at.id.n, definition.info.id, decision.clone(), rules.clone());
            let evaluation = Box::new(DecisionRecord { token, definition, decision, rules, inputs, result });
            self.tx.emit(at.id.root, Event::DecisionEvaluated { n, evaluation });
        }
        let rows: Vec<_> = outcome.result().iter().map(map).collect();
        if let Some(name) = &task.result_variable {
            let unfit = |error| at.fault(format!("decision '{}': {error}", definition.info.key));
            self.set(at, name, task.mapper.apply(&rows).map_err(unfit)?)?;
        }
        // Straight into the token's own scope: no condition is to notice it, and no variable can clash with it.
        self.tx.transient.insert((at.id, RESULT.into()), Stored::Inline(Value::List(rows.into()).transient()));
        self.leave(at)
    }
}

fn map(row: &Row) -> Value {
    Value::Map(row[..].into())
}

fn list(rows: &[Row]) -> Value {
    Value::List(rows.iter().map(map).collect())
}
