// The quick cases of JSON.stringify and JSON.parse must give what V8 does, and leave all others to QuickJS.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { run } from './engine.mjs';

const HARNESS = String.raw`
  let state = 1;
  const random = (count) => (state = (state * 48271) % 2147483647) % count;
  const pick = (items) => items[random(items.length)];
  const NUMBERS = [0, -0, 7, -2147483648, 2 ** 31, 0.1, -12.625, 1 / 3, 1e21, 5e-324, 123456789.123456, NaN];
  const STRINGS = ['', 'a', 'hp', '0', '10', '__proto__', 'toJSON', 'é', 'a"b', '\n', '北', '\ud800', 'x'.repeat(40)];
  const ODD = [undefined, () => 1, Symbol(), new Date(0), new Map(), Object(1), [, 1], { toJSON: () => 'own' }, { get a() { return 1; } }];
  function anyValue(depth) {
    const kind = random(depth > 3 ? 20 : 36);
    if (kind < 9) return pick(NUMBERS);
    if (kind < 16) return pick(STRINGS.slice(0, random(2) ? 7 : 99));
    if (kind < 19) return pick([true, false, null]);
    if (kind < 20) return pick(ODD);
    const items = Array.from({ length: random(5) }, () => anyValue(depth + 1));
    return kind < 27 ? items : Object.fromEntries(items.map((item) => [pick(STRINGS.slice(0, random(4) ? 3 : 99)), item]));
  }
  const shown = (value) => JSON.stringify(value, (key, part) => (Object.is(part, -0) ? '-0' : part));
  function outcome(action) { try { return String(action()); } catch (error) { return error.name; } }`;

async function assertAsInV8(body) {
  const source = `${HARNESS}\nfunction think() { return (${body}).map((text) => escape(text)); }`;
  const { steps } = await run(source);
  assert.deepEqual(JSON.parse(steps.at(-1).text), [...runInNewContext(`${source}\nthink()`)]);
}

test('values are printed', () =>
  assertAsInV8('Array.from({ length: 3000 }, () => outcome(() => JSON.stringify(anyValue(0))))'));

test('texts are read, also with a character changed', () =>
  assertAsInV8(String.raw`Array.from({ length: 6000 }, (_, n) => {
    const text = JSON.stringify(anyValue(0)) ?? '', at = random(text.length + 1);
    const changed = text.slice(0, at) + pick([...'0-.e,:"[]{} x\0', '']) + text.slice(at + random(2));
    return outcome(() => shown(JSON.parse(n % 3 ? changed : text)));
  })`));

test('cycles, deep values and an inherited toJSON', () =>
  assertAsInV8(`[
    () => { const list = [1]; list.push({ list }); return JSON.stringify(list); },
    () => JSON.stringify(JSON.parse('[{"a":'.repeat(50) + 1 + '}]'.repeat(50))),
    () => shown(JSON.parse('{"b":1,"2":-0,"b":-0.0,"1":99999999999999999999}')),
    () => { Object.prototype.toJSON = () => 'all'; return JSON.stringify([{}]); },
  ].map(outcome)`));
