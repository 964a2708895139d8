//! Compares what two shapes say about a value itself, apart from its items and properties.

use regex::Regex;
use serde_json::Value;

use super::difference::{Difference, Flow};
use super::kind::Kind;
use super::shape::{Shape, spelling};
use crate::text::name_some;

/// A range of integers up to this long can stand for a list of them.
const MAX_LISTED_RANGE: f64 = 1000.0;

/// Every value of `kind` that `arriving` allows, if they are few enough to try one by one on `receivers`.
pub fn listed(arriving: &Shape, kind: Kind, receivers: &[Shape]) -> Option<Vec<Value>> {
    let (least, most) = arriving.limits.integer_range();
    let meets_a_list = receivers.iter().any(|receiver| receiver.values.is_some());
    let mut values: Vec<Value> = match (&arriving.values, kind) {
        (Some(values), _) => values.values().map(|value| (*value).clone()).collect(),
        (None, Kind::Null) => vec![Value::Null],
        (None, Kind::Boolean) => vec![false.into(), true.into()],
        (None, Kind::Integer) if meets_a_list && most - least < MAX_LISTED_RANGE => {
            (least as i64..=most as i64).map(Value::from).collect()
        }
        _ => return None,
    };
    let is_of_kind = |value: &Value| Kind::of(value) == kind || (kind == Kind::Number && value.is_number());
    values.retain(|value| is_of_kind(value) && arriving.admits(value));
    Some(values)
}

/// Those of `values` that `receiver` refuses. A pattern that cannot be compiled is left to [`constraints`].
pub fn refused(mut values: Vec<Value>, receiver: &Shape) -> Vec<Value> {
    let patterns: Vec<Regex> = receiver.patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect();
    values.retain(|value| {
        let matches = value.as_str().is_none_or(|text| patterns.iter().all(|pattern| pattern.is_match(text)));
        !(matches && receiver.admits(value))
    });
    values
}

pub fn describe_refused(values: &[Value], flow: Flow) -> Difference {
    let names: Vec<String> = values.iter().map(|value| format!("`{}`", spelling(value))).collect();
    match flow {
        Flow::Sent => Difference::breaking(format!("no longer takes {}", name_some(&names, 5))),
        Flow::Received => Difference::warning(format!("may now be {}", name_some(&names, 5))),
    }
}

/// What `receiver` demands of a value of `kind` that `arriving` does not promise. If the values `are_listed`, they have
/// been tried one by one, and only what that cannot show is left.
pub fn constraints(arriving: &Shape, receiver: &Shape, kind: Kind, are_listed: bool, flow: Flow) -> Vec<Difference> {
    let mut found = Vec::new();
    if !are_listed {
        if receiver.values.is_some() {
            found.push(match flow {
                Flow::Sent => Difference::breaking("now takes only listed values"),
                Flow::Received => Difference::warning("may now be any value"),
            });
        }
        let mut promised = arriving.limits.clone();
        promised.narrow_size(Kind::Object, Some(arriving.required.len() as f64), None);
        found.extend(receiver.limits.unmet_by(&promised, kind).iter().map(|limit| Difference::unmet(flow, limit)));
        let may_repeat = !arriving.has_unique_items && arriving.limits.size(Kind::Array).1 > 1.0;
        if kind == Kind::Array && receiver.has_unique_items && may_repeat {
            found.push(Difference::unmet(flow, "uniqueItems"));
        }
    }
    if kind == Kind::String {
        for pattern in receiver.patterns.difference(&arriving.patterns) {
            if are_listed && Regex::new(pattern).is_ok() {
                continue;
            }
            found.push(if flow == Flow::Sent && (are_listed || !arriving.patterns.is_empty()) {
                Difference::unknown(format!("has the new pattern `{pattern}`"))
            } else {
                Difference::unmet(flow, format!("the pattern `{pattern}`"))
            });
        }
    }
    if kind == Kind::String || kind.is_numeric() {
        found.extend(format(arriving, receiver, kind, flow));
    }
    if kind == Kind::Object {
        found.extend(discriminator(arriving, receiver, flow));
    }
    found
}

fn format(arriving: &Shape, receiver: &Shape, kind: Kind, flow: Flow) -> Option<Difference> {
    let (least, most) = arriving.limits.integer_range();
    let fits_32_bits = least >= f64::from(i32::MIN) && most <= f64::from(i32::MAX);
    match (arriving.format, receiver.format?) {
        (Some(given), wanted) if given == wanted => None,
        (Some("int32") | None, "int64") | (Some("int32" | "float") | None, "double") | (None, "password") => None,
        (_, "int32" | "int64") if kind == Kind::Integer && fits_32_bits => None,
        (Some(given), wanted) => {
            let (before, after) = flow.order(given, wanted);
            Some(Difference::breaking(format!("changed format from {before} to {after}")))
        }
        // Many servers take a format as a remark, and do not check it.
        (None, wanted) => Some(Difference::warning(Difference::unmet(flow, format!("the format {wanted}")).what)),
    }
}

fn discriminator(arriving: &Shape, receiver: &Shape, flow: Flow) -> Option<Difference> {
    let given = arriving.discriminator?;
    let wanted = receiver.discriminator?;
    // OpenAPI 2 gives the property's name alone.
    let property = |written: &Value| written.get("propertyName").unwrap_or(written).clone();
    if property(given) != property(wanted) {
        return Some(Difference::breaking("has another discriminator"));
    }
    let names = given["mapping"].as_object()?.keys();
    let lost: Vec<Value> =
        names.filter(|name| wanted["mapping"].get(name).is_none()).map(|name| name.as_str().into()).collect();
    (!lost.is_empty()).then(|| describe_refused(&lost, flow))
}
