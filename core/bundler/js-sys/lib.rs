//! What oxc-browserslist needs of js-sys in order to compile. The bundler targets no browser, so it calls none of it.

pub struct Date;

impl Date {
    pub fn now() -> f64 {
        unreachable!()
    }

    pub fn new_0() -> Self {
        unreachable!()
    }

    pub fn set_time(&self, _: f64) {}

    pub fn get_full_year(&self) -> u32 {
        unreachable!()
    }

    pub fn get_month(&self) -> u32 {
        unreachable!()
    }

    pub fn set_full_year_with_month(&self, _: u32, _: i32) -> f64 {
        unreachable!()
    }
}
