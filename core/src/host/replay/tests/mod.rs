//! Tests of recording, saving and playing back together.

mod departures;
mod fixture;
mod saves;
