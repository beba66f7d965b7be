//! The named rules of one definition.

use std::collections::BTreeMap;

use super::compile::{Compiled, compile, dotted};
use super::term::Callee;
use super::{Rule, dmn};
use crate::error::quoted;
use crate::feel::Table;
use crate::syntax::{Kind, Node, Parser};
use crate::{Name, SyntaxError};

const MAX_PARAMETERS: usize = 16;

/// Named rules, and the compiler of rules that may use them.
#[derive(Clone, Debug, Default)]
pub struct RuleBook {
    pub(super) rules: BTreeMap<Name, Compiled>,
}

impl RuleBook {
    /// Adds a rule under a signature such as `isLarge` or `budget.owner(costCenter)`. It can use earlier rules only.
    /// An error's offset is within `body`, and 0 if the fault is in the signature.
    pub fn define(&mut self, signature: &str, body: &str) -> Result<Rule, SyntaxError> {
        let (name, parameters) = self.declare(signature)?;
        Ok(self.add(name, compile(self, body, parameters)?))
    }

    /// Adds one output column of a decision table as a rule. The table's expressions see what a rule's body sees.
    pub fn define_table(&mut self, signature: &str, table: &Table, column: usize) -> Result<Rule, SyntaxError> {
        let (name, parameters) = self.declare(signature)?;
        let compiled = dmn::compile(self, &name, parameters, table, column);
        Ok(self.add(name, compiled.map_err(|fault| SyntaxError::new(0, fault))?))
    }

    fn add(&mut self, name: Name, compiled: Compiled) -> Rule {
        let rule = Rule::new(&name, &compiled);
        self.rules.insert(name, compiled);
        rule
    }

    fn declare(&self, signature: &str) -> Result<(Name, Vec<Name>), SyntaxError> {
        let refuse = |fault: &str| SyntaxError::new(0, format!("the rule {} {fault}", quoted(signature)));
        let (name, parameters) = Parser::rule(signature)
            .ok()
            .and_then(|node| read_signature(&node))
            .ok_or_else(|| refuse("needs a name such as isLarge or budget.owner(costCenter)"))?;
        if self.rules.contains_key(&name) {
            return Err(refuse("is defined twice"));
        }
        if name.split('.').next().is_some_and(is_reserved) || Callee::named(&name).is_some() {
            return Err(refuse("takes a built-in name; choose another"));
        }
        if parameters.len() > MAX_PARAMETERS {
            return Err(refuse(&format!("has more than {MAX_PARAMETERS} parameters")));
        }
        if parameters.iter().enumerate().any(|(index, name)| parameters[..index].contains(name)) {
            return Err(refuse("names a parameter twice"));
        }
        Ok((name, parameters))
    }

    pub fn compile(&self, text: &str) -> Result<Rule, SyntaxError> {
        Ok(Rule::new(text, &compile(self, text, Vec::new())?))
    }
}

fn is_reserved(name: &str) -> bool {
    matches!(name, "document" | "requester" | "each")
}

fn read_signature(node: &Node) -> Option<(Name, Vec<Name>)> {
    let (name, parameters) = match &node.kind {
        Kind::Function(name, parameters) => (name.clone(), &parameters[..]),
        Kind::Method(base, name, parameters) => (format!("{}.{name}", dotted(base)?).into(), &parameters[..]),
        _ => (dotted(node)?.into(), &[][..]),
    };
    let parameters = parameters.iter().map(|node| match &node.kind {
        Kind::Identifier(name) => Some(name.clone()),
        _ => None,
    });
    Some((name, parameters.collect::<Option<_>>()?))
}
