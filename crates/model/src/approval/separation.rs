//! A definition's own rules for the separation of duties.

use paraf_expr::{Name, Rule};

use super::reader::Field;
use super::rules::{Purpose, Rules};

#[derive(Debug)]
pub struct Separation {
    /// What a refusal is known by.
    pub code: Name,
    pub message: Option<Name>,
    pub excluded: Excluded,
}

#[derive(Debug)]
pub enum Excluded {
    Candidates(Rule),
    /// Those who have approved, or with `makers` made or edited, any revision of the documents that `ids` gives.
    Linked {
        document_type: Name,
        ids: Rule,
        makers: bool,
    },
}

const WAYS: [&str; 3] = ["exclude", "approversOf", "makersOf"];

/// The `separation` of a definition or a step.
pub(super) fn read_all(parent: &Field, rules: &Rules) -> Vec<Separation> {
    let items = parent.get("separation").and_then(|list| list.items()).unwrap_or_default();
    items.iter().filter_map(|item| read(item, rules)).collect()
}

fn read(field: &Field, rules: &Rules) -> Option<Separation> {
    field.mapping(&[&["code", "message"], &WAYS[..]].concat())?;
    let code = field.require("code", "a name for the refusal, such as VENDOR_MAINTAINER").and_then(|code| code.id());
    let message = field.get("message").and_then(|message| message.text());
    let excluded = match WAYS.map(|way| field.get(way)) {
        [Some(rule), None, None] => Excluded::Candidates(rules.compile(&rule, Purpose::Excluded)?),
        [None, Some(link), None] => linked(&link, rules, false)?,
        [None, None, Some(link)] => linked(&link, rules, true)?,
        _ => return field.refuse("a separation rule needs exactly one of `exclude`, `approversOf` and `makersOf`"),
    };
    Some(Separation { code: code?.into(), message: message.map(Into::into), excluded })
}

fn linked(link: &Field, rules: &Rules, makers: bool) -> Option<Excluded> {
    link.mapping(&["type", "id"])?;
    let kind = link.require("type", "the linked document's type, such as purchase_order").and_then(|kind| kind.id());
    let ids = link.require("id", "a rule for its id or ids, such as document.order")?;
    Some(Excluded::Linked { ids: rules.compile(&ids, Purpose::Values)?, document_type: kind?.into(), makers })
}
