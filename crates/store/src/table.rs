//! Describes a table once, for its row type, its typed columns and each driver's statements.

use crate::cell::{Cell, Kind};

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    /// The key's columns come first.
    pub columns: &'static [(&'static str, Kind)],
    pub key_length: usize,
}

pub trait Row: Sized + Send + 'static {
    const TABLE: &'static Table;

    fn cells(self) -> Vec<Cell>;
    fn read(cells: Vec<Cell>) -> Option<Self>;

    fn key(&self) -> Vec<Cell>
    where
        Self: Clone,
    {
        self.clone().cells().into_iter().take(Self::TABLE.key_length).collect()
    }
}

/// What is done to a table. The order is that in which a driver may run them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    Insert,
    Update,
    Delete,
    /// Deletes all rows with a given first column.
    Purge,
    /// Overwrites the value with the key, in all claims with a given last column.
    Forget,
}

impl Table {
    /// The columns for which an action has values.
    pub fn given(&self, action: Action) -> &'static [(&'static str, Kind)] {
        match action {
            Action::Insert | Action::Update => self.columns,
            Action::Delete | Action::Purge | Action::Forget => self.matched(action),
        }
    }

    /// The columns by which an action finds its rows.
    pub fn matched(&self, action: Action) -> &'static [(&'static str, Kind)] {
        match action {
            Action::Purge => &self.columns[..1],
            Action::Forget => &self.columns[self.columns.len() - 1..],
            _ => &self.columns[..self.key_length],
        }
    }

    pub fn column_list(&self, prefix: &str) -> String {
        let mut list = String::new();
        for (name, _) in self.columns {
            list.extend([if list.is_empty() { "" } else { ", " }, prefix, name]);
        }
        list
    }

    /// The SET list of an update of `t`, where `new` gives the SQL for a column's new value. A lease is not the
    /// kernel's to know, so it stands until the work fails. Even then an external task keeps its worker's id.
    /// A reservation of a dispatch ends with any change to it.
    pub fn assignments(&self, new: impl Fn(&str) -> String) -> String {
        let assignment = |&(name, _): &(&str, Kind)| match name {
            "wakes" => "wakes = t.wakes".to_owned(),
            "holder" if self.name == "external_tasks" => "holder = t.holder".to_owned(),
            "holder" | "available_at" if self.name != "dispatches" => format!(
                "{name} = CASE WHEN t.holder IS NOT NULL AND t.failures = {} THEN t.{name} ELSE {} END",
                new("failures"),
                new(name)
            ),
            _ => format!("{name} = {}", new(name)),
        };
        self.columns[self.key_length..].iter().map(assignment).collect::<Vec<_>>().join(", ")
    }
}

macro_rules! table {
    ($(#[$doc:meta])* $row:ident in $name:literal, key $key_length:literal { $($column:ident: $type:ty),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $row {
            $(pub $column: $type),+
        }

        impl $crate::Row for $row {
            const TABLE: &'static $crate::table::Table = &$crate::table::Table {
                name: $name,
                columns: &[$((stringify!($column), <$type as $crate::Field>::KIND)),+],
                key_length: $key_length,
            };

            fn cells(self) -> Vec<$crate::Cell> {
                vec![$($crate::Field::cell(self.$column)),+]
            }

            fn read(cells: Vec<$crate::Cell>) -> Option<Self> {
                let mut cells = cells.into_iter();
                Some(Self { $($column: $crate::Field::read(cells.next()?)?),+ })
            }
        }

        impl $row {
            $(pub fn $column() -> $crate::Column<Self, <$type as $crate::Field>::Plain> {
                $crate::Column::named(concat!($name, ".", stringify!($column)))
            })+
        }
    };
}

pub(crate) use table;
