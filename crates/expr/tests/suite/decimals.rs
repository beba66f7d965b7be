//! Exact decimals.

use paraf_expr::{exact_decimal, exact_product, exact_sum};

#[test]
fn are_never_rounded() {
    crate::check_table(include_str!("tables/decimals.txt"), |row| {
        let result = || match row.split(' ').collect::<Vec<_>>()[..] {
            [left, "+", right] => exact_sum(exact_decimal(left)?, exact_decimal(right)?),
            [left, "*", right] => exact_product(exact_decimal(left)?, exact_decimal(right)?),
            _ => exact_decimal(row),
        };
        result().map(|number| number.to_string()).map_err(|error| error.0)
    });
}
