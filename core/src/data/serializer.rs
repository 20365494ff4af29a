//! Connects tapes with serde, in both directions of writing: a typed value goes onto a tape, and a tape
//! may be one of its members. No JSON text is made in between.

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::{DataError, Tape, Text, Unpacked, Value, Writer};

impl ser::Error for DataError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Misuse(message.to_string())
    }
}

impl Serialize for Tape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(serializer)
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(int) = self.as_int() {
            return serializer.serialize_i32(int);
        }
        match self.unpack() {
            Unpacked::Null => serializer.serialize_unit(),
            Unpacked::Bool(value) => serializer.serialize_bool(value),
            Unpacked::Number(value) => serializer.serialize_f64(value),
            Unpacked::String(text) => text.serialize(serializer),
            Unpacked::Array(array) => serializer.collect_seq(array.iter()),
            Unpacked::Object(object) => serializer.collect_map(object.iter()),
        }
    }
}

impl Serialize for Text<'_> {
    /// A `str` cannot hold half of a surrogate pair, so such text goes to a tape as WTF-8 bytes.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_well_formed() {
            serializer.serialize_str(self.as_str())
        } else if serializer.is_human_readable() {
            Err(ser::Error::custom(
                "a string holds half of a surrogate pair",
            ))
        } else {
            serializer.serialize_bytes(self.as_bytes())
        }
    }
}

/// Writes a value, or with `is_key` the key of an object's next member.
pub(super) struct TapeSerializer<'a> {
    out: &'a mut Writer,
    is_key: bool,
}

type Written = Result<(), DataError>;

impl<'a> TapeSerializer<'a> {
    pub fn new(out: &'a mut Writer) -> Self {
        Self { out, is_key: false }
    }

    fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(TapeSerializer::new(self.out))
    }

    fn close(self) -> Written {
        self.out.end();
        Ok(())
    }
}

fn untagged_variant<T>() -> Result<T, DataError> {
    Err(DataError::Misuse(
        "an enum with data needs serde's `tag` or `untagged`".into(),
    ))
}

macro_rules! serialize_numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            self.serialize_f64(value as f64)
        }
    )*};
}

impl Serializer for TapeSerializer<'_> {
    type Ok = ();
    type Error = DataError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleStruct = Impossible<(), DataError>;
    type SerializeTupleVariant = Impossible<(), DataError>;
    type SerializeStructVariant = Impossible<(), DataError>;

    serialize_numbers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i64: i64, serialize_f32: f32,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.out.bool(value);
        Ok(())
    }

    fn serialize_i32(self, value: i32) -> Written {
        self.out.int(value);
        Ok(())
    }

    fn serialize_f64(self, value: f64) -> Written {
        // A tape can hold an infinity that was parsed from text, but never NaN.
        if value.is_nan() {
            self.out.number(value);
        } else {
            self.out.parsed_number(value);
        }
        Ok(())
    }

    fn serialize_char(self, value: char) -> Written {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Written {
        if self.is_key {
            self.out.key(text)
        } else {
            self.out.string(text)
        }
        Ok(())
    }

    /// Only [`Text`] sends bytes, and only when it holds half of a surrogate pair.
    fn serialize_bytes(self, wtf8: &[u8]) -> Written {
        if self.is_key {
            self.out.wtf8_key(wtf8)
        } else {
            self.out.wtf8_string(wtf8, true)
        }
        Ok(())
    }

    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        self.out.null();
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Written {
        untagged_variant()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, DataError> {
        self.out.begin_array();
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, DataError> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(
        self,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct, DataError> {
        Err(DataError::Misuse(
            "a struct needs names for its fields".into(),
        ))
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, DataError> {
        untagged_variant()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, DataError> {
        self.out.begin_object();
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, DataError> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, DataError> {
        untagged_variant()
    }
}

impl ser::SerializeSeq for TapeSerializer<'_> {
    type Ok = ();
    type Error = DataError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.write(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

impl ser::SerializeTuple for TapeSerializer<'_> {
    type Ok = ();
    type Error = DataError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.write(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

impl ser::SerializeMap for TapeSerializer<'_> {
    type Ok = ();
    type Error = DataError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        key.serialize(TapeSerializer {
            out: self.out,
            is_key: true,
        })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.write(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

impl ser::SerializeStruct for TapeSerializer<'_> {
    type Ok = ();
    type Error = DataError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Written {
        self.out.key(key);
        self.write(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

#[cfg(test)]
mod tests {
    use crate::data::{Emit, Serde, Tape};

    #[derive(serde::Serialize)]
    struct WithTape {
        count: u64,
        held: Tape,
    }

    #[test]
    fn a_tape_inside_a_struct_keeps_every_value() {
        let json = r#"{"\ud83d":["\udc00x",1.5,-7,9007199254740991,null,true,{}]}"#;
        let holder = WithTape {
            count: 3,
            held: Tape::parse(json).unwrap(),
        };
        assert_eq!(
            Serde(&holder).to_tape().root().to_json(),
            format!(r#"{{"count":3,"held":{json}}}"#)
        );
        assert!(serde_json::to_string(&holder).is_err());
        assert_eq!(Serde(f64::NAN).to_tape().root().to_json(), "null");
    }
}
