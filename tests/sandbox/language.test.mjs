// The engine has its own code for the common cases of JavaScript. Each script here runs in it and in V8, which must agree.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { random } from '../support/random.mjs';

const PRELUDE = `
  const seen = [];
  const show = (value) => (Object.is(value, -0) ? '-0' : typeof value === 'object' || typeof value === 'function' ? typeof value + !value : typeof value + String(value));
  const note = (run) => { try { seen.push(show(run())); } catch (error) { seen.push(error.name); } };`;

async function load(context, source, limits = {}) {
  const { instance, error } = await loadPolicy('js', source, { ...ROOMY, ...limits });
  assert.equal(error, undefined);
  context.after(() => instance.dispose());
  return (observation = null) => {
    const { value, error } = instance.callSync(observation);
    assert.equal(error, undefined);
    return value.intents;
  };
}

async function agree(context, body, { globals = '', observation = null } = {}) {
  const source = `${PRELUDE}\n${globals}\nfunction think(obs) { ${body}\nreturn [seen]; }`;
  const [ours] = (await load(context, source))(observation);
  const [theirs] = JSON.parse(
    runInNewContext(`${source}\nJSON.stringify(think(JSON.parse(text)))`, {
      text: JSON.stringify(observation),
    }),
  );
  assert.ok(theirs.length > 0);
  const differs = theirs.findIndex((expected, index) => ours[index] !== expected);
  assert.equal(
    differs,
    -1,
    `note ${differs} is ${ours[differs]}, and should be ${theirs[differs]}`,
  );
  assert.equal(ours.length, theirs.length);
}

const NUMBERS = [
  '0',
  '-0',
  '1',
  '-1',
  '2',
  '7',
  '31',
  '32',
  '-33',
  '255',
  '46341',
  '65536',
  '2147483647',
  '-2147483648',
  '2147483648',
  '4294967295',
  '0.5',
  '-1.5',
  '1e10',
  '8.9e18',
  '1e19',
  '1e200',
  '981.1903091613203',
  'NaN',
  'Infinity',
  '0.5 + 0.5',
];
const OTHERS = [
  'true',
  'false',
  'null',
  'undefined',
  '""',
  '"1"',
  '"a"',
  '1n',
  '[]',
  '({ valueOf: () => 3 })',
];
const VALUES = `const values = [${[...NUMBERS, ...OTHERS]}];`;

for (const operator of '+ - * / % & | ^ << >> >>> < <= > >= == != === !== && ??'.split(' ')) {
  test(`a ${operator} b, as a value and as a condition, from every kind of variable`, (context) =>
    agree(
      context,
      `${VALUES}
      for (const x of values) for (const y of values) {
        note(() => x ${operator} y);
        note(() => { let a = x, b = y; return a ${operator} b; });
        note(() => { let a = x, b = y; if (a ${operator} b) return 1; return 2; });
        note(() => { let a = x, b = y; if (a ${operator} b) { ${'a = [a];'.repeat(40)} return 1; } return 2; });
        note(() => { var a = x, b = y; do { if (a === 'once') return 1; b = y; } while ((a ${operator} b) && (a = 'once')); return 2; });
        note(() => ((a, b) => a ${operator} b)(x, y));
        note(() => ((first = x), (second = y), first ${operator} second));
      }
      for (const x of values) for (const run of [(a) => a ${operator} 1, (a) => a ${operator} null, (a) => a ${operator} undefined]) note(() => run(x));`,
      { globals: 'let first; var second;' },
    ));
}

test('squares, steps and negations', (context) =>
  agree(
    context,
    `${VALUES}
    for (const x of values) {
      note(() => x ** 2);
      note(() => Math.pow(x, 2));
      note(() => !x);
      note(() => (x ? 1 : 2));
      for (const name of ['abs', 'floor', 'ceil', 'round', 'sqrt', 'trunc', 'sign']) note(() => Math[name](x));
      ${['a++', 'a--', '++a', '--a', 'a += 1']
        .map((step) =>
          ['let', 'var', 'const']
            .map(
              (kind) => `
        note(() => { ${kind} a = x; return show(${step}) + show(a); });
        note(() => { ${kind} a = x; ${step}; return a; });
        note(() => { ${kind} a = x; (() => ${step})(); return a; });`,
            )
            .join(''),
        )
        .join('')}
      note(() => { const box = { a: x }; return show(box.a++) + show(box.a); });
      note(() => { const box = [x]; return show(box[0]--) + show(box[0] += 2); });
    }`,
  ));

test('elements of every kind of array', (context) =>
  agree(
    context,
    `${VALUES}
    const typed = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array];
    const makers = [
      ...typed.map((Typed) => () => new Typed(new ArrayBuffer(64), 8, 2)),
      () => [1, 2], () => [1, , 3], () => Object.freeze([1, 2]), () => Object.preventExtensions([1, 2]), () => ({ 0: 1 }), () => 'ab',
      () => (function () { return arguments; })(1, 2), () => new Proxy([1, 2], { get: () => 5 }), () => Object.setPrototypeOf([1], [7, 8, 9]),
    ];
    for (const make of makers) for (const index of [0, 1, 2, -1, 0.5, '1']) for (const x of values) {
      note(() => { const array = make(); let at = index; array[at] = x; return show(array[at]) + show(array[0]) + array.length; });
    }
    const buffer = new ArrayBuffer(8, { maxByteLength: 16 }), view = new Int32Array(buffer, 0, 2);
    buffer.resize(4);
    note(() => { view[0] = 1; return view[0]; });`,
  ));

test('an immutable or detached buffer is not written', async (context) => {
  const call = await load(
    context,
    `function think() {
    const fixed = new Int32Array(new ArrayBuffer(4).transferToImmutable()), gone = new Int32Array(1);
    gone.buffer.transfer();
    fixed[0] = gone[0] = 7;
    return [fixed[0], gone[0] ?? null];
  }`,
  );
  assert.deepEqual(call(), [0, null]);
});

test('fields, through accessors, prototypes and long chains of keys', (context) =>
  agree(
    context,
    `class Base { get a() { return 'got'; } set a(value) { seen.push('set'); } b() {} }
    const many = () => Object.fromEntries(Array.from({ length: 300 }, (_, index) => ['k' + index, index]));
    const makers = [
      () => ({}), () => ({ a: 1, b: 2 }), () => Object.create({ a: 1 }), () => Object.create(Object.create({ b: 2 })), () => Object.create(null),
      () => new Base(), () => new (class extends Base {})(), () => Object.freeze({ a: 1 }), () => Object.assign([1], { a: 1 }), () => new Int8Array(1),
      () => new Proxy({}, { get: () => 5 }), () => Object.create(new Proxy({}, { get: () => 6 })), () => Object.setPrototypeOf([], new Proxy({}, { get: () => 7 })),
      () => { const object = { a: 1, b: 2, length: 3 }; delete object.a; return object; }, () => Object.assign(many(), { a: 1 }), () => 'text', () => 1, () => null, () => Math,
    ];
    for (const make of makers) {
      note(() => { const object = make(); return show(object.a) + show(object.b) + show(object.length) + show(object.k7) + show(object.abs); });
      note(() => show(make().a) + show(make().length) + show(make().push));
      note(() => { const object = make(); object.a = 'new'; object.length = 0; return show(object.a) + show(object[0]); });
      note(() => { 'use strict'; make().a = 1; });
      note(() => { const { 0: low, 70000: high } = Object.assign(make(), many(), { 0: 1, 70000: 2 }); return low + high; });
    }
    for (let size = 1; size < 40; size++) for (const stride of [1, 4, 16]) {
      const keys = Object.keys(many()).filter((_, index) => index % stride === 0).slice(0, size);
      const read = new Function('object', 'return [' + keys.map((key) => 'object.' + key) + '].join()');
      note(() => read(Object.fromEntries(keys.map((key) => [key, key]))));
      note(() => read(Object.create(Object.fromEntries(keys.map((key) => [key, key])))));
    }`,
  ));

test('globals, and variables before their declaration', (context) =>
  agree(
    context,
    `note(() => Math); note(() => globalThis.Math.PI); note(() => missing); note(() => (fixed = 2)); note(() => early);
    note(() => (accessor = 1) + accessor); note(() => (frozen = 2, frozen)); note(() => { added = 1; delete globalThis.added; return added; });
    note(() => { late; let late; }); note(() => { late = 1; let late; }); note(() => { late++; let late; }); note(() => { (() => late)(); let late; });
    note(() => { for (let turn = 0; turn < 2; turn++) { if (turn) return late; let late = 1; } });
    note(() => (function () { return typeof this; }).call(1)); note(() => (function () { 'use strict'; return typeof this; }).call(1));`,
    {
      globals: `let Math = 'shadow'; const fixed = 1;
        note(() => early); note(() => (early = 1)); let early = 2;
        Object.defineProperties(globalThis, { accessor: { get: () => 5, set() { seen.push('set'); } }, frozen: { value: 1 } });`,
    },
  ));

test('loops over arrays that change, and calls that throw or yield', (context) =>
  agree(
    context,
    `const walk = (source, each = () => {}) => note(() => { let text = ''; for (const value of source) { text += value + ';'; each(source); } return text; });
    for (const each of [(array) => array.pop(), (array) => array.length < 6 && array.push(0), (array) => delete array[2]]) walk([1, 2, 3], each);
    for (const source of [[1, , 3], [4, 5].keys(), [4, 5].entries(), new Int8Array(2), 'a🏰', Object.assign([1].values(), { next: () => ({ done: true }) })]) walk(source);
    walk((function* () { for (const [a, b = 9] of [[1], [2, 3]]) try { yield a + b; throw a; } catch (error) { yield error; } finally { yield 0; } })());
    note(() => { const generator = (function* () { try { yield 1; } catch (error) { return error; } })(); generator.next(); return generator.throw(4).value; });
    note(() => { try { return Math.abs({ valueOf() { throw 1; } }); } catch (error) { return error; } });
    note(() => [].concat(1, 2, 3, 4, 5).length); note(() => (void 0)()); note(() => ({}).nothing(1));
    note(() => [1, 2, 3].map((value) => value * 2).filter((value) => value > 2).join());
    note(() => (class extends Array { static get [Symbol.species]() { return function () { return Object.freeze([]); }; } }).of(1).map((value) => value));`,
  ));

test('strings of every length and width arrive whole, and compare and search as they should', (context) => {
  const { below, pick, several } = random(8);
  const alphabets = [
    'ab',
    'aaaaaaaaaaaaaaaé',
    'aÿĀ',
    'a\0Ā\u0101\u6100',
    [...'aaaaaaaaaaaaaaa北🏰', '\ud800'],
  ];
  const text = (length, alphabet = pick(alphabets)) =>
    Array.from({ length }, () => pick(alphabet)).join('');
  const short = Array.from({ length: 200 }, (_, index) => text(index % 40));
  const searches = Array.from({ length: 400 }, () => [
    text(100 + below(200)),
    several(6, () => text(1)).join(''),
    below(50),
  ]);
  return agree(
    context,
    `for (const text of [...obs.short, ...obs.searches.map(([whole]) => whole).slice(0, 50)]) {
      seen.push(Array.from({ length: text.length }, (_, at) => text.charCodeAt(at)).join());
      const padded = 'x'.repeat(2000) + text;
      for (const other of [[...text].join(''), padded.slice(2000), ('Ā' + text).slice(1), text + 'a']) note(() => text === other);
      for (let at = 0; at < Math.min(text.length, 18); at++) note(() => text !== text.slice(0, at) + '?' + text.slice(at + 1));
    }
    for (const [whole, part, from] of obs.searches) {
      note(() => [whole.indexOf(part, from), whole.includes(part), whole.split(part).length, whole.indexOf(whole.slice(from + 30, 2 * from + 60))].join());
    }`,
    { observation: { short, searches } },
  );
});

test('runs of small whole numbers arrive whole, however long and whatever ends them', (context) => {
  const run = (length) =>
    Array.from({ length }, (_, index) => (index % 2 ? -index : 2 ** 31 - 1 - index));
  const observation = [0, 1, 1023, 1024, 1025, 40_000].flatMap((length) =>
    [2 ** 31, 0.5, null, [1], 'a'].map((end) => [...run(length), end, ...run(2)]),
  );
  return agree(
    context,
    'for (const array of obs) seen.push(array.reduce((sum, item, at) => (sum * 31 + at + String(item).length + (item | 0)) | 0, 0));',
    { observation },
  );
});

test('an output that changes while it is read gives the keys that it had', async (context) => {
  const call = await load(
    context,
    `function think() {
    const outer = { first: { get x() { delete outer.third; outer.third = 4; outer.second = 3; outer.more = 5; return 1; } }, second: 2, third: 3 };
    return [outer, Object.defineProperty({ 2: 1, 1: 2, [Symbol()]: 3 }, 'hidden', { value: 4 })];
  }`,
  );
  assert.deepEqual(call(), [
    { first: { x: 1 }, second: 3, third: 4 },
    { 1: 2, 2: 1 },
  ]);
});

test('getters of an output run in the order of its keys', async (context) => {
  const call = await load(
    context,
    'function think() { let runs = 0; return [{ get b() { return ++runs; }, get 3000000000() { return ++runs; } }]; }',
  );
  assert.deepEqual(call(), [{ 3000000000: 1, b: 2 }]);
});

test('a stack trace has the line of the instruction that ran other code', async (context) => {
  const call = await load(
    context,
    `function think() {
    let stack;
    const base = new Proxy(function () {}, { get: () => ((stack = new Error().stack), null) });
    class Derived extends base {}
    return [stack];
  }`,
  );
  assert.match(call()[0], /at think \(policy\.js:4:/);
});

test('packed coordinates as keys cost no more than others', async (context) => {
  const fuelFor = async (stride) => {
    const source = `function think() { const seen = {}; for (let x = 1; x < 5000; x++) seen[x * ${stride}] = 1; return []; }`;
    const { instance } = await loadPolicy('js', source, ROOMY, { fuel: 1e10 });
    context.after(() => instance.dispose());
    return instance.callSync(null).value.fuel;
  };
  assert.ok((await fuelFor(65536)) < 2 * (await fuelFor(3)));
});

test('no instruction keeps what it has used up', async (context) => {
  const uses = [
    'big().a',
    'big().missing',
    '[big()][0]',
    '[big()].length',
    'big().a = big()',
    '[0][0] = big()',
    'kept.a = big()',
    'list[0] = big()',
    'new Int8Array(2000)[0] = 1',
    'big() === big()',
    'kept === big()',
    'big() === kept',
    'big() === null',
    '!big()',
    'big() ? 1 : 2',
    'big() ?? 1',
    'text() === text()',
    'text().length',
    'local = big()',
    'global = big()',
    'Math.abs.call(big(), 1)',
    '({ abs: Math.abs, ...big() }).abs(1)',
    'use(big(), big())',
    '(() => use(big()))()',
    'Object.create(big())["k" + turn] = 1',
    '({ [text() + turn]: 1, a: 2 })',
    'for (const each of [big()]) local = each',
    'try { (() => { throw big(); })(big()); } catch {}',
  ];
  const call = await load(
    context,
    `const big = () => ({ a: new Int8Array(20000) }), text = () => 'x'.repeat(20000), use = () => {}, kept = { a: 0 }, list = [0]; let global;
    function think() { let local; for (let turn = 0; turn < 200; turn++) { ${uses.join(';\n')} } return [true]; }`,
    { memoryBytes: 1 << 20 },
  );
  assert.deepEqual(call(), [true]);
});

test('arrays that are spliced, unshifted and deleted from', (context) =>
  agree(
    context,
    `let seed = 7;
    const next = (below) => (seed = (seed * 48271) % 2147483647) % below;
    const items = () => Array.from({ length: next(4) }, () => ({ id: next(100) }));
    const changes = [
      (a) => a.splice(next(12) - 3, next(4), ...items()), (a) => a.splice(next(9)), (a) => a.unshift(...items()), (a) => a.push(...items()),
      (a) => delete a[a.length - 1], (a) => delete a[next(9)], (a) => (a.length += next(2)), (a) => a.shift(), (a) => a.pop(),
      (a) => (a[a.length - 1] = 1), (a) => a.includes(undefined), (a) => a.concat([1]), (a) => [...a], (a) => a.reverse(), (a) => a.slice(1),
      (a) => a.splice({ valueOf: () => (a.length = next(3)) }, 2, 1),
      (a) => next(20) || Object.preventExtensions(a).length,
    ];
    for (let round = 0; round < 300; round++) {
      const a = [0, 1, 2, 3, 4, 5];
      for (let step = 0; step < 12; step++) {
        note(() => JSON.stringify(changes[next(changes.length)](a)));
        note(() => JSON.stringify([a, Object.keys(a)]));
      }
    }`,
  ));

test('strings that are searched and replaced in', (context) =>
  agree(
    context,
    `for (const text of ['', 'ab', 'a,b;'.repeat(70) + 'end', 'é,😀'.repeat(50) + 'end'])
      for (const part of ['', 'a', ',b', 'end', '😀', 'absent']) {
        for (const from of [0, 31, 33, 250]) note(() => [text.indexOf(part, from), text.lastIndexOf(part, from)].join());
        for (const by of ['', '-', '€€', '[$&]'])
          for (const pattern of [part, ...['g', 'gu', 'gy'].map((flags) => new RegExp(part, flags)), /b*|$/g])
            note(() => text.replaceAll(pattern, by).toWellFormed());
      }`,
  ));
