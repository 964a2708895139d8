//! A schema with its references and `allOf` folded in, and its `oneOf` and `anyOf` spread out as alternatives.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{Part, Unreadable};
use super::kind::Kind;
use super::limits::Limits;

const MAX_ALTERNATIVES: usize = 512;
const MAX_COMPOSITION_DEPTH: usize = 32;
const OBJECTS: &[Kind] = &[Kind::Object];
const ARRAYS: &[Kind] = &[Kind::Array];
/// Keywords whose meaning is not worked out, with the kinds of value that each is about. They are compared as written.
const OPAQUE: [(&str, &[Kind]); 17] = [
    ("not", Kind::ALL),
    ("if", Kind::ALL),
    ("then", Kind::ALL),
    ("else", Kind::ALL),
    ("$dynamicRef", Kind::ALL),
    ("patternProperties", OBJECTS),
    ("propertyNames", OBJECTS),
    ("dependencies", OBJECTS),
    ("dependentRequired", OBJECTS),
    ("dependentSchemas", OBJECTS),
    ("prefixItems", ARRAYS),
    ("additionalItems", ARRAYS),
    ("unevaluatedItems", ARRAYS),
    ("contains", ARRAYS),
    ("minContains", ARRAYS),
    ("maxContains", ARRAYS),
    ("contentSchema", &[Kind::String]),
];

/// The same for values that are equal in JSON Schema, such as `1` and `1.0`.
pub fn spelling(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => number.to_string(),
        _ => value.to_string(),
    }
}

/// Schemas that all apply at once. None at all allows anything.
pub type Schema<'a> = Vec<Part<'a>>;

#[derive(Clone, Default)]
pub struct Shape<'a> {
    /// `None` allows every type. Wherever it holds `Number`, it holds `Integer` too.
    types: Option<BTreeSet<Kind>>,
    /// By their [`spelling`].
    pub values: Option<BTreeMap<String, &'a Value>>,
    pub properties: BTreeMap<&'a str, Schema<'a>>,
    pub required: BTreeSet<&'a str>,
    pub items: Schema<'a>,
    pub has_unique_items: bool,
    pub additional: Schema<'a>,
    pub is_closed: bool,
    pub limits: Limits,
    pub patterns: BTreeSet<&'a str>,
    pub format: Option<&'a str>,
    pub discriminator: Option<&'a Value>,
    opaque: Vec<(&'static str, &'static [Kind], Part<'a>)>,
    /// A reference outside the repository, which can only be compared by name.
    pub foreign: Option<&'a str>,
    /// It comes from a `oneOf`, which refuses a value that another alternative takes too.
    pub is_exclusive: bool,
    pub is_read_only: bool,
    pub is_write_only: bool,
}

pub fn alternatives<'a>(schema: &[Part<'a>]) -> Result<Vec<Shape<'a>>, Unreadable> {
    let mut shapes = vec![Shape::default()];
    for part in schema {
        shapes = apply(shapes, *part, &mut Vec::new())?;
    }
    for shape in &mut shapes {
        shape.settle();
    }
    Ok(shapes)
}

/// `inside` holds the schemas being applied: a subtype's `allOf` often names the very `oneOf` that lists it.
fn apply<'a>(
    mut shapes: Vec<Shape<'a>>,
    part: Part<'a>,
    inside: &mut Vec<&'a Value>,
) -> Result<Vec<Shape<'a>>, Unreadable> {
    if *part.value == false {
        return Ok(Vec::new());
    }
    if inside.iter().any(|outer| std::ptr::eq(*outer, part.value)) {
        return Ok(shapes);
    }
    if inside.len() > MAX_COMPOSITION_DEPTH {
        return Err("its schemas are composed too deeply".to_owned());
    }
    inside.push(part.value);
    // Beside a reference or a composition, `nullable` is how OpenAPI 3.0 says "that, or null".
    let is_composed = ["$ref", "allOf", "oneOf", "anyOf"].iter().any(|key| part.value.get(key).is_some());
    let or_null = shapes.iter().find(|shape| is_composed && part.is_nullable() && shape.allows(Kind::Null)).cloned();
    let target = part.target()?;
    for member in target.into_iter().chain(part.get("allOf").items()) {
        shapes = apply(shapes, member, inside)?;
    }
    for key in ["oneOf", "anyOf"] {
        let Some(choices) = part.get(key).present() else { continue };
        let mut spread = Vec::new();
        for choice in choices.items() {
            spread.extend(apply(shapes.clone(), choice, inside)?);
            if spread.len() > MAX_ALTERNATIVES {
                return Err(format!("a schema has more than {MAX_ALTERNATIVES} alternatives"));
            }
        }
        for shape in &mut spread {
            shape.is_exclusive |= key == "oneOf";
        }
        shapes = spread;
    }
    for shape in &mut shapes {
        shape.narrow(part, target.is_none());
    }
    if let Some(mut null) = or_null {
        null.narrow_types([Kind::Null].into());
        shapes.push(null);
    }
    inside.pop();
    Ok(shapes)
}

impl<'a> Shape<'a> {
    pub fn allows(&self, kind: Kind) -> bool {
        self.types.as_ref().is_none_or(|types| types.contains(&kind))
    }

    /// The kinds of value that it allows, with integers counted among the numbers if it allows those.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        let is_covered = |kind: Kind| kind == Kind::Integer && self.allows(Kind::Number);
        Kind::ALL.iter().copied().filter(move |kind| self.allows(*kind) && !is_covered(*kind))
    }

    pub fn type_names(&self) -> String {
        match self.types {
            None => "anything".to_owned(),
            Some(_) => self.kinds().map(Kind::name).collect::<Vec<_>>().join(" or "),
        }
    }

    /// The keywords about values of `kind` that can only be compared as they are written.
    pub fn opaque(&self, kind: Kind) -> impl Iterator<Item = (&'static str, Part<'a>)> {
        self.opaque.iter().filter(move |(_, kinds, _)| kinds.contains(&kind)).map(|(key, _, part)| (*key, *part))
    }

    /// Whether `value` meets its types, its list of values and its limits.
    pub fn admits(&self, value: &Value) -> bool {
        self.allows(Kind::of(value))
            && self.values.as_ref().is_none_or(|values| values.contains_key(&spelling(value)))
            && self.limits.accepts(value)
    }

    fn narrow_types(&mut self, mut types: BTreeSet<Kind>) {
        if types.contains(&Kind::Number) {
            types.insert(Kind::Integer);
        }
        types.retain(|kind| self.allows(*kind));
        self.types = Some(types);
    }

    fn narrow_values(&mut self, values: impl Iterator<Item = &'a Value>) {
        let mut values: BTreeMap<String, &Value> = values.map(|value| (spelling(value), value)).collect();
        if let Some(known) = &self.values {
            values.retain(|spelled, _| known.contains_key(spelled));
        }
        self.values = Some(values);
    }

    fn narrow(&mut self, part: Part<'a>, may_be_foreign: bool) {
        let value = part.value;
        let listed = |key: &str| part.get(key).items().map(|item| item.value);
        let mut types: BTreeSet<Kind> = listed("type").chain(value.get("type")).filter_map(Kind::parse).collect();
        if !types.is_empty() {
            types.extend(part.is_nullable().then_some(Kind::Null));
            self.narrow_types(types);
        }
        if value["enum"].is_array() {
            self.narrow_values(listed("enum"));
        }
        if let Some(only) = value.get("const") {
            self.narrow_values([only].into_iter());
        }
        for (name, property) in part.get("properties").entries() {
            self.properties.entry(name).or_default().push(property);
        }
        self.required.extend(listed("required").filter_map(Value::as_str));
        match part.get("items").present() {
            // The older way to write `prefixItems`.
            Some(items) if items.value.is_array() => self.opaque.push(("prefixItems", ARRAYS, items)),
            items => self.items.extend(items),
        }
        self.has_unique_items |= value["uniqueItems"] == true;
        for key in ["additionalProperties", "unevaluatedProperties"] {
            self.additional.extend(Some(part.get(key)).filter(|schema| schema.value.is_object()));
            self.is_closed |= value[key] == false;
        }
        self.limits.narrow(value);
        self.patterns.extend(value["pattern"].as_str().filter(|pattern| !["", ".*", "^.*$"].contains(pattern)));
        self.format = value["format"].as_str().or(self.format);
        self.discriminator = value.get("discriminator").or(self.discriminator);
        for (key, kinds) in OPAQUE {
            self.opaque.extend(part.get(key).present().map(|written| (key, kinds, written)));
        }
        if may_be_foreign && let Some(reference) = value["$ref"].as_str() {
            self.foreign = Some(reference);
        }
        self.is_read_only |= value["readOnly"] == true;
        self.is_write_only |= value["writeOnly"] == true;
    }

    /// Works out what its keywords imply together.
    fn settle(&mut self) {
        // Descriptions often leave out a type that goes without saying.
        if self.types.is_none() && !self.properties.is_empty() {
            self.narrow_types([Kind::Object].into());
        } else if self.types.is_none() && !self.items.is_empty() {
            self.narrow_types([Kind::Array].into());
        }
        if let Some(types) = self.types.as_mut()
            && self.limits.allows_only_integers()
        {
            types.remove(&Kind::Number);
        }
        if let Some(mut values) = self.values.take() {
            values.retain(|_, value| self.admits(value));
            if self.types.is_none() {
                self.narrow_types(values.values().map(|value| Kind::of(value)).collect());
            }
            self.values = Some(values);
        }
    }
}
