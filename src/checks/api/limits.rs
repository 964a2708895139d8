//! The limits that a schema puts on numbers, lengths and counts, in one form for every version of OpenAPI.

use std::collections::BTreeMap;

use serde_json::Value;

use super::kind::Kind;

/// The keywords that limit the size of a value, from below and from above.
const SIZES: [(Kind, &str, &str); 3] = [
    (Kind::String, "minLength", "maxLength"),
    (Kind::Array, "minItems", "maxItems"),
    (Kind::Object, "minProperties", "maxProperties"),
];
/// Decimal steps such as 0.01 are not exact in binary.
const TOLERANCE: f64 = 1e-9;

/// An upper bound. A lower bound is kept as the upper bound of the negated number. The tighter one is the lesser.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Bound {
    value: f64,
    is_inclusive: bool,
}

impl Bound {
    const NONE: Self = Self::inclusive(f64::INFINITY);

    const fn inclusive(value: f64) -> Self {
        Self { value, is_inclusive: true }
    }

    fn tighten(&mut self, other: Self) {
        if other < *self {
            *self = other;
        }
    }

    /// The last multiple of `step` that it lets through.
    fn on_grid(self, step: Option<f64>) -> Self {
        match step {
            None => self,
            Some(step) if !is_multiple(self.value, step) => Self::inclusive((self.value / step).floor() * step),
            Some(step) => Self::inclusive(((self.value / step).round() - f64::from(!self.is_inclusive)) * step),
        }
    }
}

fn is_multiple(number: f64, step: f64) -> bool {
    let times = number / step;
    (times - times.round()).abs() < TOLERANCE
}

#[derive(Clone)]
pub struct Limits {
    upper: Bound,
    negated_lower: Bound,
    steps: Vec<f64>,
    sizes: BTreeMap<Kind, (f64, f64)>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { upper: Bound::NONE, negated_lower: Bound::NONE, steps: Vec::new(), sizes: BTreeMap::new() }
    }
}

impl Limits {
    pub fn narrow(&mut self, schema: &Value) {
        let ends = [
            (&mut self.upper, 1.0, "maximum", "exclusiveMaximum"),
            (&mut self.negated_lower, -1.0, "minimum", "exclusiveMinimum"),
        ];
        for (bound, sign, plain, exclusive) in ends {
            // Up to OpenAPI 3.0 the exclusive keyword is a flag on the plain one. From 3.1 it is a bound of its own.
            if let Some(value) = schema[plain].as_f64() {
                bound.tighten(Bound { value: sign * value, is_inclusive: schema[exclusive] != true });
            }
            if let Some(value) = schema[exclusive].as_f64() {
                bound.tighten(Bound { value: sign * value, is_inclusive: false });
            }
        }
        self.steps.extend(schema["multipleOf"].as_f64().filter(|step| *step > 0.0));
        for (kind, least, most) in SIZES {
            self.narrow_size(kind, schema[least].as_f64(), schema[most].as_f64());
        }
    }

    pub fn narrow_size(&mut self, kind: Kind, least: Option<f64>, most: Option<f64>) {
        if least.is_some() || most.is_some() {
            let (low, high) = self.size(kind);
            self.sizes.insert(kind, (low.max(least.unwrap_or(low)), high.min(most.unwrap_or(high))));
        }
    }

    /// The least and the most characters, items or properties.
    pub fn size(&self, kind: Kind) -> (f64, f64) {
        self.sizes.get(&kind).copied().unwrap_or((0.0, f64::INFINITY))
    }

    pub fn allows_only_integers(&self) -> bool {
        self.steps.iter().any(|step| is_multiple(*step, 1.0))
    }

    /// The steps of which every number of this kind is a multiple.
    fn steps_of(&self, kind: Kind) -> impl Iterator<Item = f64> {
        self.steps.iter().copied().chain((kind == Kind::Integer).then_some(1.0))
    }

    /// The upper and the negated lower bound, drawn in to the numbers that can occur.
    fn bounds(&self, kind: Kind, step: Option<f64>) -> [Bound; 2] {
        let whole = (kind == Kind::Integer).then_some(1.0);
        [self.upper, self.negated_lower].map(|bound| bound.on_grid(step).on_grid(whole))
    }

    /// The least and the greatest integer.
    pub fn integer_range(&self) -> (f64, f64) {
        let [upper, negated_lower] = self.bounds(Kind::Integer, None);
        (-negated_lower.value, upper.value)
    }

    pub fn accepts(&self, value: &Value) -> bool {
        let size = match value {
            Value::String(text) => text.chars().count(),
            Value::Array(items) => items.len(),
            Value::Object(properties) => properties.len(),
            _ => {
                return value.as_f64().is_none_or(|number| {
                    Bound::inclusive(number) <= self.upper
                        && Bound::inclusive(-number) <= self.negated_lower
                        && self.steps.iter().all(|step| is_multiple(number, *step))
                });
            }
        };
        let (least, most) = self.size(Kind::of(value));
        (least..=most).contains(&(size as f64))
    }

    /// Those of these limits that a value of `kind` within the limits `arriving` may not meet, as they are written.
    pub fn unmet_by(&self, arriving: &Self, kind: Kind) -> Vec<String> {
        let mut unmet = Vec::new();
        if kind.is_numeric() {
            let step = arriving.steps_of(kind).reduce(f64::max);
            let own = self.bounds(kind, step);
            let theirs = arriving.bounds(kind, step);
            let ends = [
                (self.upper, 1.0, "maximum", "exclusiveMaximum"),
                (self.negated_lower, -1.0, "minimum", "exclusiveMinimum"),
            ];
            for (end, (written, sign, plain, exclusive)) in ends.into_iter().enumerate() {
                if own[end] < theirs[end] {
                    let keyword = if written.is_inclusive { plain } else { exclusive };
                    unmet.push(format!("{keyword} {}", sign * written.value));
                }
            }
            for step in &self.steps {
                if !arriving.steps_of(kind).any(|theirs| is_multiple(theirs, *step)) {
                    unmet.push(format!("multipleOf {step}"));
                }
            }
        }
        if let Some((_, least, most)) = SIZES.iter().find(|(sized, ..)| *sized == kind) {
            let own = self.size(kind);
            let theirs = arriving.size(kind);
            if own.0 > theirs.0 {
                unmet.push(format!("{least} {}", own.0));
            }
            if own.1 < theirs.1 {
                unmet.push(format!("{most} {}", own.1));
            }
        }
        unmet
    }
}
