import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as p3 from 'playerthree';
import {
  defineManifest,
  intentSchema,
  observationSections,
  resolveDetail,
} from 'playerthree/manifest';
import { t, toJsonSchema, validate } from 'playerthree/schema';
import { drillManifest } from '../support/drill.mjs';

test('builders return plain nodes and check their own arguments', () => {
  assert.deepEqual(t.list(t.int(0, 9, 'digit'), 3), {
    t: 'list',
    item: { t: 'int', min: 0, max: 9, doc: 'digit' },
    max: 3,
  });
  assert.deepEqual(t.obj({ a: t.opt(t.enum([])) }), {
    t: 'obj',
    fields: { a: { t: 'opt', item: { t: 'enum', values: [] } } },
  });
  for (const build of [
    () => t.int(9, 3),
    () => t.num(0, NaN),
    () => t.id('E'),
    () => t.list(undefined, 1),
    () => t.obj({ a: undefined }),
    () => t.str(9, '^(a+)+$'),
    () => t.obj({ 'a b': t.bool() }),
  ]) {
    assert.throws(build, { code: 'invalid', message: /^playerthree\/schema: / });
  }
});

test('validate takes plain data only, and gives back the value itself', () => {
  const schema = t.obj({
    n: t.num(0, 1),
    inner: t.opt(t.obj({ again: t.opt(t.obj({})) })),
    list: t.opt(t.list(t.bool(), 2)),
  });
  const value = Object.assign(Object.create(null), { n: 1, inner: undefined, stray: undefined });
  assert.equal(validate(schema, value).value, value);
  const cycle = {};
  cycle.again = cycle;
  for (const [members, path] of [
    [{ n: NaN }, ['n']],
    [{ n: 1n }, ['n']],
    [{ n: Object(1) }, ['n']],
    [{ n: { toJSON: () => 1 } }, ['n']],
    [{ inner: new Map() }, ['inner']],
    [{ inner: () => {} }, ['inner']],
    [{ list: [true, undefined] }, ['list', 1]],
  ]) {
    assert.deepEqual(validate(schema, { n: 0, ...members }), { ok: false, code: 'type', path });
  }
  assert.deepEqual(validate(schema, { n: 0, inner: cycle }), {
    ok: false,
    code: 'unknown_field',
    path: ['inner', 'again', '?'],
  });
  assert.deepEqual(validate(schema, { n: 0, list: Array(2 ** 32 - 1) }), {
    ok: false,
    code: 'too_long',
    path: ['list'],
  });
  assert.deepEqual(validate(schema, undefined), { ok: false, code: 'type', path: [] });
  assert.deepEqual(toJsonSchema(t.id('e')), { type: 'string', pattern: '^e_[0-9]{1,9}$' });
});

test('defineManifest reports every fault at once', () => {
  const manifest = drillManifest();
  assert.equal(defineManifest(manifest), manifest);
  manifest.control.policy.hz = 11;
  manifest.tickrate = manifest.observation.fields.tick.min = 2e6;
  assert.throws(
    () => defineManifest(manifest),
    ({ code, message }) => {
      assert.equal(code, 'invalid');
      const paths = message
        .split('\n')
        .map((line) => /^playerthree\/manifest: ([^:]+): /.exec(line)[1]);
      return assert.deepEqual(paths, ['tickrate', 'observation.tick', 'control.policy.hz']) ?? true;
    },
  );
});

test('a manifest answers for its intents and sections', () => {
  const manifest = drillManifest();
  assert.deepEqual(intentSchema(manifest), t.union('kind', { hold: {}, move: { x: t.int(0, 9) } }));
  assert.deepEqual(observationSections(manifest), ['land', 'sea', 'air']);
  const details = [undefined, 'all', ['air'], ['air', 'air'], ['space'], null, 1n, () => {}].map(
    (request) => resolveDetail(manifest, 'captain', request),
  );
  assert.deepEqual(details, [
    ['sea'],
    ['land', 'sea', 'air'],
    ['sea', 'air'],
    null,
    null,
    null,
    null,
    null,
  ]);
});

test('values are read as JSON.stringify reads them', () => {
  class Point {
    x = 1;
    get y() {
      return 2;
    }
  }
  const nested = {
    get a() {
      return p3.canonicalJson({ z: 1 });
    },
  };
  for (const value of [
    new Date(0),
    [undefined, () => {}, Symbol('s'), NaN],
    { a: undefined, b: () => {} },
    new Point(),
    new Map([[1, 2]]),
    [Object(1), Object('s'), Object(false)],
    new Uint8Array(2),
    { a: { toJSON: (key) => key } },
    Object.create({ inherited: 1 }),
    nested,
  ]) {
    assert.equal(p3.canonicalJson(value), JSON.stringify(value));
  }
  assert.equal(p3.canonicalJson({ b: -0, a: { 10: 1, 9: 2 } }), '{"a":{"10":1,"9":2},"b":0}');
  assert.throws(() => p3.canonicalJson([1n]), { code: 'invalid', reason: /bigint/ });
});

test('options merge, and policies compose', () => {
  const { matchOptions, skills } = drillManifest();
  assert.deepEqual(p3.mergeMatchOptions(matchOptions, { size: 1, fog: true }, { size: 2 }), {
    size: 2,
    fog: true,
  });
  assert.equal(p3.mergeMatchOptions(undefined, undefined, undefined), undefined);
  assert.throws(() => p3.mergeMatchOptions(matchOptions, undefined, { fog: 1 }), {
    name: 'PlayerThreeError',
    message: 'invalid',
    detail: { schemaCode: 'type', path: ['fog'], expected: 'MatchOptions["fog"]: boolean' },
  });
  assert.throws(() => p3.mergeMatchOptions(matchOptions, new Map(), undefined), {
    code: 'invalid',
  });
  assert.equal(p3.composePolicy(skills, 'go()'), 'go()');
  assert.equal(
    p3.composePolicy(skills, 'go()', ['kit/move.js']),
    `${skills[0].files['move.js']}\ngo()`,
  );
  assert.throws(() => p3.composePolicy(skills, 'go()', ['kit/SKILL.md']), p3.PlayerThreeError);
});
