//! The JS build step, inside the sandbox: turns a policy's files into one script and a map back to them.
//!
//! An instance builds one policy and is then thrown away, so nothing here is ever freed.

mod exports;
mod graph;
#[path = "../../src/sandbox/source_map/inline.rs"]
mod inline_map;
mod kept_names;
mod link;
mod module;
mod names;
mod output;
mod parse;
#[path = "../../src/sandbox/bundler/protocol.rs"]
mod protocol;
mod raw_text;
mod script;
mod shims;
mod source;
mod unsupported;

use std::collections::BTreeSet;

use oxc::allocator::Allocator;

use graph::{Files, Graph};
use output::Output;
use parse::Parsed;
use protocol::{BUILT_MARK, Bundle, Refusal, Reply, Request};
use script::Glue;
use source::Source;

#[unsafe(no_mangle)]
extern "C" fn reserve(len: usize) -> *mut u8 {
    vec![0; len].leak().as_mut_ptr()
}

/// # Safety
/// `request` is what `reserve(len)` gave.
#[unsafe(no_mangle)]
unsafe extern "C" fn bundle(request: *const u8, len: usize) -> u64 {
    // SAFETY: the caller vouches for it, and the buffer is never freed.
    let request = unsafe { std::slice::from_raw_parts(request, len) };
    let request = postcard::from_bytes(request).expect("the host wrote a request");
    let allocator = Box::leak(Box::default());
    let reply = build(allocator, &request).map_or_else(Reply::Refused, Reply::Built);
    let reply = postcard::to_stdvec(&reply).expect("a reply is plain data");
    (reply.len() as u64) << 32 | reply.leak().as_ptr() as u64
}

fn build<'a>(allocator: &'a Allocator, request: &Request<'a>) -> Result<Bundle, Refusal> {
    let includes: Vec<Parsed<'_>> = request
        .includes
        .iter()
        .map(|file| Parsed::included(allocator, Source::new(*file)))
        .collect::<Result<_, _>>()?;
    let files = Files::new(&request.files);
    let entry = files.entry(request.entry)?;
    let entry = if request.is_entry_unnamed {
        Parsed::unnamed(allocator, entry)?
    } else {
        Parsed::named(allocator, entry)?
    };
    if entry.is_classic_script() {
        if includes.is_empty() && entry.source().text().trim_end().ends_with(BUILT_MARK) {
            return Ok(Bundle {
                script: None,
                map: None,
            });
        }
        return Ok(join_scripts(
            allocator,
            &includes,
            &entry,
            request.is_entry_unnamed,
        ));
    }
    let graph = Graph::load(allocator, &files, entry)?;
    let mut output = start_output(allocator, &includes, None, graph.globals());
    link::write(allocator, graph, &mut output)?;
    Ok(output.finish())
}

/// A classic script is not printed again, so that what loaded as it is still does.
fn join_scripts(
    allocator: &Allocator,
    includes: &[Parsed<'_>],
    entry: &Parsed<'_>,
    is_entry_unnamed: bool,
) -> Bundle {
    let glue = Glue::for_script(includes, entry);
    let mut output = start_output(
        allocator,
        includes,
        Some(entry),
        entry.globals().map(String::from).collect(),
    );
    glue.write(entry.source(), &mut output);
    let scripts = || includes.iter().chain([entry]);
    if output.has_glue() || scripts().any(|script| script.source().has_inline_map()) {
        return output.finish();
    }
    Bundle {
        script: None,
        map: output
            .finish()
            .map
            .filter(|_| !includes.is_empty() || !is_entry_unnamed),
    }
}

/// Writes what comes before the entry: the shims for `globals`, and the includes.
fn start_output<'a>(
    allocator: &Allocator,
    includes: &[Parsed<'a>],
    classic_entry: Option<&Parsed<'a>>,
    mut globals: BTreeSet<String>,
) -> Output {
    let scripts = || includes.iter().chain(classic_entry);
    globals.extend(includes.iter().flat_map(Parsed::globals).map(String::from));
    globals.retain(|name| !scripts().any(|script| script.declares(name)));
    let shims = shims::for_globals(allocator, &globals);
    let mut output = Output::default();
    if !shims.is_empty() {
        // The directive counts only at the very start.
        if scripts().next().is_some_and(Parsed::has_use_strict) {
            output.add_glue("\"use strict\";");
        }
        output.add_glue(&shims);
    }
    for include in includes {
        output.add_verbatim(include.source(), include.source().text());
    }
    output
}
