//! Keeps the text of tagged templates as it was written, since a tag can read it.
//!
//! oxc prints `</script` as `<\/script`. So the slash is hidden while oxc prints, behind a character that oxc
//! escapes in every string, and put back afterwards.

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, TaggedTemplateExpression};
use oxc::ast_visit::{VisitMut, walk_mut};

const WRITTEN: &str = "</";
/// It is as long as [`WRITTEN`], so the source map holds.
const HIDDEN: &str = "<\u{1b}";

pub struct RawText<'a> {
    allocator: &'a Allocator,
    has_hidden: bool,
}

impl<'a> RawText<'a> {
    pub fn hide_in(allocator: &'a Allocator, program: &mut Program<'a>) -> Self {
        let mut raw_text = Self {
            allocator,
            has_hidden: false,
        };
        raw_text.visit_program(program);
        raw_text
    }

    pub fn put_back(self, printed: String) -> String {
        if self.has_hidden {
            printed.replace(HIDDEN, WRITTEN)
        } else {
            printed
        }
    }
}

impl<'a> VisitMut<'a> for RawText<'a> {
    fn visit_tagged_template_expression(&mut self, tagged: &mut TaggedTemplateExpression<'a>) {
        for part in &mut tagged.quasi.quasis {
            let raw = &mut part.value.raw;
            if raw.contains(WRITTEN) {
                let hidden = raw.as_str().replace(WRITTEN, HIDDEN);
                *raw = self.allocator.alloc_str(&hidden).into();
                self.has_hidden = true;
            }
        }
        walk_mut::walk_tagged_template_expression(self, tagged);
    }
}
