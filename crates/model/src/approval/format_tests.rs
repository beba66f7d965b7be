//! Keeps the JSON Schema for editors in step with the reader. It lies here because it watches the reader at work.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{FORMAT_SCHEMA, Reader, definition};
use crate::{Source, yaml};

const EVERY_KEY: &str = include_str!("../../tests/data/every-key.yaml");
const APPROVERS: &[u8] = include_bytes!("../../tests/data/approvers.dmn");

fn schema() -> Value {
    serde_json::from_str(FORMAT_SCHEMA).unwrap()
}

/// The value and all that is within it.
fn within(value: &Value) -> Vec<&Value> {
    let children = value.as_object().into_iter().flat_map(|entries| entries.values());
    [value].into_iter().chain(children.chain(value.as_array().into_iter().flatten()).flat_map(within)).collect()
}

#[test]
fn the_schema_has_the_mappings_and_keys_of_the_reader() {
    let source = Source::decode("every-key.yaml", EVERY_KEY.as_bytes()).unwrap();
    let yaml = yaml::parse(&source).unwrap();
    let reader = Reader::new(&source, &yaml, &|_| Some(APPROVERS.into()));
    definition(&reader.root());
    let known = reader.mappings.take();
    assert!(!reader.has_errors(), "{:#?}", reader.into_diagnostics());

    let schema = schema();
    let mappings: Vec<_> = within(&schema).into_iter().filter_map(|part| part["properties"].as_object()).collect();
    let described: BTreeSet<BTreeSet<_>> = mappings.iter().map(|keys| keys.keys().cloned().collect()).collect();
    assert_eq!(Vec::from_iter(known.symmetric_difference(&described)), Vec::<&BTreeSet<_>>::new());

    // A key that the sample left out could hide a mapping of its own.
    let used: BTreeSet<_> =
        within(yaml.value()).into_iter().filter_map(Value::as_object).flat_map(|m| m.keys()).collect();
    for (key, property) in mappings.into_iter().flatten() {
        assert!(used.contains(key), "every-key.yaml does not use `{key}`");
        assert!(property["description"].is_string(), "`{key}` has no description");
    }
}

#[test]
fn the_definitions_of_the_examples_and_scenarios_validate() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pending = ["../../examples", "../cli/tests/scenarios", "tests/data"].map(|path| root.join(path)).to_vec();
    let mut checked = 0;
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        let source = std::fs::read(&path).ok().and_then(|bytes| Source::decode("file", &bytes).ok());
        let Some(yaml) = source.and_then(|source| yaml::parse(&source).ok()) else { continue };
        if yaml.value().get("nodes").is_some() {
            let faults: Vec<_> = validator.iter_errors(yaml.value()).map(|error| error.to_string()).collect();
            assert!(faults.is_empty(), "{}: {faults:#?}", path.display());
            checked += 1;
        }
    }
    assert!(checked >= 10, "only {checked} definitions were found");
}

#[test]
fn the_schema_notices_slips() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    for (right, wrong) in
        [("workloadLimit", "workload"), ("topic: match", ""), ("count: 2", "count: 0"), ("P30D", "30")]
    {
        let source = Source::decode("slip.yaml", EVERY_KEY.replace(right, wrong).as_bytes()).unwrap();
        assert!(!validator.is_valid(yaml::parse(&source).unwrap().value()), "{wrong}");
    }
}
