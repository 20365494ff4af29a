//! Numbers that cannot leave their range, so that a typed call needs no check of its own.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::error::{Error, ErrorCode};

pub(crate) const MAX_SAFE_INTEGER: u64 = crate::schema::cursor::MAX_SAFE_INTEGER as u64;

/// A number within a fixed range.
pub trait Bounded: Copy {
    /// The type that it wraps.
    type Number: Copy + PartialOrd + Display;
    /// The values that it may have.
    const RANGE: RangeInclusive<Self::Number>;

    /// It is `invalid` outside [`Self::RANGE`].
    fn new(number: Self::Number) -> Result<Self, Error>;

    /// The number.
    fn get(self) -> Self::Number;
}

pub(crate) fn check_range<N: PartialOrd + Display>(
    name: &str,
    number: N,
    range: RangeInclusive<N>,
) -> Result<N, Error> {
    if range.contains(&number) {
        return Ok(number);
    }
    let (least, most) = range.into_inner();
    Err(ErrorCode::Invalid.because(format_args!(
        "{name} must be from {least} to {most}, and is {number}"
    )))
}

/// Declares a [`Bounded`] type.
macro_rules! bounded {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident($number:ty) = $range:expr;) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility struct $name($number);

        impl $crate::model::Bounded for $name {
            type Number = $number;
            const RANGE: std::ops::RangeInclusive<$number> = $range;

            fn new(number: $number) -> Result<Self, $crate::model::Error> {
                $crate::model::check_range(stringify!($name), number, Self::RANGE).map(Self)
            }

            fn get(self) -> $number {
                self.0
            }
        }
    };
}

pub(crate) use bounded;

#[cfg(test)]
mod tests {
    use super::*;

    bounded! {
        struct Share(f64) = 0.0..=1.0;
    }

    #[test]
    fn only_numbers_in_the_range_are_taken() {
        assert_eq!(Share::new(1.0).unwrap().get(), 1.0);
        assert_eq!(
            Share::new(1.5).unwrap_err().message,
            "Share must be from 0 to 1, and is 1.5"
        );
        assert!(Share::new(f64::NAN).is_err());
    }
}
