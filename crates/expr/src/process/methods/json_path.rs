//! The part of JsonPath that walks down a document: names, indexes and `*`.

use serde_json::Value as Json;
use winnow::Parser;
use winnow::ascii::dec_int;
use winnow::combinator::{alt, delimited, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::take_till;

use crate::error::{Evaluated, fail, quoted};

#[derive(Clone, PartialEq)]
enum Step<'a> {
    Name(&'a str),
    /// Counted from the end if negative.
    Index(i64),
    All,
}

/// The one node that the path names or, if it has a `*`, an array of all that it matches.
pub(super) fn query(root: &Json, path: &str) -> Evaluated<Json> {
    let Ok(steps): Result<Vec<_>, _> = preceded('$', repeat(0.., step)).parse(path) else {
        return fail!("cannot use the JsonPath {}: only names, indexes and * are supported", quoted(path));
    };
    let found =
        steps.iter().fold(vec![root], |nodes, step| nodes.into_iter().flat_map(|node| follow(node, step)).collect());
    match found.first() {
        _ if steps.contains(&Step::All) => Ok(found.into_iter().cloned().collect()),
        Some(&node) => Ok(node.clone()),
        None => fail!("the JSON has nothing at {}", quoted(path)),
    }
}

fn follow<'j>(node: &'j Json, step: &Step) -> Vec<&'j Json> {
    match (node, step) {
        (Json::Object(members), Step::Name(name)) => Vec::from_iter(members.get(*name)),
        (Json::Object(members), Step::All) => members.values().collect(),
        (Json::Array(items), Step::All) => items.iter().collect(),
        (Json::Array(items), &Step::Index(index)) => {
            let index = if index < 0 { index + items.len() as i64 } else { index };
            Vec::from_iter(usize::try_from(index).ok().and_then(|index| items.get(index)))
        }
        _ => Vec::new(),
    }
}

fn step<'a>(input: &mut &'a str) -> Result<Step<'a>, EmptyError> {
    let in_quotes = |quote: char| delimited(quote, take_till(0.., quote), quote).map(Step::Name);
    let dotted = alt(('*'.value(Step::All), take_till(1.., ['.', '[', '(']).map(Step::Name)));
    let bracketed = alt(('*'.value(Step::All), dec_int.map(Step::Index), in_quotes('\''), in_quotes('"')));
    alt((preceded('.', dotted), delimited('[', bracketed, ']'))).parse_next(input)
}
