//! Writes intents as JSON into a fixed buffer.

use core::fmt::{self, Write};

use crate::observation::Point;

pub enum Intent {
    Move { unit: u32, to: Point },
    Tag { unit: u32, target: u32 },
}

pub struct Intents {
    json: [u8; 512],
    len: usize,
}

impl Intents {
    pub const fn new() -> Self {
        Self {
            json: [0; 512],
            len: 0,
        }
    }

    /// Replaces the buffer's contents with an array of `intents`.
    pub fn write(&mut self, intents: impl Iterator<Item = Intent>) -> &[u8] {
        self.len = 0;
        assert!(
            self.write_array(intents).is_ok(),
            "one intent for each unit always fits"
        );
        &self.json[..self.len]
    }

    fn write_array(&mut self, intents: impl Iterator<Item = Intent>) -> fmt::Result {
        self.write_str("[")?;
        for (index, intent) in intents.enumerate() {
            self.write_str(if index == 0 { "" } else { "," })?;
            match intent {
                Intent::Move {
                    unit,
                    to: Point { x, y },
                } => {
                    write!(
                        self,
                        r#"{{"kind":"move","unit":"u_{unit}","x":{x},"y":{y}}}"#
                    )?;
                }
                Intent::Tag { unit, target } => {
                    write!(
                        self,
                        r#"{{"kind":"tag","unit":"u_{unit}","target":"u_{target}"}}"#
                    )?;
                }
            }
        }
        self.write_str("]")
    }
}

impl Write for Intents {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.len + text.len();
        self.json
            .get_mut(self.len..end)
            .ok_or(fmt::Error)?
            .copy_from_slice(text.as_bytes());
        self.len = end;
        Ok(())
    }
}
