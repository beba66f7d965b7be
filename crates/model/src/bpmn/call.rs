//! Call activities, and the variables that they and thrown signals pass on.

use paraf_expr::Expression;

use super::reader::Reader;
use super::xml::{Element, Text};
use crate::{Binding, Call, Mapping, NodeKind, Target};

pub(super) fn read(reader: &mut Reader, element: Element) -> Option<NodeKind> {
    if let Some(case) = element.camunda("caseRef") {
        reader.not_yet(case, "CMMN cases (`camunda:caseRef`)");
        return None;
    }
    if let Some(java) = element.camunda("variableMappingClass").or(element.camunda("variableMappingDelegateExpression"))
    {
        reader.not_yet(java, format_args!("variable mappings in Java (`camunda:{}`)", java.label));
    }
    let process = reader.required(element, "calledElement");
    let process = target(reader, element, "calledElement", process);
    let (inputs, outputs) = (mappings(reader, element, "in"), mappings(reader, element, "out"));
    Some(NodeKind::Call(Box::new(Call { process: process?, inputs, outputs })))
}

/// `direction` is `in` or `out`.
pub(super) fn mappings(reader: &mut Reader, element: Element, direction: &str) -> Vec<Mapping> {
    element.extensions(direction).filter_map(|child| mapping(reader, child)).collect()
}

/// `prefix` is how the names of the attributes begin that say which version of `key` is meant.
pub(super) fn target(reader: &mut Reader, element: Element, prefix: &str, key: Option<Text>) -> Option<Target> {
    let (key, binding) = (reader.expression(key), binding(reader, element, prefix));
    let tenant = reader.expression(element.camunda(&format!("{prefix}TenantId")));
    Some(Target { key: key?, binding: binding?, tenant })
}

fn binding(reader: &mut Reader, element: Element, prefix: &str) -> Option<Binding> {
    let Some(binding) = element.camunda(&format!("{prefix}Binding")) else { return Some(Binding::Latest) };
    let mut detail = |suffix| -> Option<Expression> {
        let name = format!("{prefix}{suffix}");
        let text = element.camunda(&name);
        if text.is_none() {
            reader.error(binding, format!("the binding `{}` needs a `camunda:{name}`", binding.value));
        }
        reader.expression(text)
    };
    match binding.value {
        "latest" => Some(Binding::Latest),
        "deployment" => Some(Binding::Deployment),
        "version" => detail("Version").map(Binding::Version),
        "versionTag" => detail("VersionTag").map(Binding::VersionTag),
        other => {
            let known = "`latest`, `deployment`, `version` or `versionTag`";
            reader.warning(binding, format!("the binding `{other}` is read as `latest`; expected {known}"));
            Some(Binding::Latest)
        }
    }
}

fn mapping(reader: &mut Reader, element: Element) -> Option<Mapping> {
    if let Some(key) = element.attribute("businessKey").filter(|_| element.tag() == "in") {
        return reader.expression(key).map(Mapping::BusinessKey);
    }
    let local = reader.flag(element.attribute("local")) == Some(true);
    if element.verbatim("variables") == Some("all") {
        return Some(Mapping::All { local });
    }
    let by_name = element.verbatim("source").is_some();
    let Some(source) = element.attribute(if by_name { "source" } else { "sourceExpression" }) else {
        let choices = "variables=\"all\", or a `source` or `sourceExpression` that is not empty";
        reader.error(element, format!("<camunda:{}> needs {choices}", element.tag()));
        return None;
    };
    let target = reader.required(element, "target")?.name();
    Some(if by_name {
        Mapping::Variable { source: source.name(), target, local }
    } else {
        Mapping::Computed { source: reader.expression(source)?, target, local }
    })
}
