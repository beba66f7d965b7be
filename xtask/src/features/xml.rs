//! Writes BPMN.

/// An element without its id: its tag with any attributes, and its content.
pub type Element = (String, String);

pub fn element(tag: &str, content: &str) -> Element {
    (tag.to_owned(), content.to_owned())
}

/// A start event and then the elements, one after the other. Their ids are `prefix` with a number from 0.
pub fn sequence(prefix: &str, elements: impl IntoIterator<Item = Element>) -> String {
    let mut xml = format!("<startEvent id='{prefix}0'/>\n");
    for (before, (tag, content)) in elements.into_iter().enumerate() {
        let (name, id) = (tag.split(' ').next().unwrap_or_default(), format!("{prefix}{}", before + 1));
        xml += &format!("<{tag} id='{id}'>{content}</{name}>\n");
        xml += &format!("<sequenceFlow id='to_{id}' sourceRef='{prefix}{before}' targetRef='{id}'/>\n");
    }
    xml
}

/// Its history may be cleaned up as soon as it has ended.
pub fn process(key: &str, content: &str) -> String {
    format!("<process id='{key}' isExecutable='true' camunda:historyTimeToLive='0'>\n{content}</process>\n")
}

pub fn file(content: &str) -> String {
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='bench' \
         xmlns:camunda='http://camunda.org/schema/1.0/bpmn'>\n<signal id='go' name='go'/>\n{content}</definitions>"
    )
}

/// A file with one process, whose elements follow each other.
pub fn simple(key: &str, elements: impl IntoIterator<Item = Element>) -> String {
    file(&process(key, &sequence("e", elements)))
}
