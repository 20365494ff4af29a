// Declares the classes, data and functions on which one part of a program works.

import { TYPED_ARRAYS } from './choices.mjs';

const FIELDS_BY_CLASS = `class Base@ {
constructor(x, y) {
this.x = x;
this.y = y;
}
score(p, q) { return this.x + p - q; }
move(p) { return this.y = (this.y + p) | 0; }
get total() { return this.x + this.y; }
}`;

const FIELDS_BY_FUNCTION = `function Base@(x, y) {
this.x = x;
this.y = y;
}
Base@.prototype.score = function (p, q) { return this.x * p + q; };
Base@.prototype.move = function (p) { this.x ^= p; return this.x; };
Base@.prototype.total = 9;`;

const SUBCLASSES = [
  `class Unit@ extends Base@ {
static made = 0;
level = 1;
static twice(p) { return p * 2; }
}`,
  `class Unit@ extends Base@ {
static made = 0;
static #factor = 2;
#level = 1;
constructor(x = 1, y = 2) {
super(x, y);
Unit@.made++;
}
#bonus(p) { return this.#level + p; }
get level() { return this.#level; }
set level(level) { this.#level = level; }
score(p, q) { return super.score(p, q) + this.#bonus(step()); }
static twice(p) { return p * Unit@.#factor; }
}`,
  `function Unit@(x, y) {
Object.assign(this, new Base@(x, y));
this.level = new.target ? 1 : 0;
if (call === 6) return { y, x, level: 0.5, score: Base@.prototype.score };
}
Unit@.prototype = Object.create(Base@.prototype);
Unit@.made = 0;
Unit@.twice = function (p) { return p + p; };`,
  `function Unit@(x, y) {
this.x = x;
step();
this.y = y;
if (x & 1) this.level = 2;
}
Object.setPrototypeOf(Unit@.prototype, Base@.prototype);
Unit@.prototype.level = 1;
Unit@.made = 0;
Unit@.twice = (p) => p << 1;`,
];

export function world({ any, name, oneIn, pick, times, word }, expressions, { block }) {
  const { bool, int, value } = expressions;

  /** The variables, and the body of a function that gives each its first value again. */
  function data() {
    const values = Object.entries({
      unit: 'new Unit@(3, 4)',
      plain: `{ x: 1, y: 2, speed: 0.5, name: 'b', inner: { x: 5 }, sum(p, q) { return this.x + p + q; } }`,
      points: `[0, 1, 2, 3].map((x) => ${pick(['({ x, y: 2 })', 'new Base@(x, 1)', 'x & 1 ? { x, y: 1 } : { y: 2, x }'])})`,
      list: pick([
        '[3, 1, 4, 1, 5, 9, 2, 6]',
        'new Array(8).fill(2)',
        'Array.from({ length: 9 }, (_, i) => i * i)',
      ]),
      reals: pick(['[0.5, 1.5, 2.25, 3, 4.5, 0.1, 6.5, 7.5]', 'new Float64Array(8).fill(0.25)']),
      typed: `new ${pick(TYPED_ARRAYS)}(${pick(['[1, 2, 3, 4, 5, 6, 7, 8]', 'new ArrayBuffer(64, { maxByteLength: 128 })', 'new ArrayBuffer(96), 8, 8'])})`,
      text: pick([`'abcdefgh'`, `'x1y2z3\\u20acw'`]),
      map: `new Map([['a', 1], ['x', 2], [3, 4]])`,
      set: 'new Set([1, 2, 5])',
      count: '7',
      slot: '2',
      key: `'x'`,
    });
    const declare = ([stem, first]) => `${word('let let let var var')} ${stem}@ = ${first};`;
    const declareAnyhow = (entry) =>
      oneIn(6) ? `globalThis.${entry[0]}@ = ${entry[1]};` : declare(entry);
    return `const LIMIT@ = 10;
${values.map(declareAnyhow).join('\n')}
function reset@() {
${values.map(([stem, first]) => `${stem}@ = ${first};`).join('\n')}
}`;
  }

  /** The first lines of a function whose parameters are `p` and `q`, and the scope after them. */
  function locals(callees) {
    const declare = () => word('let let var');
    const head = `${declare()} a = 1, b = 6, i = call & 3;\n${declare()} u = 0.5, v = 2.25, s = 'k';`;
    const scope = {
      ints: ['a', 'b', 'p', 'q'],
      floats: ['u', 'v'],
      strings: ['s'],
      counters: ['i'],
      labels: [],
      callees,
    };
    return { head, scope };
  }

  function callee(self, callees) {
    const { head, scope } = locals(callees);
    const body = (first = '') =>
      `{\n${head}\n${first}${oneIn(2) ? `${block(scope, oneIn(3) ? 1 : 0, 2)}\n` : ''}return ${int(scope)};\n}`;
    return any(
      () => `function ${self}(p, q) ${body()}`,
      () => `function ${self}(p, q) { return p ${word('+ - * & < %')} q; }`,
      () =>
        `let ${self} = (p, q) => ${body(`if (${bool(scope, 1)}) return ${pick(['p', '', value(scope, 1)])};\n`)};`,
      () => `function ${self}(p = step(), q = p + 1) ${body()}`,
      () => `function ${self}(p, ...rest) ${body('let q = rest.length + (rest[0] ?? 0);\n')}`,
      () =>
        `function ${self}(p, q) ${body('arguments[0] = arguments.length;\nq++;\nnote(arguments[1]);\n')}`,
      () =>
        `function ${self}(p, q) ${body('note(typeof this);\nconst bump = () => p++;\nq += bump() + p;\n')}`,
      () => `var ${self} = (function (q) {\nreturn (p) => ${body('q = (q + 1) % 50;\n')};\n})(0);`,
      () => `var ${self} = (function (p, q) ${body()}).bind(null, 2);`,
      () =>
        `function ${self}(p, q, depth = 3) ${body(`if (depth > 0 && depth < 4) return ${self}(q, p + 1, depth - 1)${pick(['', ' + 1'])};\n`)}`,
      () =>
        `function ${self}(p, q) {\ntry ${body()} finally {\nnote(p);\n${pick(['step();', 'if (p > 50) return q;'])}\n}\n}`,
    );
  }

  function generator() {
    const { head, scope } = locals(['Math.max']);
    return `function* numbers@(p, q = 1) {\n${head}\ntry {\nfor (i = 0; i < 3; i++) {\nyield ${int(scope, 0)} + step();\n}\n${pick(['', 'yield* [a, b];\n'])}} finally {\nnote('closed');\n}\n}`;
  }

  /** Gives the declarations' `text`, and the `callees` among them. */
  function declarations() {
    const callees = [];
    const functions = times(1, 3, () => {
      const self = name('callee');
      // Each calls only those before it, so that none recurses without end.
      const text = callee(self, ['Math.min', ...callees]);
      callees.push(self);
      return text;
    });
    const classes = [pick([FIELDS_BY_CLASS, FIELDS_BY_FUNCTION]), pick(SUBCLASSES)];
    return { text: [...classes, data(), generator(), ...functions].join('\n'), callees };
  }

  return { declarations, locals };
}
