// Each pass of the compiler does its own job. Other tests check results, which the interpreter alone would get right.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Instance } from './instance.mjs';

const MILLISECOND = 1_000_000;
const HEAP_BYTES = 16 << 20;
const translator = new Instance();

/** Plays the host for a policy whose every call counts as `work`, and installs each plan's code at once. */
class Player {
  instance = new Instance();
  /** With the number of the call that led to each. */
  plans = [];
  #calls = 0;

  constructor(source, work = MILLISECOND) {
    this.work = work;
    const { status, text } = this.instance.start(source, HEAP_BYTES);
    assert.equal(status, 'ok', text);
  }

  play(calls, input) {
    let result;
    for (let count = 0; count < calls; count++) {
      result = this.instance.think(input ?? this.#calls);
      assert.equal(result.status, 'ok', result.text);
      this.#calls++;
      const plan = this.instance.addWork(this.work);
      if (plan) this.#install(plan);
    }
    return JSON.parse(result.text);
  }

  #install(plan) {
    const bytes = translator.translate(plan);
    this.instance.install({ plan, module: new WebAssembly.Module(bytes) });
    const functions = plan.readUInt32LE(8);
    this.plans.push({ call: this.#calls, functions, wasmFunctions: functionCountOf(bytes) });
  }

  /** What `calls` more calls add to the counts of entries into compiled code, and of exits from it. */
  measure(calls, input) {
    const counts = () => [this.instance.compiledCalls(), this.instance.exits()];
    const before = counts();
    this.play(calls, input);
    const [entries, exits] = counts().map((count, index) => count - before[index]);
    return { entries, exits };
  }
}

function functionCountOf(module) {
  const FUNCTION_SECTION = 3;
  let at = 8;
  function readNumber() {
    let number = 0;
    for (let shift = 0; ; shift += 7) {
      number |= (module[at] & 127) << shift;
      if (module[at++] < 128) return number;
    }
  }
  for (;;) {
    const [section, size] = [readNumber(), readNumber()];
    if (section === FUNCTION_SECTION) return readNumber();
    at += size;
  }
}

/** Checks that `think`, once warm, gives V8's result without the interpreter's help, and calls the rest directly. */
function assertStaysCompiled(source) {
  const player = new Player(source);
  player.play(60, 3);
  assert.deepEqual(player.measure(5, 3), { entries: 5, exits: 0 });
  assert.deepEqual(player.play(1, 3), new Function(`${source}; return think(3);`)());
  return player;
}

const looping = (body, before = '') =>
  `${before}\nfunction think(n) { let sum = 0; for (let i = 0; i < 40; i++) { ${body} } return [sum]; }`;
const SUMS = looping('sum += i * n;');

describe('the schedule', () => {
  test('asks for no code while a policy has done little work', () => {
    const player = new Player(SUMS, 1000);
    player.play(2000);
    assert.deepEqual(player.plans, []);
  });

  test('asks once for a policy that stays the same', () => {
    const player = new Player(SUMS);
    player.play(500);
    assert.equal(player.plans.length, 1);
    assert.ok(player.plans[0].call < 20);
  });

  test('asks ever more seldom, and then no more, for a policy that keeps changing', () => {
    const helpers = Array.from({ length: 30 }, (_, n) => `(i) => i + ${n}`);
    const source = looping('sum += helpers[n](i);', `const helpers = [${helpers}];`);
    const player = new Player(source, 20 * MILLISECOND);
    for (let era = 0; era < 30; era++) {
      const known = player.plans.length;
      for (let calls = 0; player.plans.length === known && calls < 500; calls++)
        player.play(1, era);
    }
    const calls = player.plans.map(({ call }) => call);
    assert.equal(calls.length, 12);
    assert.ok(calls[11] - calls[10] > 1.9 * (calls[10] - calls[9]));
  });
});

describe('the record', () => {
  test('leaves out the functions that have not run', () => {
    const player = new Player(
      looping('sum += used(i);', 'const used = (i) => i, unused = () => 0;'),
    );
    player.play(50);
    assert.equal(player.plans.at(-1).functions, 2);
  });

  test('has room for hundreds of functions that all run', () => {
    const rules = Array.from(
      { length: 600 },
      (_, n) => `(unit) => unit.hp * ${n} + Math.abs(unit.x - unit.y)`,
    );
    const before = `const unit = { hp: 3, x: 1, y: 2 }, rules = [${rules}];`;
    const player = new Player(looping('for (const rule of rules) sum += rule(unit);', before));
    player.play(60);
    assert.equal(player.plans.at(-1).functions, 601);
    assert.equal(player.measure(5).exits, 0);
  });

  test('gives the right results when its sites have more cases than it has room for', () => {
    const terms = (n) => Array.from({ length: 400 }, (_, term) => `i * ${n * 400 + term}.5`);
    const rules = Array.from({ length: 40 }, (_, n) => `(i) => ${terms(n).join(' + ')}`);
    const source = looping('sum += rules[i](n);', `const rules = [${rules}];`);
    const player = new Player(source);
    player.play(100, 3);
    assert.ok(player.plans.at(-1).functions < 41);
    for (const input of [3, 2 ** 31 - 1])
      assert.deepEqual(
        player.play(100, input),
        new Function(`${source}; return think(${input});`)(),
      );
  });

  for (const [change, body] of Object.entries({
    'a type': 'sum += i * (n > 3 ? 0.5 : 2);',
    'a shape': 'sum += (n > 3 ? { y: 1, x: i } : { x: i }).x;',
    'a path': 'if (n > 3) sum += Math.abs(i);',
  })) {
    test(`learns of ${change} that the code has not met`, () => {
      const player = new Player(looping(body));
      player.play(50, 3);
      assert.equal(player.measure(1, 4).exits, 1);
      player.play(100, 4);
      for (const input of [3, 4])
        assert.deepEqual(player.measure(5, input), { entries: 5, exits: 0 });
    });
  }
});

describe('the translation stays in compiled code', () => {
  const POINT = `class Point {
    constructor(x) { this.x = x; }
    get double() { return 2 * this.x; }
    plus(n) { return this.x + n; }
  }`;
  for (const [name, source] of Object.entries({
    arithmetic: looping('sum = (sum * 3 + i / 4 - (i % n) + (i << 2) + i ** 2) % 1000;'),
    comparisons: looping("if (i > n && i !== 7 && 'a' + i !== 'a9' && n != null) sum++;"),
    variables: looping('count += i; sum = count > 0 ? i : 0;', 'let count = 1;'),
    properties: looping('const p = { x: i }; p.y = n; p.x++; sum += p.x + p.y + (p.z ?? 1);'),
    elements: looping(
      'plain[i & 3] = typed[i & 3] = i; sum += plain[i & 3] + typed[i & 3];',
      'const plain = [0, 0, 0, 0], typed = new Float32Array(4);',
    ),
    iteration: looping('for (const [a, b] of [[i, n], [n, 1]]) sum += a * b;'),
    calls: looping('const p = new Point(i); sum += p.plus(n) + p.double;', POINT),
    'built-ins': looping(
      "sum += Math.max(i, n) + Math.floor(i / 3) + 'abc'.charCodeAt(i % 3) + (map.get(i) ?? 0);",
      'const map = new Map([[1, 2]]);',
    ),
    'nested loops with labels': looping(`rows: for (let y = 0; y < 5; y++) {
      for (let x = 0; x < 5; x++) { if (x > y) continue rows; if (y === n) break rows; sum += x; }
    }`),
    'a switch in a try': looping(
      'try { switch (i % 3) { case 0: sum++; case 1: sum += n; break; default: continue; } } catch {}',
    ),
  }))
    test(name, () => assertStaysCompiled(source));
});

test('a function whose types never settle is left out, and no other', () => {
  const names = Array.from({ length: 100 }, (_, n) => `v${n}`);
  const shifts = names.map((name, n) => `${name} = ${names[n + 1] ?? null};`).join(' ');
  const chain = `function chain(n) { var ${names.join(' = 0, ')} = 0; while (n) { ${shifts} } return 1; }`;
  const player = new Player(looping('sum += chain(0);', chain));
  player.play(60);
  assert.deepEqual(player.measure(5), { entries: 5, exits: 0 });
});

describe('a large function is cut into parts', () => {
  const rule = (n) =>
    `for (const unit of units) if (unit.hp * ${1 + (n % 7)} > i + n) sum += unit.x / ${n + 1};`;
  const UNITS = 'const units = [{ x: 1.5, hp: 9 }, { x: 2, hp: 30 }];';
  const rules = Array.from({ length: 120 }, (_, n) => rule(n)).join('\n');
  const sums = Array.from({ length: 400 }, (_, n) => `sum += units[${n % 2}].x * ${n};`).join('\n');
  for (const [name, source] of Object.entries({
    'within a loop': looping(rules, UNITS),
    'within a block without jumps': looping(sums, UNITS),
  })) {
    test(name, () => {
      const { functions, wasmFunctions } = assertStaysCompiled(source).plans.at(-1);
      assert.ok(wasmFunctions > functions + 2);
    });
  }

  test('and a small one is not', () => {
    const { functions, wasmFunctions } = assertStaysCompiled(SUMS).plans.at(-1);
    // The dispatcher is the one more.
    assert.equal(wasmFunctions, functions + 1);
  });
});
