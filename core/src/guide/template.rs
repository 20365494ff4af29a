//! Fills in prose. `{{name}}` is a value, `{{#name}}…{{/name}}` shows only if there is one, and
//! `{{^name}}…{{/name}}` only if there is none. A game's text goes in as a value and is never read as a tag.

/// # Panics
/// If the template is malformed, or prints a value that is absent.
pub(super) fn render<'a>(template: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut text = String::new();
    // Whether each enclosing section shows.
    let mut sections = Vec::new();
    for line in template.lines() {
        let start = text.len();
        let mut rest = line;
        loop {
            let shows = !sections.contains(&false);
            let (literal, tagged) = match rest.split_once("{{") {
                Some((literal, tagged)) => (literal, Some(tagged)),
                None => (rest, None),
            };
            if shows {
                text.push_str(literal);
            }
            let Some(tagged) = tagged else { break };
            let (tag, after) = tagged.split_once("}}").expect("a tag ends on its line");
            match tag.split_at(1) {
                ("#", name) => sections.push(value_of(name).is_some()),
                ("^", name) => sections.push(value_of(name).is_none()),
                ("/", _) => {
                    sections.pop().expect("a section is open");
                }
                _ if shows => {
                    text.push_str(value_of(tag).expect("a value is printed only where it exists"))
                }
                _ => {}
            }
            rest = after;
        }
        // A line of which nothing shows leaves no gap.
        if text.len() > start || (line.is_empty() && !sections.contains(&false)) {
            text.push('\n');
        }
    }
    assert!(sections.is_empty(), "every section is closed");
    text.truncate(text.trim_end().len());
    text
}
