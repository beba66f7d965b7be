//! Damages samples by lines, words and bytes. Most changes keep the outer syntax, so that they reach what lies within.

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "-1", "00", "0.0", "13", "32", "60", "255", "9999", "10000", "65536", "2147483647", "2147483648", "4294967295",
    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "79228162514264337593543950335",
    "0.0000000000000000000000000001", "1e308", "1e-400", "1e6145", "1e999999999", "0x10",
];
#[rustfmt::skip]
const ODDITIES: &[&str] = &[
    "", "\0", "\r", "\n", "\t", "é", "İ", "ß", "東", "😀", "٣", "\u{a0}", "\u{feff}", "\u{202e}", "\u{301}", "\\", "\\u", "\\ud800",
    "'", "\"", "`", "${", "}", "(", "[", "{", "..", "/*", "%", "&#0;", "&a", "*a", "&amp;", "<![CDATA[", "null", "-",
];

pub struct Mutator<'a> {
    samples: &'a [String],
    /// Of all samples, as often as they occur.
    tokens: Vec<&'a str>,
}

impl<'a> Mutator<'a> {
    pub fn new(samples: &'a [String]) -> Self {
        assert!(!samples.is_empty());
        Self { samples, tokens: samples.iter().flat_map(|sample| tokens(sample)).collect() }
    }

    pub fn input(&self, random: &mut Rng) -> Vec<u8> {
        let mut text = pick(random, self.samples).clone();
        for _ in 0..*pick(random, &[1, 1, 1, 2, 2, 3, 6]) {
            let other = pick(random, self.samples);
            text = match random.u8(..10) {
                0..2 if text.contains('\n') => splice(random, lines(&text), &lines(other), 3),
                0..3 => splice(random, tokens(&text), &tokens(other), 300),
                3..5 if text.contains(['"', '\'']) => swap_quoted(random, &text, other),
                _ => self.swap_token(random, &text),
            };
        }
        let mut bytes = text.into_bytes();
        match (random.u8(..40), random.usize(..=bytes.len())) {
            (0, at) => bytes.truncate(at),
            (1, at) => bytes.insert(at, random.u8(..)),
            _ => {}
        }
        bytes
    }

    /// Mostly for another of its kind: a number, a word or a sign.
    fn swap_token(&self, random: &mut Rng, text: &str) -> String {
        let (mut parts, wanted) = (tokens(text), *pick(random, &[Kind::Number, Kind::Word, Kind::Word, Kind::Sign]));
        let places: Vec<_> = (0..parts.len()).filter(|&at| kind(parts[at]) == wanted).collect();
        let Some(&at) = random.choice(&places) else { return format!("{text}{}", pick(random, ODDITIES)) };
        let odd = format!("{}{}", parts[at], pick(random, ODDITIES));
        parts[at] = match random.u8(..6) {
            0 => *pick(random, ODDITIES),
            1 => odd.as_str(),
            _ if wanted == Kind::Number => *pick(random, NUMBERS),
            _ => (0..20).map(|_| *pick(random, &self.tokens)).find(|token| kind(token) == wanted).unwrap_or_default(),
        };
        parts.concat()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Word,
    Space,
    Sign,
}

fn kind(token: &str) -> Kind {
    match token.chars().next() {
        Some('0'..='9') => Kind::Number,
        Some(first) if first.is_alphabetic() => Kind::Word,
        Some(first) if first.is_whitespace() => Kind::Space,
        _ => Kind::Sign,
    }
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while !text.is_empty() {
        let own = kind(text);
        let mut starts = text.char_indices().skip(1).map(|(at, _)| at);
        let end = starts.find(|&at| own == Kind::Sign || kind(&text[at..]) != own).unwrap_or(text.len());
        all.push(&text[..end]);
        text = &text[end..];
    }
    all
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Drops or repeats a run of parts, or puts a run of the other's in its place or before it.
fn splice(random: &mut Rng, parts: Vec<&str>, other: &[&str], most_repeats: usize) -> String {
    let mut run = |length: usize| {
        let start = random.usize(..=length);
        start..length.min(start + random.usize(1..5))
    };
    let (own, foreign) = (run(parts.len()), other[run(other.len())].concat());
    let present = parts[own.clone()].concat();
    let middle = match random.u8(..4) {
        0 => String::new(),
        1 => present.repeat(*pick(random, &[2, 2, most_repeats])),
        2 => foreign,
        _ => [foreign, present].concat(),
    };
    [parts[..own.start].concat(), middle, parts[own.end..].concat()].concat()
}

/// Puts another quoted text in the place of one. From the same file, that rewires its references.
fn swap_quoted(random: &mut Rng, text: &str, other: &str) -> String {
    let quote = if text.matches('"').count() > text.matches('\'').count() { "\"" } else { "'" };
    let mut parts: Vec<_> = text.split(quote).collect();
    let donor = if random.bool() { text } else { other };
    let quoted: Vec<_> = donor.split(quote).skip(1).step_by(2).chain([""]).collect();
    let at = random.usize(..parts.len() / 2) * 2 + 1;
    parts[at] = *pick(random, &quoted);
    parts.join(quote)
}

fn pick<'a, T>(random: &mut Rng, all: &'a [T]) -> &'a T {
    &all[random.usize(..all.len())]
}
