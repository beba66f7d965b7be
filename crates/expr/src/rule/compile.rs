//! Resolves the names in a rule, and refuses one that could never be evaluated.

use std::sync::Arc;

use super::term::{Callee, FUNCTIONS, Fold, Term, Written};
use super::{Datum, Function, RuleBook};
use crate::error::quoted;
use crate::syntax::{Binary, Kind, MAX_DEPTH, Node, Parser, Unary};
use crate::{Name, SyntaxError, Value};

/// The most terms that a rule may have with every named rule written out in it.
const MAX_TERMS: usize = 50_000;

type Resolved<T> = Result<T, SyntaxError>;

#[derive(Clone, Debug)]
pub(super) struct Compiled {
    pub term: Arc<Term>,
    pub arity: usize,
    extent: Extent,
}

/// The size of a rule with every named rule written out in it.
#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    terms: usize,
    height: usize,
}

pub(super) fn compile(book: &RuleBook, source: &str, parameters: Vec<Name>) -> Resolved<Compiled> {
    let arity = parameters.len();
    let mut compiler = Compiler { book, source, parameters, depth: 0, extent: Extent::default() };
    let term = Arc::new(compiler.term(&Parser::rule(source)?)?);
    Ok(Compiled { term, arity, extent: compiler.extent })
}

/// Compiles a rule that is made of several texts, which share its limits.
pub(super) struct Whole<'a> {
    book: &'a RuleBook,
    pub parameters: Vec<Name>,
    extent: Extent,
}

impl<'a> Whole<'a> {
    pub fn new(book: &'a RuleBook, parameters: Vec<Name>) -> Self {
        Self { book, parameters, extent: Extent::default() }
    }

    pub fn part(&mut self, source: &str) -> Result<Term, String> {
        let (book, parameters, extent) = (self.book, self.parameters.clone(), self.extent);
        let mut compiler = Compiler { book, source, parameters, depth: 2, extent };
        let term = Parser::rule(source).and_then(|node| compiler.term(&node)).map_err(|error| error.message)?;
        self.extent = compiler.extent;
        Ok(term)
    }

    pub fn finish(self, term: Term, arity: usize) -> Compiled {
        Compiled { term: Arc::new(term), arity, extent: self.extent }
    }
}

/// The text of a node such as `budget.owner`.
pub(super) fn dotted(node: &Node) -> Option<String> {
    match &node.kind {
        Kind::Identifier(name) => Some(name.to_string()),
        Kind::Member(nodes) => match &nodes[1].kind {
            Kind::Literal(Value::String(key)) => Some(dotted(&nodes[0])? + "." + key.as_str()),
            _ => None,
        },
        _ => None,
    }
}

struct Compiler<'a> {
    book: &'a RuleBook,
    source: &'a str,
    parameters: Vec<Name>,
    depth: usize,
    extent: Extent,
}

impl<'a> Compiler<'a> {
    fn term(&mut self, node: &Node) -> Resolved<Term> {
        self.grow(node, Extent { terms: 1, height: 1 })?;
        self.depth += 1;
        let term = self.resolve(node);
        self.depth -= 1;
        term
    }

    fn resolve(&mut self, node: &Node) -> Resolved<Term> {
        if let Some(rule) = dotted(node).and_then(|name| self.rule(&name)) {
            return self.named(node, rule, &[]);
        }
        match &node.kind {
            Kind::Literal(Value::Boolean(flag)) => Ok(Term::Constant(Datum::Boolean(*flag))),
            Kind::Literal(Value::String(text)) => Ok(Term::Constant(Datum::Text(text.clone()))),
            Kind::Literal(_) => refuse(node, "null can only be used with == and !=; for nobody, write []"),
            Kind::Decimal(number) => Ok(Term::Constant(Datum::Number(*number))),
            Kind::Identifier(name) => self.identifier(node, name),
            Kind::Member(nodes) => self.array(nodes).map(|terms| Term::Member(terms, self.written(node))),
            Kind::Method(base, name, arguments) => self.method(node, base, name, arguments),
            Kind::Function(name, arguments) => self.function(node, name, &arguments.iter().collect::<Vec<_>>()),
            Kind::Unary(operator, operand) => self.term(operand).map(|term| Term::Unary(*operator, Box::new(term))),
            Kind::Binary(operator, nodes) => self.binary(*operator, nodes),
            Kind::Choice(nodes) => self.array(nodes).map(Term::Choice),
            Kind::List(items) => self.terms(items).map(Term::List),
            Kind::Lambda(..) => refuse(node, "a lambda can only follow the list in a function such as sum or any"),
        }
    }

    fn terms<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>) -> Resolved<Vec<Term>> {
        let mut terms = Vec::new();
        for node in nodes {
            terms.push(self.term(node)?);
        }
        Ok(terms)
    }

    fn array<const N: usize>(&mut self, nodes: &[Node; N]) -> Resolved<Box<[Term; N]>> {
        self.terms(nodes).map(|terms| terms.try_into().expect("one term for each node"))
    }

    fn binary(&mut self, operator: Binary, nodes: &[Node; 2]) -> Resolved<Term> {
        let null = nodes.iter().position(|node| matches!(node.kind, Kind::Literal(Value::Null)));
        let (Some(null), Binary::Equal | Binary::NotEqual) = (null, operator) else {
            return self.array(nodes).map(|terms| Term::Binary(operator, terms));
        };
        let test = Term::IsNull(Box::new(self.term(&nodes[1 - null])?));
        Ok(if operator == Binary::Equal { test } else { Term::Unary(Unary::Not, Box::new(test)) })
    }

    fn identifier(&self, node: &Node, name: &str) -> Resolved<Term> {
        match (self.parameters.iter().rposition(|parameter| parameter == name), name) {
            (Some(slot), _) => Ok(Term::Parameter(slot)),
            (None, "document") => Ok(Term::Document),
            (None, "requester") => Ok(Term::Requester),
            (None, "each") => Ok(Term::Each),
            (None, _) => refuse(
                node,
                format!(
                    "unknown name {}; a rule sees document, requester, its parameters and earlier rules",
                    quoted(name)
                ),
            ),
        }
    }

    /// A named rule with a dot in its name, or a function of data that takes its first argument from before the dot.
    fn method(&mut self, node: &Node, base: &Node, name: &str, arguments: &[Node]) -> Resolved<Term> {
        let full_name = dotted(base).map(|base| format!("{base}.{name}"));
        let mut arguments: Vec<_> = arguments.iter().collect();
        if let Some(rule) = full_name.as_deref().and_then(|name| self.rule(name)) {
            return self.named(node, rule, &arguments);
        }
        let Some(callee @ (Callee::Builtin(..) | Callee::Fold(_))) = Callee::named(name) else {
            return unknown_function(node, full_name.as_deref().unwrap_or(name));
        };
        arguments.insert(0, base);
        self.call(node, callee, &arguments)
    }

    fn function(&mut self, node: &Node, name: &str, arguments: &[&Node]) -> Resolved<Term> {
        match (self.book.rules.get(name), Callee::named(name)) {
            (Some(rule), _) => self.named(node, rule, arguments),
            (None, Some(callee)) => self.call(node, callee, arguments),
            (None, None) => unknown_function(node, name),
        }
    }

    fn call(&mut self, node: &Node, callee: Callee, arguments: &[&Node]) -> Resolved<Term> {
        match callee {
            Callee::Host(function) => {
                self.check_arity(node, if function == Function::AuthorizedManager { 2 } else { 1 }, arguments)?;
                Ok(Term::Host(function, self.terms(arguments.iter().copied())?, self.written(node)))
            }
            Callee::Builtin(builtin, arity) => {
                self.check_arity(node, arity, arguments)?;
                Ok(Term::Builtin(builtin, self.terms(arguments.iter().copied())?))
            }
            Callee::Fold(fold) => self.fold(node, fold, arguments),
        }
    }

    fn fold(&mut self, node: &Node, fold: Fold, arguments: &[&Node]) -> Resolved<Term> {
        let (list, body) = match (fold, arguments) {
            (Fold::Sum | Fold::Min | Fold::Max, [list]) => (list, Term::Parameter(self.parameters.len())),
            (_, [list, Node { kind: Kind::Lambda(parameter, body), .. }]) => {
                self.parameters.push(parameter.clone());
                let body = self.term(body)?;
                self.parameters.pop();
                (list, body)
            }
            _ => return refuse(node, "expected a list and a lambda, as in sum(document.lines, line -> line.amount)"),
        };
        let written = Written { list: self.written(list), whole: self.written(node) };
        Ok(Term::Fold(fold, Box::new([self.term(list)?, body]), written))
    }

    /// The rule with this name, unless a parameter hides it.
    fn rule(&self, name: &str) -> Option<&'a Compiled> {
        let root = name.split('.').next()?;
        self.book.rules.get(name).filter(|_| !self.parameters.iter().any(|parameter| parameter == root))
    }

    fn named(&mut self, node: &Node, rule: &Compiled, arguments: &[&Node]) -> Resolved<Term> {
        self.check_arity(node, rule.arity, arguments)?;
        self.grow(node, rule.extent)?;
        Ok(Term::Named(rule.term.clone(), self.terms(arguments.iter().copied())?))
    }

    fn check_arity(&self, node: &Node, arity: usize, arguments: &[&Node]) -> Resolved<()> {
        if arguments.len() == arity {
            return Ok(());
        }
        let (call, plural) = (quoted(&self.written(node)), if arity == 1 { "" } else { "s" });
        refuse(node, format!("expected {arity} argument{plural} in {call}, found {}", arguments.len()))
    }

    fn grow(&mut self, node: &Node, by: Extent) -> Resolved<()> {
        self.extent.terms += by.terms;
        self.extent.height = self.extent.height.max(self.depth + by.height);
        if self.extent.terms > MAX_TERMS {
            return refuse(node, format!("the rule, with the rules it uses, has more than {MAX_TERMS} terms"));
        }
        if self.extent.height > MAX_DEPTH {
            return refuse(node, format!("the rule, with the rules it uses, is more than {MAX_DEPTH} levels deep"));
        }
        Ok(())
    }

    fn written(&self, node: &Node) -> Name {
        self.source[node.start..node.end].into()
    }
}

fn unknown_function<T>(node: &Node, name: &str) -> Resolved<T> {
    let known = FUNCTIONS.map(|(name, _)| name).join(", ");
    refuse(node, format!("unknown function {}; use an earlier rule or one of {known}", quoted(name)))
}

fn refuse<T>(node: &Node, message: impl Into<String>) -> Resolved<T> {
    Err(SyntaxError::new(node.start, message))
}
