// Nested objects, unions, optional members, a grid, long floats and accents.

import { t } from 'playerthree';

const position = t.num(0, 1000);
const job = t.union('is', {
  idle: {},
  walk: { to: t.obj({ x: position, y: position }) },
  dig: { left: t.int(0, 99) },
});
const worker = t.obj({ id: t.id('w'), job, hurt: t.opt(t.bool()) });
const town = t.obj({ name: t.str(64), mood: t.num(-1, 1), workers: t.list(worker, 64) });

export const colony = (towns) => ({
  schema: t.obj({ tick: t.int(0, 1e6), ore: t.ints(4096, 0, 999), towns: t.list(town, 64) }),
  intents: { mine: { town: t.str(64), workers: t.list(t.id('w'), 64), cell: t.int(0, 4095) } },
  observe: (tick) => ({
    tick,
    ore: Array.from({ length: 64 * towns }, (_, cell) => (cell * 31 + tick * 17) % 997),
    towns: Array.from({ length: towns }, (_, index) => ({
      name: `Saint-Étienne-du-Rouvray ${index}`,
      mood: Math.sin(index + tick),
      workers: Array.from({ length: 12 }, (_, number) => ({
        id: `w_${index * 12 + number}`,
        job: [
          { is: 'idle' },
          { is: 'walk', to: { x: (tick + number) / 3, y: index / 7 } },
          { is: 'dig', left: number },
        ][(number * number + index + tick) % 3],
        ...((number + tick) % 5 === 0 && { hurt: true }),
      })),
    })),
  }),
});
