// What is timed. Each workload has a policy, a schema, and an observation for every tick.

import { readFileSync } from 'node:fs';
import { t } from 'playerthree';
import { assemble } from '../support/programs.mjs';
import { observation } from './workloads/observation.mjs';

const source = (name) => readFileSync(new URL(`workloads/${name}.js`, import.meta.url), 'utf8');

const position = t.num(0, 1000);
const unit = t.obj({
  id: t.id('e'),
  kind: t.enum(['tank', 'drone']),
  team: t.enum(['red', 'blue']),
  plane: t.enum(['surface', 'air']),
  x: position,
  y: position,
  hp: t.int(0, 100),
});

const battle = (units) => ({
  hasWriter: true,
  schema: t.obj({ tick: t.int(0, 1e6), units: t.list(unit, 10_000) }),
  observe: (tick) => ({
    tick,
    units: observation(units).units.map((each, index) => ({
      ...each,
      x: (each.x + 3 * tick) % 500,
      y: (each.y + 7 * tick) % 500,
      hp: 1 + ((each.hp + tick * index) % 100),
    })),
  }),
});

// Unlike the battle: nested objects, unions, optional members, a grid, long floats and accents.
const job = t.union('is', { idle: {}, walk: { to: t.obj({ x: position, y: position }) }, dig: { left: t.int(0, 99) } });
const worker = t.obj({ id: t.id('w'), job, hurt: t.opt(t.bool()) });
const town = t.obj({ name: t.str(64), mood: t.num(-1, 1), workers: t.list(worker, 64) });

const colony = (towns) => ({
  schema: t.obj({ tick: t.int(0, 1e6), ore: t.ints(4096, 0, 999), towns: t.list(town, 64) }),
  observe: (tick) => ({
    tick,
    ore: Array.from({ length: 64 * towns }, (_, cell) => (cell * 31 + tick * 17) % 997),
    towns: Array.from({ length: towns }, (_, index) => ({
      name: `Saint-Étienne-du-Rouvray ${index}`,
      mood: Math.sin(index + tick),
      workers: Array.from({ length: 12 }, (_, number) => ({
        id: `w_${index * 12 + number}`,
        job: [{ is: 'idle' }, { is: 'walk', to: { x: (tick + number) / 3, y: index / 7 } }, { is: 'dig', left: number }][
          (number * number + index + tick) % 3
        ],
        ...((number + tick) % 5 === 0 && { hurt: true }),
      })),
    })),
  }),
});

const idleWasm = assemble(`(module (memory (export "memory") 16 16) (data (i32.const 0) "[]")
  (func (export "alloc") (param i32) (result i32) (i32.const 16))
  (func (export "think") (param i32 i32) (result i64) (i64.const 2)))`);

export const workloads = [
  { name: 'scan, 8 units', code: source('scan'), ...battle(8) },
  { name: 'scan, 560 units', code: source('scan'), ...battle(560) },
  { name: 'scan, 5,600 units', code: source('scan'), ...battle(5600) },
  { name: 'idle, 560 units', code: source('idle'), ...battle(560) },
  { name: 'path, 8 units', code: source('path'), ...battle(8) },
  { name: 'colony, 2 towns', code: source('colony'), ...colony(2) },
  { name: 'colony, 48 towns', code: source('colony'), ...colony(48) },
  { name: 'idle wasm, 8 units', code: idleWasm, runtime: 'wasm', ...battle(8) },
  { name: 'idle wasm, 560 units', code: idleWasm, runtime: 'wasm', ...battle(560) },
];
