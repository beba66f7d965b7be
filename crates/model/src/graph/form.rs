//! Forms. Their expressions stay text until they are used, so that a faulty form stops no process.

use paraf_expr::Name;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Form {
    /// That of a start event. A user task has its own.
    pub key: Option<Name>,
    /// The id of a deployed Camunda Form.
    pub reference: Option<Name>,
    pub binding: Option<Name>,
    pub version: Option<Name>,
    /// The field that stands for the business key, which is not submitted as a variable.
    pub business_key: Option<Name>,
    pub fields: Vec<FormField>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FormField {
    pub id: Name,
    pub label: Option<Name>,
    pub kind: Name,
    pub default: Option<Name>,
    pub date_pattern: Option<Name>,
    /// The id and the name of each of an `enum`'s values.
    pub choices: Vec<(Name, Option<Name>)>,
    /// Each is a name and its `config`.
    pub constraints: Vec<(Name, Name)>,
}
