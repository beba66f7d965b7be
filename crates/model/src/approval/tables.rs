//! Finds the DMN tables that `rules` names, in the files that are deployed with the definition.

use std::collections::BTreeMap;

use paraf_expr::Name;
use paraf_expr::feel::{Table, Term};
use sha2::{Digest, Sha256};

use super::reader::{Field, unknown};
use crate::{Format, Graph, Severity, compile};

/// A DMN file that a definition names.
#[derive(Clone, Debug)]
pub struct TableFile {
    pub name: Name,
    /// SHA-256.
    pub digest: [u8; 32],
}

/// The decisions of each file that has been read.
#[derive(Default)]
pub(super) struct Tables(BTreeMap<Name, ([u8; 32], Vec<Graph>)>);

impl Tables {
    /// In the order of their names.
    pub fn into_files(self) -> Vec<TableFile> {
        self.0.into_iter().map(|(name, (digest, _))| TableFile { name, digest }).collect()
    }

    /// The table that an entry of `rules` names, and the number of its output column.
    pub fn find(&mut self, entry: &Field) -> Option<(&Table, usize)> {
        entry.mapping(&["dmn", "decision", "output"])?;
        let file = entry.require("dmn", "the name of a DMN file, such as limits.dmn")?;
        let name = file.id()?;
        if !self.0.contains_key(name) {
            self.0.insert(name.into(), read(&file, name)?);
        }
        let graphs = &self.0[name].1;
        let ids: Vec<_> = graphs.iter().map(|graph| &*graph.key).collect();
        let chosen = choose(entry, "decision", &ids)?;
        let decision = graphs[chosen].decision.as_ref()?;
        let element = &decision.file.elements[decision.index];
        let Term::Table(table) = &element.logic else {
            return entry.refuse(format_args!("the decision `{}` is not a table", element.id));
        };
        if !element.requires.is_empty() {
            let advice = "name each table as a rule, and pass one's result to the other";
            return entry.refuse(format_args!("the decision `{}` requires other decisions; {advice}", element.id));
        }
        let outputs: Vec<_> = table.outputs.iter().map(|output| output.name.as_str()).collect();
        Some((table, choose(entry, "output", &outputs)?))
    }
}

fn read(field: &Field, name: &str) -> Option<([u8; 32], Vec<Graph>)> {
    if Format::of(name) != Some(Format::Dmn) {
        return field.expected("the name of a DMN file, such as limits.dmn");
    }
    let Some(content) = field.beside(name) else {
        return field.refuse(format_args!("`{name}` is not there; deploy it together with this definition"));
    };
    let compiled = compile(Format::Dmn, name, &content);
    match compiled.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(error) => field.refuse(format_args!("`{name}` cannot be read: {error}")),
        None if compiled.graphs.is_empty() => field.refuse(format_args!("`{name}` has no decision table")),
        None => Some((Sha256::digest(&content).into(), compiled.graphs)),
    }
}

/// The key can be left out where there is only one to choose from.
fn choose(entry: &Field, key: &'static str, names: &[&str]) -> Option<usize> {
    if names.len() == 1 && entry.get(key).is_none() {
        return Some(0);
    }
    let field = entry.require(key, &format!("one of {}", names.join(", ")))?;
    let name = field.text()?;
    names.iter().position(|known| *known == name).or_else(|| field.refuse(unknown(key, name, names)))
}
