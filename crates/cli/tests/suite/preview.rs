//! `paraf preview` and `paraf schema`.

use crate::program::{Folder, assert_says, example, exits_with};

const ORDER: &str = "{ total: 60000.10, currency: EUR, vendor: V-1, costCenter: CC-100 }";
const APPROVERS: &str = include_str!("../../../model/tests/data/approvers.dmn");

fn preview(status: i32, definition: &str, document: &str, more: &[&str]) -> String {
    let org = example("org.yaml");
    let files =
        [("in/po.yaml", definition), ("in/approvers.dmn", APPROVERS), ("org.yaml", &org), ("order.yaml", document)];
    let folder = Folder::with(&files);
    let mut command = folder.paraf(&["preview", "in/po.yaml", "order.yaml", "--org", "org.yaml", "--as", "buyer"]);
    exits_with(status, command.args(["--at", "2027-03-01T09:00:00Z"]).args(more))
}

#[test]
fn a_route_is_explained() {
    let expected = "\
PO_APPROVAL, submitted by buyer, CC-100, 60000.10 EUR

SUPERVISOR applies
  candidates  manager(requester)
  may decide  supervisor

BUDGET applies
  candidates  owner(document.costCenter)
  may decide  budget-owner

FINANCE applies
  guard       amountIn('EUR') > 10000 is true
                amountIn('EUR') = 60000.10
  candidates  role('finance')
  may decide  finance-director, as finance in HQ up to 500000 EUR
  may not     finance: the limit of finance does not cover the document's amount (OVER_AUTHORITY_LIMIT)
  due         Mon 2027-03-01 17:00 +00:00
";
    assert_eq!(preview(0, &(example("purchase-order.yaml") + "    dueInHours: 8\n"), ORDER, &[]), expected);
}

#[test]
fn a_block_or_a_refusal_is_a_failure() {
    let definition = example("purchase-order.yaml");
    let output = preview(1, &definition, ORDER, &["--editor", "budget-owner"]);
    assert_says(&output, &["(EDITOR_CANNOT_APPROVE)", "BLOCKS", "(NO_ELIGIBLE_APPROVER)"]);
    assert_says(&preview(1, &definition, &ORDER.replace("EUR", "JPY"), &[]), &["refused with NO_RATE"]);
    assert_says(
        &preview(1, &definition.replace("> 10000", "> 'a'"), ORDER, &[]),
        &["in/po.yaml:30:", "cannot be compared"],
    );
}

#[test]
fn tables_are_found_beside_the_definition() {
    let rules = "rules: { 'review(amount, category)': { dmn: approvers.dmn, output: review } }\n";
    let definition =
        example("purchase-order.yaml").replace("amountIn('EUR') > 10000", "review(document.total, 'OPEX')") + rules;
    let output = preview(0, &definition, &ORDER.replace("60000.10", "1000"), &[]);
    assert_says(&output, &["FINANCE is passed over", "review (row small) = false"]);
    assert_says(&preview(1, &definition, ORDER, &[]), &["no row of the table review matches"]);

    let folder = Folder::with(&[("in/po.yaml", &definition), ("in/approvers.dmn", APPROVERS)]);
    exits_with(0, &mut folder.paraf(&["check", "in/po.yaml"]));
}

#[test]
fn the_schema_is_printed() {
    let printed = exits_with(0, &mut Folder::with(&[]).paraf(&["schema"]));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap()["required"][0], "code");
}
