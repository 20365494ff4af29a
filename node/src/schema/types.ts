// Schema nodes, which are plain JSON, and the type of the values that each accepts.

import type { SchemaErrorCode, SchemaPath } from '../addon/errors.js';

export type { SchemaErrorCode, SchemaPath };

interface Documented {
  /** Developer text for agents. */
  readonly doc?: string;
}

/** One of the listed strings. */
export interface EnumS<Value extends string = string> extends Documented {
  readonly t: 'enum';
  readonly values: readonly Value[];
}

/** The prefix, an underscore and one to nine digits. */
export interface IdS<Prefix extends string = string> extends Documented {
  readonly t: 'id';
  readonly prefix: Prefix;
}

/** Text of at most `maxLength` code points. */
export interface StrS extends Documented {
  readonly t: 'str';
  readonly maxLength: number;
  readonly pattern?: string;
}

/** A whole number in an inclusive range. */
export interface IntS extends Documented {
  readonly t: 'int';
  readonly min: number;
  readonly max: number;
}

/** A finite number in an inclusive range. */
export interface NumS extends Documented {
  readonly t: 'num';
  readonly min: number;
  readonly max: number;
}

/** `true` or `false`. */
export interface BoolS extends Documented {
  readonly t: 'bool';
}

/** At most `max` items. */
export interface ListS<Item extends Schema = Schema> extends Documented {
  readonly t: 'list';
  readonly item: Item;
  readonly max: number;
}

/** At most `maxItems` whole numbers, each in an inclusive range. */
export interface IntsS extends Documented {
  readonly t: 'ints';
  readonly maxItems: number;
  readonly min: number;
  readonly max: number;
}

/** An object with the declared members and no others. */
export interface ObjS<F extends Fields = Fields> extends Documented {
  readonly t: 'obj';
  readonly fields: F;
  /** In match options, a later layer replaces this object instead of merging into it. */
  readonly merge?: 'replace';
}

/** A member that may be absent, though not `null`. Legal only directly in a field map. */
export interface OptS<Item extends Schema = Schema> {
  readonly t: 'opt';
  readonly item: Item;
}

/** An object whose `tag` member names the variant that declares its other members. */
export interface UnionS<
  Tag extends string = string,
  V extends Variants = Variants,
> extends Documented {
  readonly t: 'union';
  readonly tag: Tag;
  readonly variants: V;
}

/** Any node. */
export type Schema =
  | EnumS
  | IdS
  | StrS
  | IntS
  | NumS
  | BoolS
  | ListS
  | IntsS
  | ObjS
  | OptS
  | UnionS;

/** The members of an object, in the order they are checked. */
export type Fields = { readonly [name: string]: Schema };

/** The variants of a union, each without the tag. */
export type Variants = { readonly [name: string]: Fields };

/** The type of the values that `S` accepts. */
export type Infer<S> =
  S extends OptS<infer Item> ? InferPresent<Item> | undefined : InferPresent<S>;

// Only `any` takes the first branch. It keeps the types of `AnyManifest` open.
type InferPresent<S> = S extends never
  ? any
  : S extends EnumS<infer Value>
    ? Value
    : S extends IdS<infer Prefix>
      ? `${Prefix}_${number}`
      : S extends StrS
        ? string
        : S extends IntS | NumS
          ? number
          : S extends BoolS
            ? boolean
            : S extends IntsS
              ? number[]
              : S extends ListS<infer Item>
                ? Infer<Item>[]
                : S extends ObjS<infer F>
                  ? Flatten<Members<F>>
                  : S extends UnionS<infer Tag, infer V>
                    ? { [Name in keyof V & string]: Variant<Tag, Name, V[Name]> }[keyof V & string]
                    : never;

/** The object type of one variant of a union. */
export type Variant<Tag extends string, Name, F> = Flatten<{ [K in Tag]: Name } & Members<F>>;

type Members<F> = { -readonly [K in keyof F as F[K] extends OptS ? never : K]: Infer<F[K]> } & {
  -readonly [K in keyof F as F[K] extends OptS ? K : never]?: Infer<F[K]>;
};

// Editors and compile errors then show the members, not the types that produced them.
type Flatten<T> = { [K in keyof T]: T[K] } & {};

/** The value itself, or its first fault. */
export type ValidateResult<T = unknown> =
  | { ok: true; value: T }
  | { ok: false; code: SchemaErrorCode; path: SchemaPath };

/** A JSON Schema, draft 2020-12. */
export type JsonSchema = { [keyword: string]: unknown };
