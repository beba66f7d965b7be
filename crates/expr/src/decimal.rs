//! Decimal arithmetic that refuses to round.

use rust_decimal::Decimal;
use winnow::Parser;
use winnow::ascii::digit1;
use winnow::combinator::{opt, preceded};
use winnow::error::EmptyError;
use winnow::token::one_of;

use crate::EvalError;
use crate::error::{fail, quoted};

const RANGE: &str = "a number has at most 28 digits and 28 decimal places";

/// Reads a number in JSON's syntax. One that `Decimal` cannot hold exactly is an error.
pub fn exact_decimal(text: &str) -> Result<Decimal, EvalError> {
    let exponent = preceded(one_of(['e', 'E']), (opt(one_of(['+', '-'])), digit1).take());
    let mut number = (opt('-'), digit1::<_, EmptyError>, opt(preceded('.', digit1)), opt(exponent));
    let Ok((minus, whole, fraction, exponent)) = number.parse(text) else {
        return fail!("{} is not a number; write one as in 1234.56", quoted(text));
    };
    from_digits(minus.is_some(), whole, fraction.unwrap_or(""), exponent.unwrap_or("0"))
        .ok_or_else(|| EvalError(format!("{} cannot be held exactly: {RANGE}", quoted(text))))
}

/// Adds, or fails if the sum would overflow or lose digits.
pub fn exact_sum(left: Decimal, right: Decimal) -> Result<Decimal, EvalError> {
    let (a, b) = (left.normalize(), right.normalize());
    let scale = a.scale().max(b.scale());
    let aligned = |number: Decimal| number.mantissa().checked_mul(10_i128.pow(scale - number.scale()));
    let sum = || fit(aligned(a)?.checked_add(aligned(b)?)?, scale.into(), left.scale().max(right.scale()).into());
    sum().ok_or_else(|| EvalError(format!("the sum of {left} and {right} cannot be held exactly: {RANGE}")))
}

/// Multiplies, or fails if the product would overflow or lose digits.
pub fn exact_product(left: Decimal, right: Decimal) -> Result<Decimal, EvalError> {
    let written = i64::from(left.scale() + right.scale());
    let (mut a, mut b, mut scale) = (left.mantissa(), right.mantissa(), written);
    // A product too wide for 128 bits still fits if it ends in zeros, so cancel those first.
    while a.checked_mul(b).is_none() {
        let Some((x, y)) = [(10, 1), (1, 10), (2, 5), (5, 2)].into_iter().find(|(x, y)| a % x == 0 && b % y == 0)
        else {
            break;
        };
        (a, b, scale) = (a / x, b / y, scale - 1);
    }
    a.checked_mul(b)
        .and_then(|product| fit(product, scale, written))
        .ok_or_else(|| EvalError(format!("the product of {left} and {right} cannot be held exactly: {RANGE}")))
}

fn from_digits(negative: bool, whole: &str, fraction: &str, exponent: &str) -> Option<Decimal> {
    let digits = || whole.bytes().chain(fraction.bytes());
    let zeros = digits().rev().take_while(|&digit| digit == b'0').count();
    let mantissa = digits()
        .take(whole.len() + fraction.len() - zeros)
        .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    let written = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    fit(if negative { -mantissa } else { mantissa }, written - zeros as i64, written)
}

/// `mantissa / 10^scale` if it can be held, padded with zeros to `places` as far as there is room.
fn fit(mut mantissa: i128, mut scale: i64, places: i64) -> Option<Decimal> {
    if mantissa == 0 {
        scale = 0;
    }
    while scale > 0 && mantissa % 10 == 0 {
        (mantissa, scale) = (mantissa / 10, scale - 1);
    }
    if scale < 0 {
        (mantissa, scale) = (mantissa.checked_mul(10_i128.checked_pow((-scale).try_into().ok()?)?)?, 0);
    }
    let mut number = Decimal::try_from_i128_with_scale(mantissa, scale.try_into().ok()?).ok()?;
    number.rescale(places.clamp(scale, Decimal::MAX_SCALE.into()) as u32);
    Some(number)
}
