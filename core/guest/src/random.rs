//! The sfc32 generator behind `Math.random`.

use core::cell::Cell;

use crate::js::Local;

static STATE: Local<Cell<[u32; 4]>> = Local(Cell::new([0; 4]));

pub fn seed(seed: u64) {
    let (low, high) = (seed as u32, (seed >> 32) as u32);
    STATE.set(
        [
            low ^ 0x9e37_79b9,
            high ^ 0x243f_6a88,
            low ^ 0xb7e1_5162,
            high ^ 0x6a09_e667,
        ]
        .map(fmix32),
    );
    for _ in 0..12 {
        next();
    }
}

pub fn next() -> u32 {
    let [a, b, c, counter] = STATE.get();
    let output = a.wrapping_add(b).wrapping_add(counter);
    STATE.set([
        b ^ b >> 9,
        c.wrapping_add(c << 3),
        c.rotate_left(21).wrapping_add(output),
        counter.wrapping_add(1),
    ]);
    output
}

/// MurmurHash3's finaliser, so that nearby seeds start far apart.
fn fmix32(value: u32) -> u32 {
    let value = (value ^ value >> 16).wrapping_mul(0x85eb_ca6b);
    let value = (value ^ value >> 13).wrapping_mul(0xc2b2_ae35);
    value ^ value >> 16
}
