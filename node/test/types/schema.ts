// Compiled, never run: each builder infers the type of the values it accepts.

import { t, validate, type Infer, type ObjS, type Schema } from 'playerthree/schema';
import { proves, type Same } from './same.js';

const unit = t.obj({
  id: t.id('e'),
  stance: t.enum(['hold', 'charge']),
  name: t.str(20),
  hp: t.int(0, 9),
  speed: t.num(0, 1),
  alive: t.bool(),
  path: t.ints(8, 0, 63),
  cargo: t.list(t.enum(['ore', 'gas']), 4),
  target: t.opt(t.id('e')),
});
type Unit = Infer<typeof unit>;
proves<
  Same<
    Unit,
    {
      id: `e_${number}`;
      stance: 'hold' | 'charge';
      name: string;
      hp: number;
      speed: number;
      alive: boolean;
      path: number[];
      cargo: ('ore' | 'gas')[];
      target?: `e_${number}`;
    }
  >
>();

// @ts-expect-error: another prefix
export const foreignId: Unit['id'] = 'u_1';
// @ts-expect-error: optional is not nullable
export const nullTarget: Unit['target'] = null;

const shape = t.union('form', { dot: {}, circle: { radius: t.num(0, 9), label: t.opt(t.str(9)) } });
proves<
  Same<Infer<typeof shape>, { form: 'dot' } | { form: 'circle'; radius: number; label?: string }>
>();

// @ts-expect-error: a member of the other variant
export const wideDot: Infer<typeof shape> = { form: 'dot', radius: 1 };

const result = validate(unit, JSON.parse('{}'));
if (result.ok) proves<Same<typeof result.value, Unit>>();
// @ts-expect-error: there is no value until `ok` is checked
export const unchecked: unknown = result.value;

export const anyValue: Infer<Schema> = [{ deep: [1, 'two'] }];
export const anyObject: Infer<ObjS> = { anything: 1 };

// @ts-expect-error: a field must be a node
t.obj({ hp: 3 });
