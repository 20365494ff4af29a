//! How much of a value a check can look at, so that a binding need not copy the rest.

use crate::schema::{Fields, Kind, Schema};

/// The outer bounds of every value that fits a schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Reach {
    /// Nested arrays and objects.
    pub depth: usize,
    /// Items of one array.
    pub items: u64,
}

impl Schema {
    /// A value that is cut off just beyond these bounds still fails in the same way.
    #[doc(hidden)]
    pub fn reach(&self) -> Reach {
        let wider = |a: Reach, b: Reach| Reach {
            depth: a.depth.max(b.depth),
            items: a.items.max(b.items),
        };
        let of_fields = |fields: &Fields| {
            fields
                .values()
                .map(|field| field.schema.reach())
                .fold(Reach::default(), wider)
        };
        let inner = match &self.kind {
            Kind::List { item, max } => wider(
                item.reach(),
                Reach {
                    depth: 0,
                    items: *max,
                },
            ),
            Kind::Ints { max_items, .. } => Reach {
                depth: 0,
                items: *max_items,
            },
            Kind::Obj { fields, .. } => of_fields(fields),
            Kind::Union { variants, .. } => variants
                .values()
                .map(of_fields)
                .fold(Reach::default(), wider),
            _ => return Reach::default(),
        };
        Reach {
            depth: inner.depth + 1,
            ..inner
        }
    }
}
