//! A decision table as a rule: as exact and as strict as any other, and an error where no row matches.

use super::Datum;
use super::evaluate::{Evaluator, Frame};
use super::term::Term;
use crate::error::{Evaluated, fail};
use crate::{EvalError, Name};

#[derive(Debug)]
pub(super) struct Table {
    pub name: Name,
    pub hits: Hits,
    /// The rows see their values as further parameters.
    pub inputs: Vec<Term>,
    pub rows: Vec<Row>,
    pub default: Option<Term>,
}

#[derive(Debug)]
pub(super) struct Row {
    pub id: Name,
    pub condition: Term,
    pub output: Term,
}

/// What several matching rows mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hits {
    /// An error.
    Unique,
    First,
    /// An error unless they agree.
    Agreeing,
    All,
}

impl Table {
    pub fn gives_list(&self) -> bool {
        self.hits == Hits::All
    }
}

impl Evaluator<'_> {
    pub fn table(&mut self, table: &Table, frame: &mut Frame) -> Evaluated<Datum> {
        let inputs = self.each(&table.inputs, frame)?;
        let mut frame = [&frame[..], &inputs].concat();
        let mut matched = self.matching(table, &mut frame)?;
        if let (true, Some(default)) = (matched.is_empty(), &table.default) {
            matched.push(("default", self.present(default, &mut frame)?));
        }
        let name = &table.name;
        let Some(((first, output), others)) = matched.split_first() else {
            return fail!("no row of the table {name} matches");
        };
        let rival = others.iter().find(|(_, other)| table.hits == Hits::Unique || other != output);
        if let (Some((other, _)), Hits::Unique | Hits::Agreeing) = (rival, table.hits) {
            return fail!("the rows '{first}' and '{other}' of the table {name} both match");
        }
        let mut result = output.clone();
        if table.gives_list() {
            let mut items = Vec::new();
            matched.iter().try_for_each(|(_, output)| self.splice(output.clone(), &mut items))?;
            result = Datum::List(items.into());
        }
        let rows = || matched.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ");
        self.note(|| format!("{name} (row {})", rows()).into(), &result);
        Ok(result)
    }

    fn matching<'t>(&mut self, table: &'t Table, frame: &mut Frame) -> Evaluated<Vec<(&'t str, Datum)>> {
        let mut matched = Vec::new();
        for row in &table.rows {
            let within = |error| EvalError(format!("in the row '{}' of {}: {error}", row.id, table.name));
            if self.evaluate(&row.condition, frame).and_then(|holds| holds.boolean()).map_err(within)? {
                matched.push((row.id.as_str(), self.present(&row.output, frame).map_err(within)?));
                if table.hits == Hits::First {
                    break;
                }
            }
        }
        Ok(matched)
    }
}
