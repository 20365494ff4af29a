// The JS workloads. Each has a policy, the schemas of its observation and intents, and an observation for every tick.
// One is observation-heavy if its policy looks over the observation once and does little else.
//
// The tables mark those with †. `idle` does nothing with the units that `scan` reads, `colony` filters nested objects
// with unions and optional fields, `grid` looks over integer grids, `orders` gives 100 KB of intents, and `rulebook`
// runs a few rules of a 200 KB source.

import { readFileSync } from 'node:fs';
import { t } from 'playerthree';
import { battle } from './battle.mjs';
import { colony } from './colony.mjs';
import { grid } from './grid.mjs';
import { letters } from './letters.mjs';
import { rulebook } from './rulebook.mjs';

const source = (name) => readFileSync(new URL(`${name}.js`, import.meta.url), 'utf8');

const [unit, whole, position] = [t.id('e'), t.int(-1e6, 1e6), t.num(-1000, 1000)];
const point = t.obj({ x: position, y: position });

const atEachSize = (policy, rest) =>
  [8, 560, 5600].map((units) => ({
    name: `${policy}, ${units.toLocaleString('en')} units`,
    code: source(policy),
    ...battle(units),
    ...rest,
  }));

export const workloads = [
  ...atEachSize('scan', { intents: { attack: { unit, target: unit } }, isObservationHeavy: true }),
  ...atEachSize('idle', { intents: { hold: {} } }),
  ...atEachSize('path', { intents: { move: { reached: whole, far: whole } } }),
  { name: 'colony, 2 towns', code: source('colony'), ...colony(2), isObservationHeavy: true },
  { name: 'colony, 48 towns', code: source('colony'), ...colony(48), isObservationHeavy: true },
  { name: 'grid, 96 by 96', code: source('grid'), ...grid(96), isObservationHeavy: true },
  { name: 'letters, 40 long', code: source('letters'), ...letters(40), isObservationHeavy: true },
  {
    name: 'orders, 1,000 out',
    code: source('orders'),
    ...battle(8),
    intents: { route: { unit, slot: whole, urgent: t.bool(), via: t.list(point, 2) } },
  },
  {
    name: 'rulebook, 200 KB',
    code: rulebook(200_000),
    ...battle(8),
    intents: { order: { unit, rule: t.str(64), score: whole } },
  },
];

export const workloadNamed = (name) => workloads.find((each) => each.name === name);

export const BY_SOURCE_SIZE = {
  small: workloadNamed('scan, 8 units'),
  '200 KB': workloadNamed('rulebook, 200 KB'),
};
