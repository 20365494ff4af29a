// Combines layers of match options, as a host does.

import { encodeStrict, type Encoded } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import { compiledSchema } from '../schema/compiled.js';
import type { Infer, ObjS } from '../schema/types.js';

/** Checks each layer of match options, and lays `overrides` over `defaults`. Throws `invalid`. */
export function mergeMatchOptions<S extends ObjS>(
  schema: S | undefined,
  defaults: unknown,
  overrides: unknown,
): Infer<S> | undefined {
  const { checker, reach } = schema === undefined ? {} : compiledSchema(schema);
  // Without a schema, the core looks at nothing inside a layer.
  const layer = (value: unknown): Encoded | undefined =>
    value === undefined ? undefined : encodeStrict(value, reach ?? { depth: 0, items: 0 }).slice();
  const merged = translated(() =>
    native.mergeMatchOptions(checker, layer(defaults), layer(overrides)),
  );
  return merged === null ? undefined : (JSON.parse(merged) as Infer<S>);
}
