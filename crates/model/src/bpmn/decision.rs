//! Business rule tasks that evaluate a DMN decision.

use paraf_expr::feel::ResultMapper;

use super::reader::Reader;
use super::xml::{Element, Text};
use super::{call, service};
use crate::{DecisionTask, NodeKind};

pub(super) fn read(reader: &mut Reader, task: Element, key: Text) -> Option<NodeKind> {
    let mapper = task.camunda("mapDecisionResult").map_or(Some(ResultMapper::ResultList), |name| mapper(reader, name));
    let decision = call::target(reader, task, "decisionRef", Some(key))?;
    let result_variable = service::result_variable(task).map(Text::name);
    Some(NodeKind::Decision(Box::new(DecisionTask { decision, result_variable, mapper: mapper? })))
}

fn mapper(reader: &mut Reader, name: Text) -> Option<ResultMapper> {
    Some(match name.value {
        "singleEntry" => ResultMapper::SingleEntry,
        "singleResult" => ResultMapper::SingleResult,
        "collectEntries" => ResultMapper::CollectEntries,
        "resultList" => ResultMapper::ResultList,
        other => {
            let known = "`singleEntry`, `singleResult`, `collectEntries` or `resultList`";
            reader.error(name, format!("`{other}` is not a way to map a decision's result; expected {known}"));
            return None;
        }
    })
}
