//! The headings of a sheet, and which table they make it.

use paraf_expr::Name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Table {
    Users,
    Units,
    Rates,
}

/// A column by its name in [`Table::columns`], or a unit's parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Column {
    Field(&'static str),
    Parameter(Name),
}

const SYNONYMS: [(&str, &str); 12] = [
    ("userid", "user"),
    ("unitid", "unit"),
    ("fullname", "name"),
    ("emailaddress", "email"),
    ("managerid", "manager"),
    ("parentid", "parent"),
    ("ownerid", "owner"),
    ("group", "groups"),
    ("roles", "role"),
    ("tenant", "tenants"),
    ("approvallimit", "limit"),
    ("validfrom", "since"),
];

impl Table {
    const ALL: [Self; 3] = [Self::Users, Self::Units, Self::Rates];

    pub fn name(self) -> &'static str {
        match self {
            Self::Users => "users",
            Self::Units => "units",
            Self::Rates => "rates",
        }
    }

    #[rustfmt::skip]
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Users => &[
                "user", "kind", "active", "name", "email", "manager", "groups", "tenants",
                "role", "scope", "limit", "currency", "commodity", "absent from", "absent until", "substitute",
            ],
            Self::Units => &["unit", "kind", "name", "parent", "owner", "calendar"],
            Self::Rates => &["from", "to", "rate", "since"],
        }
    }

    pub fn required(self) -> &'static [&'static str] {
        if self == Self::Rates { self.columns() } else { &self.columns()[..1] }
    }

    /// Letter case, spaces and punctuation do not count.
    pub fn column(self, heading: &str) -> Option<Column> {
        if let Some((prefix, name)) = heading.split_once([':', '.'])
            && matches!(plain(prefix).as_str(), "parameter" | "parameters")
        {
            return (self == Self::Units).then(|| Column::Parameter(name.trim().into()));
        }
        let plain = plain(heading);
        let name = SYNONYMS.iter().find(|(synonym, _)| *synonym == plain).map_or(plain.as_str(), |(_, name)| name);
        let name = if name == "id" && self != Self::Rates { self.columns()[0] } else { name };
        self.columns().iter().find(|known| known.replace(' ', "") == name).map(|known| Column::Field(known))
    }

    /// The tables that know most of these headings, and how many that is.
    pub fn closest(headings: &[&str]) -> (usize, Vec<Self>) {
        let known = |table: Self| headings.iter().filter(|heading| table.column(heading).is_some()).count();
        let most = Self::ALL.map(known).into_iter().max().unwrap_or(0);
        (most, Self::ALL.into_iter().filter(|&table| known(table) == most).collect())
    }
}

pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
