// A small turn-based game with hidden hands. Each trick goes to the higher card.

import { createPlayerThreeHost } from 'playerthree/host';
import { defineManifest } from 'playerthree/manifest';
import { t } from 'playerthree/schema';

export const NORTH = ['north', 'player'];
export const SOUTH = ['south', 'player'];
export const CARDS = 10;
export const js = (code) => ({ runtime: 'js', code });
export const PLAYS_FIRST = js(`function think(obs) {
  if (!obs.toMove) throw new Error('called out of turn');
  return [{ kind: 'play', card: obs.hand[0] }];
}`);
/** Its choices depend on its memory and on its random numbers. */
export const REMEMBERS = js(`let calls = 0;
function think({ hand }) {
  calls += 1 + Math.floor(Math.random() * 7);
  return [{ kind: 'play', card: hand[calls % hand.length] }];
}`);

export function tricksManifest(control = {}, members = {}) {
  const card = t.int(0, 99);
  return defineManifest({
    id: 'tricks',
    doc: 'The higher card takes the trick.',
    teams: t.enum(['north', 'south']),
    intents: {
      play: { doc: 'Plays a card.', params: { card } },
      sort: { doc: 'Sorts the hand, which is no move.', params: {} },
    },
    observation: t.obj({ hand: t.list(card, CARDS), toMove: t.bool() }),
    view: t.obj({ played: card }),
    event: t.obj({ tick: t.int(0, 999), kind: t.enum(['played']), card }),
    control: { turns: {}, policy: { msPerCall: 100 }, practice: {}, ...control },
    ...members,
  });
}

export class Tricks {
  constructor({ seed, state }) {
    const deck = Array.from({ length: 2 * CARDS }, (_, card) => card);
    for (let at = deck.length - 1, random = (seed % 1000003) + 1; at > 0; at--) {
      random = (random * 48271) % 2147483647;
      const other = random % (at + 1);
      [deck[at], deck[other]] = [deck[other], deck[at]];
    }
    this.state = state ?? {
      tick: 0,
      hands: { north: deck.slice(0, CARDS), south: deck.slice(CARDS) },
      table: {},
      tricks: { north: 0, south: 0 },
      waiting: this.firstToMove(),
      log: [],
    };
  }

  get tick() {
    return this.state.tick;
  }

  firstToMove() {
    return ['north'];
  }

  toMove() {
    return this.state.waiting.map((team) => ({ team, role: 'player' }));
  }

  apply({ team }, { kind, card }, { source }) {
    const { hands, table, waiting, log, tick } = this.state;
    if (kind === 'sort') return { ok: true };
    if (!waiting.includes(team) || !hands[team].includes(card))
      return { ok: false, code: 'illegal' };
    hands[team] = hands[team].filter((held) => held !== card);
    table[team] = card;
    this.state.waiting = waiting.filter((other) => other !== team);
    log.push({ tick: tick + 1, team, card, source });
    return { ok: true };
  }

  step() {
    this.state.tick++;
    this.passTurn();
  }

  passTurn() {
    const { table, tricks, hands } = this.state;
    if (table.south === undefined) {
      this.state.waiting = ['south'];
      return;
    }
    tricks[table.north > table.south ? 'north' : 'south']++;
    this.state.table = {};
    this.state.waiting = hands.north.length > 0 ? this.firstToMove() : [];
  }

  outcome(team) {
    const { tricks, conceded } = this.state;
    if (conceded !== undefined) return conceded === team ? 'loss' : 'win';
    if (tricks.north + tricks.south < CARDS) return 'running';
    return ['loss', 'draw', 'win'][Math.sign(tricks[team] - CARDS / 2) + 1];
  }

  observe({ team }) {
    return { hand: this.state.hands[team], toMove: this.state.waiting.includes(team) };
  }

  events(_seat, since) {
    return this.state.log
      .filter(({ tick }) => tick > since)
      .map(({ tick, card }) => ({ tick, kind: 'played', card }));
  }

  view() {
    return { played: this.state.log.length };
  }

  /** Who sent each of the team's cards. */
  sources(team) {
    return this.state.log.filter((move) => move.team === team).map((move) => move.source);
  }
}

/** Both play at once. */
export class BlindTricks extends Tricks {
  firstToMove() {
    return ['north', 'south'];
  }
}

/** It passes the turn inside `apply`, and so never needs a step before its end. */
export class SteplessTricks extends Tricks {
  apply(seat, intent, context) {
    const result = super.apply(seat, intent, context);
    if (this.state.waiting.length === 0) this.passTurn();
    return result;
  }

  step() {
    this.state.tick++;
  }
}

export class LenientTricks extends Tricks {
  defaultMove({ team }) {
    return { kind: 'play', card: Math.min(...this.state.hands[team]) };
  }
}

export class StrictTricks extends Tricks {
  forfeit(team) {
    this.state.conceded = team;
  }
}

/** The bot counts its moves, so a resumed match needs its memory. */
function createBot() {
  let moves = 0;
  return {
    think: ({ hand }) => [{ kind: 'play', card: hand[moves++ % hand.length] }],
    save: () => moves,
    restore: (saved) => (moves = saved),
  };
}

/** A host on a clock that only `pass` moves. */
export function tricksHost(context, { Game = Tricks, control, members, ...options } = {}) {
  const games = [];
  const definition = {
    manifest: tricksManifest(control, members),
    create: (setup) => games[games.push(new Game(setup)) - 1],
    createBot,
  };
  const host = createPlayerThreeHost({ definition, ...options });
  context.after(() => host.dispose());
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  let now = 1_000_000;
  return {
    host,
    definition,
    traces,
    stopClock: () => host.setTime(now),
    pass: (ms) => host.setTime((now += ms)),
    create({ north = 'bot', south = 'bot', ...rest } = {}) {
      const controllers = { north: { player: north }, south: { player: south } };
      const match = host.createMatch({ seed: 5, realtime: false, controllers, ...rest });
      return { match, game: games.at(-1) };
    },
  };
}
