//! The targets at which a definition's business system is asked.

use paraf_expr::Name;

use super::reader::Field;

/// Each is the name of a target in the engine's configuration.
#[derive(Debug, Default)]
pub struct BusinessSystem {
    /// Gives the document as it is now.
    pub source: Option<Name>,
    /// Says whether it may go ahead.
    pub guard: Option<Name>,
}

impl BusinessSystem {
    pub(super) fn read(field: &Field) -> Option<Self> {
        field.mapping(&["source", "guard"])?;
        if field.children().is_empty() {
            return field.refuse("`businessSystem` names no target; give it a `source`, a `guard` or both");
        }
        Some(Self { source: field.get("source").and_then(target), guard: field.get("guard").and_then(target) })
    }
}

pub fn is_target_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character))
}

/// The text is not quoted, because a URL that was given by mistake may hold a password.
pub(super) fn target(field: Field) -> Option<Name> {
    let name = field.id()?;
    if !is_target_name(name) {
        return field.refuse("give the name of a target in the server's configuration, such as erp-orders, and no URL");
    }
    Some(name.into())
}
