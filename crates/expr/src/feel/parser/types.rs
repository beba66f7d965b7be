//! Types, as they follow `instance of` or a parameter's name.

use super::Parser;
use crate::SyntaxError;
use crate::feel::Type;
use crate::feel::scanner::Parsed;

impl Parser<'_> {
    pub(super) fn kind(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let (name, offset) = (parser.text.name()?, parser.text.offset);
            let generic = matches!(name.as_str(), "list" | "range" | "context" | "function") && parser.text.eat("<");
            match name.as_str() {
                "list" | "range" if generic => {
                    let item = parser.kind()?.into();
                    parser.text.expect(">")?;
                    Ok(if name.as_str() == "list" { Type::List(item) } else { Type::Range(item) })
                }
                "context" if generic => {
                    let entries = parser.enclosed(">", |parser| {
                        let key = parser.text.name()?;
                        parser.text.expect(":")?;
                        Ok((key, parser.kind()?))
                    })?;
                    Ok(Type::Context(entries.into()))
                }
                "function" if generic => {
                    parser.enclosed(">", Self::kind)?;
                    parser.text.expect("->")?;
                    Ok(Type::Function(parser.kind()?.into()))
                }
                name => (parser.text.declared.types.get(name).cloned())
                    .or_else(|| Type::built_in(name))
                    .ok_or_else(|| SyntaxError::new(offset, format!("`{name}` is not a type"))),
            }
        })
    }
}
