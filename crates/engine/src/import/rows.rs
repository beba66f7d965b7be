//! What one row of a sheet says.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::{Discriminant, discriminant};

use paraf_expr::Name;
use paraf_kernel::catalog::{Absence, Grant, Money, Parameter, Rate, UserKind};
use paraf_kernel::commands::{Bound, UnitPatch, UserPatch};

use super::cells::{self, DecimalMark, Read};
use super::columns::{Column, Table, plain};
use super::combine::Piece;

const UNLIMITED: &str = "unlimited";
const TOTALS: [&str; 8] = ["total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt", "totaal"];

pub(super) struct Row<'a> {
    pub columns: &'a HashMap<Column, usize>,
    pub cells: &'a [String],
    pub decimal: Option<DecimalMark>,
}

/// The type that each parameter has had so far. `n/a` in a column of thresholds is a fault, and not a text.
#[derive(Default)]
pub(super) struct ParameterTypes(HashMap<Name, Discriminant<Parameter>>);

impl ParameterTypes {
    pub fn agree(&mut self, piece: Piece) -> Read<Piece> {
        if let Piece::Unit(UnitPatch { parameters: Some(Some(parameters)), .. }) = &piece {
            for (name, value) in parameters.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
                if *self.0.entry(name.clone()).or_insert(discriminant(value)) != discriminant(value) {
                    return Err(format!("{name}: the column mixes numbers, texts or booleans, here and above"));
                }
            }
        }
        Ok(piece)
    }
}

impl Row<'_> {
    pub fn read(&self, table: Table) -> Read<Piece> {
        if let Some(cell) = self.columns.values().map(|&n| &self.cells[n]).find(|cell| cells::is_formula_error(cell)) {
            return Err(format!("'{cell}' is a spreadsheet's error, not a value"));
        }
        Ok(match table {
            Table::Users => Piece::User(self.user()?),
            Table::Units => Piece::Unit(self.unit()?),
            Table::Rates => Piece::Rate(Rate {
                from: self.required("from", cells::currency)?,
                to: self.required("to", cells::currency)?,
                rate: self.required("rate", |text| cells::number(text, self.decimal))?,
                since: self.required("since", cells::date)?,
            }),
        })
    }

    fn user(&self) -> Read<UserPatch> {
        Ok(UserPatch {
            permissions: None,
            id: self.required("user", id)?,
            kind: self.parsed("kind", |kind| match kind.to_lowercase().as_str() {
                "person" => Ok(UserKind::Person),
                "service" => Ok(UserKind::Service),
                _ => Err("is neither person nor service".to_owned()),
            })?,
            active: self.parsed("active", cells::boolean)?,
            name: self.patch("name"),
            email: self.patch("email"),
            manager: self.patch("manager"),
            groups: self.list("groups"),
            tenants: self.list("tenants"),
            roles: self.roles()?,
            absent: self.absence()?,
            unstated_bounds: self.unstated_bounds(),
        })
    }

    fn unstated_bounds(&self) -> BTreeMap<Name, BTreeSet<Bound>> {
        let missing: BTreeSet<_> = Bound::ALL.into_iter().filter(|bound| self.cell(bound.name()).is_none()).collect();
        let roles = self.list("role").flatten().filter(|_| !missing.is_empty());
        roles.into_iter().flatten().map(|role| (role, missing.clone())).collect()
    }

    fn roles(&self) -> Read<Option<Option<Vec<Grant>>>> {
        let (scope, commodity, limit) =
            (self.patch("scope").flatten(), self.patch("commodity").flatten(), self.limit()?);
        let roles = self.list("role");
        if self.text("role").is_none() && (scope.is_some() || commodity.is_some() || limit.is_some()) {
            return Err("a scope, commodity or limit needs a role in the same row".to_owned());
        }
        let grant = |role| Grant { role, scope: scope.clone(), limit: limit.clone(), commodity: commodity.clone() };
        Ok(roles.map(|roles| Some(roles.into_iter().flatten().map(grant).collect())))
    }

    fn limit(&self) -> Read<Option<Money>> {
        if self.text("limit").is_some_and(|text| text.eq_ignore_ascii_case(UNLIMITED)) {
            return Ok(None);
        }
        let currency = self.parsed("currency", cells::currency)?;
        match self.parsed("limit", |text| cells::money(text, currency.as_ref(), self.decimal))? {
            None if currency.is_some() && self.text("role").is_some() => {
                Err(format!("there is a currency and no limit; give one, or write `{UNLIMITED}`"))
            }
            limit => Ok(limit),
        }
    }

    fn absence(&self) -> Read<Option<Option<Absence>>> {
        const NAMES: [&str; 3] = ["absent from", "absent until", "substitute"];
        if NAMES.iter().all(|name| self.cell(name).is_none()) {
            return Ok(None);
        }
        if NAMES[..2].iter().any(|name| self.cell(name).is_none()) {
            return Err("an absence needs both the columns `absent from` and `absent until`".to_owned());
        }
        if NAMES.iter().all(|name| self.text(name).is_none()) {
            return Ok(Some(None));
        }
        let (from, until) = (self.required("absent from", cells::date)?, self.required("absent until", cells::date)?);
        Ok(Some(Some(Absence { from, until, substitute: self.patch("substitute").flatten() })))
    }

    fn unit(&self) -> Read<UnitPatch> {
        let parameters = self.columns.iter().filter_map(|(column, &n)| {
            let Column::Parameter(name) = column else { return None };
            let value = Some(&self.cells[n]).filter(|cell| !cell.is_empty());
            let value =
                value.map(|cell| cells::parameter(cell, self.decimal).map_err(|cause| blame(name, cell, &cause)));
            Some(value.transpose().map(|value| (name.clone(), value)))
        });
        Ok(UnitPatch {
            id: self.required("unit", id)?,
            kind: self.patch("kind"),
            name: self.patch("name"),
            parent: self.patch("parent"),
            owner: self.patch("owner"),
            calendar: self.patch("calendar"),
            parameters: Some(Some(parameters.collect::<Read<_>>()?)),
        })
    }

    fn cell(&self, name: &'static str) -> Option<&str> {
        self.columns.get(&Column::Field(name)).map(|&n| self.cells[n].as_str())
    }

    fn text(&self, name: &'static str) -> Option<&str> {
        self.cell(name).filter(|cell| !cell.is_empty())
    }

    /// Without the column a field keeps its value, and a blank cell clears it.
    fn patch(&self, name: &'static str) -> Option<Option<Name>> {
        self.cell(name).map(|_| self.text(name).map(Name::from))
    }

    fn list(&self, name: &'static str) -> Option<Option<Vec<Name>>> {
        let items = self.cell(name)?.split([',', ';', '|', '\n', '\r']).map(str::trim);
        Some(Some(items.filter(|item| !item.is_empty()).map(Name::from).collect()))
    }

    fn parsed<T>(&self, name: &'static str, parse: impl Fn(&str) -> Read<T>) -> Read<Option<T>> {
        self.text(name).map(|text| parse(text).map_err(|cause| blame(name, text, &cause))).transpose()
    }

    fn required<T>(&self, name: &'static str, parse: impl Fn(&str) -> Read<T>) -> Read<T> {
        self.parsed(name, parse)?.ok_or_else(|| format!("{name}: it must be filled in, in every row"))
    }
}

fn id(text: &str) -> Read<Name> {
    if TOTALS.contains(&plain(text).as_str()) {
        return Err("is taken for a row of totals; remove it, or give an entry of that id in YAML".to_owned());
    }
    Ok(text.into())
}

fn blame(column: &str, cell: &str, cause: &str) -> String {
    format!("{column}: '{cell:.60}' {cause}")
}
