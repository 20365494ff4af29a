//! The endpoint as an OAuth resource server. The game's identity provider signs players in and issues the tokens.

mod access_tokens;
mod budget;
mod discovery;
mod keys;
mod options;
mod signatures;
mod subjects;

pub use options::OAuthOptions;

use hyper::header::{HeaderValue, WWW_AUTHENTICATE};

use super::reply::{HttpReply, Rejection};
use crate::agents::{Agent, Gateway};
use crate::control::events::SignIn;
use crate::data::Value;
use crate::model::{Error, ErrorCode};
use access_tokens::AccessTokens;
pub use access_tokens::Subject;
use discovery::Discovery;
use keys::KeySet;
use subjects::{CommanderId, Subjects};

pub struct ResourceServer {
    gateway: Gateway,
    resource: String,
    issuer: String,
    discovery: Discovery,
    tokens: AccessTokens,
    subjects: Subjects,
}

impl ResourceServer {
    /// The error names the option that is wrong.
    pub fn new(gateway: Gateway, options: &OAuthOptions) -> Result<Self, String> {
        options.check()?;
        signatures::install_provider();
        let discovery = Discovery::new(options, gateway.game_title())?;
        let keys = KeySet::read(&options.keys).map_err(|fault| format!("keys: {fault}"))?;
        Ok(Self {
            gateway,
            resource: options.resource.clone(),
            issuer: options.issuer.clone(),
            discovery,
            tokens: AccessTokens::new(options, keys),
            subjects: Subjects::default(),
        })
    }

    /// The metadata, if it is served at `path`.
    pub fn metadata_at(&self, path: &str) -> Option<HttpReply> {
        self.discovery.metadata_at(path)
    }

    /// If `reply` refuses a token, tells the client where to get another.
    pub fn add_challenge(&self, reply: &mut HttpReply) {
        let rejection = reply.extensions().get::<Rejection>();
        let challenge = rejection.and_then(|rejection| self.discovery.challenge(*rejection));
        if let Some(Ok(challenge)) = challenge.map(HeaderValue::try_from) {
            reply.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
    }

    pub fn subject_of(&self, token: &str) -> Result<Subject, Rejection> {
        self.tokens.subject_of(token)
    }

    /// The agent of the commander that the game gives the token's subject. It may have to ask.
    pub async fn agent_of(&self, token: &str) -> Result<Agent, Rejection> {
        let subject = self.subject_of(token)?;
        let ask = || {
            self.gateway.ask_for_commander(SignIn {
                resource: self.resource.clone(),
                issuer: self.issuer.clone(),
                subject: subject.to_string(),
                claims: self.tokens.claims_of(token)?,
            });
            Ok(())
        };
        let commander = self.subjects.commander_of(&subject, ask).await?;
        match self.gateway.commander(&commander.owner, &commander.id) {
            Ok(Some(agent)) => Ok(agent),
            Err(error) if error.code == ErrorCode::Invalid => {
                // It has been deleted, and the game may have another by now.
                self.subjects.forget(&subject);
                Err(Rejection::NoCommander)
            }
            _ => Err(Rejection::Unverified),
        }
    }

    pub fn set_keys(&self, keys: Value<'_>) -> Result<(), Error> {
        let read = serde_json::from_str(&keys.to_json()).map_err(|fault| fault.to_string());
        let keys = read
            .and_then(|keys| KeySet::read(&keys))
            .map_err(|fault| ErrorCode::Invalid.because(format_args!("keys: {fault}")))?;
        self.tokens.set_keys(keys);
        Ok(())
    }

    pub fn set_commander(
        &self,
        subject: &str,
        commander: Option<(&str, &str)>,
    ) -> Result<(), Error> {
        if let Some((owner, id)) = commander {
            self.gateway.commander(owner, id)?;
        }
        let commander = commander.map(|(owner, id)| CommanderId {
            owner: owner.into(),
            id: id.into(),
        });
        self.subjects.set(subject, commander);
        Ok(())
    }
}
