// Integer grids: one as rows of small numbers, and one flat with larger ones.

import { t } from 'playerthree';

export const grid = (size) => ({
  schema: t.obj({
    tick: t.int(0, 1e6),
    terrain: t.list(t.ints(size, 0, 9), size),
    threat: t.ints(size * size, -5000, 5000),
  }),
  intents: { settle: { x: t.int(0, size), y: t.int(0, size) } },
  observe: (tick) => ({
    tick,
    terrain: Array.from({ length: size }, (_, y) =>
      Array.from({ length: size }, (_, x) => ((x * x + 3 * y * y + x * y + tick) % 97) % 10),
    ),
    threat: Array.from(
      { length: size * size },
      (_, cell) => ((cell * 7919 + tick * 613) % 10_001) - 5000,
    ),
  }),
});
