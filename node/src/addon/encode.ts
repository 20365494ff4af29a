// Records a JS value as calls for the core's writer, which `native/src/decode.rs` replays.
//
// It reads a value as `JSON.stringify` does, but is faster, since it formats no numbers and writes
// each key once. It also keeps -0. It never throws: a failure is recorded for the core to report.

import { Buffer } from 'node:buffer';
import { types } from 'node:util';
import * as constants from '../generated/addon-constants.js';
import { PlayerThreeError } from './errors.js';
import type { Reach } from './native.js';

/** Bytes that only the addon reads. */
export type Encoded = Uint8Array;

// These are copied into local constants, which V8 reads faster than the members of another module.
const { NULL, FALSE, TRUE, INT, INTS, FLOAT, UTF8, LATIN1, UTF16, ARRAY, OBJECT } =
  constants.OPERATIONS;
const { END, NEW_KEY, KEY, TOO_DEEP, TOO_LARGE, FAILED } = constants.OPERATIONS;
// The core's limits apply here too, so that a cycle or a huge value ends the walk.
const { MAX_DEPTH, MAX_BYTES } = constants;

const FIRST_BUFFER_BYTES = 2 ** 16;
/**
 * A larger buffer, or more keys, are dropped after a value, so that one huge value costs no lasting
 * memory.
 */
const KEPT_BUFFER_BYTES = 2 ** 22;
const KEPT_KEYS = 4096;
/** Longer strings are copied faster by Node than by a loop. */
const SHORT_STRING = 48;
/**
 * Up to here, `in` looks for `toJSON`. Reading it is faster for the repeated objects of a long list, but
 * far slower for the new hidden class that V8 gives many a spread object.
 */
const SMALL_VALUE_BYTES = 4096;
/** The most whole numbers in one `INTS` operation. */
const RUN_ITEMS = 1024;
/** Room for any operation but a string's text. */
const OPERATION_BYTES = 16;

/** V8 answers at once for a string that it holds as Latin-1. */
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

const { hasOwnProperty } = Object.prototype;

/** Thrown to end the walk when a value exceeds one of the core's limits. */
class LimitExceeded {
  constructor(readonly operation: typeof TOO_DEEP | typeof TOO_LARGE) {}
}

/**
 * An object key that the encoder has seen. Objects tend to repeat their keys in the same order,
 * so `next` and `inner` predict the coming key and save a lookup.
 */
class Key {
  /** The key that followed this one last time. */
  next: Key = this;
  /** The first key of the last object inside this key's value. */
  inner: Key = this;
  /** The `valueCount` of the last value in which this key's text was written. */
  writtenIn = 0;
  /** The number by which that value refers to this key. */
  number = 0;

  constructor(readonly name: string | undefined) {}
}

class Encoder {
  private bytes: Buffer = Buffer.allocUnsafeSlow(FIRST_BUFFER_BYTES);
  private view: DataView = new DataView(this.bytes.buffer);
  /** The memory and the length of `bytes`, which V8 is slow to read from the buffer. */
  private memory: ArrayBufferLike = this.bytes.buffer;
  private size: number = FIRST_BUFFER_BYTES;
  private at = 0;
  /** The core's limit, and the second byte of each UTF-16 unit, which may not count towards that. */
  private maxBytes: number = MAX_BYTES;
  private keys = new Map<string, Key>();
  private root = new Key(undefined);
  private valueCount = 0;
  private keyCount = 0;
  /** If set, the value is for a schema's check: see `encodeStrict`. */
  private strict: Reach | undefined;
  /**
   * Whether it fails where `JSON.stringify` would leave a value out or put another in its place.
   */
  private lossless = false;

  encode(value: unknown, strict: Reach | undefined, lossless: boolean): Encoded {
    this.valueCount++;
    this.maxBytes = MAX_BYTES;
    this.at = 0;
    this.keyCount = 0;
    this.strict = strict;
    this.lossless = lossless;
    try {
      const prepared = this.prepare(value, '');
      if (prepared !== undefined || strict !== undefined) this.write(prepared, this.root, 0);
    } catch (error) {
      this.at = 0;
      if (error instanceof LimitExceeded) {
        this.operation(error.operation);
      } else {
        this.operation(FAILED);
        this.string(describe(error).slice(0, 1024));
      }
    }
    const encoded = new Uint8Array(this.memory, 0, this.at);
    if (this.size > KEPT_BUFFER_BYTES) this.replaceBuffer(FIRST_BUFFER_BYTES, 0);
    if (this.keys.size > KEPT_KEYS) {
      this.keys = new Map();
      this.root = new Key(undefined);
    }
    return encoded;
  }

  /** What stands for `value` in JSON; `undefined` if it is left out. */
  private prepare(value: unknown, key: string | number): unknown {
    if (
      typeof value === 'string' ||
      typeof value === 'number' ||
      value === null ||
      value === undefined
    )
      return value;
    if (this.strict !== undefined) return isPlain(value) ? value : null;
    if (this.at < SMALL_VALUE_BYTES && typeof value === 'object' && !('toJSON' in value))
      return value;
    const { toJSON } = value as { toJSON?: unknown };
    const data: unknown = typeof toJSON === 'function' ? toJSON.call(value, String(key)) : value;
    return typeof data === 'function' || typeof data === 'symbol'
      ? this.lose(`a ${typeof data}`)
      : data;
  }

  /** Called where JSON cannot keep what the game gave. That is a failure only in lossless mode. */
  private lose(what: string): undefined {
    if (this.lossless) throw new TypeError(`JSON cannot hold ${what}`);
    return undefined;
  }

  private write(value: unknown, outer: Key, depth: number): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'boolean') this.operation(value ? TRUE : FALSE);
    else if (value === null) this.operation(NULL);
    else if (typeof value === 'object') this.container(value, outer, depth);
    else if (value === undefined) {
      this.lose('undefined');
      this.operation(NULL);
    } else throw new TypeError(`JSON cannot hold a ${typeof value}`);
  }

  private container(value: object, outer: Key, depth: number): void {
    if (depth === this.strict?.depth) return this.write(null, outer, depth);
    if (depth === MAX_DEPTH) throw new LimitExceeded(TOO_DEEP);
    const isArray = Array.isArray(value);
    if (!isArray && isBoxed(value)) return this.write(value.valueOf(), outer, depth);
    if (this.lossless && !isArray && value.constructor !== Object) {
      if (types.isMap(value) || types.isSet(value)) this.lose('a Map or a Set');
    }
    if (isArray) this.items(value, outer, depth + 1);
    else this.members(value as Record<string, unknown>, outer, depth + 1);
    this.operation(END);
  }

  private operation(operation: number): void {
    this.reserve(1);
    this.bytes[this.at++] = operation;
  }

  private items(array: readonly unknown[], outer: Key, depth: number): void {
    this.operation(ARRAY);
    // Nothing in an array that is too long for the schema is looked at.
    const items =
      this.strict !== undefined && array.length > this.strict.items
        ? Array.from({ length: this.strict.items + 1 })
        : array;
    const { length } = items;
    if (length > MAX_BYTES) throw new LimitExceeded(TOO_LARGE);
    for (let index = 0; index < length;) {
      const item = items[index];
      if (isInt(item)) index = this.ints(item, items, index, Math.min(length, index + RUN_ITEMS));
      else this.write(this.prepare(item, index++), outer, depth);
    }
  }

  /**
   * Writes `first`, which is at `start`, and the small whole numbers that follow it. Gives the
   * index after them.
   */
  private ints(first: number, items: readonly unknown[], start: number, end: number): number {
    this.reserve(OPERATION_BYTES + 4 * (end - start));
    const { view, at } = this;
    view.setInt32(at + 5, first, true);
    let count = 1;
    for (; start + count < end; count++) {
      const item = items[start + count];
      if (!isInt(item)) break;
      view.setInt32(at + 5 + 4 * count, item, true);
    }
    this.endBytes(INTS, 4 * count);
    return start + count;
  }

  private members(object: Record<string, unknown>, outer: Key, depth: number): void {
    this.operation(OBJECT);
    let previous: Key | undefined;
    // V8 turns this form of loop into plain loads, with no array of keys.
    for (const name in object) {
      if (!hasOwnProperty.call(object, name)) continue;
      const value = this.prepare(object[name], name);
      if (value === undefined) {
        this.lose('undefined');
        continue;
      }
      let key = previous === undefined ? outer.inner : previous.next;
      if (key.name !== name) {
        key = this.keyNamed(name);
        if (previous === undefined) outer.inner = key;
        else previous.next = key;
      }
      this.key(key, name);
      this.write(value, key, depth);
      previous = key;
    }
  }

  private keyNamed(name: string): Key {
    let key = this.keys.get(name);
    if (key === undefined) {
      key = new Key(name);
      this.keys.set(name, key);
    }
    return key;
  }

  private key(key: Key, name: string): void {
    this.reserve(OPERATION_BYTES);
    if (key.writtenIn === this.valueCount) {
      this.bytes[this.at] = KEY;
      this.view.setUint32(this.at + 1, key.number, true);
      this.at += 5;
    } else {
      key.writtenIn = this.valueCount;
      key.number = this.keyCount++;
      this.bytes[this.at++] = NEW_KEY;
      this.string(name);
    }
  }

  private number(value: number): void {
    this.reserve(OPERATION_BYTES);
    const { at } = this;
    if (isInt(value)) {
      this.bytes[at] = INT;
      this.view.setInt32(at + 1, value, true);
      this.at = at + 5;
    } else {
      if (this.lossless && !Number.isFinite(value)) this.lose('a number that is not finite');
      this.bytes[at] = FLOAT;
      this.view.setFloat64(at + 1, value, true);
      this.at = at + 9;
    }
  }

  private string(text: string): void {
    const { length } = text;
    if (length > SHORT_STRING) return this.anyString(text);
    this.reserve(OPERATION_BYTES + SHORT_STRING);
    const { bytes, at } = this;
    let allBits = 0;
    for (let index = 0; index < length; index++) {
      const unit = text.charCodeAt(index);
      allBits |= unit;
      bytes[at + 5 + index] = unit;
    }
    // The bytes above are right only if the text is ASCII.
    if (allBits < 0x80) this.endBytes(UTF8, length);
    else this.anyString(text);
  }

  /** Node copies Latin-1 and UTF-16 as they are, and the core converts them faster than V8 does. */
  private anyString(text: string): void {
    if (text.length > MAX_BYTES) throw new LimitExceeded(TOO_LARGE);
    if (!BEYOND_LATIN1.test(text)) {
      this.reserve(OPERATION_BYTES + text.length);
      return this.endBytes(LATIN1, this.bytes.write(text, this.at + 5, 'latin1'));
    }
    this.maxBytes = Math.min(2 * MAX_BYTES, this.maxBytes + text.length);
    this.reserve(OPERATION_BYTES + 2 * text.length);
    this.endBytes(UTF16, this.bytes.write(text, this.at + 5, 'utf16le'));
  }

  /** Writes the operation and length in front of `length` bytes that are already at `at + 5`. */
  private endBytes(operation: number, length: number): void {
    this.bytes[this.at] = operation;
    this.view.setUint32(this.at + 1, length, true);
    this.at += 5 + length;
  }

  private reserve(bytes: number): void {
    if (this.at + bytes > this.size) this.grow(this.at + bytes);
  }

  private grow(needed: number): void {
    if (needed > this.maxBytes) throw new LimitExceeded(TOO_LARGE);
    const doubled = Math.min(2 * this.bytes.length, 2 * MAX_BYTES);
    this.replaceBuffer(Math.max(needed, doubled), this.at);
  }

  private replaceBuffer(size: number, keptBytes: number): void {
    const bytes = Buffer.allocUnsafeSlow(size);
    this.bytes.copy(bytes, 0, 0, keptBytes);
    this.bytes = bytes;
    this.memory = bytes.buffer;
    this.size = size;
    this.view = new DataView(bytes.buffer);
  }
}

function isInt(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value && !Object.is(value, -0);
}

/** Whether JSON takes the primitive inside it. It reads no member, which a new hidden class makes slow. */
function isBoxed(value: object): boolean {
  const mayBe =
    value instanceof Number ||
    value instanceof String ||
    value instanceof Boolean ||
    value instanceof BigInt ||
    !(value instanceof Object);
  return mayBe && types.isBoxedPrimitive(value) && !types.isSymbolObject(value);
}

function isPlain(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'boolean';
  const prototype: unknown = Object.getPrototypeOf(value);
  return Array.isArray(value) || prototype === null || prototype === Object.prototype;
}

/** Whatever was thrown, as text. */
export function describe(thrown: unknown): string {
  try {
    return String(thrown);
  } catch {
    return 'a value that cannot be printed';
  }
}

// The encoder is reused. It is taken while in use, because a getter or `toJSON` may encode too.
let idle: Encoder | undefined;

function run(value: unknown, strict?: Reach, lossless = false): Encoded {
  const encoder = idle ?? new Encoder();
  idle = undefined;
  const encoded = encoder.encode(value, strict, lossless);
  idle = encoder;
  return encoded;
}

/** The bytes are valid until the next value is encoded. */
export function encode(value: unknown): Encoded {
  return run(value);
}

/**
 * As `encode`, with `null`, which no schema accepts, in place of what is not plain data or is out
 * of `reach`.
 */
export function encodeStrict(value: unknown, reach: Reach): Encoded {
  return run(value, reach);
}

/** Encodes into bytes of its own, for a call with several values. */
export function encodeOwn(value: unknown): Encoded {
  return encode(value).slice();
}

export function encodeOptional(value: unknown): Encoded | undefined {
  return value === undefined ? undefined : encodeOwn(value);
}

/** As `encodeOptional`, but what JSON would lose, such as `NaN` or a function, is a failure. */
export function encodeLossless(value: unknown): Encoded | undefined {
  return value === undefined ? undefined : run(value, undefined, true).slice();
}

/** A snapshot is passed to the addon without encoding, so only its type is checked. */
export function snapshotBytes(snapshot: unknown): Uint8Array {
  if (types.isUint8Array(snapshot)) return snapshot;
  throw new PlayerThreeError('invalid', undefined, 'a snapshot must be a Uint8Array');
}
