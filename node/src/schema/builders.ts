// The `t.*` builders. The check is passed in, so that a browser can have them without the addon.

import type {
  BoolS,
  EnumS,
  Fields,
  IdS,
  IntS,
  IntsS,
  ListS,
  NumS,
  ObjS,
  OptS,
  Schema,
  StrS,
  UnionS,
  Variants,
} from './types.js';

/** `checkNode` gets each new node, with its children emptied, and throws if it is wrong. */
export function createBuilders(checkNode: (node: object) => void) {
  // Children were checked when they were built. Sending them again would make deep schemas
  // quadratic.
  function checked<S extends Schema>(members: S, emptiedChildren?: object): S {
    const node = Object.fromEntries(
      Object.entries(members).filter(([, value]) => value !== undefined),
    );
    checkNode({ ...node, ...emptiedChildren });
    return node as S;
  }

  return {
    /** One of `values`. */
    enum<const Value extends string>(values: readonly Value[], doc?: string): EnumS<Value> {
      return checked({ t: 'enum', values, doc });
    },

    /** An identifier such as `e_12`, for the prefix `e`. */
    id<const Prefix extends string>(prefix: Prefix, doc?: string): IdS<Prefix> {
      return checked({ t: 'id', prefix, doc });
    },

    /**
     * Text of at most `maxLength` code points. A `pattern` runs from `^` to `$`, with no groups.
     */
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
    obj<F extends Fields>(
      fields: F,
      doc?: string,
      options?: { readonly merge?: 'replace' },
    ): ObjS<F> {
      return checked(
        { t: 'obj', fields, merge: options?.merge, doc },
        { fields: namesOnly(fields) },
      );
    },

    /** Lets a member of an object be absent. */
    opt<Item extends Schema>(item: Item): OptS<Item> {
      return checked({ t: 'opt', item }, { item: emptied(item) });
    },

    /** An object whose `tag` member names one of `variants`. */
    union<const Tag extends string, V extends Variants>(
      tag: Tag,
      variants: V,
      doc?: string,
    ): UnionS<Tag, V> {
      return checked(
        { t: 'union', tag, variants, doc },
        { variants: mapValues(variants, namesOnly) },
      );
    },
  };
}

export type Builders = ReturnType<typeof createBuilders>;

// Stands in for a child node. A child that is no object becomes `null`, which the check reports.
function emptied(node: unknown): object | null {
  return typeof node === 'object' && node !== null ? {} : null;
}

function namesOnly(fields: unknown): unknown {
  return mapValues(fields, emptied);
}

// A `map` that is not an object is returned as it is, so that the check reports it.
function mapValues(map: unknown, replace: (value: unknown) => unknown): unknown {
  if (typeof map !== 'object' || map === null || Array.isArray(map)) return map;
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, replace(value)]));
}
