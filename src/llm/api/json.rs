//! Reading and building JSON that a server sent. Assigning through `Value`'s own index panics on the wrong shape.

use serde_json::{Map, Value};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A count of tokens, small enough to add up safely.
pub fn count(value: &Value) -> u64 {
    (value.as_f64().unwrap_or(0.0) as u64).min(u32::MAX.into())
}

/// `value` as an object. Anything else is replaced by an empty one.
pub fn object(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    value.as_object_mut().expect("it was just made an object")
}

/// `value` as an array. Anything else is replaced by an empty one.
pub fn array(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().expect("it was just made an array")
}

/// The field `key`, which is added if it is missing.
pub fn field<'a>(value: &'a mut Value, key: &str) -> &'a mut Value {
    object(value).entry(key).or_insert(Value::Null)
}

/// Moves out what `pointer` names.
pub fn take(value: &mut Value, pointer: &str) -> Value {
    value.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

pub fn append(value: &mut Value, more: &str) {
    match value {
        Value::String(text) => text.push_str(more),
        _ => *value = more.into(),
    }
}

/// Merges a piece of a streamed object into `whole`. Text in the `growing` fields and lists are added to; any other
/// field is replaced, unless the piece leaves it blank.
pub fn merge(whole: &mut Value, piece: Value, growing: &[&str]) {
    let Value::Object(fields) = piece else { return };
    for (key, value) in fields {
        match value {
            Value::Null => {}
            Value::String(more) if more.is_empty() || growing.contains(&key.as_str()) => {
                append(field(whole, &key), &more);
            }
            Value::Array(more) => array(field(whole, &key)).extend(more),
            Value::Object(_) => merge(field(whole, &key), value, growing),
            _ => *field(whole, &key) = value,
        }
    }
}
