//! Builds the syntax tree by precedence climbing, within the limits on length and depth.

use super::token::{Token, token, unescape};
use super::{Arithmetic, Binary, Dialect, Kind, MAX_DEPTH, MAX_LENGTH, Node, Order, Unary};
use crate::error::quoted;
use crate::{Name, SyntaxError, Value, exact_decimal};

type Parsed<T> = Result<T, SyntaxError>;

pub(crate) struct Parser<'s> {
    source: &'s str,
    dialect: Dialect,
    /// The token that comes next, where it starts, and what follows it.
    next: Token<'s>,
    start: usize,
    rest: &'s str,
    /// Where the last token that was taken ends.
    end: usize,
    nesting: usize,
}

impl<'s> Parser<'s> {
    /// Parses all of `source` as a rule.
    pub fn rule(source: &'s str) -> Parsed<Node> {
        let mut parser = Self::new(source, 0, Dialect::Rule)?;
        if source.trim_start().starts_with("${") || source.trim_start().starts_with("#{") {
            return Err(SyntaxError::new(parser.start, "write a rule without ${ and } around it"));
        }
        let node = parser.expression()?;
        if parser.next == Token::End { Ok(node) } else { Err(parser.unexpected("an operator or the end of the rule")) }
    }

    /// Parses from `offset` to the closing brace, and gives the offset after that.
    pub fn embedded(source: &'s str, offset: usize) -> Parsed<(Node, usize)> {
        let mut parser = Self::new(source, offset, Dialect::Process)?;
        let node = parser.expression()?;
        // What follows the brace is plain text, so no further token is read.
        if parser.next == Token::Sign("}") { Ok((node, parser.start + 1)) } else { Err(parser.unexpected("'}'")) }
    }

    fn new(source: &'s str, offset: usize, dialect: Dialect) -> Parsed<Self> {
        if source.len() > MAX_LENGTH {
            return Err(SyntaxError::new(0, format!("the expression is longer than {MAX_LENGTH} bytes")));
        }
        let mut parser =
            Self { source, dialect, next: Token::End, start: 0, rest: &source[offset..], end: 0, nesting: 0 };
        parser.advance();
        Ok(parser)
    }

    fn expression(&mut self) -> Parsed<Node> {
        self.nested(|parser| {
            let start = parser.start;
            let first = parser.binary(0)?;
            if parser.eat("?") {
                let then = parser.expression()?;
                parser.expect(":")?;
                let otherwise = parser.expression()?;
                return parser.node(start, Kind::Choice(Box::new([first, then, otherwise])));
            }
            match first.kind {
                Kind::Identifier(name) if parser.dialect == Dialect::Rule && parser.eat("->") => {
                    let body = parser.expression()?;
                    parser.node(start, Kind::Lambda(name, Box::new(body)))
                }
                _ => Ok(first),
            }
        })
    }

    fn binary(&mut self, weakest: u8) -> Parsed<Node> {
        let start = self.start;
        let mut left = self.unary()?;
        while let Some((strength, operator)) = infix(self.next).filter(|(strength, _)| *strength >= weakest) {
            self.advance();
            let right = self.nested(|parser| parser.binary(strength + 1))?;
            left = self.node(start, Kind::Binary(operator, Box::new([left, right])))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Node> {
        let start = self.start;
        let operator = match self.next {
            Token::Sign("-") => Unary::Negate,
            Token::Sign("!") | Token::Word("not") => Unary::Not,
            Token::Word("empty") => Unary::Empty,
            _ => return self.postfix(),
        };
        self.advance();
        let operand = self.nested(Self::unary)?;
        self.node(start, Kind::Unary(operator, Box::new(operand)))
    }

    fn postfix(&mut self) -> Parsed<Node> {
        let start = self.start;
        let mut base = self.primary()?;
        loop {
            let key = if self.eat(".") {
                self.member_name()?
            } else if self.eat("[") {
                self.enclosed("]")?
            } else {
                return Ok(base);
            };
            let kind = match key.kind {
                Kind::Literal(Value::String(name)) if self.eat("(") => {
                    Kind::Method(Box::new(base), name, self.sequence(")")?)
                }
                _ => Kind::Member(Box::new([base, key])),
            };
            base = self.node(start, kind)?;
        }
    }

    fn member_name(&mut self) -> Parsed<Node> {
        let (Token::Word(name), start) = (self.next, self.start) else {
            return Err(self.unexpected("a name after '.'"));
        };
        self.advance();
        self.node(start, Kind::Literal(name.into()))
    }

    fn primary(&mut self) -> Parsed<Node> {
        let start = self.start;
        if self.eat("(") {
            return self.enclosed(")");
        }
        let kind = if self.dialect == Dialect::Rule && self.eat("[") {
            Kind::List(self.sequence("]")?)
        } else {
            match self.atom()? {
                Kind::Identifier(name) if self.eat("(") => Kind::Function(name, self.sequence(")")?),
                atom => atom,
            }
        };
        self.node(start, kind)
    }

    fn atom(&mut self) -> Parsed<Kind> {
        let kind = match self.next {
            Token::Word("null") => Kind::Literal(Value::Null),
            Token::Word("true") => Kind::Literal(true.into()),
            Token::Word("false") => Kind::Literal(false.into()),
            Token::Word(name) if infix(self.next).is_none() => Kind::Identifier(Name::new(name)),
            Token::Number(text) => self.number(text).map_err(|message| SyntaxError::new(self.start, message))?,
            Token::Text(raw) => Kind::Literal(Value::from(unescape(raw).map_err(|at| {
                SyntaxError::new(self.start + 1 + at, r"a backslash must be followed by a quote or a backslash")
            })?)),
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(kind)
    }

    fn number(&self, text: &str) -> Result<Kind, String> {
        let value = match self.dialect {
            // JUEL allows `.5`, which JSON does not.
            Dialect::Rule => {
                let text = if text.starts_with('.') { &format!("0{text}") } else { text };
                return exact_decimal(text).map(Kind::Decimal).map_err(|error| error.0);
            }
            Dialect::Process if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Value::Double),
            Dialect::Process => text.parse().ok().map(Value::Long),
        };
        value.map(Kind::Literal).ok_or_else(|| format!("{} is too large for a Long", quoted(text)))
    }

    fn enclosed(&mut self, close: &str) -> Parsed<Node> {
        let node = self.expression()?;
        self.expect(close).map(|()| node)
    }

    fn sequence(&mut self, close: &str) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        while !self.eat(close) {
            if !nodes.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("',' or '{close}'")));
            }
            nodes.push(self.expression()?);
        }
        Ok(nodes)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        if self.nesting == MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let node = parse(self);
        self.nesting -= 1;
        node
    }

    fn node(&self, start: usize, kind: Kind) -> Parsed<Node> {
        let height = kind.height();
        if height > MAX_DEPTH { Err(self.too_deep()) } else { Ok(Node { kind, start, end: self.end, height }) }
    }

    fn advance(&mut self) {
        self.end = self.source.len() - self.rest.len();
        self.rest = self.rest.trim_start();
        self.start = self.source.len() - self.rest.len();
        self.next = token(&mut self.rest);
    }

    fn eat(&mut self, sign: &str) -> bool {
        let found = self.next == Token::Sign(sign);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.unexpected(&format!("'{sign}'"))) }
    }

    fn unexpected(&self, expected: &str) -> SyntaxError {
        let found = match self.next {
            Token::End => "the end".into(),
            Token::Sign("'" | "\"") => "a quote that is never closed".into(),
            Token::Sign("=") => "'='; compare with '=='".into(),
            Token::Sign(sign @ ("&" | "|")) => format!("'{sign}'; write '{sign}{sign}'"),
            Token::Sign("‘" | "’" | "“" | "”") => "a curly quote; use straight quotes".into(),
            Token::Sign(sign) if !sign.is_ascii() => format!("'{sign}' ({})", sign.escape_unicode()),
            Token::Word(text) | Token::Number(text) | Token::Text(text) | Token::Sign(text) => quoted(text),
        };
        SyntaxError::new(self.start, format!("expected {expected}, found {found}"))
    }

    fn too_deep(&self) -> SyntaxError {
        SyntaxError::new(
            self.start,
            format!("the expression nests or chains more than {MAX_DEPTH} levels deep; split it up"),
        )
    }
}

/// An infix operator, with how tightly it binds.
fn infix(token: Token) -> Option<(u8, Binary)> {
    let (Token::Sign(text) | Token::Word(text)) = token else { return None };
    Some(match text {
        "||" | "or" => (0, Binary::Or),
        "&&" | "and" => (1, Binary::And),
        "==" | "eq" => (2, Binary::Equal),
        "!=" | "ne" => (2, Binary::NotEqual),
        "<" | "lt" => (3, Binary::Order(Order::Less)),
        "<=" | "le" => (3, Binary::Order(Order::AtMost)),
        ">" | "gt" => (3, Binary::Order(Order::Greater)),
        ">=" | "ge" => (3, Binary::Order(Order::AtLeast)),
        "+" => (4, Binary::Arithmetic(Arithmetic::Add)),
        "-" => (4, Binary::Arithmetic(Arithmetic::Subtract)),
        "*" => (5, Binary::Arithmetic(Arithmetic::Multiply)),
        "/" | "div" => (5, Binary::Arithmetic(Arithmetic::Divide)),
        "%" | "mod" => (5, Binary::Arithmetic(Arithmetic::Remainder)),
        _ => return None,
    })
}
