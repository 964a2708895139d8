//! A schema with its references and `allOf` folded in, and its `oneOf` and `anyOf` spread out as alternatives.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{Part, Unreadable};

const MOST_ALTERNATIVES: usize = 512;
const DEEPEST_COMPOSITION: usize = 32;
/// Each limit, and whether it is an upper one.
pub const LIMITS: [(&str, bool); 8] = [
    ("maximum", true),
    ("exclusiveMaximum", true),
    ("maxLength", true),
    ("maxItems", true),
    ("minimum", false),
    ("exclusiveMinimum", false),
    ("minLength", false),
    ("minItems", false),
];

/// Schemas that all apply at once. None at all allows anything.
pub type Schema<'a> = Vec<Part<'a>>;

#[derive(Clone, Default)]
pub struct Shape<'a> {
    /// `None` allows every type.
    pub types: Option<BTreeSet<&'a str>>,
    pub values: Option<Vec<&'a Value>>,
    pub properties: BTreeMap<&'a str, Schema<'a>>,
    pub required: BTreeSet<&'a str>,
    pub items: Schema<'a>,
    pub additional: Schema<'a>,
    pub is_closed: bool,
    pub limits: BTreeMap<&'static str, f64>,
    pub pattern: Option<&'a str>,
    pub format: Option<&'a str>,
    /// A reference outside the repository, which can only be compared by name.
    pub foreign: Option<&'a str>,
    pub is_read_only: bool,
    pub is_write_only: bool,
}

pub fn alternatives<'a>(schema: &[Part<'a>]) -> Result<Vec<Shape<'a>>, Unreadable> {
    schema.iter().try_fold(vec![Shape::default()], |shapes, part| apply(shapes, *part, &mut Vec::new()))
}

/// `inside` holds the schemas being applied: a subtype's `allOf` often names the very `oneOf` that lists it.
fn apply<'a>(
    mut shapes: Vec<Shape<'a>>,
    part: Part<'a>,
    inside: &mut Vec<&'a Value>,
) -> Result<Vec<Shape<'a>>, Unreadable> {
    if inside.iter().any(|outer| std::ptr::eq(*outer, part.value)) {
        return Ok(shapes);
    }
    if inside.len() > DEEPEST_COMPOSITION {
        return Err("its schemas are composed too deeply".to_owned());
    }
    inside.push(part.value);
    let target = part.target()?;
    for member in target.into_iter().chain(part.get("allOf").items()) {
        shapes = apply(shapes, member, inside)?;
    }
    for choices in ["oneOf", "anyOf"].into_iter().filter_map(|key| part.get(key).present()) {
        let mut spread = Vec::new();
        for choice in choices.items() {
            spread.extend(apply(shapes.clone(), choice, inside)?);
            if spread.len() > MOST_ALTERNATIVES {
                return Err(format!("a schema has more than {MOST_ALTERNATIVES} alternatives"));
            }
        }
        shapes = spread;
    }
    shapes.iter_mut().for_each(|shape| shape.narrow(part, target.is_none()));
    inside.pop();
    Ok(shapes)
}

impl<'a> Shape<'a> {
    fn narrow(&mut self, part: Part<'a>, may_be_foreign: bool) {
        let value = part.value;
        let listed = |key: &str| part.get(key).items().map(|item| item.value);
        let implied = value["properties"].is_object().then_some("object").filter(|_| self.types.is_none());
        let types: BTreeSet<&str> = listed("type").chain([&value["type"]]).filter_map(Value::as_str).collect();
        if let Some(types) = Some(types).filter(|types| !types.is_empty()).or(implied.map(|name| [name].into())) {
            self.types = Some(self.types.take().map_or(types.clone(), |known| &known & &types));
        }
        if value["nullable"] == true || value["x-nullable"] == true {
            self.types.iter_mut().for_each(|types| _ = types.insert("null"));
        }
        let values: Vec<&Value> = listed("enum").chain(value.get("const")).collect();
        if !values.is_empty() {
            self.values = Some(
                values
                    .into_iter()
                    .filter(|value| self.values.as_ref().is_none_or(|known| known.contains(value)))
                    .collect(),
            );
        }
        part.get("properties")
            .entries()
            .for_each(|(name, property)| self.properties.entry(name).or_default().push(property));
        self.required.extend(listed("required").filter_map(Value::as_str));
        self.items.extend(part.get("items").present());
        self.additional.extend(Some(part.get("additionalProperties")).filter(|schema| schema.value.is_object()));
        self.is_closed |= value["additionalProperties"] == false;
        for (key, is_upper, limit) in
            LIMITS.iter().filter_map(|(key, is_upper)| Some((*key, *is_upper, value[key].as_f64()?)))
        {
            self.limits
                .entry(key)
                .and_modify(|known| *known = if is_upper { known.min(limit) } else { known.max(limit) })
                .or_insert(limit);
        }
        self.pattern = value["pattern"].as_str().or(self.pattern);
        self.format = value["format"].as_str().or(self.format);
        self.foreign = value["$ref"].as_str().filter(|_| may_be_foreign).or(self.foreign);
        self.is_read_only |= value["readOnly"] == true;
        self.is_write_only |= value["writeOnly"] == true;
    }
}
