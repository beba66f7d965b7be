//! The elements and additions that would change how a process runs, and that Paraf does not run yet.

use super::reader::Reader;
use super::xml::Element;

const ELEMENTS: &[&str] = &[
    "adHocSubProcess",
    "callActivity",
    "complexGateway",
    "eventBasedGateway",
    "inclusiveGateway",
    "scriptTask",
    "subProcess",
    "transaction",
];

const EXTENSIONS: &[&str] = &["connector", "errorEventDefinition", "executionListener", "inputOutput", "taskListener"];

pub(super) fn refuse_element(reader: &mut Reader, element: Element) {
    let tag = element.tag();
    if ELEMENTS.contains(&tag) {
        reader.not_yet(element, format_args!("<{tag}>"));
    } else {
        reader.error(element, format!("<{tag}> is not an element of an executable process; check its spelling"));
    }
}

/// Checks a process, a node, a flow or an event definition.
pub(super) fn refuse_additions(reader: &mut Reader, element: Element) {
    for extension in element.extensions().filter(|extension| EXTENSIONS.contains(&extension.tag())) {
        // Modellers leave an empty mapping behind when its last parameter is removed.
        if extension.tag() != "inputOutput" || extension.camunda_children().next().is_some() {
            reader.not_yet(extension, format_args!("<camunda:{}>", extension.tag()));
        }
    }
    if let Some(characteristics) = element.child("multiInstanceLoopCharacteristics") {
        reader.not_yet(characteristics, "multi-instance activities");
    }
    if let Some(characteristics) = element.child("standardLoopCharacteristics") {
        reader.warning(characteristics, "a loop marker has no effect: the activity runs once, as in Camunda");
    }
    if reader.flag(element.attribute("isForCompensation")) == Some(true) {
        reader.not_yet(element, "compensation handlers");
    }
}
