//! Enums that JSON spells as strings.

/// An enum whose variants are words of the protocol.
pub trait Word: Copy + PartialEq + 'static {
    /// Every variant.
    const ALL: &'static [Self];

    /// The variant as JSON spells it.
    fn as_str(self) -> &'static str;

    /// The variant that is spelt so.
    fn named(word: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|variant| variant.as_str() == word)
    }
}

/// Declares an enum with its [`Word`]s, written as those strings.
macro_rules! words {
    (
        $(#[$meta:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$($variant_meta:tt)*])* $variant:ident = $word:literal,)*
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        $(#[$meta])*
        $visibility enum $name {
            $($(#[$($variant_meta)*])* #[serde(rename = $word)] $variant,)*
        }

        impl $crate::model::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl $crate::data::Emit for $name {
            fn emit(&self, out: &mut $crate::data::Writer) {
                out.string($crate::model::Word::as_str(*self));
            }
        }
    };
}

pub(crate) use words;
