//! Writes out the tables' shorthand.
//!
//! `«text»*3` is the text three times. Within it, `#N#` counts from 0 and `#N+1#` from 1, and `#ANY#` is a random
//! character of four bytes, so that the text does not compress. The names of `shorthand.txt` stand for their texts.

const SHORTHAND: &str = include_str!("shorthand.txt");

pub fn expand(pattern: &str) -> String {
    let names = SHORTHAND.lines().map(|line| line.split_once(' ').unwrap());
    let pattern = names.fold(pattern.to_owned(), |pattern, (name, text)| pattern.replace(name, text));
    let pattern = pattern.replace("#CR#", "\r").replace("#LF#", "\n").replace("#NUL#", "\0");
    let (mut text, mut rest) = (String::new(), pattern.as_str());
    while let Some((before, after)) = rest.split_once('«') {
        let (unit, after) = after.split_once("»*").unwrap();
        let (count, after) = after.split_at(after.find(|it: char| !it.is_ascii_digit()).unwrap_or(after.len()));
        text.extend([before, &repeated(unit, count.parse().unwrap())]);
        rest = after;
    }
    text + rest
}

fn repeated(unit: &str, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(0);
    let numbered = |n: usize| unit.replace("#N#", &n.to_string()).replace("#N+1#", &(n + 1).to_string());
    match unit {
        "#ANY#" => (0..count).map(|_| random.char('\u{10000}'..='\u{effff}')).collect(),
        _ if unit.contains("#N") => (0..count).map(numbered).collect(),
        _ => unit.repeat(count),
    }
}
