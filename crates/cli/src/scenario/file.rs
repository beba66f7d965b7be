//! A scenario file. Its steps are read as they run, so that a fault in one fails only its own scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use paraf_engine::commands::Brief;
use paraf_engine::model::yaml::{self, Yaml};
use paraf_engine::model::{Source, timer};
use paraf_engine::{Name, Time, TimeZone};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{files, settings};

pub struct ScenarioFile {
    path: PathBuf,
    source: Source,
    yaml: Yaml,
    content: Content,
    pub zone: TimeZone,
    pub start: Time,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario file, with org, deploy, start and scenarios")]
struct Content {
    org: Option<Value>,
    deploy: Option<Value>,
    start: String,
    zone: Option<String>,
    #[serde(default)]
    defaults: Submission,
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario, with name and steps")]
pub struct Scenario {
    pub name: String,
    pub steps: Vec<Value>,
}

/// What `submit` says, and the `defaults` that it is laid over.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a mapping such as { id: PO-1 }")]
pub struct Submission {
    pub definition: Option<Name>,
    pub id: Option<Name>,
    pub revision: Option<u64>,
    pub document: Map<String, Value>,
    /// Each file's name, with its text.
    pub attachments: Option<BTreeMap<Name, String>>,
    pub editors: Option<Vec<Name>>,
    pub created_by: Option<Name>,
    pub proposal: Option<Brief>,
}

pub struct Step {
    pub label: String,
    /// Its place in the file, as a JSON pointer.
    pub pointer: String,
    pub value: Value,
}

impl ScenarioFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = files::source(path)?;
        let yaml = yaml::parse(&source).map_err(anyhow::Error::msg)?;
        let content: Content = yaml::read(&source).map_err(anyhow::Error::msg)?;
        ensure!(!content.scenarios.is_empty(), "{}: the file has no scenarios", source.file);
        let fault = |pointer, error: String| anyhow!(source.error(yaml.offset(pointer), None, error));
        let zone = content.zone.as_deref().map_or(Ok(TimeZone::UTC), settings::time_zone);
        let zone = zone.map_err(|error| fault("/zone", error.to_string()))?;
        let start = timer::date(&content.start, &zone).map_err(|error| fault("/start", error.to_string()))?;
        Ok(Self { path: path.to_owned(), source, yaml, content, zone, start })
    }

    pub fn defaults(&self) -> &Submission {
        &self.content.defaults
    }

    pub fn scenarios(&self) -> &[Scenario] {
        &self.content.scenarios
    }

    /// The file's `org` and `deploy`, then the scenario's own steps.
    pub fn steps_of(&self, scenario: usize) -> impl Iterator<Item = Step> {
        let Content { org, deploy, scenarios, .. } = &self.content;
        let setup = [("org", org), ("deploy", deploy)].into_iter().filter_map(|(key, value)| {
            Some(Step { label: "setup".to_owned(), pointer: format!("/{key}"), value: json!({ key: value.as_ref()? }) })
        });
        setup.chain(scenarios[scenario].steps.iter().enumerate().map(move |(index, value)| Step {
            label: format!("step {}", index + 1),
            pointer: format!("/scenarios/{scenario}/steps/{index}"),
            value: value.clone(),
        }))
    }

    /// `file:line` of the value that a JSON pointer names.
    pub fn place(&self, pointer: &str) -> String {
        format!("{}:{}", self.source.file, self.source.error(self.yaml.offset(pointer), None, "").line)
    }

    /// The path of a file that this one names.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name)
    }
}

impl Submission {
    /// A field of the document replaces the default's field whole.
    pub fn over(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            definition: self.definition.or(defaults.definition),
            id: self.id.or(defaults.id),
            revision: self.revision.or(defaults.revision),
            document: defaults.document.into_iter().chain(self.document).collect(),
            attachments: self.attachments.or(defaults.attachments),
            editors: self.editors.or(defaults.editors),
            created_by: self.created_by.or(defaults.created_by),
            proposal: self.proposal.or(defaults.proposal),
        }
    }
}
