//! The endpoint to which players attach their agents.

use std::ffi::{CString, c_char};

use crate::abi::boundary::{Result, c_text, create, free, p3_str, required, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::abi::value::p3_doc;
use crate::host::handle::p3_host;

/// An MCP server for one host, with a thread of its own.
pub struct p3_mcp {
    url: CString,
    endpoint: Box<dyn Endpoint>,
}

/// A library without the feature `mcp` has the same functions, but no endpoint.
trait Endpoint: Send + Sync {
    fn set_keys(&self, keys: &p3_doc) -> Result;
    fn set_commander(&self, subject: &str, commander: Option<(&str, &str)>) -> Result;
}

#[cfg(feature = "mcp")]
impl Endpoint for p3::mcp::Endpoint {
    fn set_keys(&self, keys: &p3_doc) -> Result {
        Ok(self.set_keys(keys.0.root())?)
    }

    fn set_commander(&self, subject: &str, commander: Option<(&str, &str)>) -> Result {
        Ok(self.set_commander(subject, commander)?)
    }
}

/// An endpoint to open.
#[repr(C)]
pub struct p3_mcp_desc {
    /// sizeof(p3_mcp_desc).
    pub struct_size: u32,
    /// 0 for any that is free.
    pub port: u16,
    /// The IP address to listen on; NULL for 127.0.0.1. Any other needs `allowedHosts`, and TLS in front.
    pub address: *const c_char,
    /// NULL, or {path, allowedHosts, allowedOrigins, consent, oauth, ...} as the manual describes them.
    pub options: *const p3_doc,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_mcp_desc {}

#[cfg(feature = "mcp")]
fn listen(
    host: &p3_host,
    address: Option<&str>,
    port: u16,
    options: Option<&p3_doc>,
) -> Result<p3_mcp> {
    let endpoint = p3::mcp::Endpoint::open(&host.library, options.map(|doc| doc.0.root()))?;
    let url = endpoint.listen(address, port).map_err(p3_error::invalid)?;
    Ok(p3_mcp {
        url: crate::abi::error::c_string(url),
        endpoint: Box::new(endpoint),
    })
}

#[cfg(not(feature = "mcp"))]
fn listen(_: &p3_host, _: Option<&str>, _: u16, _: Option<&p3_doc>) -> Result<p3_mcp> {
    Err(p3_error::new(
        crate::abi::error::P3_MODE_UNAVAILABLE,
        "this library was built without the feature mcp",
    ))
}

/// Opens an MCP endpoint for the host's seat and commander tokens. A NULL `desc` takes every default.
/// Agents' calls are served when you step or poll their match, or for commanders without a seat, the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_mcp_listen(
    host: Option<&p3_host>,
    desc: *const p3_mcp_desc,
    out: *mut *mut p3_mcp,
    err: *mut *mut p3_error,
) -> p3_status {
    let open = || {
        if desc.is_null() {
            return listen(required(host, "host")?, None, 0, None);
        }
        // SAFETY: `desc` has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        let address = if desc.address.is_null() {
            None
        } else {
            // SAFETY: `address` ends in a NUL, and is lent for this call.
            Some(unsafe { c_text(desc.address, "address") }?)
        };
        // SAFETY: `options` is NULL or a document that the caller has not freed.
        let options = unsafe { desc.options.as_ref() };
        listen(required(host, "host")?, address, desc.port, options)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, open) }
}

/// The URL that an agent connects to, such as "http://127.0.0.1:4000/mcp". It lives as long as `mcp`.
#[unsafe(no_mangle)]
pub extern "C" fn p3_mcp_url(mcp: Option<&p3_mcp>) -> *const c_char {
    mcp.map_or(c"", |mcp| &mcp.url).as_ptr()
}

/// Replaces the public keys of the option `oauth` with a JSON Web Key Set. After an error, the old ones
/// stay. Any thread may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_mcp_set_keys(
    mcp: Option<&p3_mcp>,
    keys: Option<&p3_doc>,
    err: *mut *mut p3_error,
) -> p3_status {
    let set = || {
        required(mcp, "mcp")?
            .endpoint
            .set_keys(required(keys, "keys")?)
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, set) }
}

/// Answers a P3_EVENT_SIGN_IN: `subject` plays the commander `id` of `owner`, or with a NULL `owner` is
/// refused. At any other time, it replaces the last answer. Any thread may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_mcp_set_commander(
    mcp: Option<&p3_mcp>,
    subject: p3_str,
    owner: *const c_char,
    id: *const c_char,
    err: *mut *mut p3_error,
) -> p3_status {
    let set = || {
        // SAFETY: `subject` is as many readable bytes as it says.
        let subject = unsafe { subject.text("subject") }?;
        let commander = if owner.is_null() {
            None
        } else {
            // SAFETY: each is NULL or ends in a NUL, and is lent for this call.
            Some(unsafe { (c_text(owner, "owner")?, c_text(id, "id")?) })
        };
        required(mcp, "mcp")?
            .endpoint
            .set_commander(subject, commander)
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, set) }
}

/// Closes the endpoint and frees its port. Answers that are on their way get 100 ms to go out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_mcp_free(mcp: *mut p3_mcp) {
    // SAFETY: `mcp` is NULL or a live handle, which the caller gives up.
    unsafe { free(mcp) }
}
