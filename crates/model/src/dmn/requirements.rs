//! Which elements require which.

use std::collections::HashMap;

use paraf_expr::feel::Element as Compiled;

use super::element::Element;
use super::reader::Reader;

pub(super) struct Requirements<'a> {
    /// The decisions, business knowledge models and decision services, whose positions here are their numbers.
    pub elements: Vec<Element<'a>>,
    by_id: HashMap<&'a str, (Element<'a>, Option<usize>)>,
    namespace: &'a str,
}

impl<'a> Requirements<'a> {
    pub fn of(reader: &mut Reader, root: Element<'a>) -> Self {
        let (mut elements, mut by_id) = (Vec::new(), HashMap::new());
        for element in root.children().filter(|child| child.is_evaluated() || child.tag() == "inputData") {
            let number = element.is_evaluated().then_some(elements.len());
            elements.extend(number.map(|_| element));
            if by_id.insert(element.key(), (element, number)).is_some() {
                reader.error(element, format!("the id `{}` is already used in this file", element.key()));
            }
        }
        Self { elements, by_id, namespace: root.attribute("namespace").unwrap_or_default() }
    }

    fn find(&self, link: Element) -> Option<(Element<'a>, Option<usize>)> {
        let href = link.attribute("href")?;
        let (namespace, id) = href.rsplit_once('#').unwrap_or(("", href));
        self.by_id.get(id).copied().filter(|_| namespace.is_empty() || namespace == self.namespace)
    }

    pub fn target(&self, link: Element) -> Option<Element<'a>> {
        self.find(link).map(|(element, _)| element)
    }

    pub fn number(&self, reader: &mut Reader, link: Element) -> Option<usize> {
        let number = self.find(link).and_then(|(_, number)| number);
        if number.is_none() {
            let href = link.attribute("href").unwrap_or_default();
            let imported = href.split_once('#').is_some_and(|(file, _)| !file.is_empty() && file != self.namespace);
            let remedy = if imported { "; Paraf does not run imports yet, so move it here" } else { "" };
            reader.error(link, format!("`{href}` names no decision or knowledge model of this file{remedy}"));
        }
        number
    }

    /// Camunda's modeller lets a decision or a knowledge model be only a sketch, and those are passed over.
    pub fn required_by(&self, reader: &mut Reader, element: Element) -> Vec<usize> {
        let links = element.children().filter(|child| child.tag().ends_with("Requirement")).flat_map(Element::children);
        let links = links.filter(|link| matches!(link.tag(), "requiredDecision" | "requiredKnowledge"));
        let links =
            links.filter(|link| link.0.parent().is_some_and(|parent| !parent.has_tag_name("authorityRequirement")));
        let has_logic = |required: Element| {
            required.tag() == "decisionService" || required.logic().or(required.child("encapsulatedLogic")).is_some()
        };
        let numbers = links.filter_map(|link| self.number(reader, link));
        numbers.filter(|&number| has_logic(self.elements[number])).collect()
    }

    /// Takes away the elements that wait for no other, until only cycles and what depends on them are left.
    pub fn refuse_cycles(&self, reader: &mut Reader, compiled: &[Compiled]) {
        let mut waiting: Vec<usize> = compiled.iter().map(|element| element.requires.len()).collect();
        let mut dependents = vec![Vec::new(); compiled.len()];
        for (number, element) in compiled.iter().enumerate() {
            element.requires.iter().for_each(|&required| dependents[required].push(number));
        }
        let mut free: Vec<_> = (0..compiled.len()).filter(|&number| waiting[number] == 0).collect();
        while let Some(number) = free.pop() {
            for &dependent in &dependents[number] {
                waiting[dependent] -= 1;
                free.extend((waiting[dependent] == 0).then_some(dependent));
            }
        }
        // A walk among those that is as long as the file ends within a cycle.
        let next = |&number: &usize| compiled[number].requires.iter().copied().find(|&required| waiting[required] > 0);
        let mut walk = std::iter::successors(waiting.iter().position(|&count| count > 0), next).skip(compiled.len());
        if let (Some(first), Some(second)) = (walk.next(), walk.next()) {
            let message =
                format!("it requires `{}`, and so itself; requirements may not form a cycle", compiled[second].id);
            reader.error(self.elements[first], message);
        }
    }
}
