// Makes statements that break what compiled code may have assumed about a part's world.

import { TYPED_ARRAYS } from './choices.mjs';

const OBJECTS = 'plain@ plain@ unit@ unit@ points@[1] plain@.inner';
const PROTOTYPES = 'Base@.prototype Unit@.prototype';
const BUILT_INS = {
  Math: 'floor abs min max sqrt imul round',
  'Array.prototype': 'push pop map filter forEach reduce sort indexOf some includes',
  'String.prototype': 'charCodeAt charAt slice',
  'Map.prototype': 'get set has',
  'Set.prototype': 'add has',
  'Function.prototype': 'call apply',
  ArrayIterator: 'next',
};
const SPY = `{ get(target, key) { note(key); return target[key]; }, set(target, key, value) { target[key] = note(value); return true; } }`;

const TRIES = 8;

/** The first variable, function or built-in that a disturbance names. The classes are used through their instance. */
const subjectOf = (statement) =>
  statement
    .match(/\w+@|callee\d+|poke|(?<=patch\([\w.]+, ')\w+|$/)[0]
    .replace(/Base@|Unit@/, 'unit@')
    .replace('poke', '');

/** Gives a function that makes one, and prefers those that concern `hotCode`. */
export function disturbances({ any, below, oddKey, oddValue, pick, word }, callees, hotCode) {
  const accessor = () =>
    any(
      () =>
        `{ get() { return note(${oddValue()}); }, set(value) { note(value); }, configurable: true }`,
      () => `{ get() { caught(new Error('in a getter')); return 2; }, configurable: true }`,
      () =>
        `{ get() { poke(${oddValue()}); list@.length = 2; return 1; }, set(value) { count@ = value; }, configurable: true }`,
    );

  const type = () =>
    any(
      () => `${word(OBJECTS)}.${word('x y')} = ${oddValue()};`,
      () =>
        `${word('count@ count@ plain@.speed plain@.name Unit@.made unit@.level')} = ${oddValue()};`,
      () => `${word('list@ list@ reals@')}[${below(8)}] = ${oddValue()};`,
      () => `poke(${oddValue()});`,
      () => `${word('slot@ slot@ key@')} = ${oddKey()};`,
      () =>
        `text@ = ${pick([`''`, `'ab'`, `'\\ud83d\\ude00wide\\u20ac!'`, `'r'.repeat(600) + 'ope'.repeat(300)`, `new String('abcdefgh')`, '[1, 2]'])};`,
      () => `map@.set(${word("'a' 'x' 3 -0 NaN")}, ${oddValue()});`,
      () => `set@.add(${oddValue()});`,
    );

  function shape() {
    const [object, key] = [word(OBJECTS), word('x y')];
    return any(
      () => `${object}.${word('extra absent score total')} = ${pick(['1', '() => 2'])};`,
      () => `delete ${object}.${key};`,
      () => `delete ${object}.${key}; ${object}.${key} = 8;`,
      () => `Object.${word('freeze freeze seal preventExtensions')}(${object});`,
      () => `defineProperty(${object}, '${key}', ${accessor()});`,
      () => `defineProperty(${object}, '${key}', { ${word('writable enumerable')}: false });`,
      () =>
        `${object} = ${pick([`new Proxy(${object}, ${SPY})`, `Object.create(${object})`, `{ z: 0, ...${object} }`, oddValue()])};`,
      () => `for (let k = 0; k < 40; k++) ${object}['extra' + k] = k;`,
      () => `defineProperty(globalThis, 'count@', ${pick([accessor(), '{ writable: false }'])});`,
      () => `delete globalThis.${word('count@ slot@ list@')};`,
    );
  }

  const prototype = () =>
    any(
      () =>
        `${word(PROTOTYPES)}.${word('score move')} = function (p) { return ${pick(['p + 0.5', 'this.y', oddValue()])}; };`,
      () => `delete ${word(PROTOTYPES)}.${word('score move total level')};`,
      () =>
        `defineProperty(${word(PROTOTYPES)}, '${word('x y total level')}', ${pick([accessor(), '{ value: 1, writable: false }'])});`,
      () =>
        `Object.setPrototypeOf(${word(`${OBJECTS} Unit@.prototype`)}, ${pick(['null', '{ absent: { x: 3 }, score: () => -0, move: () => 1, total: 0.5 }', `new Proxy(Base@.prototype, ${SPY})`])});`,
      () => `Object.setPrototypeOf(Unit@, function (x) { this.y = x; this.x = 0.5; });`,
      () => `Unit@.prototype = { score: () => 1, move: () => 2, level: 'high' };`,
      () => `defineProperty(Base@, Symbol.hasInstance, { value: () => note(false) });`,
      () =>
        `${pick([...callees, ...callees, 'plain@.sum', 'Unit@.twice'])} = ${pick(['(p, q) => p / q', 'Math.max', 'function () { return arguments.length; }', `() => ${oddValue()}`, 'Base@', 'null', 'new Proxy(Math.min, {})'])};`,
    );

  const array = () =>
    any(
      () => `list@.length = ${word('0 1 3 11')};`,
      () => `delete ${word('list@ reals@')}[${below(8)}];`,
      () => `list@[${word('8 9 14')}] = 1;`,
      () =>
        `list@.${pick(['pop()', 'shift()', 'splice(1, 4)', 'reverse()', 'push(1, 2.5, 3)', 'push(...list@)'])};`,
      () => `Object.${word('freeze seal preventExtensions')}(list@);`,
      () =>
        `defineProperty(list@, ${pick([`${below(8)}, ${accessor()}`, `'length', { writable: false }`])});`,
      () =>
        `list@ = ${pick([`new Proxy(list@, ${SPY})`, 'Int32Array.from(list@)', '(class extends Array {}).from(list@)', '(function () { return arguments; })(1, 2, 3)', '[1, , 3, , 5, , 7, 8]'])};`,
      () => `list@[Symbol.iterator] = function* () { yield 1.5; yield 2; };`,
      () =>
        `list@.constructor = { [Symbol.species]: function () { note('species'); return [7]; } };`,
      () =>
        `typed@ = new ${pick([...TYPED_ARRAYS, 'BigInt64Array', 'BigUint64Array', 'Array'])}(${word('0 4 8')});`,
      () => `typed@.buffer.${word('transfer() resize(16) resize(128)')};`,
      () => `defineProperty(typed@, 'length', { value: 3 });`,
      () => `${word('map@ set@')}.clear();`,
    );

  function builtIn() {
    const owner = pick(Object.keys(BUILT_INS));
    const key = word(BUILT_INS[owner]);
    const spy = `{ const old = ${owner}.${key}; patch(${owner}, '${key}', { value(...list) { note('${key}'); return Reflect.apply(old, this, list); } }); }`;
    return any(
      () => spy,
      () => spy,
      () =>
        `patch(Math, '${word(BUILT_INS.Math)}', { value: ${pick(['Math.ceil', `() => ${oddValue()}`])} });`,
      () =>
        `patch(Array.prototype, Symbol.iterator, { value: function* () { yield this[1]; yield this[0]; } });`,
      () => `patch(ArrayIterator, 'return', { value() { note('return'); return {}; } });`,
      () =>
        `patch(${word('Array Object')}.prototype, ${word('1 8 9')}, ${pick([accessor(), '{ value: 77, writable: true }'])}); delete list@[1];`,
      () => `patch(Object.prototype, '${word('absent x y z')}', ${accessor()});`,
      () =>
        `patch(globalThis, 'Math', { value: Object.create(Math, { abs: { value: () => 0.5 }, min: { value: Math.max } }) });`,
    );
  }

  const make = () =>
    any(type, type, type, shape, shape, shape, prototype, prototype, array, array, builtIn);
  return () => {
    const candidates = Array.from({ length: TRIES }, make);
    return candidates.find((statement) => hotCode.includes(subjectOf(statement))) ?? candidates[0];
  };
}
