// A game with every mode and hook. `tests/c/support/arena.c` is the same game.
//
// A captain's `move` sets the team's x. 7 also gives the team a `hit` event, 8 is refused as `blocked`,
// and 9 loses. The last team that has not lost wins.

import { readFileSync } from 'node:fs';
import { createPlayerThreeHost } from 'playerthree/host';
import { signalSchemas } from 'playerthree/signals';
import { inRepo } from './programs.mjs';

export const TEAMS = ['red', 'blue', 'green'];
export const ROLES = ['captain', 'scout', 'medic'];
/** Where the virtual clock starts. */
export const START_MS = 1_000_000;

export function arenaManifest() {
  const manifest = JSON.parse(readFileSync(inRepo('tests/cases/arena.json'), 'utf8'));
  const generated = signalSchemas(ROLES, manifest.signals, manifest.control.signals);
  Object.assign(manifest.intents, generated.intents);
  manifest.observation.fields.signals = generated.observation;
  manifest.view.fields.signals = generated.view;
  return manifest;
}

export class Arena {
  constructor({ seed, teams }) {
    this.tick = 0;
    this.teams = teams;
    this.xs = [0, 0, 0];
    this.lost = [];
    this.log = [];
    // Of everything that reached the game, in order.
    this.hash = seed % 1_000_003;
  }

  mix(...numbers) {
    for (const number of numbers) this.hash = (this.hash * 31 + number) % 1_000_003;
  }

  step() {
    this.mix(++this.tick);
  }

  apply({ team, role }, { kind, x = 0 }, { source, ownerRoles = [] }) {
    const sources = ['owner', 'policy', 'bot', 'fallback', 'agent'];
    this.mix(
      TEAMS.indexOf(team),
      ROLES.indexOf(role),
      x,
      sources.indexOf(source),
      ...ownerRoles.map((held) => ROLES.indexOf(held)),
    );
    if (x === 8) return { ok: false, code: 'blocked' };
    if (kind === 'move') this.xs[TEAMS.indexOf(team)] = x;
    if (x === 7) this.log.push({ tick: this.tick + 1, kind: 'hit', team });
    if (x === 9) this.forfeit(team);
    return { ok: true };
  }

  outcome(team) {
    if (this.lost.includes(team)) return 'loss';
    return this.teams.length > 1 &&
      this.teams.every((other) => other === team || this.lost.includes(other))
      ? 'win'
      : 'running';
  }

  events({ team }, sinceTick) {
    return this.log.filter(
      (event) => event.team === team && event.tick > sinceTick && event.tick <= this.tick,
    );
  }

  observe(seat, sinceTick) {
    return { ...this.view(seat.team, { snapshot: false }), events: this.events(seat, sinceTick) };
  }

  view(team, { snapshot }) {
    return { tick: this.tick, team, x: this.report(team), ...(snapshot && { map: 1 }) };
  }

  report(team) {
    return this.xs[TEAMS.indexOf(team)];
  }

  setSeatInfo({ team }, { controller }) {
    this.mix(TEAMS.indexOf(team), ['bot', 'human', 'agent', 'policy', 'none'].indexOf(controller));
  }

  forfeit(team) {
    this.lost.push(team);
  }

  matchData({ team }) {
    return { team };
  }

  observerView() {
    return { tick: this.tick, xs: this.xs };
  }

  debugView() {
    return { hash: this.hash };
  }

  clone() {
    return Object.assign(Object.create(Object.getPrototypeOf(this)), structuredClone({ ...this }));
  }
}

export const arenaDefinition = (Game = Arena) => ({
  manifest: arenaManifest(),
  create: (setup) => new Game(setup),
  createBot: ({ role }, level) => ({
    think: ({ tick }) =>
      role === 'captain'
        ? [{ kind: 'move', x: (tick + ['easy', 'fair', 'hard'].indexOf(level)) % 7 }]
        : [],
  }),
  metrics(game) {
    const match = { ticks: 0, intents: 0 };
    return {
      collect: () => match.ticks++,
      intent: () => match.intents++,
      finish: () => ({ match, sides: { red: { x: game.xs[0] } } }),
    };
  },
});

/** A host on a virtual clock, which is disposed with the test. Its matches do not step by themselves. */
export function arenaHost(context, definition = arenaDefinition(), options = {}) {
  const host = createPlayerThreeHost({ definition, ...options });
  context.after(() => host.dispose());
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  let now = START_MS;
  host.setTime(now);
  return {
    host,
    traces,
    create: (matchOptions) => host.createMatch({ seed: 7, realtime: false, ...matchOptions }),
    pass: (ms) => host.setTime((now += ms)),
  };
}
