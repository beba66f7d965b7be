//! Numbers, amounts, dates and booleans as spreadsheets write them. What can be read in two ways is refused.

use std::str::FromStr;

use jiff::civil::Date;
use paraf_expr::{Name, exact_decimal};
use paraf_kernel::catalog::{Money, Parameter};
use rust_decimal::Decimal;

/// An error is the rest of a sentence about the cell.
pub(super) type Read<T> = Result<T, String>;

/// What groups thousands under either decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// As Excel writes them in English, German, Dutch, French and Spanish.
const TRUE_AND_FALSE: [[&str; 2]; 5] =
    [["true", "false"], ["wahr", "falsch"], ["waar", "onwaar"], ["vrai", "faux"], ["verdadero", "falso"]];
const YES_AND_NO: [[&str; 2]; 7] =
    [["yes", "no"], ["y", "n"], ["t", "f"], ["1", "0"], ["ja", "nein"], ["oui", "non"], ["active", "inactive"]];
const WITH_MONTH_NAMES: [&str; 7] =
    ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Read<Self> {
        match text {
            "point" => Ok(Self::Point),
            "comma" => Ok(Self::Comma),
            _ => Err("the decimal mark is `point` or `comma`".to_owned()),
        }
    }
}

impl DecimalMark {
    /// The number in plain digits, if it is well formed under this mark.
    fn plain(self, text: &str) -> Option<String> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, text) =
            text.strip_prefix(['-', '−']).map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
        let (whole, fraction) = text.split_once(mark).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
        let whole = if whole.is_empty() && fraction.is_some() { "0" } else { whole };
        let separator = whole.chars().find(|character| *character == other || SPACERS.contains(character));
        let groups: Vec<_> = whole.split(separator.unwrap_or(other)).collect();
        // India groups by two above the thousands.
        let grouped = match &groups[..] {
            [first, middle @ .., last] => {
                let even = [2, 3].iter().any(|&size| first.len() <= size && middle.iter().all(|it| it.len() == size));
                even && last.len() == 3 && !first.starts_with('0')
            }
            _ => true,
        };
        let is_digits = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let fraction_text = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
        (grouped && groups.iter().chain(&fraction).all(is_digits))
            .then(|| format!("{sign}{}{fraction_text}", groups.concat()))
    }
}

fn readings(text: &str, mark: Option<DecimalMark>) -> Vec<String> {
    let marks = [DecimalMark::Point, DecimalMark::Comma].into_iter().filter(|&it| mark.is_none_or(|mark| mark == it));
    let mut readings: Vec<_> = marks.filter_map(|mark| mark.plain(text)).collect();
    readings.dedup();
    readings
}

pub(super) fn number(text: &str, mark: Option<DecimalMark>) -> Read<Decimal> {
    match &readings(text, mark)[..] {
        [only] => exact_decimal(only).map_err(|_| "has more than 28 digits".to_owned()),
        [one, other] => Err(format!("may be {one} or {other}; say which with decimal (--decimal) point or comma")),
        _ if is_scientific(text) => {
            Err("may have lost digits; format the column as a number and save again".to_owned())
        }
        _ if !readings(text, None).is_empty() => Err("does not have the decimal mark that was named".to_owned()),
        _ => Err("is not a number, such as 1250.00".to_owned()),
    }
}

fn is_scientific(text: &str) -> bool {
    let signed = text.split_once(['e', 'E']).filter(|(_, exponent)| exponent.starts_with(['+', '-']));
    signed.is_some_and(|(digits, exponent)| [digits, exponent].iter().all(|part| !readings(part, None).is_empty()))
}

/// The currency stands before or after the number, or in a column of its own.
pub(super) fn money(text: &str, column: Option<&Name>, mark: Option<DecimalMark>) -> Read<Money> {
    let is_label = |character: char| !character.is_ascii_digit() && !".,+-−".contains(character);
    let digits = text.trim_matches(is_label);
    let label = text.split_once(digits).map(|(before, after)| [before.trim(), after.trim()]);
    let amount = number(digits, mark)?;
    let currency = match (label.unwrap_or_default(), column) {
        (["", ""], None) => return Err("needs a currency, in the cell or in the column `currency`".to_owned()),
        (["", ""], Some(column)) => column.clone(),
        (["$", ""] | ["", "$"], Some(column)) if column.ends_with('D') => column.clone(),
        ([label, ""] | ["", label], _) => {
            currency(label).map_err(|cause| format!("has '{label:.20}', which {cause}"))?
        }
        _ => return Err("is not an amount, such as 1250.00 EUR".to_owned()),
    };
    match column.filter(|column| **column != currency) {
        Some(column) => Err(format!("is not in {column}, as the column `currency` says")),
        None => Ok(Money { amount, currency }),
    }
}

pub(super) fn currency(text: &str) -> Read<Name> {
    match text {
        "€" => Ok("EUR".into()),
        "£" => Ok("GBP".into()),
        "Rp" => Ok("IDR".into()),
        // `Mio` and `mln` are not currencies, and would make a limit a millionth of what was meant.
        _ if text.len() == 3
            && (text.bytes().all(|byte| byte.is_ascii_alphabetic()))
            && !["mio", "mln", "mil", "mrd"].contains(&text.to_lowercase().as_str()) =>
        {
            Ok(text.to_uppercase().into())
        }
        _ => Err("is not a currency's code of three letters, such as EUR".to_owned()),
    }
}

fn one_of(text: &str, pairs: &[[&str; 2]]) -> Option<bool> {
    pairs.iter().find_map(|pair| pair.iter().position(|word| word.eq_ignore_ascii_case(text))).map(|n| n == 0)
}

pub(super) fn boolean(text: &str) -> Read<bool> {
    one_of(text, &TRUE_AND_FALSE).or(one_of(text, &YES_AND_NO)).ok_or_else(|| "is neither true nor false".to_owned())
}

/// Digits after a leading zero are a code, as they are in YAML.
pub(super) fn parameter(text: &str, mark: Option<DecimalMark>) -> Read<Parameter> {
    let is_code = text.strip_prefix('0').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    if !is_code && (is_scientific(text) || !readings(text, None).is_empty()) {
        return number(text, mark).map(Parameter::Number);
    }
    Ok(one_of(text, &TRUE_AND_FALSE).map_or_else(|| Parameter::Text(text.into()), Parameter::Boolean))
}

pub(super) fn date(text: &str) -> Read<Date> {
    let midnights = [" 00:00:00", "T00:00:00", "T00:00:00Z", " 00:00", " 0:00", " 12:00:00 AM"];
    let text = midnights.iter().find_map(|midnight| text.strip_suffix(midnight)).unwrap_or(text);
    let numeric =
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"];
    let read = numeric.iter().chain(&WITH_MONTH_NAMES).filter_map(|format| Date::strptime(format, text).ok());
    // A year of two digits would be read as it stands.
    let mut days: Vec<_> = read.filter(|day| (1900..2200).contains(&day.year())).collect();
    days.dedup();
    match days[..] {
        [day] => Ok(day),
        [one, other, ..] => Err(format!("may be {one} or {other}; write it in that form")),
        [] => Err("is not a date, such as 2027-03-31".to_owned()),
    }
}

pub(super) fn is_formula_error(text: &str) -> bool {
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#NV"].contains(&text)
}
