// Compiled, never run: a game that strays from its manifest does not build.

import { defineManifest } from 'playerthree/manifest';
import type * as p3 from 'playerthree/manifest';
import { t } from 'playerthree/schema';
import { proves, type Same } from './same.js';

const manifest = defineManifest({
  id: 'duel',
  version: '1',
  title: 'Duel',
  doc: 'Hit first.',
  tickRate: 10,
  teams: t.enum(['red', 'blue']),
  roles: t.enum(['pilot', 'gunner']),
  roleDocs: { pilot: 'Fly.', gunner: 'Fire.' },
  topics: {},
  intents: {
    hold: { roles: ['pilot'], params: {}, doc: 'Wait.' },
    fire: {
      roles: ['gunner'],
      params: { target: t.id('e'), power: t.opt(t.int(1, 3)) },
      doc: 'Shoot.',
    },
  },
  observation: t.obj({ hp: t.int(0, 9), enemies: t.list(t.id('e'), 4) }),
  view: t.obj({ hp: t.int(0, 9) }),
  directive: t.obj({ stance: t.enum(['bold', 'shy']) }),
  errors: t.enum(['no_ammo']),
  opponents: t.enum(['easy', 'hard']),
  report: t.obj({ hits: t.int(0, 99) }),
  event: t.obj({ tick: t.int(0, 999), kind: t.enum(['hit']) }),
  skills: [],
  control: { intents: { perSecond: 5, burst: 5 } },
});
type Duel = typeof manifest;

proves<Same<p3.TeamOf<Duel>, 'red' | 'blue'>>();
proves<
  Same<
    p3.IntentOf<Duel>,
    { kind: 'hold' } | { kind: 'fire'; target: `e_${number}`; power?: number }
  >
>();
proves<Same<p3.MandateOf<Duel>['directive'], { stance: 'bold' | 'shy' }>>();
proves<Same<p3.WhenAbsentOf<Duel>, 'policy' | 'bot' | 'hold'>>();
proves<Same<p3.MatchDataOf<Duel>, Record<string, unknown>>>();
proves<Same<p3.SectionOf<Duel>, never>>();

const adapter: p3.GameAdapter<Duel> = {
  manifest,
  tick: 0,
  step() {},
  apply: (_seat, intent) =>
    intent.kind === 'fire' && intent.power === 3 ? { ok: false, code: 'no_ammo' } : { ok: true },
  observe: () => ({ hp: 1, enemies: ['e_1'] }),
  events: () => [{ tick: 1, kind: 'hit' }],
  view: () => ({ hp: 1 }),
  outcome: () => 'running',
  report: () => ({ hits: 0 }),
  setSeatInfo() {},
};

const definition: p3.GameDefinition<Duel> = {
  manifest,
  create: () => adapter,
  createBot: () => ({ think: (obs) => obs.enemies.map((target) => ({ kind: 'fire', target })) }),
};

// Code that serves every game takes this one.
export const anyAdapter: p3.GameAdapter = adapter;
export const anyDefinition: p3.GameDefinition = definition;

export const wrongAdapters: Partial<p3.GameAdapter<Duel>>[] = [
  // @ts-expect-error: a member is missing
  { observe: () => ({ hp: 1 }) },
  // @ts-expect-error: a member has the wrong type
  { observe: () => ({ hp: 'full', enemies: [] }) },
  // @ts-expect-error: not one of `errors`
  { apply: () => ({ ok: false, code: 'jammed' }) },
  // @ts-expect-error: not a kind of event
  { events: () => [{ tick: 1, kind: 'miss' }] },
];

export const wrongBots: p3.BotCommander<Duel>[] = [
  // @ts-expect-error: not a kind of intent
  { think: () => [{ kind: 'flee' }] },
  // @ts-expect-error: a parameter is missing
  { think: () => [{ kind: 'fire' }] },
  // @ts-expect-error: not a member of the observation
  { think: (obs) => (obs.ammo ? [] : []) },
];

// @ts-expect-error: not a team
adapter.outcome('green');
// @ts-expect-error: not a role
adapter.events({ team: 'red', role: 'cook' }, 0);
// @ts-expect-error: not a level
definition.createBot({ team: 'red', role: 'pilot' }, 'expert');

const extended = defineManifest({
  ...manifest,
  observation: t.obj({ hp: t.int(0, 9), signals: t.obj({}) }),
  observationScope: {
    sections: t.enum(['air', 'ground']),
    defaults: { pilot: ['air'], gunner: [] },
  },
  matchData: t.obj({ map: t.ints(64, 0, 1) }),
  matchOptions: t.obj({ size: t.opt(t.enum(['small', 'large'])) }),
  limits: t.obj({ maxPower: t.opt(t.int(1, 3)) }),
  signals: {
    kinds: { help: { roles: ['pilot'], params: {}, doc: 'Help.' } },
    cards: { gunner: [{ kind: 'help' }] },
  },
  control: {
    ...manifest.control,
    pausable: {},
    policy: {
      runtimes: ['js'],
      hz: 10,
      msPerCall: 5,
      memoryBytes: 1 << 20,
      maxArtifactBytes: 1000,
      maxIntentsPerCall: 4,
      maxLogLines: 4,
      maxLogLineBytes: 80,
    },
  },
});
type Extended = typeof extended;

proves<Same<p3.SectionOf<Extended>, 'air' | 'ground'>>();
proves<Same<p3.MatchDataOf<Extended>, { map: number[] }>>();
proves<Same<p3.MatchOptionsOf<Extended>, { size?: 'small' | 'large' }>>();
proves<Same<p3.LimitsOf<Extended>, { maxPower?: number }>>();
proves<Same<p3.WhenAbsentOf<Extended>, 'policy' | 'bot' | 'hold' | 'pause'>>();
proves<Same<keyof p3.GameObservationOf<Extended>, 'hp'>>();

declare const extendedDefinition: p3.GameDefinition<Extended>;
export const anyExtendedDefinition: p3.GameDefinition = extendedDefinition;

// A manifest read from JSON has no inferred types, and its game can use any names.
export const untypedBot: p3.BotCommander = {
  think: (obs) => [{ kind: 'fire', target: obs.enemies[0] }],
};

// @ts-expect-error: the limits of signals have no defaults
defineManifest({ ...manifest, control: { signals: {} } });
