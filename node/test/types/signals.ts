// Compiled, never run: a manifest's signals reach its intents and observations, but not its adapter.

import { defineManifest } from 'playerthree/manifest';
import type * as p3 from 'playerthree/manifest';
import { t } from 'playerthree/schema';
import { signalSchemas, type SignalState } from 'playerthree/signals';
import { proves, type Same } from './same.js';

const roles = t.enum(['pilot', 'gunner']);
const limits = { perSecond: 1, burst: 2, maxOpen: 2, ttlTicks: 10, keepTicks: 2 };
const signals = {
  kinds: {
    cover: { roles: ['pilot'], params: { side: t.enum(['left', 'right']) }, doc: 'Cover me.' },
    turn: { roles: ['gunner'], params: { degrees: t.int(0, 359) }, doc: 'Turn.' },
  },
  cards: { gunner: [{ kind: 'cover' }], pilot: [{ kind: 'turn' }] },
};
const generated = signalSchemas(roles.values, signals, limits);

const manifest = defineManifest({
  id: 'crew',
  version: '1',
  title: 'Crew',
  doc: 'Fly together.',
  tickRate: 10,
  teams: t.enum(['red', 'blue']),
  roles,
  roleDocs: { pilot: 'Fly.', gunner: 'Fire.' },
  topics: {},
  intents: { hold: { roles: ['pilot'], params: {}, doc: 'Wait.' }, ...generated.intents },
  observation: t.obj({ hp: t.int(0, 9), signals: generated.observation }),
  view: t.obj({ hp: t.int(0, 9), signals: generated.view }),
  directive: t.obj({}),
  errors: t.enum(['no_ammo']),
  opponents: t.enum(['easy']),
  report: t.obj({}),
  event: t.obj({ tick: t.int(0, 999), kind: t.enum(['hit']) }),
  skills: [],
  signals,
  control: { intents: { perSecond: 5, burst: 5 }, signals: limits },
});
type Crew = typeof manifest;
type Entry = p3.ObservationOf<Crew>['signals']['inbox'][number];

proves<Same<p3.IntentOf<Crew>['kind'], 'hold' | 'signal' | 'signal_update'>>();
proves<Same<Entry['kind'], 'cover' | 'turn'>>();
proves<Same<Entry['from'], 'pilot' | 'gunner'>>();
proves<Same<Entry['state'], SignalState>>();
proves<Same<p3.ViewOf<Crew>['signals'][number], Entry>>();
proves<Same<keyof p3.GameObservationOf<Crew>, 'hp'>>();
proves<Same<keyof p3.GameViewOf<Crew>, 'hp'>>();

export const intents: p3.IntentOf<Crew>[] = [
  { kind: 'signal', signal: { kind: 'cover', side: 'left', to: 'team' } },
  { kind: 'signal_update', id: 'sg_1', update: 'ack' },
  // @ts-expect-error: not a kind of signal
  { kind: 'signal', signal: { kind: 'flee', to: 'team' } },
  // @ts-expect-error: a param of another kind
  { kind: 'signal', signal: { kind: 'cover', degrees: 90, to: 'gunner' } },
  // @ts-expect-error: the address is missing
  { kind: 'signal', signal: { kind: 'turn', degrees: 90 } },
  // @ts-expect-error: not a role
  { kind: 'signal', signal: { kind: 'turn', degrees: 90, to: 'cook' } },
  // @ts-expect-error: not the id of a signal
  { kind: 'signal_update', id: 'e_1', update: 'ack' },
  // @ts-expect-error: not an update
  { kind: 'signal_update', id: 'sg_1', update: 'ignore' },
];

export const bot: p3.BotCommander<Crew> = {
  think: (obs) =>
    obs.signals.inbox.map((entry) => ({
      kind: 'signal_update',
      id: entry.id,
      update: entry.kind === 'turn' && entry.degrees > 90 ? 'decline' : 'ack',
    })),
};

export const withoutSignals: Partial<p3.GameAdapter<Crew>> = {
  observe: () => ({ hp: 1 }),
  view: () => ({ hp: 1 }),
};

declare const adapter: p3.GameAdapter<Crew>;
// @ts-expect-error: the host adds it
export const observed: unknown = adapter.observe({ team: 'red', role: 'pilot' }, 0, []).signals;
// @ts-expect-error: the host adds it
export const viewed: unknown = adapter.view('red').signals;
