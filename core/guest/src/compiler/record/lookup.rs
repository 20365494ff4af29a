//! Finds out how a property would be read or written, without running anything.

use rquickjs_sys::JSAtom;

use crate::compiler::builtins::builtins;
use crate::compiler::site::{Case, Path};
use crate::internals::{FlatString, Object, Property, Units, Value, class, realm};
use crate::interpreter::object;

const MAX_DEPTH: u8 = 8;

fn path_from(object: &Object) -> Path {
    Path {
        signature: object.signature(),
        prototypes: 0,
        index: 0,
        class: object.class as u8,
        depth: 0,
        may_be_lazy: false,
    }
}

fn ending_at(path: Path, holder: &Object, property: Property) -> Option<Path> {
    Some(Path {
        index: holder.index_of(property).try_into().ok()?,
        may_be_lazy: !holder.has_shared_shape(),
        ..path
    })
}

/// A typed array takes such a name for an index, and does not ask its prototype.
fn may_be_number(atom: JSAtom) -> bool {
    // SAFETY: the bytecode keeps its atoms alive.
    let units = unsafe { FlatString::of_atom(atom).map(|name| FlatString::units(name)) };
    matches!(
        units,
        Some(Units::Latin1(
            [b'-' | b'0'..=b'9', ..] | b"Infinity" | b"NaN"
        ))
    )
}

/// The path to `atom`, or else to the last prototype.
fn follow(start: &Object, atom: JSAtom) -> Option<(Path, Option<Property>)> {
    if may_be_number(atom) {
        return None;
    }
    let (mut path, mut holder) = (path_from(start), start);
    while path.depth < MAX_DEPTH {
        if let Some(property) = holder.find_own(atom)? {
            return Some((ending_at(path, holder, property)?, Some(property)));
        } else if holder.class == class::PROXY {
            return None;
        }
        // SAFETY: an object keeps its prototype alive.
        let Some(prototype) = (unsafe { holder.prototype().as_ref() }) else {
            return Some((path, None));
        };
        (path, holder) = (path.with_prototype(prototype.signature()), prototype);
    }
    None
}

pub fn of_reading(holder: Value, atom: JSAtom) -> Option<Case> {
    let is_length = atom == realm().length_atom;
    if holder.as_flat_string().is_some() {
        if is_length {
            return Some(Case::StringLength);
        }
        let (path, property) = follow(object(builtins().string_prototype)?, atom)?;
        return property?.readable().map(|_| Case::StringProperty(path));
    }
    let holder = object(holder)?;
    if is_length && holder.class == class::ARRAY {
        return Some(Case::ArrayLength);
    }
    match follow(holder, atom)? {
        (path, None) => Some(Case::NoProperty(path)),
        (path, Some(property)) if property.readable().is_some() => Some(Case::Property(path)),
        (path, Some(property)) => {
            let getter = Value::object_or_null(property.getter()?);
            if getter == builtins().typed_length {
                return holder.is_typed_array().then_some(Case::TypedLength(path));
            }
            // The interpreter calls a getter in another way if it has to pass an exotic object to find it.
            let number = object(getter)?.bytecode()?.number();
            (!passes_exotic(holder, path)).then_some(Case::Getter(path, number))
        }
    }
}

fn passes_exotic(start: &Object, path: Path) -> bool {
    // SAFETY: an object keeps its prototype alive.
    let chain =
        core::iter::successors(Some(start), |holder| unsafe { holder.prototype().as_ref() });
    chain.take(path.depth.into()).any(Object::is_exotic)
}

fn can_grow(holder: &Object) -> bool {
    holder.class == class::OBJECT && holder.is_extensible()
}

pub fn of_writing(holder: Value, atom: JSAtom) -> Option<Case> {
    let holder = object(holder)?;
    match follow(holder, atom)? {
        (path, None) => can_grow(holder).then_some(Case::NewProperty(path)),
        (path, Some(property)) => {
            (path.depth == 0 && property.writable().is_some()).then_some(Case::Property(path))
        }
    }
}

pub fn of_defining(holder: Value, atom: JSAtom) -> Option<Case> {
    let holder = object(holder)?;
    (can_grow(holder) && holder.find_own(atom)?.is_none())
        .then(|| Case::NewProperty(path_from(holder)))
}

/// `is_usable` says whether the property can be used as it is.
pub fn of_global(atom: JSAtom, is_usable: fn(Property) -> Option<*mut Value>) -> Option<Case> {
    // SAFETY: both objects live as long as the context.
    let (lexical, global) = unsafe { (&*realm().lexical_globals, &*realm().global_object) };
    let (path, holder) = match lexical.find_own(atom)? {
        Some(_) => (path_from(lexical), lexical),
        None => (
            path_from(lexical).with_prototype(global.signature()),
            global,
        ),
    };
    let property = holder.find_own(atom)??;
    is_usable(property)?;
    // What the script declares is never lazy.
    let may_be_lazy = property.is_configurable() && path.depth > 0;
    Some(Case::Global(Path {
        may_be_lazy,
        ..ending_at(path, holder, property)?
    }))
}
