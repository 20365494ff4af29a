//! Declares the members of a JSON object once, for its decoder and for TypeScript.

/// The members that an object may have.
pub(crate) struct Shape {
    /// Their names, in the order in which an error lists them.
    pub members: &'static [&'static str],
    /// Whether each of `members` must be there.
    pub presence: &'static [Presence],
    #[cfg(test)]
    pub typescript: TypeScript,
}

#[derive(PartialEq)]
pub(crate) enum Presence {
    Required,
    Optional,
}

/// What `node_types` needs besides, to declare a shape.
#[cfg(test)]
pub(crate) struct TypeScript {
    pub name: &'static str,
    /// The lines of its doc comment.
    pub docs: &'static [&'static str],
    /// The lines of each member's doc comment.
    pub member_docs: &'static [&'static [&'static str]],
    pub member_types: &'static [&'static str],
}

impl Shape {
    pub fn required_members(&self) -> impl Iterator<Item = &'static str> {
        self.members
            .iter()
            .zip(self.presence)
            .filter(|(_, presence)| **presence == Presence::Required)
            .map(|(member, _)| *member)
    }
}

/// Makes a [`Shape`] constant of each `const CONSTANT = TypeScriptName { … }`. A member's type is
/// TypeScript, in which `M` is the game's manifest.
///
/// In tests it also lists them as `SHAPES`, so a module can use it only once.
macro_rules! shapes {
    ($(
        $(#[doc = $doc:literal])*
        $visibility:vis const $constant:ident = $name:ident {$(
            $(#[doc = $member_doc:literal])*
            $presence:ident $member:ident: $type:literal,
        )*}
    )*) => {
        $(
            $(#[doc = $doc])*
            $visibility const $constant: $crate::wire::shape::Shape = $crate::wire::shape::Shape {
                members: &[$(stringify!($member)),*],
                presence: &[$($crate::wire::shape::Presence::$presence),*],
                #[cfg(test)]
                typescript: $crate::wire::shape::TypeScript {
                    name: stringify!($name),
                    docs: &[$($doc),*],
                    member_docs: &[$(&[$($member_doc),*]),*],
                    member_types: &[$($type),*],
                },
            };
        )*

        #[cfg(test)]
        pub(super) const SHAPES: &[$crate::wire::shape::Shape] = &[$($constant),*];
    };
}

pub(super) use shapes;
