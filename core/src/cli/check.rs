//! Reads a manifest file, or reports its faults as a compiler would.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::position::locate;
use super::{EarlyExit, Report, input};
use crate::host::{Host, HostConfig};
use crate::manifest::{MANIFEST_MAX_BYTES, Manifest};
use crate::schema::parse::without_bom;
use crate::schema::{Fault, Faults, Segment};

/// Also makes a host, since that finds a fault which the manifest alone does not show.
fn parse(text: &str) -> Result<Arc<Manifest>, Faults> {
    let manifest = Arc::new(Manifest::parse_adding_signals(text)?);
    let route = Some(vec![Segment::Field("directive".into())]);
    Host::new(Arc::clone(&manifest), HostConfig::default()).map_err(|error| Fault {
        route,
        ..Fault::new("directive", error.message)
    })?;
    Ok(manifest)
}

fn report(file: &str, faults: &[Fault]) -> Report {
    let line = |fault: &Fault| {
        let place = fault
            .line
            .zip(fault.column)
            .map(|(line, column)| format!(":{line}:{column}"))
            .unwrap_or_default();
        format!("{file}{place}: {}", Fault::new(&fault.path, &fault.message))
    };
    let text = faults.iter().map(line).collect::<Vec<_>>().join("\n");
    Report {
        is_ok: false,
        text,
        json: json!({ "ok": false, "file": file, "faults": faults }).to_string(),
    }
}

pub(super) fn read_manifest(path: &Path) -> Result<Arc<Manifest>, EarlyExit> {
    let bytes = input::read(path, MANIFEST_MAX_BYTES)?;
    let faulty = |faults: &[Fault]| EarlyExit::Faulty(report(&input::name_of(path), faults));
    let text = std::str::from_utf8(&bytes).map_err(|error| {
        let message = format!("not UTF-8 at byte {}", error.valid_up_to());
        faulty(&[Fault::new("", message)])
    })?;
    parse(text).map_err(|Faults(mut faults)| {
        locate(without_bom(text), &mut faults);
        faulty(&faults)
    })
}
