//! Reads DMN 1.1 to 1.5. Every decision and decision service becomes a definition of its own.

mod boxed;
mod cells;
mod element;
mod items;
mod reader;
mod requirements;
mod table;

use std::sync::Arc;

use paraf_expr::feel::{Decisions, Element as Compiled, Function, JavaType, Role, Term};

use crate::{Decision, Diagnostic, Graph, Source, xml};
use element::Element;
use reader::Reader;
use requirements::Requirements;

pub(crate) fn read(source: &Source) -> (Vec<Graph>, Vec<Diagnostic>) {
    let document = match xml::parse(source) {
        Ok(document) => document,
        Err(diagnostic) => return (Vec::new(), vec![diagnostic]),
    };
    let root = Element(document.root_element());
    let mut reader = Reader::new(source, root);
    if !root.is_dmn() || root.tag() != "definitions" {
        let expected = "<definitions> in the namespace of DMN 1.1 to 1.5";
        reader.error(root, format!("this is not a DMN file: expected {expected}"));
        return (Vec::new(), reader.diagnostics);
    }
    (definitions(&mut reader, root), reader.diagnostics)
}

fn definitions(reader: &mut Reader, root: Element) -> Vec<Graph> {
    let mut decisions = Decisions::default();
    items::declare(reader, root);
    for element in root.children().filter(|child| child.tag() == "inputData" || child.is_evaluated()) {
        decisions.variables.extend(element.child("variable").map(|_| element.variable_name()));
        if element.tag() == "inputData" {
            decisions.inputs.insert(element.variable_name(), reader.variable_type(element).unwrap_or_default());
        }
    }
    let requirements = Requirements::of(reader, root);
    for &element in &requirements.elements {
        decisions.elements.push(compile(reader, &requirements, element));
    }
    requirements.refuse_cycles(reader, &decisions.elements);

    let (decisions, mut graphs) = (Arc::new(decisions), Vec::new());
    for (index, &element) in requirements.elements.iter().enumerate() {
        if element.tag() == "decisionService" || (element.tag() == "decision" && element.logic().is_some()) {
            graphs.push(Graph {
                key: reader.key(element),
                name: element.attribute("name").map(Into::into),
                description: element.child("description").map(Element::content),
                category: root.attribute("namespace").map(Into::into),
                version_tag: element.camunda("versionTag").map(Into::into),
                history_days: reader.history_days(element),
                decision: Some(Decision { file: decisions.clone(), index }),
                ..Graph::default()
            });
        }
    }
    if graphs.is_empty() {
        reader
            .warning(root, "no decision in this file has a table or an expression, so nothing in it can be evaluated");
    }
    graphs
}

fn compile(reader: &mut Reader, requirements: &Requirements, element: Element) -> Compiled {
    let variable = reader.variable_type(element);
    let (role, logic) = match (element.tag(), element.logic(), element.child("encapsulatedLogic")) {
        ("decision", Some(logic), _) => {
            let kind =
                element.child("variable").and_then(Element::type_name).filter(|_| logic.tag() == "literalExpression");
            let java = kind.filter(|kind| !reader.vocabulary.types.contains_key(*kind)).and_then(JavaType::named);
            (Role::Decision { variable, java }, boxed::read(reader, logic))
        }
        ("decisionService", ..) => (Role::Function, service(reader, requirements, element)),
        (_, _, Some(function)) => (Role::Function, boxed::function(reader, function, variable)),
        (tag, ..) => {
            let fault = format!("this <{tag}> has no logic, so it cannot be evaluated");
            reader.warning(element, &fault);
            (Role::Function, Term::Unavailable(fault))
        }
    };
    let requires = requirements.required_by(reader, element);
    Compiled { id: element.key().into(), role, name: element.variable_name(), requires, logic }
}

fn service(reader: &mut Reader, requirements: &Requirements, service: Element) -> Term {
    let mut numbers = |tag| service.all(tag).filter_map(|link| requirements.number(reader, link)).collect();
    let (outputs, given) = (numbers("outputDecision"), numbers("inputDecision"));
    let inputs =
        service.all("inputData").chain(service.all("inputDecision")).filter_map(|link| requirements.target(link));
    let parameters =
        inputs.map(|input| (input.variable_name(), reader.variable_type(input).unwrap_or_default())).collect();
    let body = boxed::returning(Term::Service { outputs, given }, reader.variable_type(service));
    Term::Function(Function { parameters, body }.into())
}
