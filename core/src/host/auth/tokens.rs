//! Mints, checks and revokes the tokens of one match.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::registry::TokenRegistry;
use crate::control::mail::{Mailbox, TokenHandle};
use crate::control::principal::{
    Principal, PrincipalKind, TokenHash, bad_token, hash_token, random_token,
};
use crate::host::setup::ObserverGrant;
use crate::manifest::Manifest;
use crate::model::{Bounded, ByTeam, Clock, Error, Seat, bounded, random_safe_integer};

/// How long a seat token waits to be claimed.
const CLAIM_SECONDS: f64 = 120.0;

/// The credential number that no token has.
pub(crate) const NO_TOKEN: u64 = 0;

bounded! {
    /// How long a token lasts, from a second to a year.
    pub struct TokenSeconds(f64) = 1.0..=365.0 * 86_400.0;
}

/// The tokens that every live match starts with.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MatchTokens {
    /// Each makes its holder the owner of all the team's seats.
    pub teams: ByTeam<String>,
    /// Its holder may only watch.
    pub spectator: String,
}

/// The holder of an observer's token.
pub(crate) struct Observer {
    pub owner: String,
    pub grant: ObserverGrant,
}

struct Token {
    hash: TokenHash,
    handle: Arc<TokenHandle>,
    observer: Option<Observer>,
}

pub(crate) struct Tokens {
    /// By credential number.
    valid: HashMap<u64, Token>,
    numbers: HashMap<TokenHash, u64>,
    first: Option<MatchTokens>,
    observer_revision: u64,
    registry: TokenRegistry,
    mailbox: Arc<Mailbox>,
    clock: Arc<Clock>,
}

impl Drop for Tokens {
    fn drop(&mut self) {
        self.remove(|_| true);
    }
}

impl Tokens {
    pub fn new(registry: &TokenRegistry, mailbox: &Arc<Mailbox>, clock: &Arc<Clock>) -> Self {
        Self {
            valid: HashMap::new(),
            numbers: HashMap::new(),
            first: None,
            observer_revision: 0,
            registry: registry.clone(),
            mailbox: Arc::clone(mailbox),
            clock: Arc::clone(clock),
        }
    }

    /// Random, so that nobody can make up the principal of a token that they do not hold.
    fn unused_number(&self) -> Result<u64, Error> {
        loop {
            let number = random_safe_integer()?;
            if number != NO_TOKEN && !self.valid.contains_key(&number) {
                return Ok(number);
            }
        }
    }

    fn mint(
        &mut self,
        principal: Principal,
        seconds: Option<f64>,
        observer: Option<Observer>,
    ) -> Result<String, Error> {
        let (token, number, now) = (random_token()?, self.unused_number()?, self.clock.now());
        // Sweeping whenever the count doubles keeps minting linear.
        if self.valid.len().is_power_of_two() {
            self.remove(|token| !token.handle.is_live(now));
        }
        let principal = Principal {
            credential: Some(number),
            ..principal
        };
        let handle = TokenHandle::new(
            principal,
            &self.mailbox,
            seconds.map(|seconds| now + 1000.0 * seconds),
        );
        let hash = hash_token(&token);
        self.registry.add(hash, &handle);
        self.valid.insert(
            number,
            Token {
                hash,
                handle,
                observer,
            },
        );
        self.numbers.insert(hash, number);
        Ok(token)
    }

    pub fn mint_first(&mut self, manifest: &Manifest, teams: &[usize]) -> Result<(), Error> {
        let mut minted = Vec::new();
        for &team in teams {
            minted.push((team, self.mint(Principal::owner(team), None, None)?));
        }
        let spectator = self.mint(Principal::watcher(PrincipalKind::Spectator), None, None)?;
        self.first = Some(MatchTokens {
            teams: ByTeam::new(manifest, minted),
            spectator,
        });
        Ok(())
    }

    pub fn first(&self) -> Option<&MatchTokens> {
        self.first.as_ref()
    }

    /// It expires unless it is claimed in time.
    pub fn mint_for_agent(&mut self, seat: Seat) -> Result<String, Error> {
        self.mint(Principal::agent(seat), Some(CLAIM_SECONDS), None)
    }

    pub fn mint_for_human(
        &mut self,
        seat: Seat,
        lifetime: Option<TokenSeconds>,
    ) -> Result<String, Error> {
        self.mint(
            Principal::of_seat(PrincipalKind::Human, seat),
            lifetime.map(Bounded::get),
            None,
        )
    }

    pub fn mint_for_observer(
        &mut self,
        observer: Observer,
        lifetime: Option<TokenSeconds>,
    ) -> Result<String, Error> {
        self.observer_revision += 1;
        self.mint(
            Principal::watcher(PrincipalKind::Observer),
            lifetime.map(Bounded::get),
            Some(observer),
        )
    }

    /// Who `token` stands for. This claims a seat token, which then lasts for the match.
    pub fn authenticate(&self, token: &str) -> Option<Principal> {
        let handle = &self
            .valid
            .get(self.numbers.get(&hash_token(token))?)?
            .handle;
        handle.claim(self.clock.now()).then(|| handle.principal())
    }

    /// Refuses a principal whose token has ended. One without a token passes, since the game vouches for it.
    pub fn verify(&self, principal: Principal) -> Result<(), Error> {
        let Some(number) = principal.credential else {
            return Ok(());
        };
        match self.valid.get(&number) {
            Some(token)
                if token.handle.principal() == principal
                    && token.handle.is_live(self.clock.now()) =>
            {
                Ok(())
            }
            _ => Err(bad_token()),
        }
    }

    pub fn grant_of(&self, principal: Principal) -> Option<ObserverGrant> {
        Some(
            self.valid
                .get(&principal.credential?)?
                .observer
                .as_ref()?
                .grant,
        )
    }

    pub fn is_omniscient(&self, owner: &str) -> bool {
        let mut observers = self
            .valid
            .values()
            .filter_map(|token| token.observer.as_ref());
        observers.any(|observer| observer.owner == owner && observer.grant.team.is_none())
    }

    /// It rises whenever an observer's token is minted or removed.
    pub fn observer_revision(&self) -> u64 {
        self.observer_revision
    }

    /// Gives the principals of the tokens that it has revoked.
    pub fn revoke(&mut self, is_doomed: impl Fn(Principal) -> bool) -> Vec<Principal> {
        self.remove(|token| is_doomed(token.handle.principal()))
    }

    /// Gives the principals of the tokens that it has revoked.
    pub fn revoke_observers(&mut self, is_doomed: impl Fn(&Observer) -> bool) -> Vec<Principal> {
        self.remove(|token| token.observer.as_ref().is_some_and(&is_doomed))
    }

    /// Observers still have frames to come, and an agent may read how its match ended.
    pub fn revoke_at_end(&mut self) {
        self.remove(|token| token.observer.is_none() && !token.handle.is_claimed());
    }

    fn remove(&mut self, is_doomed: impl Fn(&Token) -> bool) -> Vec<Principal> {
        let mut revoked = Vec::new();
        for (_, token) in self.valid.extract_if(|_, token| is_doomed(token)) {
            self.numbers.remove(&token.hash);
            self.registry.remove(&token.hash);
            token.handle.revoke();
            if token.observer.is_some() {
                self.observer_revision += 1;
            }
            revoked.push(token.handle.principal());
        }
        revoked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEAT: Seat = Seat { team: 0, role: 0 };

    fn tokens_at_time_zero(registry: &TokenRegistry) -> (Tokens, Arc<Clock>) {
        let clock = Arc::new(Clock::system());
        clock.set(0.0);
        (
            Tokens::new(
                registry,
                &Mailbox::new("m".into(), &Default::default()),
                &clock,
            ),
            clock,
        )
    }

    #[test]
    fn a_seat_token_expires_only_if_it_is_not_claimed() {
        let (mut tokens, clock) = tokens_at_time_zero(&TokenRegistry::default());
        let [claimed, left] = [(); 2].map(|()| tokens.mint_for_agent(SEAT).unwrap());
        let agent = tokens.authenticate(&claimed).unwrap();
        clock.set(1000.0 * CLAIM_SECONDS);
        assert_eq!(
            (tokens.verify(agent), tokens.authenticate(&left)),
            (Ok(()), None)
        );
    }

    #[test]
    fn a_credential_stands_for_one_principal_alone() {
        let (mut tokens, _) = tokens_at_time_zero(&TokenRegistry::default());
        let token = tokens.mint_for_human(SEAT, None).unwrap();
        let human = tokens.authenticate(&token).unwrap();
        assert!(
            tokens
                .verify(Principal {
                    team: Some(1),
                    ..human
                })
                .is_err()
        );
        assert_eq!(
            tokens.revoke(|principal| principal.seat() == Some(SEAT)),
            [human]
        );
        assert!(tokens.verify(human).is_err());
    }

    #[test]
    fn a_match_takes_its_tokens_with_it() {
        let registry = TokenRegistry::default();
        let (mut tokens, _) = tokens_at_time_zero(&registry);
        let hash = hash_token(&tokens.mint_for_agent(SEAT).unwrap());
        let handle = registry.find(&hash).unwrap();
        drop(tokens);
        assert!(registry.find(&hash).is_none() && !handle.is_live(0.0));
    }
}
