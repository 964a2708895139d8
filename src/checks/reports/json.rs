//! Reads JSON values that may be missing or of another type.

use serde_json::Value;

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A line or a column. Both formats count from 1, and rdjson writes 0 for none.
pub(super) fn number(value: &Value) -> Option<u32> {
    crate::review::line_number(value).ok().flatten().filter(|number| *number > 0)
}

/// The first of them that is not null.
pub(super) fn first_given<'a>(values: &[&'a Value]) -> &'a Value {
    values.iter().copied().find(|value| !value.is_null()).unwrap_or(&Value::Null)
}
