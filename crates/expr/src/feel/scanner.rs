//! The words of FEEL: names, which may hold spaces and symbols, and literals.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{FeelName, FeelValue, Type};
use crate::SyntaxError;

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// A name that is not known in advance ends before any of these.
const KEYWORDS: [&str; 9] = ["and", "between", "else", "in", "instance", "or", "return", "satisfies", "then"];
const BUILT_IN: [&str; 4] = ["date and time", "days and time duration", "get or else", "years and months duration"];
const SYMBOLS: [char; 6] = ['.', '/', '-', '\'', '+', '*'];

/// What a file declares. A name such as `Pre-bureau risk` or `Terms and conditions` can be read only if it is in here.
#[derive(Debug, Default)]
pub struct Vocabulary {
    /// Then by their letters without the spaces, so that a look-up need not try them all.
    by_first_word: HashMap<String, BTreeMap<String, BTreeSet<String>>>,
    pub types: HashMap<String, Type>,
}

impl Vocabulary {
    /// A name that could be read as a path is left out, so that it never hides one.
    pub fn declare(&mut self, name: &str) {
        let (name, first) = (name.trim(), word(name.trim()));
        if first.len() < name.len()
            && !name.split('.').skip(1).any(|after| after.trim_start().starts_with(is_name_start))
        {
            let alike = self.by_first_word.entry(first.to_owned()).or_default();
            alike.entry(name.replace(is_space, "")).or_default().insert(name.to_owned());
        }
    }

    /// The names that `text` begins with, spaces aside.
    fn at_start_of(&self, text: &str) -> Vec<&str> {
        let (mut found, mut letters) = (Vec::new(), String::new());
        let Some(alike) = self.by_first_word.get(word(text)) else { return found };
        for letter in text.chars().filter(|&character| !is_space(character)) {
            letters.push(letter);
            match alike.range::<String, _>(&letters..).next() {
                Some((known, names)) if *known == letters => found.extend(names.iter().map(String::as_str)),
                Some((known, _)) if known.starts_with(&letters) => {}
                _ => break,
            }
        }
        found
    }
}

pub(super) struct Scanner<'a> {
    source: &'a str,
    pub offset: usize,
    pub declared: &'a Vocabulary,
    /// The keys and parameters that the text itself has declared so far.
    local: Vocabulary,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str, declared: &'a Vocabulary) -> Self {
        Self { source, offset: 0, declared, local: Vocabulary::default() }
    }

    /// What is left, from the next character that is neither space nor comment.
    pub fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.source[self.offset..].trim_start_matches(is_space);
            let after_comment = match rest.as_bytes() {
                [b'/', b'/', ..] => Some(rest.split_once('\n').map_or("", |(_, after)| after)),
                [b'/', b'*', ..] => rest[2..].split_once("*/").map(|(_, after)| after),
                _ => None,
            };
            self.offset = self.source.len() - after_comment.unwrap_or(rest).len();
            if after_comment.is_none() {
                return rest;
            }
        }
    }

    pub fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let found = self.rest().chars().next().map_or("the end".to_owned(), |found| format!("`{found}`"));
        Err(SyntaxError::new(self.offset, format!("expected {what}, but found {found}")))
    }

    /// Takes a symbol, or a whole word.
    pub fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest();
        let found = if token.starts_with(is_name_start) { word(rest) == token } else { rest.starts_with(token) };
        self.offset += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// A name that is used: the longest declared one, or else the words up to the next keyword.
    pub fn name(&mut self) -> Parsed<FeelName> {
        let rest = self.rest();
        if let Some((name, _)) = rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.offset += name.len() + 2;
            return Ok(name.into());
        }
        if !rest.starts_with(is_name_start) {
            return self.expected("a name or a value");
        }
        let mut end = word(rest).len();
        while let after = rest[end..].trim_start_matches(is_space)
            && !word(after).is_empty()
            && !KEYWORDS.contains(&word(after))
        {
            end = rest.len() - after.len() + word(after).len();
        }
        let known = self.declared.at_start_of(rest).into_iter().chain(self.local.at_start_of(rest)).chain(BUILT_IN);
        let longest = known.filter_map(|name| Some((spelled(rest, name)?, name))).max();
        let (length, name) = match longest.filter(|&(length, _)| length >= end) {
            Some((length, name)) => (length, name.into()),
            None => (end, single_spaced(&rest[..end]).into()),
        };
        self.offset += length;
        Ok(name)
    }

    /// A name that is introduced, if one of `closers` follows it: a key or a parameter.
    pub fn new_name(&mut self, closers: &[char]) -> Option<FeelName> {
        let rest = self.rest();
        let (text, end) = match rest.strip_prefix('`') {
            Some(quoted) => quoted.split_once('`').map(|(name, _)| (name.to_owned(), name.len() + 2))?,
            None => {
                let end = rest.find(|next| !is_name_part(next) && !is_space(next) && !SYMBOLS.contains(&next))?;
                rest.starts_with(is_name_start).then(|| (single_spaced(&rest[..end]), end))?
            }
        };
        rest[end..].trim_start_matches(is_space).starts_with(closers).then(|| {
            self.offset += end;
            self.local.declare(&text);
            text.into()
        })
    }

    pub fn number(&mut self) -> Option<Parsed<FeelValue>> {
        let rest = self.rest();
        let digits = |from: usize| rest.bytes().skip(from).take_while(u8::is_ascii_digit).count();
        let mut end = digits(0);
        for marker in [".", "e", "E", "e+", "E+", "e-", "E-"] {
            if (end > 0 || marker == ".") && rest[end..].starts_with(marker) && digits(end + marker.len()) > 0 {
                end += marker.len() + digits(end + marker.len());
            }
        }
        let out_of_range = SyntaxError::new(self.offset, "this number is out of range");
        self.offset += end;
        (end > 0).then(|| rest[..end].parse().map(FeelValue::Number).map_err(|_| out_of_range))
    }

    /// Single quotes are those of Camunda's older FEEL.
    pub fn string(&mut self) -> Option<Parsed<String>> {
        let rest = self.rest();
        let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        // UTF-16, because an escape may give half a character.
        let (mut units, mut characters) = (Vec::new(), rest[1..].chars());
        while let Some(mut character) = characters.next() {
            if character == quote {
                self.offset += rest.len() - characters.as_str().len();
                return Some(Ok(String::from_utf16_lossy(&units)));
            }
            if let Some((code, length)) = escape(characters.as_str()).filter(|_| character == '\\') {
                characters.nth(length - 1);
                let Some(escaped) = char::from_u32(code) else {
                    units.push(u16::try_from(code).unwrap_or(0xFFFD));
                    continue;
                };
                character = escaped;
            }
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        }
        Some(Err(SyntaxError::new(self.offset, "this text has no closing quote")))
    }
}

/// The code and the length of what follows a backslash. Any other backslash stays, as patterns need it.
fn escape(text: &str) -> Option<(u32, usize)> {
    let hexadecimal = |digits: usize| Some((u32::from_str_radix(text.get(1..=digits)?, 16).ok()?, digits + 1));
    match text.chars().next()? {
        'n' => Some((0x0A, 1)),
        'r' => Some((0x0D, 1)),
        't' => Some((0x09, 1)),
        'u' => hexadecimal(4),
        'U' => hexadecimal(6),
        same @ ('"' | '\'' | '\\') => Some((same.into(), 1)),
        _ => None,
    }
}

/// How much of `text` spells `name`, with any amount of space between its words.
fn spelled(text: &str, name: &str) -> Option<usize> {
    let rest =
        name.split_whitespace().try_fold(text, |rest, part| rest.trim_start_matches(is_space).strip_prefix(part))?;
    word(rest).is_empty().then_some(text.len() - rest.len())
}

fn single_spaced(text: &str) -> String {
    text.split(is_space).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn word(text: &str) -> &str {
    &text[..text.find(|character| !is_name_part(character)).unwrap_or(text.len())]
}

pub(super) fn starts_operand(text: &str) -> bool {
    let opens = |first: char| is_name_part(first) || "\"'`@([{-".contains(first);
    text.starts_with(opens) && !KEYWORDS.contains(&word(text))
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200B}' | '\u{FEFF}')
}

fn is_name_start(character: char) -> bool {
    let is_quote = matches!(character, '\u{2018}'..='\u{201F}');
    character.is_ascii_alphabetic()
        || "_?$".contains(character)
        || (character > '\u{BF}' && !is_space(character) && !is_quote)
}

fn is_name_part(character: char) -> bool {
    is_name_start(character) || character.is_ascii_digit()
}
