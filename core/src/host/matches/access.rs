//! A match's tokens, and the messages that their holders send.

use super::Match;
use crate::control::calls::{Answer, CallResult, MintedToken, Reply, StreamOpened};
use crate::control::principal::{Principal, bad_token};
use crate::host::auth::{Observer, TokenSeconds};
use crate::host::calls::{OpenCall, SeatMessage};
use crate::host::game::Game;
use crate::host::setup::ObserverGrant;
use crate::host::watch::is_unfair;
use crate::model::{Error, ErrorCode, RoleName, Seat};

impl<G: Game> Match<G> {
    /// A token for the agent of `seat`, in place of any earlier one. It expires unless it is used within 120 s.
    pub fn mint_seat_token(&mut self, seat: Seat) -> Result<String, Error> {
        self.change_keeping_holds(|this| this.replace_seat_token(this.changeable_place(seat)?))
    }

    /// A token for a human owner of `seat`. Without a `lifetime`, it lasts for the match.
    pub fn mint_human_token(
        &mut self,
        seat: Seat,
        lifetime: Option<TokenSeconds>,
    ) -> Result<String, Error> {
        self.change_keeping_holds(|this| {
            this.changeable_place(seat)?;
            this.tokens.mint_for_human(seat, lifetime)
        })
    }

    /// A token with which `owner` may watch. An owner whose team or ally still plays may watch only that team.
    pub fn mint_observer_token(
        &mut self,
        grant: ObserverGrant,
        owner: &str,
        lifetime: Option<TokenSeconds>,
    ) -> Result<String, Error> {
        self.change_keeping_holds(|this| {
            this.observers.check(&this.sides, grant)?;
            let observer = Observer {
                owner: owner.into(),
                grant,
            };
            if this.is_running()
                && is_unfair(
                    &observer,
                    this.records.owners(),
                    &this.sides,
                    &this.outcomes,
                )
            {
                return Err(ErrorCode::Forbidden
                    .because("an owner whose team or ally still plays may watch only that team"));
            }
            this.tokens.mint_for_observer(observer, lifetime)
        })
    }

    /// Who `token` stands for. This claims a seat token, which then lasts for the match.
    pub fn authenticate(&self, token: &str) -> Option<Principal> {
        self.tokens.authenticate(token)
    }

    /// What an observer may see.
    pub fn grant_of(&self, principal: Principal) -> Option<ObserverGrant> {
        self.tokens.grant_of(principal)
    }

    /// Revokes the token of the seat's agent, and ends its calls.
    pub fn revoke_seat(&mut self, seat: Seat) -> Result<(), Error> {
        let place = self.sides.place_of(seat)?;
        self.change_freely(|this| this.revoke_agent(place));
        Ok(())
    }

    /// Says whether the token was valid.
    pub fn revoke_token(&mut self, token: &str) -> bool {
        self.change_keeping_holds(|this| {
            let Some(principal) = this.authenticate(token) else {
                return false;
            };
            match this.place_held_by(principal) {
                Some(place) if principal.is_agent() => this.revoke_agent(place),
                _ => {
                    this.tokens.revoke(|other| other == principal);
                    this.dismiss(|other, _| other == principal);
                }
            }
            true
        })
    }

    /// Takes one more message from `principal`, before anything of it is read. Gives the sender's team.
    pub(crate) fn admit_message(&mut self, principal: Principal) -> Result<usize, Error> {
        // A message comes from outside the game, so nobody but a token's holder may send one.
        principal.credential.ok_or_else(bad_token)?;
        self.tokens.verify(principal)?;
        let team = principal
            .team
            .ok_or_else(|| ErrorCode::Forbidden.because("the caller may only watch"))?;
        self.limits
            .spend_message(principal, self.host.clock().now())?;
        Ok(team)
    }

    /// Serves a message for `seats`, which are of one team. Only a text can be for more than one. An
    /// error in `message` is given once its sender is known to hold the seats.
    pub(crate) fn serve_message(
        &mut self,
        principal: Principal,
        seq: u64,
        seats: &[Seat],
        message: Result<SeatMessage, Error>,
    ) -> Result<Reply, Error> {
        for seat in seats {
            self.authorise(principal, *seat)?;
        }
        let first = *seats
            .first()
            .ok_or_else(|| ErrorCode::BadMessage.because("no role"))?;
        self.serve(principal, first, Some(seq), |this, call| {
            this.carry_out_message(call, seats, message?)
        })
    }

    fn carry_out_message(
        &mut self,
        call: OpenCall,
        seats: &[Seat],
        message: SeatMessage,
    ) -> Answer {
        let seat = self.seats[call.place].seat();
        match message {
            SeatMessage::Call(request) => return self.dispatch(call, &request),
            SeatMessage::Decision(decision) => return self.decide(call, &decision),
            SeatMessage::OpenStream(interval) => {
                return Ok(Some(CallResult::Stream(self.start_stream(
                    seat,
                    Some(call.principal),
                    interval,
                    None,
                )?)));
            }
            SeatMessage::CloseStream => {
                self.streams
                    .end_of_readers(self.guard.events(), |reader, of| {
                        reader == call.principal && of == seat
                    });
                return Ok(Some(CallResult::Stream(StreamOpened {
                    stream: None,
                    every_ticks: 0,
                })));
            }
            SeatMessage::MintSeatToken => {
                let token = self.replace_seat_token(self.changeable_place(seat)?)?;
                return Ok(Some(CallResult::Token(MintedToken {
                    role: RoleName::of(self.manifest(), seat.role),
                    token,
                })));
            }
            SeatMessage::Mandate(mandate) => {
                self.apply_mandate(self.changeable_place(seat)?, mandate)?
            }
            SeatMessage::Scopes(scopes) => self.apply_scopes(self.changeable_place(seat)?, scopes),
            SeatMessage::Controller(controller) => {
                self.switch_controller(self.changeable_place(seat)?, controller, None)?
            }
            SeatMessage::Tell(text) => {
                let roles: Vec<usize> = seats.iter().map(|seat| seat.role).collect();
                self.deliver(seat.team, &roles, &text)?;
            }
        }
        Ok(Some(CallResult::Nothing))
    }

    /// If it holds just one seat of this match.
    pub(super) fn place_held_by(&self, principal: Principal) -> Option<usize> {
        self.sides.place_of(principal.seat()?).ok()
    }

    fn replace_seat_token(&mut self, place: usize) -> Result<String, Error> {
        if !self.seats[place].take_resumed_agent() {
            self.revoke_agent(place);
        }
        self.tokens.mint_for_agent(self.seats[place].seat())
    }

    pub(super) fn revoke_agent(&mut self, place: usize) {
        let seat = self.seats[place].seat();
        self.tokens
            .revoke(|principal| principal.seat() == Some(seat) && principal.is_agent());
        self.dismiss_agent(place, |_| true);
    }

    /// Revokes the tokens of the seat's own humans. Whoever has the team's token keeps it, but loses their
    /// open calls and streams on this seat.
    pub(super) fn revoke_humans(&mut self, place: usize) {
        let seat = self.seats[place].seat();
        self.tokens
            .revoke(|principal| principal.seat() == Some(seat) && !principal.is_agent());
        self.dismiss(|principal, at| at == seat && !principal.is_agent());
    }

    /// Ends the calls of the seat's agents that `has_lost` picks, with their plan and their presence.
    pub(super) fn dismiss_agent(&mut self, place: usize, has_lost: impl Fn(Principal) -> bool) {
        let seat = self.seats[place].seat();
        self.dismiss(|principal, at| at == seat && principal.is_agent() && has_lost(principal));
        self.seats[place].dismiss_agent();
        self.emit_status(place);
    }

    /// For an observer who has since been given a seat. Observers have no calls or streams to end.
    pub(super) fn revoke_unfair_observers(&mut self) {
        self.tokens.revoke_observers(|observer| {
            is_unfair(observer, self.records.owners(), &self.sides, &self.outcomes)
        });
    }

    /// Ends the open calls and streams of callers that have lost their right to a seat.
    fn dismiss(&mut self, has_lost: impl Fn(Principal, Seat) -> bool) {
        let lost = self
            .calls
            .tickets_where(|call| has_lost(call.principal, self.seats[call.place].seat()));
        if !lost.is_empty() {
            self.fail_calls(|call| lost.contains(&call.ticket), &bad_token());
        }
        self.streams.end_of_readers(self.guard.events(), has_lost);
    }
}
