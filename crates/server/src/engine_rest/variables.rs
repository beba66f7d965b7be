//! Typed variables on the wire.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_engine::expr::{File, Object, check_json, read_json};
use paraf_engine::process::Variables;
use paraf_engine::{Code, Error, Found, Name, Value, VariableView};
use serde::Deserialize;
use serde_json::{Value as Raw, json};

use super::wire;

/// Variables as a request gives them.
#[derive(Default, Deserialize)]
pub(super) struct Given(Option<BTreeMap<Name, Option<Typed>>>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Typed {
    value: Raw,
    r#type: Option<Name>,
    value_info: Option<Box<Info>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Info {
    object_type_name: Option<String>,
    serialization_data_format: Option<String>,
    filename: Option<String>,
    #[serde(alias = "mimeType")]
    mimetype: Option<String>,
    encoding: Option<String>,
    transient: Option<bool>,
}

impl Given {
    pub fn one(name: Name, typed: Typed) -> Self {
        Self(Some([(name, Some(typed))].into()))
    }

    pub fn read(self) -> Result<Variables, Error> {
        let read = |(name, typed): (Name, Option<Typed>)| match typed.unwrap_or_default().read() {
            Ok(value) => Ok((name, value)),
            Err(cause) => Err(Code::InvalidRequest.because(format!("the variable '{name}': {cause}"))),
        };
        self.0.into_iter().flatten().map(read).collect()
    }
}

impl Typed {
    fn read(self) -> Result<Value, String> {
        let transient = self.value_info.as_ref().is_some_and(|info| info.transient == Some(true));
        self.convert().map(|value| if transient { value.transient() } else { value })
    }

    /// A simple value of the wrong JSON type is converted through its text, as in Camunda.
    fn convert(self) -> Result<Value, String> {
        let info = self.value_info.map(|info| *info).unwrap_or_default();
        let Some(kind) = self.r#type else { return Ok(Value::from_json(&self.value)) };
        let kind = kind.to_ascii_lowercase();
        let text = match &self.value {
            Raw::Null if kind != "file" => {
                return KINDS.contains(&kind.as_str()).then_some(Value::Null).ok_or_else(|| unknown(&kind));
            }
            Raw::Null => "",
            Raw::String(text) => text,
            Raw::Bool(truth) if SIMPLE.contains(&kind.as_str()) => {
                if *truth {
                    "true"
                } else {
                    "false"
                }
            }
            Raw::Number(number) if SIMPLE.contains(&kind.as_str()) => number.as_str(),
            _ => return Err(format!("a value of type {kind} must be given as text")),
        };
        let bytes = || BASE64_STANDARD.decode(text).map_err(|error| format!("it is not Base64: {error}"));
        let needed = |field: &str| format!("a value of type {kind} needs valueInfo.{field}");
        if kind == "json" || info.serialization_data_format.as_deref() == Some("application/json") {
            check_json(text.as_bytes()).map_err(|excess| excess.to_string())?;
        }
        Ok(match kind.as_str() {
            "string" => text.into(),
            "boolean" => Value::Boolean(parse(&text.to_ascii_lowercase(), &kind)?),
            "short" => Value::Short(parse(text, &kind)?),
            "integer" => Value::Integer(parse(text, &kind)?),
            "long" => Value::Long(parse(text, &kind)?),
            "double" => Value::Double(parse(text, &kind)?),
            "date" => Value::Date(wire::parse_date(text).map_err(|error| error.message)?),
            "null" => Value::Null,
            "bytes" => Value::Bytes(bytes()?.into()),
            "json" => Value::Json(text.into()),
            "xml" => Value::Xml(text.into()),
            "object" => Value::Object(Arc::new(Object::new(
                info.object_type_name.ok_or_else(|| needed("objectTypeName"))?,
                info.serialization_data_format.ok_or_else(|| needed("serializationDataFormat"))?,
                text.to_owned(),
            ))),
            "file" => Value::File(Arc::new(File {
                name: info.filename.ok_or_else(|| needed("filename"))?,
                media_type: info.mimetype,
                encoding: info.encoding,
                content: bytes()?,
            })),
            _ => return Err(unknown(&kind)),
        })
    }
}

const KINDS: [&str; 13] = [
    "string", "boolean", "short", "integer", "long", "double", "date", "null", "bytes", "json", "xml", "object", "file",
];
const SIMPLE: &[&str] = KINDS.split_at(6).0;

fn unknown(kind: &str) -> String {
    format!("'{kind}' is not one of the types {}", KINDS.join(", "))
}

fn parse<T: FromStr>(text: &str, kind: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("'{text}' is not a value of type {kind}"))
}

/// With `deserialize`, an object that is serialised as JSON is given as that JSON and not as text.
pub(super) fn show(value: &Value, deserialize: bool) -> Raw {
    let object =
        |type_name: &str, format: &str| json!({ "objectTypeName": type_name, "serializationDataFormat": format });
    let collection = |class| {
        (
            if deserialize { value.to_json() } else { value.to_json().to_string().into() },
            object(class, "application/json"),
        )
    };
    let (shown, info) = match value {
        Value::Date(time) => (wire::date(*time).into(), json!({})),
        Value::Bytes(bytes) => (BASE64_STANDARD.encode(bytes).into(), json!({})),
        Value::Json(text) | Value::Xml(text) => (json!(text), json!({})),
        Value::File(file) => {
            (Raw::Null, json!({ "filename": file.name, "mimeType": file.media_type, "encoding": file.encoding }))
        }
        Value::Object(stored) => {
            let content = deserialize.then(|| read_json(&stored.serialized).ok()).flatten();
            (content.unwrap_or_else(|| json!(stored.serialized)), object(&stored.type_name, &stored.format))
        }
        Value::List(_) => collection("java.util.ArrayList"),
        Value::Map(_) => collection("java.util.LinkedHashMap"),
        simple => (simple.to_json(), json!({})),
    };
    Raw::from_iter([("type", value.type_name().into()), ("value", shown), ("valueInfo", info)])
}

pub(super) fn show_all(variables: &Variables, deserialize: bool) -> Raw {
    variables.iter().map(|(name, value)| (name.as_str(), show(value, deserialize))).collect()
}

/// The fields that running and historic variable instances share.
pub(super) fn show_instance(found: &Found<VariableView>, deserialize: bool) -> Raw {
    let scope = found.id.root.with(found.item.scope);
    let shown = json!({
        "id": found.id, "name": found.item.name, "processDefinitionId": found.definition.info.long_id(),
        "processInstanceId": found.instance.id(), "executionId": scope, "activityInstanceId": scope,
        "taskId": found.item.task.map(|task| found.id.root.with(task)),
        "caseInstanceId": null, "caseExecutionId": null, "batchId": null, "errorMessage": null,
        "tenantId": wire::tenant(&found.instance.tenant),
    });
    wire::merged(shown, show(&found.item.value, deserialize))
}
