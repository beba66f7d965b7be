//! Limits on XML, for model files and for values alike.

use std::collections::HashSet;

use crate::SyntaxError;

const MAX_ELEMENTS: usize = 500_000;
const MAX_ATTRIBUTES: usize = 1000;
const MAX_PREFIXES: usize = 200;

/// The parser's memory grows with the elements and its work with the square of the other counts, so they are taken
/// before it runs.
pub fn check_xml_breadth(text: &str) -> Result<(), SyntaxError> {
    let mut prefixes = HashSet::new();
    let (mut offset, mut elements) = (0, 0);
    for tag in text.split('<') {
        elements += usize::from(offset > 0 && !tag.starts_with(['/', '?']));
        if elements > MAX_ELEMENTS {
            return Err(SyntaxError::new(offset, format!("the XML may have at most {MAX_ELEMENTS} elements")));
        }
        for (index, name) in attribute_names(tag).enumerate() {
            prefixes.extend(name.strip_prefix("xmlns:"));
            let message = if index == MAX_ATTRIBUTES {
                format!("an element may have at most {MAX_ATTRIBUTES} attributes")
            } else if prefixes.len() > MAX_PREFIXES {
                format!("the XML may declare at most {MAX_PREFIXES} namespace prefixes")
            } else {
                continue;
            };
            return Err(SyntaxError::new(offset, message));
        }
        offset += tag.len() + 1;
    }
    Ok(())
}

/// `tag` is what follows a `<`. Namespace declarations are among the names.
pub(crate) fn attribute_names(mut tag: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (before, rest) = tag.split_at(tag.find(['"', '\'', '>'])?);
        let quote = rest.chars().next().filter(|&character| character != '>')?;
        tag = rest[1..].split_once(quote)?.1;
        before.trim_end().strip_suffix('=')?.split_whitespace().next_back()
    })
}
