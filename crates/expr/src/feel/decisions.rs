//! The decisions of one file, each evaluated after those that it requires.
//!
//! A required decision's result is in sight in two ways: under its variable's name, as DMN has it, and under the names of
//! its table's outputs, as Camunda has it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::convert::context;
use super::evaluate::{Env, Evaluator};
use super::table::{Hits, within};
use super::{Aggregator, FeelName, FeelValue, HitPolicy, JavaType, NULL, Output, Table, Term, Type};
use crate::error::Evaluated;
use crate::{EvalError, Name, Scope, Value};

#[derive(Debug, Default)]
pub struct Decisions {
    /// Their requirements form no cycle.
    pub elements: Vec<Element>,
    pub inputs: HashMap<FeelName, Type>,
    /// The variables of all elements and inputs.
    pub variables: HashSet<FeelName>,
}

#[derive(Debug)]
pub struct Element {
    pub id: Name,
    pub role: Role,
    /// Its variable's, or else its own.
    pub name: FeelName,
    pub requires: Vec<usize>,
    pub logic: Term,
}

#[derive(Debug)]
pub enum Role {
    /// With the type of its variable, if it has one. `java` takes that type's place for a literal expression.
    Decision { variable: Option<Type>, java: Option<JavaType> },
    /// A business knowledge model or a decision service, whose logic is a function.
    Function,
}

/// Outputs by name.
pub type Row = Vec<(Name, Value)>;

#[derive(Debug)]
pub struct Outcome {
    /// The result as DMN defines it.
    pub value: FeelValue,
    /// Of the required decisions, and last of the one that was asked for.
    pub evaluations: Vec<Evaluation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub decision: Name,
    /// By the ids of a table's inputs.
    pub inputs: Row,
    /// The ids of the rules that gave the result.
    pub rules: Vec<Name>,
    /// The result as Camunda gives it.
    pub result: Vec<Row>,
}

/// The elements that have been evaluated, and the names that they have bound.
struct Progress {
    env: Env,
    values: HashMap<usize, Rc<FeelValue>>,
    evaluations: Vec<Evaluation>,
}

impl Outcome {
    /// The result as Camunda gives it.
    pub fn result(&self) -> &[Row] {
        self.evaluations.last().map_or(&[], |last| &last.result)
    }
}

impl Evaluation {
    fn of_value(element: &Element, kind: Option<JavaType>, value: &FeelValue) -> Self {
        let result = vec![vec![(element.name.as_str().into(), JavaType::variable(kind, value))]];
        Self { decision: element.id.clone(), inputs: Vec::new(), rules: Vec::new(), result }
    }

    fn of_table(element: &Element, table: &Table, hits: &Hits<'_>) -> Self {
        let counts = table.policy == HitPolicy::Collect(Some(Aggregator::Count));
        let entry = |(output, cell): (&Output, &Option<FeelValue>)| {
            let kind = if counts { Some(JavaType::Integer) } else { output.kind };
            Some((output.name.as_str().into(), JavaType::variable(kind, cell.as_ref()?)))
        };
        let inputs = table.inputs.iter().zip(&hits.inputs);
        Self {
            decision: element.id.clone(),
            inputs: inputs.map(|(input, value)| (input.id.clone(), JavaType::variable(input.kind, value))).collect(),
            rules: hits.rules.iter().map(|rule| rule.id.clone()).collect(),
            result: hits.rows.iter().map(|row| table.outputs.iter().zip(row).filter_map(entry).collect()).collect(),
        }
    }
}

impl Decisions {
    /// A function, such as a decision service, takes its arguments from the variables.
    pub fn evaluate(&self, element: usize, scope: &mut dyn Scope) -> Result<Outcome, EvalError> {
        Evaluator::run(self, scope, |evaluator| {
            let mut progress = Progress { env: None, values: HashMap::new(), evaluations: Vec::new() };
            let mut value = (*evaluator.reach(element, &mut progress)?).clone();
            if let Element { role: Role::Function, logic: Term::Function(function), .. } = &self.elements[element] {
                let argument = |(name, _)| Ok((None, (*evaluator.variable(name)?).clone()));
                let given = function
                    .parameters
                    .iter()
                    .map(|(name, kind)| (name, kind))
                    .map(argument)
                    .collect::<Evaluated<_>>()?;
                value = evaluator.apply(&value, given)?;
                progress.evaluations.push(Evaluation::of_value(&self.elements[element], None, &value));
            }
            Ok(Outcome { value, evaluations: progress.evaluations })
        })
    }
}

impl<'m> Evaluator<'m, '_> {
    pub fn service(&mut self, outputs: &[usize], given: &[usize], env: Env) -> Evaluated<FeelValue> {
        let values = given.iter().map(|&given| (given, Rc::new(NULL))).collect();
        let mut progress = Progress { env, values, evaluations: Vec::new() };
        let mut results = Vec::new();
        for &output in outputs {
            let value = self.reach(output, &mut progress)?;
            results.push((self.model.elements[output].name.clone(), self.budget.copy(&value)?));
        }
        Ok(if results.len() == 1 { results.remove(0).1 } else { context(results) })
    }

    fn reach(&mut self, index: usize, progress: &mut Progress) -> Evaluated<Rc<FeelValue>> {
        if let Some(value) = progress.values.get(&index) {
            return Ok(value.clone());
        }
        let element = &self.model.elements[index];
        self.budget.enter()?;
        self.budget.spend(element.requires.len())?;
        for &required in &element.requires {
            super::with_stack(|| self.reach(required, progress))?;
        }
        self.budget.leave();
        let value = self.decide(element, progress).map_err(within("decision", &element.id))?;
        progress.values.insert(index, value.clone());
        Ok(value)
    }

    fn decide(&mut self, element: &'m Element, progress: &mut Progress) -> Evaluated<Rc<FeelValue>> {
        let Role::Decision { variable, java } = &element.role else {
            let function;
            (progress.env, function) = self.define(progress.env, &element.name, &element.logic)?;
            return Ok(function);
        };
        let kind = variable.as_ref().unwrap_or(&Type::Any);
        let value = if let Term::Table(table) = &element.logic {
            let hits = self.hits(table, progress.env)?;
            let value = self.coerce(kind, table.value(&hits))?;
            progress.env = self.bind_outputs(table, &hits, variable.is_some(), progress.env);
            progress.evaluations.push(Evaluation::of_table(element, table, &hits));
            value
        } else {
            let value = self.value(&element.logic, progress.env)?;
            let value = JavaType::convert(*java, self.coerce(if java.is_some() { &Type::Any } else { kind }, value)?)?;
            progress.evaluations.push(Evaluation::of_value(element, *java, &value));
            value
        };
        let value = Rc::new(value);
        if variable.is_some() || !matches!(element.logic, Term::Table(_)) {
            progress.env = self.bind(progress.env, element.name.as_str(), value.clone());
        }
        Ok(value)
    }

    /// A table that has a variable follows DMN, so its outputs hide no other variable of the file.
    fn bind_outputs(&mut self, table: &'m Table, hits: &Hits<'_>, has_variable: bool, mut env: Env) -> Env {
        for (column, output) in table.outputs.iter().enumerate() {
            let mut values: Vec<_> = hits.rows.iter().filter_map(|row| row[column].clone()).collect();
            let would_hide = has_variable && self.model.variables.contains(&output.name);
            if !values.is_empty() && !would_hide {
                let value = if table.policy.gives_list() { FeelValue::List(values) } else { values.remove(0) };
                env = self.bind(env, output.name.as_str(), value);
            }
        }
        env
    }
}
