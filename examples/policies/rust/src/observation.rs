//! Reads the game's JSON without a parser: it has no whitespace, and its members are in schema order.

use core::iter::from_fn;

#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    pub x: u32,
    pub y: u32,
}

impl Point {
    pub fn distance(self, other: Point) -> u32 {
        self.x.abs_diff(other.x) + self.y.abs_diff(other.y)
    }
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub id: u32,
    pub at: Point,
    pub load: u32,
    pub stun: u32,
}

pub struct MatchData {
    pub home: Point,
    pub enemy_home: Point,
}

impl MatchData {
    pub const EMPTY: Self = Self {
        home: Point { x: 0, y: 0 },
        enemy_home: Point { x: 0, y: 0 },
    };

    pub fn read(json: &[u8]) -> Self {
        let point_at = |key: &[u8]| Reader(json).skip_past(key)?.point();
        match (point_at(b"\"home\":"), point_at(b"\"enemyHome\":")) {
            (Some(home), Some(enemy_home)) => Self { home, enemy_home },
            _ => Self::EMPTY,
        }
    }
}

pub struct Observation<'a> {
    pub tick: u32,
    units: Reader<'a>,
    enemies: Reader<'a>,
    crystals: Reader<'a>,
}

impl<'a> Observation<'a> {
    pub fn read(json: &'a [u8]) -> Self {
        let mut json = Reader(json);
        Self {
            tick: json.number(b"\"tick\":").unwrap_or(0),
            units: json.list(b"\"units\":"),
            enemies: json.list(b"\"enemies\":"),
            crystals: json.list(b"\"crystals\":"),
        }
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> {
        self.units.items(Reader::unit)
    }

    pub fn enemies(&self) -> impl Iterator<Item = Unit> {
        self.enemies.items(Reader::unit)
    }

    pub fn crystals(&self) -> impl Iterator<Item = Point> {
        self.crystals.items(Reader::point)
    }
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn skip_past(&mut self, text: &[u8]) -> Option<&mut Self> {
        let start = self
            .0
            .windows(text.len())
            .position(|window| window == text)?;
        self.0 = &self.0[start + text.len()..];
        Some(self)
    }

    fn number(&mut self, key: &[u8]) -> Option<u32> {
        let digits = self
            .skip_past(key)?
            .0
            .iter()
            .take_while(|byte| byte.is_ascii_digit());
        Some(digits.fold(0, |value, digit| value * 10 + u32::from(digit - b'0')))
    }

    fn point(&mut self) -> Option<Point> {
        Some(Point {
            x: self.number(b"\"x\":")?,
            y: self.number(b"\"y\":")?,
        })
    }

    fn unit(&mut self) -> Option<Unit> {
        Some(Unit {
            id: self.number(b"\"id\":\"u_")?,
            at: self.point()?,
            load: self.number(b"\"load\":")?,
            stun: self.number(b"\"stun\":")?,
        })
    }

    // No list in this game holds another, so the first bracket closes it.
    fn list(&mut self, key: &[u8]) -> Self {
        let items = self
            .skip_past(key)
            .and_then(|json| json.0.split(|&byte| byte == b']').next());
        Self(items.unwrap_or_default())
    }

    fn items<T>(mut self, read: fn(&mut Self) -> Option<T>) -> impl Iterator<Item = T> {
        from_fn(move || read(&mut self))
    }
}
