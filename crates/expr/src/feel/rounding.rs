//! Rounding to a number of decimals. The library is right only for none: it rounds 0.012 to 1, and 0 to null.

use dsntk_feel::FeelNumber;

use super::convert::whole;
use super::library::{Given, argument};
use super::{FeelValue, NULL};

/// `None` where the call is not one of these.
pub(super) fn call(function: &str, given: &Given<'_>) -> Option<FeelValue> {
    let round = match function {
        "floor" => FeelNumber::floor,
        "ceiling" => FeelNumber::ceiling,
        "round up" => FeelNumber::round_up,
        "round down" => FeelNumber::round_down,
        "round half up" => FeelNumber::round_half_up,
        "round half down" => FeelNumber::round_half_down,
        _ => return None,
    };
    let (&FeelValue::Number(number), FeelValue::Number(scale), 2) =
        (argument(given, 0, "n"), argument(given, 1, "scale"), given.len())
    else {
        return None;
    };
    let Some(scale @ -6111..=6176) = whole(scale.trunc()) else { return Some(NULL) };
    let unit = FeelNumber::new(1, scale as i32);
    let units = number / unit;
    // So large a count of units has no fraction left, and may have overflowed.
    if units.abs() >= FeelNumber::new(1, -34) {
        return Some(FeelValue::Number(number));
    }
    Some(round(&units, 0).map_or(NULL, |units| FeelValue::Number(units * unit)))
}
