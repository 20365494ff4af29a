// `playerthree/schema`: builds closed schemas and checks values against them.

import { compiledSchema } from './compiled.js';
import { encodeStrict } from './encode.js';
import { translated } from './errors.js';
import { json, native } from './native.js';
import type {
  BoolS,
  EnumS,
  Fields,
  IdS,
  Infer,
  IntS,
  IntsS,
  JsonSchema,
  ListS,
  NumS,
  ObjS,
  OptS,
  Schema,
  SchemaErrorCode,
  SchemaPath,
  StrS,
  UnionS,
  ValidateResult,
  Variants,
} from './schema-types.js';

export type * from './schema-types.js';

/** Schema builders. Each returns a plain JSON node, and throws if its own arguments are wrong. */
export const t = {
  /** One of `values`. */
  enum<const Value extends string>(values: readonly Value[], doc?: string): EnumS<Value> {
    return checked({ t: 'enum', values, doc });
  },

  /** An identifier such as `e_12`, for the prefix `e`. */
  id<const Prefix extends string>(prefix: Prefix, doc?: string): IdS<Prefix> {
    return checked({ t: 'id', prefix, doc });
  },

  /** Text of at most `maxLength` code points. A `pattern` runs from `^` to `$`, with no groups. */
  str(maxLength: number, pattern?: string, doc?: string): StrS {
    return checked({ t: 'str', maxLength, pattern, doc });
  },

  /** A whole number from `min` to `max`, inclusive. */
  int(min: number, max: number, doc?: string): IntS {
    return checked({ t: 'int', min, max, doc });
  },

  /** A finite number from `min` to `max`, inclusive. */
  num(min: number, max: number, doc?: string): NumS {
    return checked({ t: 'num', min, max, doc });
  },

  /** `true` or `false`. */
  bool(doc?: string): BoolS {
    return checked({ t: 'bool', doc });
  },

  /** At most `max` items. */
  list<Item extends Schema>(item: Item, max: number, doc?: string): ListS<Item> {
    return checked({ t: 'list', item, max, doc }, { item: emptied(item) });
  },

  /** At most `maxItems` whole numbers, each from `min` to `max`. */
  ints(maxItems: number, min: number, max: number, doc?: string): IntsS {
    return checked({ t: 'ints', maxItems, min, max, doc });
  },

  /** An object with these members and no others. */
  obj<F extends Fields>(fields: F, doc?: string, options?: { readonly merge?: 'replace' }): ObjS<F> {
    return checked({ t: 'obj', fields, merge: options?.merge, doc }, { fields: namesOnly(fields) });
  },

  /** Lets a member of an object be absent. */
  opt<Item extends Schema>(item: Item): OptS<Item> {
    return checked({ t: 'opt', item }, { item: emptied(item) });
  },

  /** An object whose `tag` member names one of `variants`. */
  union<const Tag extends string, V extends Variants>(tag: Tag, variants: V, doc?: string): UnionS<Tag, V> {
    return checked({ t: 'union', tag, variants, doc }, { variants: mapValues(variants, namesOnly) });
  },
};

/** Checks `value` against `schema`. A schema is compiled on first use, so later edits to it are not seen. */
export function validate<S extends Schema>(schema: S, value: unknown): ValidateResult<Infer<S>> {
  const { checker, reach } = compiledSchema(schema);
  const fault = translated(() => checker.check(encodeStrict(value, reach)));
  if (fault === null) return { ok: true, value: value as Infer<S> };
  return { ok: false, ...(JSON.parse(fault) as { code: SchemaErrorCode; path: SchemaPath }) };
}

/** The JSON Schema (draft 2020-12) that accepts the same values as `schema`. */
export function toJsonSchema(schema: Schema): JsonSchema {
  return JSON.parse(new native.Schema(json(schema)).jsonSchema()) as JsonSchema;
}

// Children were checked when they were built. Sending them again would make deep schemas quadratic.
function checked<S extends Schema>(members: S, emptiedChildren?: object): S {
  const node = Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined));
  native.checkNode(JSON.stringify({ ...node, ...emptiedChildren }));
  return node as S;
}

// What is not a node at all stays wrong, for the native check to name.
function emptied(node: unknown): object | null {
  return typeof node === 'object' && node !== null ? {} : null;
}

function namesOnly(fields: unknown): unknown {
  return mapValues(fields, emptied);
}

// Anything but a map is left alone, for the native check to name.
function mapValues(map: unknown, replace: (value: unknown) => unknown): unknown {
  if (typeof map !== 'object' || map === null || Array.isArray(map)) return map;
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, replace(value)]));
}
