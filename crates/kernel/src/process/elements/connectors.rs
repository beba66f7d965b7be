//! The `http-connector`, up to its request and from its response on. The request itself is the engine's to make.

use paraf_model::{Connector, NodeKind};

use crate::Decided;
use crate::process::context::Context;
use crate::process::{At, Job, Run, Variables, Work};

impl<'a> Run<'_, 'a> {
    pub(super) fn open_request(&mut self, at: At<'a>) -> Decided<()> {
        let priority = self.call_priority(at)?;
        self.open_work(at, Job::waiting(Work::Request { exclusive: !at.node.may_overlap }, priority, self.tx.now))
            .map(drop)
    }

    /// The connector's inputs. None where one of them threw a BPMN error.
    pub fn request(&mut self, at: At<'a>) -> Decided<Option<Variables>> {
        let mut context = Context { connector: true, ..Context::at(at) };
        let inputs = connector(at)?.inputs.iter();
        let request = inputs.map(|input| Ok((input.name.clone(), context.compute(self, &input.value)?))).collect();
        self.unless_thrown(at, request)
    }

    /// Only the connector's own outputs see the response.
    pub fn take_response(&mut self, at: At<'a>, response: &Variables) -> Decided<()> {
        let mut context = Context { connector: true, extra: Some(response), ..Context::at(at) };
        let mapped = connector(at)?.outputs.iter().try_for_each(|output| {
            let value = context.compute(self, &output.value)?;
            self.set(at, &output.name, value)
        });
        self.unless_thrown(at, mapped)?.map_or(Ok(()), |()| self.leave(at))
    }
}

fn connector(at: At<'_>) -> Decided<&Connector> {
    match &at.node.kind {
        NodeKind::HttpConnector(connector) => Ok(connector),
        _ => Err(at.fault("it is no connector").into()),
    }
}
