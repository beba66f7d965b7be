//! Reads BPMN 2.0 files as Camunda 7.23 does. What Paraf cannot run is an error, never passed over.

mod bean;
mod boundary;
mod call;
mod compensation;
mod decision;
mod definitions;
mod draft;
mod event;
mod flow;
mod form;
mod gateway;
mod governed;
mod java_api;
mod listener;
mod logic;
mod multi_instance;
mod node;
mod parameter;
mod process;
mod reader;
mod rivals;
mod scope;
mod service;
mod stand_in;
mod timer;
mod trigger;
mod user_task;
mod xml;

use crate::{Diagnostic, Graph, Source};
use reader::Reader;

/// One graph for each executable process. The graphs are incomplete where an error is reported.
pub(crate) fn read(source: &Source) -> (Vec<Graph>, Vec<Diagnostic>) {
    match crate::xml::parse(source) {
        Ok(document) => {
            let mut reader = Reader::new(source);
            let graphs = definitions::read(&mut reader, xml::Element::root(&document));
            (graphs, reader.diagnostics)
        }
        Err(diagnostic) => (Vec::new(), vec![diagnostic]),
    }
}
