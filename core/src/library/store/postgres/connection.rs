//! One connection that comes back by itself, and on which nothing takes for ever.

use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_postgres::Client;
use tokio_postgres::config::SslMode;

use super::address::{DatabaseAddress, Server};
use super::errors::{advice, describe};
use crate::library::store::interface::{StoreError, StoreResult};

/// After a failure to connect, whatever is queued fails at once rather than each in its own time.
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct DatabaseConnection {
    address: DatabaseAddress,
    link: Option<Link>,
    refused: Option<(Instant, StoreError)>,
    /// Counts the connections made.
    pub generation: u64,
}

struct Link {
    client: Client,
    runtime: OwnRuntime,
}

/// Dropping a runtime would wait for a name lookup that hangs.
struct OwnRuntime(Option<Runtime>);

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl OwnRuntime {
    fn run<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0
            .as_ref()?
            .block_on(async { timeout(limit, work).await.ok() })
    }
}

fn failed(cause: impl std::fmt::Display) -> StoreError {
    StoreError(format!("PostgreSQL: {cause}"))
}

impl DatabaseConnection {
    pub fn new(address: DatabaseAddress) -> Self {
        Self {
            address,
            link: None,
            refused: None,
            generation: 0,
        }
    }

    /// Each server has its own time, and the one that answers is tried first from then on.
    fn connect(&mut self) -> StoreResult<Link> {
        let mut failures = Vec::new();
        for (index, server) in self.address.servers.iter().enumerate() {
            match self.connect_to(server) {
                Ok(link) => {
                    self.address.servers.rotate_left(index);
                    return Ok(link);
                }
                Err(cause) => failures.push(format!("{}: {cause}", server.name)),
            }
        }
        Err(failed(failures.join("; ")))
    }

    fn connect_to(&self, server: &Server) -> Result<Link, String> {
        let DatabaseAddress {
            trust,
            connect_limit,
            ..
        } = &self.address;
        let has_tls = server.config.get_ssl_mode() != SslMode::Disable;
        let tls = trust.connector(has_tls)?;
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = OwnRuntime(Some(runtime.map_err(|error| error.to_string())?));
        let connected = runtime.run(*connect_limit, async {
            let (client, connection) = server.config.connect(tls).await?;
            tokio::spawn(connection);
            Ok::<_, tokio_postgres::Error>(client)
        });
        match connected {
            Some(Ok(client)) => Ok(Link { client, runtime }),
            Some(Err(error)) => Err(match advice(&error, trust, has_tls) {
                Some(advice) => format!("{} ({advice})", describe(&error)),
                None => describe(&error),
            }),
            None => Err(format!(
                "no connection within {} s",
                connect_limit.as_secs()
            )),
        }
    }

    fn link(&mut self) -> StoreResult<&mut Link> {
        let link = match (self.link.take(), &self.refused) {
            (Some(link), _) => link,
            (None, Some((at, error))) if at.elapsed() < RECONNECT_PAUSE => {
                return Err(error.clone());
            }
            (None, _) => {
                self.generation += 1;
                self.connect()
                    .inspect_err(|error| self.refused = Some((Instant::now(), error.clone())))?
            }
        };
        Ok(self.link.insert(link))
    }

    /// Runs `work` once. After any failure, the next call connects anew.
    pub fn write<T>(
        &mut self,
        limit: Duration,
        work: impl AsyncFnOnce(&mut Client) -> Result<T, tokio_postgres::Error>,
    ) -> StoreResult<T> {
        let Link { client, runtime } = self.link()?;
        let result = match runtime.run(limit, work(client)) {
            Some(result) => result.map_err(|error| failed(describe(&error))),
            None => {
                let error = failed(format_args!("no answer within {} s", limit.as_secs()));
                self.refused = Some((Instant::now(), error.clone()));
                Err(error)
            }
        };
        result.inspect_err(|_| self.link = None)
    }

    /// As [`Self::write`], with a second try if the connection had ended while it was idle.
    pub fn read<T>(
        &mut self,
        limit: Duration,
        work: impl AsyncFn(&mut Client) -> Result<T, tokio_postgres::Error>,
    ) -> StoreResult<T> {
        let was_connected = self.link.is_some();
        self.write(limit, &work).or_else(|error| {
            if was_connected {
                self.write(limit, &work)
            } else {
                Err(error)
            }
        })
    }
}
