//! Compares two versions of a schema by the values that they accept, for a client that was written for the old one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::difference::{Difference, Flow};
use super::document::{Part, Unreadable};
use super::kind::Kind;
use super::shape::{Schema, Shape, alternatives};
use super::values;

const MAX_NESTING: usize = 150;
/// One is enough to break a client; a few more help to see why.
const MAX_PER_EFFECT: usize = 8;

type Pair = (Vec<*const Value>, Vec<*const Value>, Flow);
type Differences = Result<Vec<Difference>, Unreadable>;

#[derive(Default)]
pub struct Comparer {
    /// A pair is entered with no differences while it is being compared, which ends recursive schemas.
    known: HashMap<Pair, Vec<Difference>>,
    depth: usize,
}

impl Comparer {
    pub fn compare(&mut self, old: &[Part], new: &[Part], flow: Flow) -> Differences {
        let addresses = |schema: &[Part]| schema.iter().map(|part| std::ptr::from_ref(part.value)).collect();
        let pair = (addresses(old), addresses(new), flow);
        if let Some(known) = self.known.get(&pair) {
            return Ok(known.clone());
        }
        if self.depth == MAX_NESTING {
            return Err(format!("its schemas nest more than {MAX_NESTING} deep"));
        }
        self.known.insert(pair.clone(), Vec::new());
        self.depth += 1;
        let (arriving, receivers) = flow.order(alternatives(old)?, alternatives(new)?);
        let mut differences = Vec::new();
        for (position, form) in arriving.iter().enumerate() {
            for kind in form.kinds() {
                differences.extend(self.fit(form, kind, &receivers, position, flow)?);
            }
        }
        if flow == Flow::Sent {
            differences.extend(new_overlap(&arriving, &receivers));
        }
        let differences = most_useful(differences);
        self.depth -= 1;
        self.known.insert(pair, differences.clone());
        Ok(differences)
    }

    /// Values of one kind that arrive in `form` must fit one of `receivers`; the closest fit says what is wrong.
    /// The search starts at `position`, since alternatives mostly keep their order.
    fn fit(&mut self, form: &Shape, kind: Kind, receivers: &[Shape], position: usize, flow: Flow) -> Differences {
        let in_turn = || receivers.iter().cycle().skip(position).take(receivers.len());
        let listed = values::listed(form, kind, receivers);
        let kinds: BTreeSet<Kind> = match &listed {
            Some(listed) => listed.iter().map(Kind::of).collect(),
            None => [kind].into(),
        };
        let mut takers: Vec<&Shape> =
            in_turn().filter(|receiver| kinds.iter().all(|kind| receiver.allows(*kind))).collect();
        if kinds.is_empty() {
            return Ok(Vec::new());
        }
        if takers.is_empty() {
            let other = in_turn().next().map_or("nothing".to_owned(), Shape::type_names);
            let (before, after) = flow.order(form.type_names(), other);
            return Ok(vec![Difference::breaking(format!("changed from {before} to {after}"))]);
        }
        let are_listed = listed.is_some();
        if let Some(mut left) = listed {
            // Several alternatives may share the values among them.
            let mut found = Vec::new();
            for receiver in takers {
                let before = left.len();
                left = values::refused(left, receiver);
                if left.len() < before {
                    found.extend(self.shapes(form, receiver, kind, are_listed, flow)?);
                }
            }
            found.extend((!left.is_empty()).then(|| values::describe_refused(&left, flow)));
            return Ok(found);
        }
        let distance = |found: &[Difference]| (found.iter().map(|difference| difference.effect).max(), found.len());
        let mut closest = self.shapes(form, takers.remove(0), kind, are_listed, flow)?;
        for receiver in takers {
            if closest.is_empty() {
                break;
            }
            let found = self.shapes(form, receiver, kind, are_listed, flow)?;
            if distance(&found) < distance(&closest) {
                closest = found;
            }
        }
        Ok(closest)
    }

    fn shapes(&mut self, form: &Shape, receiver: &Shape, kind: Kind, are_listed: bool, flow: Flow) -> Differences {
        let (old, new) = flow.order(form, receiver);
        let mut found = values::constraints(form, receiver, kind, are_listed, flow);
        found.extend(opaque_changes(form, receiver, kind)?);
        if old.foreign != new.foreign {
            found.push(Difference::breaking("refers to another schema outside the repository"));
        }
        if kind == Kind::Array && form.limits.size(kind).1 > 0.0 {
            found.extend(self.below("[]", &old.items, &new.items, flow)?);
        }
        if kind == Kind::Object {
            found.extend(self.properties(old, new, flow)?);
            if receiver.is_closed && !form.is_closed {
                found.push(match flow {
                    Flow::Sent => Difference::breaking("now refuses unknown properties"),
                    Flow::Received => Difference::warning("may now have unknown properties"),
                });
            } else if !form.is_closed {
                found.extend(self.below(".*", &old.additional, &new.additional, flow)?);
            }
        }
        Ok(found)
    }

    fn below(&mut self, step: &str, old: &[Part], new: &[Part], flow: Flow) -> Differences {
        if old.is_empty() && new.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.compare(old, new, flow)?.into_iter().map(|difference| difference.below(step)).collect())
    }

    fn properties(&mut self, old: &Shape, new: &Shape, flow: Flow) -> Differences {
        let mut found = Vec::new();
        let described = old.properties.keys().chain(new.properties.keys());
        let names: BTreeSet<&str> = described.chain(&old.required).chain(&new.required).copied().collect();
        for name in names {
            let (before, was_required) = property(old, name, flow)?;
            let (after, is_required) = property(new, name, flow)?;
            let step = format!(".{name}");
            let own = match (flow, before, after) {
                (Flow::Sent, ..) if is_required && !was_required => Some(Difference::breaking("is now required")),
                (Flow::Sent, Some(_), None) if !new.is_closed => Some(Difference::warning("was removed")),
                (_, Some(_), None) => Some(Difference::breaking("was removed")),
                (Flow::Received, ..) if was_required && !is_required => {
                    Some(Difference::breaking("may now be missing"))
                }
                (Flow::Received, None, Some(_)) if old.is_closed => Some(Difference::warning("was added")),
                _ => None,
            };
            found.extend(own.map(|difference| difference.below(&step)));
            // A property that one version does not name falls under what it says of all others, if it says anything.
            let before = before.or((!old.additional.is_empty()).then_some(&old.additional));
            let after = after.or((!new.additional.is_empty()).then_some(&new.additional));
            if let Some((before, after)) = before.zip(after) {
                found.extend(self.below(&step, before, after, flow)?);
            }
        }
        Ok(found)
    }
}

/// A property's schema and whether it is required. One that only ever goes the other way is as good as absent.
fn property<'s, 'a>(
    shape: &'s Shape<'a>,
    name: &str,
    flow: Flow,
) -> Result<(Option<&'s Schema<'a>>, bool), Unreadable> {
    let schema = shape.properties.get(name);
    let goes_the_other_way = |form: &Shape| if flow == Flow::Sent { form.is_read_only } else { form.is_write_only };
    if alternatives(schema.map_or(&[], Vec::as_slice))?.iter().any(goes_the_other_way) {
        return Ok((None, false));
    }
    Ok((schema, shape.required.contains(name)))
}

/// Dropping most such keywords only lets more through. These ones also say what their neighbours apply to.
const SHAPE_THEIR_NEIGHBOURS: [&str; 2] = ["patternProperties", "prefixItems"];

fn opaque_changes(form: &Shape, receiver: &Shape, kind: Kind) -> Differences {
    let mut found = Vec::new();
    let demanded = receiver.opaque(kind).map(|keyword| (keyword, form));
    let dropped = form.opaque(kind).filter(|(key, _)| SHAPE_THEIR_NEIGHBOURS.contains(key));
    for ((key, written), other) in demanded.chain(dropped.map(|keyword| (keyword, receiver))) {
        let mut is_matched = false;
        for (_, counterpart) in other.opaque(kind).filter(|(other_key, _)| *other_key == key) {
            is_matched |= written.says_the_same_as(counterpart)?;
        }
        if !is_matched {
            found.push(Difference::unknown(format!("has a change in `{key}`")));
        }
    }
    Ok(found)
}

/// A `oneOf` refuses what two of its alternatives take, so alternatives of one type that are new to it may refuse more.
fn new_overlap(old: &[Shape], new: &[Shape]) -> Option<Difference> {
    for kind in [Kind::Integer, Kind::Number, Kind::String, Kind::Array, Kind::Object] {
        let takes = |shape: &&Shape| shape.allows(kind) && shape.values.is_none() && shape.discriminator.is_none();
        let exclusive = |shapes: &[Shape]| shapes.iter().filter(takes).filter(|shape| shape.is_exclusive).count();
        // An object that is offered beside others is nearly always told apart by its properties.
        let least_before = if kind == Kind::Object { 2 } else { 1 };
        if exclusive(new) > 1 && exclusive(old) <= 1 && old.iter().filter(takes).count() >= least_before {
            return Some(Difference::unknown("may now match more than one alternative of its `oneOf`"));
        }
    }
    None
}

/// The worst first, each once, and only a few of each effect.
fn most_useful(mut differences: Vec<Difference>) -> Vec<Difference> {
    let mut seen = BTreeSet::new();
    differences.retain(|difference| seen.insert(difference.clone()));
    differences.sort_by_key(|difference| Reverse(difference.effect));
    let by_effect = differences.chunk_by(|one, other| one.effect == other.effect);
    by_effect.flat_map(|alike| alike.iter().take(MAX_PER_EFFECT).cloned()).collect()
}
