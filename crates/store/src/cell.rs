//! The three column types that both databases have, and how Rust types map onto them.

use paraf_expr::{Name, Time};
use paraf_kernel::chain::Digest;
use paraf_kernel::{ClaimKey, RootId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Null,
    Int(i64),
    Text(Name),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Text,
    Bytes,
}

pub trait Field: Sized {
    const KIND: Kind;
    /// The type without its `Option`.
    type Plain: Field;

    fn cell(self) -> Cell;
    fn read(cell: Cell) -> Option<Self>;
}

impl Cell {
    /// A null travels as a number.
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Null | Self::Int(_) => Kind::Int,
            Self::Text(_) => Kind::Text,
            Self::Bytes(_) => Kind::Bytes,
        }
    }

    pub(crate) fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// PostgreSQL cannot store it, so neither store takes it.
    pub(crate) fn has_nul(&self) -> bool {
        self.text().is_some_and(|text| text.contains('\0'))
    }

    pub(crate) fn size(&self) -> usize {
        self.text().map(str::len).or(self.bytes().map(<[u8]>::len)).unwrap_or(8)
    }
}

macro_rules! field {
    ($type:ty, $kind:ident, $write:expr, $read:expr) => {
        impl Field for $type {
            const KIND: Kind = Kind::$kind;
            type Plain = Self;

            fn cell(self) -> Cell {
                Cell::$kind($write(self))
            }

            fn read(cell: Cell) -> Option<Self> {
                if let Cell::$kind(value) = cell { $read(value) } else { None }
            }
        }
    };
}

field!(i64, Int, i64::from, Some);
field!(u32, Int, i64::from, |value: i64| value.try_into().ok());
field!(u64, Int, |value: u64| value.try_into().unwrap_or(i64::MAX), |value: i64| value.try_into().ok());
field!(bool, Int, i64::from, |value| Some(value != 0));
field!(RootId, Int, |id: RootId| id.0, |value| Some(RootId(value)));
field!(Time, Int, Time::millis, |value| Some(Time::from_millis(value)));
field!(Name, Text, Name::from, Some);
field!(Vec<u8>, Bytes, Vec::from, Some);
field!(Digest, Bytes, |digest: Digest| digest.0.to_vec(), |bytes: Vec<u8>| bytes.try_into().ok().map(Digest));
field!(ClaimKey, Bytes, |key: ClaimKey| key.0.to_vec(), |bytes: Vec<u8>| bytes.try_into().ok().map(ClaimKey));

impl<T: Field> Field for Option<T> {
    const KIND: Kind = T::KIND;
    type Plain = T;

    fn cell(self) -> Cell {
        self.map_or(Cell::Null, T::cell)
    }

    fn read(cell: Cell) -> Option<Self> {
        if cell == Cell::Null { Some(None) } else { T::read(cell).map(Some) }
    }
}
