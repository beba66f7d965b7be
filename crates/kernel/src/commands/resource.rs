//! The files of a deployment, and what they compile to.

use std::sync::Arc;

use paraf_expr::Name;
use paraf_model::{Diagnostic, Format, Graph, Severity};
use serde::Serialize;

use crate::chain::Digest;
use crate::{Code, Error};

#[derive(Clone)]
pub struct File {
    pub name: Name,
    pub content: Arc<[u8]>,
    /// Without one the file is only stored, as forms and images are.
    pub format: Option<Format>,
}

/// A file with what it compiles to. It is compiled once, before the command, which may run several times.
#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    pub(super) name: Name,
    checksum: Digest,
    #[serde(skip)]
    pub(super) content: Arc<[u8]>,
    #[serde(skip)]
    graphs: Vec<Arc<Graph>>,
    #[serde(skip)]
    diagnostics: Vec<Diagnostic>,
}

impl File {
    /// A file whose name tells its format.
    pub fn new(name: &str, content: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), content: content.into(), format: Format::of(name) }
    }

    /// The file that this one means by a name. Uploads often lose their folders, so the last part can be enough.
    pub fn find<'a>(&self, name: &str, among: &'a [Self]) -> Option<&'a Self> {
        fn last(path: &str) -> &str {
            path.rsplit(['/', '\\']).next().unwrap_or(path)
        }
        let folder = &self.name[..self.name.len() - last(&self.name).len()];
        let alike: Vec<_> = among.iter().filter(|file| last(&file.name) == last(name)).collect();
        match alike[..] {
            [only] => Some(only),
            _ => alike.into_iter().find(|file| file.name.strip_prefix(folder) == Some(name)),
        }
    }
}

impl Resource {
    /// `others` are the files that are deployed with it.
    pub fn compile(file: &File, others: &[File]) -> Self {
        let beside = |name: &str| file.find(name, others).map(|found| found.content.clone());
        let compiled = file.format.map(|format| paraf_model::compile_with(format, &file.name, &file.content, &beside));
        let (graphs, diagnostics) =
            compiled.map(|compiled| (compiled.graphs, compiled.diagnostics)).unwrap_or_default();
        let tables = graphs.iter().flat_map(|graph| &graph.approval).flat_map(|approval| &approval.tables);
        let digests = [Digest::of(&file.content)].into_iter().chain(tables.map(|table| Digest(table.digest)));
        Self {
            name: file.name.clone(),
            checksum: checksum_of(digests),
            content: file.content.clone(),
            graphs: graphs.into_iter().map(Arc::new).collect(),
            diagnostics,
        }
    }

    pub fn compile_all(files: &[File]) -> Vec<Self> {
        files.iter().map(|file| Self::compile(file, files)).collect()
    }

    pub fn checksum(&self) -> Digest {
        self.checksum
    }

    pub fn graphs(&self) -> &[Arc<Graph>] {
        &self.graphs
    }
}

/// A definition's checksum, from the digests of its file and of the tables that are part of that version.
pub fn checksum_of(files: impl IntoIterator<Item = Digest>) -> Digest {
    let digests: Vec<_> = files.into_iter().map(|digest| digest.0).collect();
    if let [own] = digests[..] { Digest(own) } else { Digest::of(&digests.concat()) }
}

/// Refuses files that have errors, and else gives their warnings.
pub(super) fn warnings(resources: &[Resource]) -> Result<Vec<Diagnostic>, Error> {
    let diagnostics: Vec<_> = resources.iter().flat_map(|resource| resource.diagnostics.clone()).collect();
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let errors: Vec<_> = errors.map(ToString::to_string).collect();
    if errors.is_empty() {
        return Ok(diagnostics);
    }
    Err(Error { diagnostics, ..Code::InvalidDefinition.because(errors.join("\n")) })
}
