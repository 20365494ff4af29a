//! A host's MCP endpoint, and what a manifest tells agents.

use std::sync::Arc;

use napi::Either;
use napi::bindgen_prelude::{Buffer, FnArgs, Function};
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi_derive::napi;
use playerthree::guide::Guide;
use playerthree::mcp::{self, HttpRefusal, RequestHead, ResponsePart};
use serde::Deserialize;
use serde_json::json;

use crate::arguments::{read_typed, read_value};
use crate::failure::{Failure, Result};
use crate::library::Library;
use crate::manifest::Manifest;

/// Receives one part of a response. It takes the exchange's number, `[status, headers]` as JSON,
/// and a chunk of the body. At most one of the last two is given; with neither, the response ends.
#[napi]
pub type ResponseCallback<'a> = Function<'a, FnArgs<(f64, Option<String>, Option<Buffer>)>, ()>;

#[napi]
pub struct Endpoint {
    endpoint: mcp::Endpoint,
    send: Arc<dyn Fn(f64, ResponsePart) + Send + Sync>,
}

/// A request that is being answered. Dropping it cancels the request.
#[napi]
pub struct Exchange(Option<mcp::Exchange>);

#[napi]
impl Exchange {
    #[napi(catch_unwind)]
    pub fn cancel(&mut self) {
        self.0 = None;
    }
}

/// Counts the body of a request against the limits while it arrives.
#[napi]
pub struct Upload(Option<mcp::Upload>);

#[napi]
impl Upload {
    /// Counts a chunk. Returns a refusal if that exceeds a limit.
    #[napi(catch_unwind)]
    pub fn charge(&mut self, bytes: u32) -> Option<String> {
        let upload = self.0.as_mut()?;
        upload.charge(bytes as usize).err().map(refusal_json)
    }

    /// The refusal for a body that did not arrive in full. It is `null` after `end`.
    #[napi(catch_unwind)]
    pub fn incomplete(&self) -> Option<String> {
        self.0
            .as_ref()
            .map(|upload| refusal_json(upload.incomplete()))
    }

    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        self.0 = None;
    }
}

/// A refusal reaches JavaScript as `[status, headers, body]`.
fn refusal_json(refusal: HttpRefusal) -> String {
    json!([
        refusal.status,
        refusal.headers,
        String::from_utf8_lossy(&refusal.body)
    ])
    .to_string()
}

/// `headers` has names and values in turn, as Node's `rawHeaders` does.
fn request_head(method: String, uri: String, headers: Vec<String>) -> RequestHead {
    RequestHead {
        method,
        uri,
        headers: headers
            .as_chunks()
            .0
            .iter()
            .cloned()
            .map(|[name, value]| (name, value))
            .collect(),
    }
}

#[napi]
impl Endpoint {
    #[napi(constructor, catch_unwind)]
    pub fn new(library: &Library, options: &[u8], on_part: ResponseCallback<'_>) -> Result<Self> {
        let options = read_value("the options", options)?;
        let endpoint = mcp::Endpoint::open(&library.library, Some(options.root()))?;
        let on_part = on_part
            .build_threadsafe_function::<FnArgs<(f64, Option<String>, Option<Buffer>)>>()
            .weak::<true>()
            .build()?;
        let send = move |exchange, part| {
            let (head, chunk) = match part {
                ResponsePart::Head { status, headers } => {
                    (Some(json!([status, headers]).to_string()), None)
                }
                ResponsePart::Chunk(bytes) => (None, Some(bytes.into())),
                ResponsePart::End => (None, None),
            };
            on_part.call((exchange, head, chunk).into(), NonBlocking);
        };
        Ok(Self {
            endpoint,
            send: Arc::new(send),
        })
    }

    #[napi(catch_unwind)]
    pub fn listen(&self, address: Option<String>, port: u16) -> Result<String> {
        self.endpoint
            .listen(address.as_deref(), port)
            .map_err(Failure::invalid)
    }

    /// An upload, or the refusal of a request whose body need not be read.
    #[napi(catch_unwind)]
    pub fn admit(
        &self,
        method: String,
        uri: String,
        headers: Vec<String>,
    ) -> Either<Upload, String> {
        match self.endpoint.admit(&request_head(method, uri, headers)) {
            Ok(upload) => Either::A(Upload(Some(upload))),
            Err(refusal) => Either::B(refusal_json(refusal)),
        }
    }

    #[napi(catch_unwind)]
    pub fn handle(
        &self,
        exchange: f64,
        method: String,
        uri: String,
        headers: Vec<String>,
        body: &[u8],
    ) -> Exchange {
        let send = Arc::clone(&self.send);
        Exchange(Some(self.endpoint.handle(
            request_head(method, uri, headers),
            body.into(),
            Box::new(move |part| send(exchange, part)),
        )))
    }

    #[napi(catch_unwind)]
    pub fn serves(&self, path: String) -> bool {
        self.endpoint.serves(&path)
    }

    #[napi(catch_unwind)]
    pub fn set_keys(&self, keys: &[u8]) -> Result<()> {
        Ok(self
            .endpoint
            .set_keys(read_value("the keys", keys)?.root())?)
    }

    /// `commander` is `{owner, id}`, or `null` to refuse the subject.
    #[napi(catch_unwind)]
    pub fn set_commander(&self, subject: String, commander: &[u8]) -> Result<()> {
        #[derive(Deserialize)]
        struct Given {
            owner: String,
            id: String,
        }
        let given: Option<Given> = read_typed("the commander", commander)?;
        let commander = given.as_ref().map(|given| (&*given.owner, &*given.id));
        Ok(self.endpoint.set_commander(&subject, commander)?)
    }

    /// `{surfaceHash, requestSeconds}` as JSON.
    #[napi(catch_unwind)]
    pub fn describe(&self) -> String {
        let options = self.endpoint.options();
        let description = json!({
            "surfaceHash": self.endpoint.surface_hash(),
            "requestSeconds": options.request_seconds,
        });
        description.to_string()
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.endpoint.close();
    }
}

/// `{surfaceHash, tools, skills}` as JSON.
#[napi(catch_unwind)]
pub fn describe_guide(manifest: &Manifest) -> String {
    let guide = Guide::new(&manifest.0);
    let skills = guide.skills().iter().map(|skill| {
        let files: serde_json::Map<_, _> = skill
            .files
            .iter()
            .map(|file| (file.path.clone(), json!(file.text)))
            .collect();
        json!({ "name": skill.name, "description": skill.description, "files": files })
    });
    let description = json!({
        "surfaceHash": guide.surface_hash(),
        "tools": guide.tools(),
        "skills": skills.collect::<Vec<_>>(),
    });
    description.to_string()
}

/// What a commander with the default settings is told in the lobby.
/// `request` is `{role?, topic?, page?}`.
#[napi(catch_unwind)]
pub fn preview_briefing(manifest: &Manifest, request: &[u8]) -> Result<String> {
    let request = read_value("the request", request)?;
    let briefing = playerthree::wire::preview_briefing(&manifest.0, request.root())?;
    Ok(briefing.root().to_json())
}
