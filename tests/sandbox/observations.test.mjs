// For generated JSON text, a policy receives what Node's `JSON.parse` gives, by every input route.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { generator } from '../support/generate.mjs';
import { ROOMY } from '../support/limits.mjs';
import { assemble } from '../support/programs.mjs';
import { routes } from '../support/routes.mjs';

/** Everything that code can learn about a value, as text. It runs here and inside the policy. */
function portrait(value) {
  if (typeof value === 'number')
    return `#${new BigUint64Array(new Float64Array([value]).buffer)[0]}`;
  if (typeof value === 'string') return `$${value.split('').map((unit) => unit.charCodeAt(0))}`;
  if (typeof value !== 'object' || value === null) return String(value);
  const isArray = Array.isArray(value);
  const plain =
    Object.getPrototypeOf(value) === (isArray ? Array : Object).prototype &&
    Object.isExtensible(value);
  const members = Reflect.ownKeys(value).map((key) => {
    const {
      value: member,
      writable,
      enumerable,
      configurable,
    } = Object.getOwnPropertyDescriptor(value, key);
    return `${portrait(key)}:${+writable}${+enumerable}${+configurable}${portrait(member)}`;
  });
  return `${isArray ? 'array' : 'object'}${+plain}(${members.join(' ')})`;
}

const PORTRAITIST = `${portrait}\nconst think = (obs) => [portrait(obs)];`;

/** Returns the bytes that it was given, in hex. */
const HEX_ECHO =
  assemble(`(module (memory (export "memory") 64 64) (data (i32.const 0) "0123456789abcdef[\\"")
  (func (export "alloc") (param i32) (result i32) (i32.const 0x200000))
  (func (export "think") (param $at i32) (param $len i32) (result i64) (local $out i32)
    (local.set $out (i32.const 18))
    (loop $next
      (i32.store8 (local.get $out) (i32.load8_u (i32.shr_u (i32.load8_u (local.get $at)) (i32.const 4))))
      (i32.store8 offset=1 (local.get $out) (i32.load8_u (i32.and (i32.load8_u (local.get $at)) (i32.const 15))))
      (local.set $out (i32.add (local.get $out) (i32.const 2)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $next (local.tee $len (i32.sub (local.get $len) (i32.const 1)))))
    (i32.store16 (local.get $out) (i32.const 0x5d22))
    (i64.or (i64.const 0x1000000000) (i64.extend_i32_u (i32.sub (local.get $out) (i32.const 14))))))`);

/** `JSON.stringify`, but for the sign of zero. */
const compact = (value) =>
  JSON.stringify(value, (_, member) => (Object.is(member, -0) ? 'minus zero' : member)).replaceAll(
    '"minus zero"',
    '-0',
  );

const generate = generator(20270102);
const samples = Array.from({ length: 600 }, (_, index) =>
  index % 100 === 50 ? generate.manyShapes(3000) : generate.value(),
);

const intentOf = (result) => result.value?.intents[0] ?? assert.fail(result.error.message);

for (const [name, start] of Object.entries(routes)) {
  describe(name, () => {
    let route;
    before(() => (route = start()));
    after(() => route.stop());

    const inputs = {
      text: ({ text }) => route.call(text),
      ...(name === 'C' && { writer: ({ writes }) => route.write(writes) }),
    };
    for (const [input, send] of Object.entries(inputs)) {
      test(`a JS policy gets the parsed value (${input})`, async () => {
        await route.load({ runtime: 'js', code: PORTRAITIST, limits: ROOMY });
        for (const sample of samples)
          assert.equal(
            intentOf(await send(sample)),
            portrait(JSON.parse(sample.text)),
            sample.text,
          );
      });

      test(`a wasm policy gets its compact JSON (${input})`, async () => {
        await route.load({ runtime: 'wasm', code: HEX_ECHO, limits: ROOMY });
        for (const sample of samples) {
          assert.equal(
            Buffer.from(intentOf(await send(sample)), 'hex').toString(),
            compact(JSON.parse(sample.text)),
          );
        }
      });
    }

    test('init gets the parsed match data', async () => {
      const code = `${portrait}\nlet seen; const init = (data) => { seen = portrait(data); }, think = () => [seen];`;
      for (const { text } of samples.slice(0, 50)) {
        await route.load({ runtime: 'js', code, limits: ROOMY, matchData: text });
        assert.equal(intentOf(await route.call('0')), portrait(JSON.parse(text)), text);
      }
    });

    test('a returned value comes back as JSON.stringify would carry it', async () => {
      await route.load({ runtime: 'js', code: 'const think = (obs) => [[obs]];', limits: ROOMY });
      for (const { text } of samples) {
        assert.equal(
          portrait(intentOf(await route.call(text))),
          portrait(JSON.parse(JSON.stringify([JSON.parse(text)]))),
          text,
        );
      }
    });
  });
}

test('C accepts exactly the damaged texts that JSON.parse accepts', async (context) => {
  const route = routes.C();
  context.after(route.stop);
  await route.load({ runtime: 'js', code: PORTRAITIST, limits: ROOMY });
  const texts = [
    '',
    '1e999',
    '-1e999',
    '1e-999',
    '01',
    '-',
    '1.',
    '.5',
    '+1',
    '"\t"',
    '"\\u12"',
    '[1}',
    'nul',
    '1\0',
  ];
  while (texts.length < 3000) texts.push(generate.damaged());
  let refused = 0;
  for (const text of texts) {
    const result = await route.call(text);
    let expected;
    try {
      expected = portrait(JSON.parse(text));
    } catch {
      refused++;
    }
    assert.equal(result.value?.intents[0], expected, text);
    if (!result.ok) assert.match(result.error.message, /expected .* at line \d+, column \d+$/);
  }
  assert.ok(refused > 1000 && refused < 2900, `${refused} were refused`);
});
