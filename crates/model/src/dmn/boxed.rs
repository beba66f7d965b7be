//! Boxed expressions. Each becomes the term that its FEEL text would be.

use paraf_expr::feel::{Argument, Domain, EXTERNAL_FUNCTION, Function, Quantifier, Term, Type};

use super::element::Element;
use super::reader::Reader;
use super::{cells, table};

pub(super) fn read(reader: &mut Reader, element: Element) -> Term {
    let mut part = |tag| match element.child(tag) {
        Some(part) => inside(reader, part),
        None => {
            reader.error(element, format!("<{}> needs a <{tag}>", element.tag()));
            Term::NULL
        }
    };
    let term = match element.tag() {
        // A table's type is often that of one row, and its columns have their own.
        "decisionTable" => return Term::Table(table::read(reader, element).into()),
        "functionDefinition" => return function(reader, element, None),
        "conditional" => Term::If([Term::Truth(part("if").into()), part("then"), part("else")].into()),
        "filter" => Term::Filter([part("in"), Term::Truth(part("match").into())].into()),
        tag @ ("for" | "some" | "every") => {
            let (items, quantifier, body) = match tag {
                "for" => (part("in"), Quantifier::For { partial: false }, part("return")),
                "some" => (part("in"), Quantifier::Some, Term::Truth(part("satisfies").into())),
                _ => (part("in"), Quantifier::Every, Term::Truth(part("satisfies").into())),
            };
            let name = reader.required(element, "iteratorVariable").into();
            Term::Loop(quantifier, vec![(name, Domain::Items(items))], body.into())
        }
        "context" => context(reader, element),
        "invocation" => invocation(reader, element),
        "list" => Term::List(element.expressions().map(|item| read(reader, item)).collect()),
        "relation" => relation(reader, element),
        _ => cells::expression(reader, element).unwrap_or(Term::NULL),
    };
    typed(term, reader.kind(element))
}

/// `kind` is the type of the function, or as older files have it, of its result.
pub(super) fn function(reader: &mut Reader, element: Element, kind: Option<Type>) -> Term {
    if element.attribute("kind").is_some_and(|kind| kind != "FEEL") {
        reader.error(element, EXTERNAL_FUNCTION);
    }
    let parameter = |parameter| (reader.required(parameter, "name").into(), reader.kind(parameter));
    let parameters = element.all("formalParameter").map(parameter).collect();
    Term::Function(Function { parameters, body: returning(inside(reader, element), kind) }.into())
}

pub(super) fn returning(body: Term, kind: Option<Type>) -> Term {
    match kind.unwrap_or_default() {
        Type::Function(result) => typed(body, (*result).clone()),
        result => typed(body, result),
    }
}

fn typed(term: Term, kind: Type) -> Term {
    if matches!(kind, Type::Any) || matches!(term, Term::Function(_)) { term } else { Term::Typed(term.into(), kind) }
}

fn inside(reader: &mut Reader, element: Element) -> Term {
    element.logic().map_or(Term::NULL, |logic| read(reader, logic))
}

fn context(reader: &mut Reader, element: Element) -> Term {
    let (mut entries, mut result) = (Vec::new(), None);
    for entry in element.all("contextEntry") {
        let value = inside(reader, entry);
        match reader.variable_type(entry) {
            Some(kind) => entries.push((entry.variable_name(), typed(value, kind))),
            None => result = Some(value.into()),
        }
    }
    Term::Context(entries, result)
}

fn invocation(reader: &mut Reader, element: Element) -> Term {
    let argument = |binding: Element| {
        let name = reader.required(binding.child("parameter").unwrap_or(binding), "name");
        Argument { name: Some(name.into()), value: inside(reader, binding) }
    };
    let arguments = element.all("binding").map(argument).collect();
    Term::Call(inside(reader, element).into(), arguments)
}

fn relation(reader: &mut Reader, element: Element) -> Term {
    let columns: Vec<_> = element.all("column").map(|column| reader.required(column, "name")).collect();
    let row = |row: Element| {
        let cells = columns.iter().zip(row.expressions()).map(|(&column, cell)| (column.into(), read(reader, cell)));
        Term::Context(cells.collect(), None)
    };
    Term::List(element.all("row").map(row).collect())
}
