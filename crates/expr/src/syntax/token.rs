//! JUEL's tokens.

use winnow::Parser;
use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, delimited, eof, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, none_of, one_of, take_while};

type Lexed<T> = Result<T, EmptyError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'s> {
    Word(&'s str),
    Number(&'s str),
    /// What stands between the quotes, escapes included.
    Text(&'s str),
    /// An operator, or any character that starts no other token.
    Sign(&'s str),
    End,
}

/// Takes the next token. It cannot fail: what is not understood becomes a `Sign` that the parser refuses.
pub(super) fn token<'s>(input: &mut &'s str) -> Token<'s> {
    let sign = alt(("&&", "||", "==", "!=", "<=", ">=", "->", any.take()));
    alt((
        eof.value(Token::End),
        word.map(Token::Word),
        number.map(Token::Number),
        alt((text('\''), text('"'))).map(Token::Text),
        sign.map(Token::Sign),
    ))
    .parse_next(input)
    .unwrap_or(Token::End)
}

/// Resolves the escapes of a `Token::Text`, or gives the offset of one that JUEL does not have.
pub(super) fn unescape(raw: &str) -> Result<String, usize> {
    let character = alt((preceded('\\', one_of(['\\', '\'', '"'])), none_of::<_, _, EmptyError>('\\')));
    repeat(0.., character).parse(raw).map_err(|error| error.offset())
}

fn word<'s>(input: &mut &'s str) -> Lexed<&'s str> {
    let letter = |c: char| c.is_alphabetic() || c == '_' || c == '$';
    (one_of(letter), take_while(0.., |c: char| letter(c) || c.is_numeric())).take().parse_next(input)
}

fn number<'s>(input: &mut &'s str) -> Lexed<&'s str> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    (digits, opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1))).take().parse_next(input)
}

fn text<'s>(quote: char) -> impl Parser<&'s str, &'s str, EmptyError> {
    let character = alt((preceded('\\', any), none_of([quote, '\\'])));
    delimited(quote, repeat::<_, _, (), _, _>(0.., character).take(), quote)
}
