//! SQL text with its parameters.

use crate::cell::{Cell, Field, Kind};

/// Text with a `?` for each parameter. A list's `?` stands for the operator too, which the dialects spell differently.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sql {
    pub text: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Parameter {
    One(Cell),
    List(Kind, Vec<Cell>),
    /// A table `list` of texts, with the one column `value`.
    Table(Vec<Cell>),
}

impl Parameter {
    pub fn one(&self) -> Option<&Cell> {
        if let Self::One(cell) = self { Some(cell) } else { None }
    }
}

impl Sql {
    pub fn new(text: impl Into<String>, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self { text: text.into(), parameters: cells.into_iter().map(Parameter::One).collect() }
    }

    pub fn then(mut self, other: Self) -> Self {
        self.text += &other.text;
        self.parameters.extend(other.parameters);
        self
    }

    /// Compares what stands before it with a list.
    pub fn then_among<T: Field>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        self.parameters.push(Parameter::List(T::KIND, values.into_iter().map(T::cell).collect()));
        self.then_text(" ?")
    }

    pub fn then_table(mut self, texts: Vec<Cell>) -> Self {
        self.parameters.push(Parameter::Table(texts));
        self.then_text("?")
    }

    pub fn then_text(mut self, text: &str) -> Self {
        self.text += text;
        self
    }

    /// The text with each `?` as the dialect writes a parameter of that number.
    pub fn render(&self, placeholder: impl Fn(usize, &Parameter) -> String) -> String {
        let mut pieces = self.text.split('?');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (index, (piece, parameter)) in pieces.zip(&self.parameters).enumerate() {
            text.extend([&placeholder(index + 1, parameter), piece]);
        }
        text
    }

    /// Whether the two differ in nothing but single values.
    pub fn is_like(&self, other: &Self) -> bool {
        let alike = |pair: (&Parameter, &Parameter)| match pair {
            (Parameter::One(one), Parameter::One(other)) => Cell::kind(one) == Cell::kind(other),
            (one, other) => Parameter::eq(one, other),
        };
        self.text == other.text && self.parameters.iter().zip(&other.parameters).all(alike)
    }

    pub fn has_nul(&self) -> bool {
        self.parameters.iter().any(|parameter| match parameter {
            Parameter::One(cell) => cell.has_nul(),
            Parameter::List(_, cells) | Parameter::Table(cells) => cells.iter().any(Cell::has_nul),
        })
    }
}
