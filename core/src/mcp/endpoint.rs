//! The handle through which a game opens its seats to MCP clients.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::oauth::ResourceServer;
use super::service::Service;
use super::thread::EndpointThread;
use super::transport::connections::Connections;
use super::transport::{listener, mount};
use super::{Exchange, HttpRefusal, Options, RequestHead, ResponsePart, Upload};
use crate::agents::Gateway;
use crate::data::Value;
use crate::host::{Error, ErrorCode};
use crate::library::Library;

/// How long a close waits for open requests, whose answers the game may just have given.
const GRACE: Duration = Duration::from_millis(100);

/// An MCP server for one gateway, with a thread of its own. Dropping it closes it.
pub struct Endpoint {
    thread: EndpointThread,
    service: Arc<Service>,
    /// Its listeners share them. An endpoint that only a game's own server uses has none.
    connections: OnceLock<Arc<Connections>>,
}

impl Endpoint {
    /// As [`Self::new`], with a gateway of its own and the options as JSON.
    pub fn open(library: &Library, options: Option<Value<'_>>) -> Result<Self, Error> {
        let invalid =
            |fault: String| ErrorCode::Invalid.because(format_args!("the MCP options: {fault}"));
        let options = options
            .map_or(Ok(Options::default()), Options::read)
            .map_err(invalid)?;
        Self::new(Gateway::new(library)?, options).map_err(invalid)
    }

    /// Its options, with their defaults.
    pub fn options(&self) -> &Options {
        &self.service.options
    }

    /// The hash of all that it serves.
    pub fn surface_hash(&self) -> &str {
        self.service.gateway.guide().surface_hash()
    }

    /// Starts an endpoint that does not listen yet. The error names the option that is wrong.
    pub fn new(gateway: Gateway, options: Options) -> Result<Self, String> {
        let service = Service::new(gateway, options)?;
        let thread = EndpointThread::start()
            .map_err(|error| format!("cannot start the MCP thread: {error}"))?;
        Ok(Self {
            thread,
            connections: OnceLock::new(),
            service,
        })
    }

    /// Listens on an IP address (by default 127.0.0.1) and a port (0 for any), and returns the URL.
    /// Each call adds a listener. Clients reach any address but loopback only if `allowed_hosts` names it.
    pub fn listen(&self, address: Option<&str>, port: u16) -> Result<String, String> {
        if !self.thread.is_running() {
            return Err("the endpoint is closed".into());
        }
        let address = match address {
            None | Some("localhost") => Ipv4Addr::LOCALHOST.into(),
            Some(text) => text
                .parse()
                .map_err(|_| format!("address: {text:?} is not an IP address"))?,
        };
        let address = SocketAddr::new(address, port);
        let cannot_listen = |error| format!("cannot listen on {address}: {error}");
        let _within_runtime = self.thread.runtime.enter();
        let socket = listener::bind(address).map_err(cannot_listen)?;
        let port = socket.local_addr().map_err(cannot_listen)?.port();
        let connections = self
            .connections
            .get_or_init(|| Connections::new(self.options()));
        tokio::spawn(listener::accept(
            socket,
            self.service.clone(),
            connections.clone(),
        ));
        Ok(format!(
            "http://{}{}",
            SocketAddr::new(reachable(address.ip()), port),
            self.service.options.path
        ))
    }

    /// Whether a game's own server should pass on a request for `path`, which has no query.
    pub fn serves(&self, path: &str) -> bool {
        self.service.serves(path)
    }

    fn oauth(&self) -> Result<&ResourceServer, Error> {
        let oauth = self.service.credentials.oauth();
        oauth.ok_or_else(|| ErrorCode::ModeUnavailable.because("the endpoint has no option oauth"))
    }

    /// Replaces the identity provider's keys with a JSON Web Key Set. After an error, the old ones stay.
    pub fn set_keys(&self, keys: Value<'_>) -> Result<(), Error> {
        self.oauth()?.set_keys(keys)
    }

    /// Answers an [`Event::SignIn`](crate::host::Event::SignIn) with the owner and the id of the subject's commander,
    /// or refuses with `None`. At any other time, it replaces the last answer.
    pub fn set_commander(
        &self,
        subject: &str,
        commander: Option<(&str, &str)>,
    ) -> Result<(), Error> {
        self.oauth()?.set_commander(subject, commander)
    }

    /// Checks a request's `Host`, `Origin`, token and length, so that a game's own server need not read
    /// the body of one that is refused. It runs on the calling thread. Drop the upload before [`Self::handle`].
    pub fn admit(&self, head: &RequestHead) -> Result<Upload, HttpRefusal> {
        mount::admit(&self.service, head)
    }

    /// Serves a request from a game's own server, whatever its path, screening it first.
    ///
    /// That server limits connections and time, and reads the body through [`Self::admit`].
    /// `sink` must not block. It runs on the endpoint's thread or, once that is closed, within this call.
    pub fn handle(
        &self,
        head: RequestHead,
        body: Vec<u8>,
        sink: Box<dyn FnMut(ResponsePart) + Send>,
    ) -> Exchange {
        mount::handle(&self.thread.runtime, self.service.clone(), head, body, sink)
    }

    /// Cancels open calls, closes connections, frees the ports and joins the thread.
    /// Exchanges that have sent nothing yet, and later ones, get 503.
    pub fn close(&self) {
        let began = Instant::now();
        while self.thread.is_running()
            && !self.service.in_flight.is_empty()
            && began.elapsed() < GRACE
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.thread.stop();
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.close();
    }
}

/// A client cannot connect to the unspecified address, so loopback takes its place.
fn reachable(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        specific => specific,
    }
}
