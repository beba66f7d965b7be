//! Activities that repeat. Their counters are variables of the body, because models read and even set them.

use std::sync::Arc;

use paraf_expr::{Name, Value};
use paraf_model::{MultiInstance, NodeKind};

use crate::process::context::Context;
use crate::process::run::Move;
use crate::process::{At, Ending, Phase, Run, Stored};
use crate::{Decided, Id, limits};

const TOTAL: Name = Name::new_static("nrOfInstances");
const ACTIVE: Name = Name::new_static("nrOfActiveInstances");
const COMPLETED: Name = Name::new_static("nrOfCompletedInstances");
const INDEX: Name = Name::new_static("loopCounter");

/// The elements of a sequential loop, which hold for as long as the variables that gave them stay as they were.
pub(in crate::process) struct Collection {
    inputs: Vec<(Name, Option<Stored>)>,
    elements: Arc<[Value]>,
}

impl<'a> Run<'_, 'a> {
    pub(super) fn start_items(&mut self, body: At<'a>, repetition: &'a MultiInstance) -> Decided<()> {
        let elements = self.elements(body, repetition)?;
        let given = self.whole(body, "the loop's cardinality", repetition.cardinality.as_ref())?;
        let total = given.or(elements.as_ref().map(|elements| elements.len() as i64)).unwrap_or(-1);
        let most = if repetition.sequential { i32::MAX.into() } else { i64::from(limits::ITEMS) };
        if !(0..=most).contains(&total) {
            return Err(body.fault(format!("this loop can have 0 to {most} instances, not {total}")).into());
        }
        if total == 0 {
            return self.leave(body);
        }
        self.set_counter(body, &TOTAL, total)?;
        self.set_counter(body, &COMPLETED, 0)?;
        self.set_counter(body, &ACTIVE, if repetition.sequential { 1 } else { total })?;
        let inner = body.to(&body.graph()[repetition.activity]);
        if repetition.sequential {
            self.begin(inner);
            return self.fill_item(body, repetition, elements.as_deref(), 0);
        }
        // Loops within loops would take the memory for millions before the limit on steps stopped them.
        if i64::from(self.agenda.waiting_items()) + total > limits::STEPS.into() {
            return Err(body.fault(format!("over {} items of parallel loops wait to begin", limits::STEPS)).into());
        }
        let items: Vec<_> = (0..total).map(|_| self.place(inner, Phase::Item)).collect();
        self.agenda.push(Move::Items(inner, items[0].id.n, items[items.len() - 1].id.n));
        (0..).zip(items).try_for_each(|(index, item)| self.fill_item(item, repetition, elements.as_deref(), index))
    }

    /// One at a time, which keeps the agenda short.
    pub(in crate::process) fn begin_item(&mut self, inner: At<'a>, next: u32, last: u32) {
        self.agenda.extend((next < last).then_some(Move::Items(inner, next + 1, last)));
        self.begin(inner.within(next));
    }

    /// For a body that an operator has entered to start something inside it. Gives the scope of its one item.
    pub(in crate::process) fn only_item(&mut self, body: At<'a>) -> Decided<At<'a>> {
        let is_sequential = !is_parallel(body);
        self.set_counter(body, &TOTAL, is_sequential.into())?;
        self.set_counter(body, &COMPLETED, 0)?;
        self.set_counter(body, &ACTIVE, is_sequential.into())?;
        if is_sequential { self.set_counter(body, &INDEX, 0).map(|()| body) } else { self.add_item(body) }
    }

    /// Gives the scope of an item that an operator adds. It has no element of the collection.
    pub(in crate::process) fn add_item(&mut self, body: At<'a>) -> Decided<At<'a>> {
        let NodeKind::MultiInstance(repetition) = &body.node.kind else { unreachable!("an item lies in a body") };
        if repetition.sequential {
            return Err(body.fault("a sequential loop runs one item at a time").into());
        }
        let index = self.counter(body, &TOTAL)?;
        self.set_counter(body, &TOTAL, index.saturating_add(1))?;
        self.set_counter(body, &ACTIVE, self.counter(body, &ACTIVE)?.saturating_add(1))?;
        let item = self.place(body.to(&body.graph()[repetition.activity]), Phase::Item);
        self.set_counter(item, &INDEX, index).map(|()| item)
    }

    pub(in crate::process) fn count_out(&mut self, body: At<'a>, items: i64) -> Decided<()> {
        self.set_counter(body, &ACTIVE, self.counter(body, &ACTIVE)?.saturating_sub(items))
    }

    /// 0 for a token that is not the body of a parallel loop.
    pub(in crate::process) fn completed_items(&self, token: Id) -> Decided<i64> {
        let body = self.at(token)?;
        if self.is_active(token) && is_parallel(body) { self.counter(body, &COMPLETED) } else { Ok(0) }
    }

    /// `holder` has the item's variables: the body of a sequential loop, or an item's own token.
    fn fill_item(
        &mut self,
        holder: At<'a>,
        repetition: &MultiInstance,
        elements: Option<&[Value]>,
        index: i64,
    ) -> Decided<()> {
        if let Some((name, elements)) = repetition.element_variable.as_ref().zip(elements) {
            let short = || holder.fault(format!("the collection has no element {index}"));
            self.set_in(holder, name, elements.get(index as usize).ok_or_else(short)?.clone())?;
        }
        self.set_counter(holder, &INDEX, index)
    }

    pub(in crate::process) fn complete_item(&mut self, holder: At<'a>) -> Decided<()> {
        let is_item = !self.is_active(holder.id);
        let body = if is_item { self.at(self.outside(holder).id)? } else { holder };
        let NodeKind::MultiInstance(repetition) = &body.node.kind else { unreachable!("an item lies in a body") };
        self.set_counter(body, &COMPLETED, self.counter(body, &COMPLETED)?.saturating_add(1))?;
        if is_item {
            self.count_out(body, 1)?;
        }
        let enough = repetition.completion.as_ref().map_or(Ok(false), |condition| self.holds(holder, condition))?;
        if is_item {
            self.pass_on_compensation(holder, body);
            if enough {
                self.clear(body.id, &Ending::Interrupted)?;
            }
            return if self.is_busy(body.id) { Ok(()) } else { self.leave(body) };
        }
        let next = self.counter(body, &INDEX)?.saturating_add(1);
        if enough || next >= self.counter(body, &TOTAL)? {
            self.collections.remove(&body.id);
            return self.leave(body);
        }
        let elements = self.elements(body, repetition)?;
        self.begin(body.to(&body.graph()[repetition.activity]));
        self.fill_item(body, repetition, elements.as_deref(), next)
    }

    /// Camunda works the collection out again for each step, and models do add to it on the way.
    fn elements(&mut self, body: At<'a>, repetition: &MultiInstance) -> Decided<Option<Arc<[Value]>>> {
        let Some(collection) = &repetition.collection else { return Ok(None) };
        let stands = |(name, held): &(Name, Option<Stored>)| self.find(body, name, false) == held.as_ref();
        if let Some(known) = self.collections.get(&body.id).filter(|known| known.inputs.iter().all(stands)) {
            return Ok(Some(known.elements.clone()));
        }
        let mut context = Context { inputs: Some(Vec::new()), ..Context::at(body) };
        let value = context.expression(self, collection)?;
        match if let Value::Object(object) = &value { object.content().unwrap_or(Value::Null) } else { value } {
            Value::List(elements) => {
                if let Some(names) = context.inputs.filter(|_| repetition.sequential) {
                    let inputs = names.into_iter().map(|name| (name.clone(), self.find(body, &name, false).cloned()));
                    let known = Collection { inputs: inputs.collect(), elements: elements.clone() };
                    self.collections.insert(body.id, known);
                }
                Ok(Some(elements))
            }
            other => {
                Err(body.fault(format!("{} gave {}, not a collection", collection.source(), other.type_name())).into())
            }
        }
    }

    fn counter(&self, body: At<'a>, name: &Name) -> Decided<i64> {
        let value = self.get(body, name, false)?.and_then(|value| value.as_i64());
        Ok(value.ok_or_else(|| body.fault(format!("{name} is no longer a whole number")))?)
    }

    fn set_counter(&mut self, holder: At<'a>, name: &Name, value: i64) -> Decided<()> {
        self.set_in(holder, name, value.try_into().map_or(Value::Long(value), Value::Integer))
    }
}

fn is_parallel(body: At<'_>) -> bool {
    matches!(&body.node.kind, NodeKind::MultiInstance(repetition) if !repetition.sequential)
}
