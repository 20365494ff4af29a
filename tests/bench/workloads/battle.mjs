// A flat list of units that are all alike.

import { t } from 'playerthree';
import { observation } from './observation.mjs';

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

export const battle = (units) => ({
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
