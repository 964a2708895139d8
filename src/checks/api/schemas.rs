//! Compares two versions of a schema, from the side of a client that was written for the old one.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::document::{Part, Unreadable};
use super::shape::{LIMITS, Shape, alternatives};

const DEEPEST_NESTING: usize = 150;
/// One is enough to break a client; a few more help to see why.
const MOST_PER_SCHEMA: usize = 8;

/// Which way the data goes. What a client sends must still be accepted; what it receives must hold no surprise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flow {
    Sent,
    Received,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// The way down to it, such as `.items[].price`.
    pub at: String,
    pub what: String,
    /// Otherwise it only troubles strict clients.
    pub is_break: bool,
}

impl Difference {
    pub fn breaking(what: impl Into<String>) -> Self {
        Self { at: String::new(), what: what.into(), is_break: true }
    }

    pub fn troubling(what: impl Into<String>) -> Self {
        Self { is_break: false, ..Self::breaking(what) }
    }

    fn below(self, step: &str) -> Self {
        Self { at: format!("{step}{}", self.at), ..self }
    }
}

type Pair = (Vec<*const Value>, Vec<*const Value>, Flow);

#[derive(Default)]
pub struct Comparer {
    /// A pair is entered with no differences while it is being compared, which ends recursive schemas.
    known: HashMap<Pair, Vec<Difference>>,
    depth: usize,
}

impl Comparer {
    pub fn compare(&mut self, old: &[Part], new: &[Part], flow: Flow) -> Result<Vec<Difference>, Unreadable> {
        let addresses = |schema: &[Part]| schema.iter().map(|part| std::ptr::from_ref(part.value)).collect();
        let pair = (addresses(old), addresses(new), flow);
        if let Some(known) = self.known.get(&pair) {
            return Ok(known.clone());
        }
        if self.depth == DEEPEST_NESTING {
            return Err(format!("its schemas nest more than {DEEPEST_NESTING} deep"));
        }
        self.known.insert(pair.clone(), Vec::new());
        self.depth += 1;
        let (old, new) = (alternatives(old)?, alternatives(new)?);
        let mut differences = Vec::new();
        // Each form that can arrive must fit one that its receiver knows; the closest fit says what is wrong.
        let (arriving, expected) = if flow == Flow::Sent { (&old, &new) } else { (&new, &old) };
        for (position, form) in arriving.iter().enumerate() {
            let mut closest: Option<(bool, usize, Vec<Difference>)> = None;
            for other in expected.iter().cycle().skip(position).take(expected.len()) {
                let found = if flow == Flow::Sent {
                    self.shapes(form, other, expected, flow)
                } else {
                    self.shapes(other, form, expected, flow)
                }?;
                let fit = (found.iter().any(|difference| difference.is_break), found.len(), found);
                closest = closest.filter(|best| (best.0, best.1) <= (fit.0, fit.1)).or(Some(fit));
                if closest.as_ref().is_some_and(|best| best.1 == 0) {
                    break;
                }
            }
            differences.extend(closest.into_iter().flat_map(|(.., found)| found));
        }
        differences.sort_by_key(|difference| !difference.is_break);
        differences.dedup();
        differences.truncate(MOST_PER_SCHEMA);
        self.depth -= 1;
        self.known.insert(pair, differences.clone());
        Ok(differences)
    }

    fn shapes(
        &mut self,
        old: &Shape,
        new: &Shape,
        expected: &[Shape],
        flow: Flow,
    ) -> Result<Vec<Difference>, Unreadable> {
        if let Some(difference) = types(old, new, expected, flow) {
            return Ok(vec![difference]);
        }
        let mut found = constraints(old, new, flow);
        let goes_the_other_way = |schema: &[Part]| {
            Ok::<_, Unreadable>(
                alternatives(schema)?
                    .iter()
                    .any(|shape| if flow == Flow::Sent { shape.is_read_only } else { shape.is_write_only }),
            )
        };
        let names: BTreeSet<&str> = old
            .properties
            .keys()
            .chain(new.properties.keys())
            .chain(&old.required)
            .chain(&new.required)
            .copied()
            .collect();
        for name in names {
            let (before, after) = (old.properties.get(name), new.properties.get(name));
            let (was_required, is_required) = (old.required.contains(name), new.required.contains(name));
            let step = format!(".{name}");
            let own = match (flow, before, after) {
                (Flow::Sent, ..) if is_required && !was_required => Some(Difference::breaking("is now required")),
                (Flow::Sent, Some(_), None) if !new.is_closed => Some(Difference::troubling("was removed")),
                (_, Some(_), None) => Some(Difference::breaking("was removed")),
                (Flow::Received, ..) if was_required && !is_required => {
                    Some(Difference::breaking("may now be missing"))
                }
                _ => None,
            };
            let inner = before
                .zip(after)
                .map(|(before, after)| self.compare(before, after, flow))
                .transpose()?
                .unwrap_or_default();
            if (own.is_some() || !inner.is_empty()) && !goes_the_other_way(before.or(after).map_or(&[], Vec::as_slice))?
            {
                found.extend(own.into_iter().chain(inner).map(|difference| difference.below(&step)));
            }
        }
        for (before, after, step) in [(&old.items, &new.items, "[]"), (&old.additional, &new.additional, ".*")] {
            if !before.is_empty() && !after.is_empty() {
                found.extend(self.compare(before, after, flow)?.into_iter().map(|difference| difference.below(step)));
            }
        }
        Ok(found)
    }
}

fn types(old: &Shape, new: &Shape, expected: &[Shape], flow: Flow) -> Option<Difference> {
    let (arriving, receiver) = if flow == Flow::Sent { (old, new) } else { (new, old) };
    let takes = |shape: &Shape, name: &str| {
        shape.types.as_ref().is_none_or(|types| types.contains(name) || (name == "integer" && types.contains("number")))
    };
    // `[string, null]` fits the two alternatives `string` and `null` together.
    let fits = |name: &&str| {
        takes(receiver, name)
            || (*name == "null"
                && arriving.types.iter().flatten().count() > 1
                && expected.iter().any(|shape| takes(shape, name)))
    };
    let is_fine = receiver.types.is_none() || arriving.types.as_ref().is_some_and(|types| types.iter().all(fits));
    let list = |shape: &Shape| {
        shape.types.as_ref().map_or("anything".to_owned(), |types| Vec::from_iter(types.iter().copied()).join(" or "))
    };
    (!is_fine).then(|| Difference::breaking(format!("changed from {} to {}", list(old), list(new))))
}

fn constraints(old: &Shape, new: &Shape, flow: Flow) -> Vec<Difference> {
    let mut found = Vec::new();
    let missing_from = |values: &[&Value], others: &[&Value]| {
        let missing: Vec<String> =
            values.iter().filter(|value| !others.contains(value)).map(|value| format!("`{value}`")).collect();
        (!missing.is_empty()).then(|| crate::text::name_some(&missing, 5))
    };
    found.extend(match (flow, &old.values, &new.values) {
        (Flow::Sent, None, Some(_)) => Some(Difference::breaking("now takes only listed values")),
        (Flow::Sent, Some(old), Some(new)) => {
            missing_from(old, new).map(|values| Difference::breaking(format!("no longer takes {values}")))
        }
        (Flow::Received, Some(old), Some(new)) => {
            missing_from(new, old).map(|values| Difference::troubling(format!("may now be {values}")))
        }
        (Flow::Received, Some(_), None) => Some(Difference::troubling("may now be any value")),
        _ => None,
    });
    if old.foreign != new.foreign {
        found.push(Difference::breaking("refers to another schema outside the repository"));
    }
    if let Some((before, after)) = old.format.zip(new.format).filter(|(before, after)| before != after) {
        let (arriving, receiver) = if flow == Flow::Sent { (before, after) } else { (after, before) };
        let is_widened = matches!((arriving, receiver), ("int32", "int64") | ("float", "double"));
        found.extend((!is_widened).then(|| Difference::breaking(format!("changed format from {before} to {after}"))));
    }
    if flow == Flow::Sent {
        for (key, is_upper, limit) in
            LIMITS.iter().filter_map(|(key, is_upper)| Some((key, *is_upper, *new.limits.get(key)?)))
        {
            let is_no_limit = !is_upper && key.len() > "minimum".len() && !key.starts_with("exclusive") && limit == 0.0;
            let is_tighter = old
                .limits
                .get(key)
                .map_or(!is_no_limit, |before| if is_upper { limit < *before } else { limit > *before });
            found.extend(is_tighter.then(|| Difference::breaking(format!("now has {key} {limit}"))));
        }
        found.extend(
            (new.pattern.is_some() && new.pattern != old.pattern).then(|| Difference::troubling("has a new pattern")),
        );
        found.extend((new.is_closed && !old.is_closed).then(|| Difference::breaking("now refuses unknown properties")));
    }
    found
}
