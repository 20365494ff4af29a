// A card game for two bots. They play their 26 cards in turn, one in each tick, and the higher sum wins.

import { readFileSync } from 'node:fs';
import { inRepo } from '../support/programs.mjs';

const TEAMS = ['red', 'blue'];
const card = { t: 'int', min: 0, max: 51 };

function cardsManifest(hasTurns) {
  const manifest = JSON.parse(readFileSync(inRepo('tests/cases/manifest.json'), 'utf8'));
  manifest.id = 'cards';
  manifest.intents.move.params.x = card;
  manifest.observation.fields = {
    hand: { t: 'list', item: card, max: 26 },
    score: { t: 'int', min: 0, max: 10_000 },
    toMove: { t: 'bool' },
  };
  manifest.control.policy.hz = manifest.tickRate;
  if (hasTurns) manifest.control.turns = {};
  return manifest;
}

function shuffled(seed, multiplier) {
  const deck = Array.from({ length: 52 }, (_, index) => index);
  for (let last = 51, state = seed; last > 0; last--) {
    state = (state * multiplier) % 2_147_483_647;
    const other = state % (last + 1);
    [deck[last], deck[other]] = [deck[other], deck[last]];
  }
  return deck;
}

export class Cards {
  static multiplier = 16_807;

  constructor({ seed }) {
    const deck = shuffled(seed, this.constructor.multiplier);
    this.hands = { red: deck.slice(0, 26), blue: deck.slice(26) };
    this.scores = { red: 0, blue: 0 };
    this.tick = 0;
    this.played = 0;
    this.hasMoved = false;
  }

  toMove() {
    return this.hasMoved ? [] : [{ team: TEAMS[this.played % 2], role: 'captain' }];
  }

  apply({ team }, { x }) {
    if (this.toMove()[0]?.team !== team || !this.hands[team].includes(x))
      return { ok: false, code: 'blocked' };
    this.hands[team] = this.hands[team].filter((held) => held !== x);
    this.scores[team] += this.worth(x);
    this.hasMoved = true;
    return { ok: true };
  }

  worth(x) {
    return x;
  }

  step() {
    this.tick++;
    this.played += Number(this.hasMoved);
    this.hasMoved = false;
  }

  outcome(team) {
    if (this.played < 52) return 'running';
    return this.scores.red > this.scores.blue === (team === 'red') ? 'win' : 'loss';
  }

  observe({ team, role }) {
    const toMove = role === 'captain' && this.toMove()[0]?.team === team;
    return { hand: this.hands[team], score: this.scores[team], toMove };
  }

  view = (team) => ({ tick: this.tick, team: TEAMS.indexOf(team) });
  matchData = ({ team }) => ({ map: team });
  report = () => 0;
  events = () => [];
  setSeatInfo() {}
}

export const cardsDefinition = (Game = Cards, { hasTurns = false } = {}) => ({
  manifest: cardsManifest(hasTurns),
  create: (setup) => new Game(setup),
  createBot: () => ({
    think: ({ hand, toMove }) => (toMove ? [{ kind: 'move', x: hand[0] }] : []),
  }),
});
