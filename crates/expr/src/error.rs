//! What can go wrong in reading and in evaluating an expression.

/// An expression that cannot be read. `offset` counts bytes from the start of its text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at offset {offset})")]
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    pub(crate) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    /// Where it is in `source`, counted in characters from 1.
    pub fn character(&self, source: &str) -> usize {
        source.char_indices().take_while(|&(at, _)| at < self.offset).count() + 1
    }
}

/// An expression that has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvalError(pub String);

pub(crate) type Evaluated<T> = Result<T, EvalError>;

/// An `Err(EvalError)` with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { Err($crate::EvalError(format!($($message)*))) };
}
pub(crate) use fail;

/// A message without its middle, if it is long. What it quotes stands there, and its cause before or after that.
pub fn abridged(message: String, most_bytes: usize) -> String {
    const GAP: &str = " [...] ";
    if message.len() <= most_bytes {
        return message;
    }
    let half = most_bytes.saturating_sub(GAP.len()) / 2;
    let (head, tail) = (message.floor_char_boundary(half), message.ceil_char_boundary(message.len() - half));
    [&message[..head], GAP, &message[tail..]].concat()
}

/// Quotes a user's text for a message, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}
