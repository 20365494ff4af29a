// Short programs, each aimed at one assumption that compiled code makes.
//
// Each defines `play(n)`, which is called with 0 to 7, and reports through `note`. `late` is true from call 4 on.

export const CASES = {
  'a sum overflows in the middle of a loop': `function play() {
    let sum = late ? 2147483640 : 0, difference = -sum;
    for (let i = 0; i < 8; i++) note(sum += i), note(difference -= i);
  }`,
  'a counter passes the largest integer': `function play() {
    const first = late ? 2147483645 : 0;
    for (let i = first; i < first + 5; i++) note(i);
    for (let i = -first; i > -first - 6; i--) note(i);
  }`,
  'integer operators give -0, NaN and large results': `
    const all = (a, b) => [a * b, a % b, a / b, -a, a - b, a >>> b, a << b, a >> b];
    const odd = [[0, -1], [-4, 2], [1, 0], [0, 0], [-2147483648, -1], [-1, 32], [65536, 65536], [94906267, 94906267]];
    function play() { for (const [a, b] of late ? odd : [[6, 3], [8, 2]]) all(a, b).forEach(note); }`,
  'a product is rounded before it is truncated': `function play(n) {
    let seed = late ? 2147483647 - n : n;
    for (let i = 0; i < 4; i++) note((seed * 1103515245 + 12345) | 0), note((seed * seed) >>> 0);
  }`,
  'floats are truncated modulo 2 ** 32': `function play() {
    for (const x of late ? [NaN, Infinity, 2 ** 31, 2 ** 32 + 5.5, -(2 ** 63), 2 ** 64 + 2 ** 12, 1e300, -0.5] : [1.5, 2.5])
      note(x | 0), note(x >>> 0), note(~x);
  }`,
  'operands become strings, BigInts and objects': `
    const all = (a, b) => [() => a + b, () => a - b, () => a * b, () => a < b, () => a >= b, () => a == b, () => a & b, () => a++];
    function play() {
      for (const a of late ? ['3', 3n, null, undefined, true, { valueOf: () => note(4) }] : [3])
        for (const b of [a, 2]) all(a, b).forEach(attempt);
    }`,
  'a comparison with NaN is false both ways': `function play() {
    const x = late ? NaN : 1.5;
    if (x < 2) note('less'); else note('not less');
    if (!(x >= 2)) note('not more');
    note(x === x), note(x != x), note(x ? 1 : 2);
  }`,
  'Math functions meet their edge cases': `function play() {
    for (const x of late ? [-0, -0.2, -0.5, 0.49999999999999994, 2.5, -2.5, NaN, -2147483648, 2 ** 52 + 1, '4'] : [4, 9])
      [Math.floor(x), Math.ceil(x), Math.round(x), Math.trunc(x), Math.abs(x), Math.sign(x), Math.sqrt(x), Math.min(x, 0), Math.max(x, -0), Math.imul(x, 3)].forEach(note);
  }`,
  'a guard fails among the arguments of a call': `
    const join = (...list) => list.map(show).join();
    function play() {
      const box = { x: late ? 0.5 : 1, y: late ? null : 2, join };
      note(box.join('a' + box.x, box.x > 0 ? box.x + 1 : 0, box.y && box.y * 2, box.y ?? box.x * 2, [box.x | 0]));
    }`,
  'the left operand is read before the right one changes it': `function play() {
    let a = 1, text = 'a' + late;
    const change = () => { a = late ? 'two' : 2; text = 'gone'; return 1; };
    note(a + change() + a), note(a + (a = 5) + a++ + a);
    text = 'b' + late;
    note(text + change());
  }`,
  'an object outlives the variable that held it': `function play(n) {
    let box = { list: [n], get() { box = null; return this.list[0]; } };
    note(box.get());
    let node = { next: { next: { value: 'v' + n } } };
    while (node.next) node = node.next;
    note(node.value);
  }`,
  'properties are added and deleted in a loop': `
    const change = (box, i) => { if (late && i === 2) delete box.x; if (late && i === 4) box.x = 'back'; };
    function play() {
      const box = { x: 1, y: 2 };
      for (let i = 0; i < 6; i++) change(box, i), note(box.x), note(box.y++);
    }`,
  'an object is frozen in a loop': `
    const change = (box, i) => late && i === 2 && Object.freeze(box);
    function sloppy(box) { for (let i = 0; i < 4; i++) change(box, i), box[0] = box.x = i, note(box.x), note(box[0]); }
    function strict(box) { 'use strict'; for (let i = 0; i < 4; i++) change(box, i), note(box.x = i); }
    function play() { sloppy({ x: 0 }); sloppy([0]); strict({ x: 0 }); }`,
  'a field becomes an accessor': `
    const box = { x: 1 };
    const change = (n, i) => n === 5 && i === 2 && Object.defineProperty(box, 'x', { get: () => note(0.5), set: note });
    function play(n) { for (let i = 0; i < 4; i++) change(n, i), note(box.x += i); }`,
  'one site meets many shapes, a proxy and primitives': `
    const odd = [{ a: 0, length: 1 }, { b: 0, length: 2 }, Object.create({ length: 3 }), new Proxy({}, { get: (_, key) => note(key) }), 'four', [1], new Uint8Array(2), 5, (a) => a, null];
    function play() { for (const each of late ? odd : [{ length: 7 }]) note(each.length); }`,
  'a setter appears on the prototype of new objects': `
    function Point(x) { this.x = x; this.y = x; }
    function play(n) {
      if (n === 4) Object.defineProperty(Point.prototype, 'y', { set: note, get: () => 'inherited' });
      if (n === 6) Object.defineProperty(Object.prototype, 'x', { value: 'fixed', configurable: true });
      note(new Point(n).y), note(new Point(n).x), note({ x: n }.x);
      delete Object.prototype.x;
    }`,
  'a method is replaced, shadowed and deleted': `
    class A { f() { return 1; } }
    class B extends A {}
    const b = new B();
    const changes = { 4: () => A.prototype.f = () => 2.5, 5: () => B.prototype.f = () => 'b', 6: () => b.f = () => null, 7: () => delete b.f };
    const change = (n, i) => i === 2 && changes[n]?.();
    function play(n) { for (let i = 0; i < 4; i++) change(n, i), note(b.f()); }`,
  'a prototype is swapped in the middle of a chain': `
    const middle = Object.create({ x: 1 }), box = Object.create(middle);
    const change = (n, i) => late && i === 2 && Object.setPrototypeOf(middle, n === 7 ? null : { absent: n, x: 'x' + n });
    function play(n) { for (let i = 0; i < 4; i++) change(n, i), note(box.x), note(box.absent); }`,
  'Math.floor is replaced in a loop': `
    const change = (n, i) => { if (n === 5 && i === 2) Math.floor = Math.ceil; };
    function play(n) { for (let i = 0; i < 4; i++) change(n, i), note(Math.floor(i + 0.5)); }`,
  'push is replaced while its argument is computed': `
    const { push } = Array.prototype;
    const item = () => { if (late) Array.prototype.push = () => 'replaced'; return 1; };
    function play() {
      const list = [];
      const results = [list.push(item()), list.push(2)];
      Array.prototype.push = push;
      results.forEach(note);
    }`,
  'the array iterator is replaced': `
    const iterator = Object.getPrototypeOf([].values()), { next } = iterator;
    function play(n) {
      if (n === 4) iterator.next = function () { note('next'); return next.call(this); };
      if (n === 6) Array.prototype[Symbol.iterator] = function* () { yield 'own'; };
      for (const item of [1, 2]) note(item);
      const [a, b] = [3, 4];
      note(a), note(b), note([...[5, 6]].length), note(Math.max(...[7, 8]));
    }`,
  'an array iterator gains a return method': `
    const change = () => { if (late) Object.getPrototypeOf([].values()).return = function () { note(this.next().value); return {}; }; };
    function play() { for (const item of [1, 2, 3]) { change(); if (item === 2) break; } note('end'); }`,
  'an array shrinks and grows during for-of': `
    const change = (list, n, item) => item === 2 && (n === 4 ? list.length = 1 : n === 5 ? list.push(...Array(40).fill(0.5)) : n === 6 ? delete list[2] : n === 7 && list.shift());
    function play(n) { const list = [1, 2, 3, 4]; for (const item of list) change(list, n, item), note(item); }`,
  'holes and bounds reach the prototype': `function play(n) {
    if (n === 6) Array.prototype[-1] = Object.prototype[1.5] = 'inherited';
    const list = late ? [1, , 3] : [1, 2, 3];
    for (const at of late ? [-1, -0, 1, 1.5, 3, '2', NaN] : [0, 1, 2]) note(list[at]);
    list[late ? 5 : 3] = 9;
    note(list.length), note(list.pop()), note(list.pop());
  }`,
  'typed arrays convert what they store': `
    const kinds = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
    const stores = kinds.map((Kind) => new Function('array', 'at', 'x', 'array[at] = x; return array[at];').bind(null, new Kind(2)));
    function play() {
      for (const store of stores) for (const x of late ? [-1, 300, 2.5, 3.5, -0, NaN, 2 ** 32 - 1, 0.1, '7'] : [1]) note(store(1, x)), note(store(late ? 2 : 0, x));
    }`,
  'a NaN with a payload stays a number': `
    const floats = new Float64Array(1), words = new Int32Array(floats.buffer), singles = new Float32Array(floats.buffer);
    function play() {
      for (const high of late ? [-1, -2, -9, 0x7ff00001, 0x7fffffff, 0xfff80001] : [0x3ff80000]) {
        words[0] = 8, words[1] = high;
        note([floats[0]][0]), note({ x: -floats[0] }.x), note(floats[0] + 1), note(singles[1]);
      }
    }`,
  'a buffer shrinks in a loop': `
    const change = (buffer, i) => late && i === 2 && buffer.resize(4);
    function play() {
      const words = new Int32Array(new ArrayBuffer(16, { maxByteLength: 16 })).fill(7);
      for (let i = 0; i < 4; i++) change(words.buffer, i), note(words[i]++), note(words.length);
    }`,
  'strings become wide, long and short': `function play() {
    for (const text of late ? ['\\u20acuro', '', 'a'.repeat(600) + 'b'.repeat(600), '\\ud83d\\ude00'] : ['abc'])
      note(text[1]), note(text.charCodeAt(1)), note(text.length), note(text < 'b'), note(text === 'a' + 'bc'), note(\`\${text.length}:\${text[0]}\`);
  }`,
  'appending leaves other holders of a string alone': `function play(n) {
    let text = 'n' + n;
    const kept = [];
    for (let i = 0; i < 4; i++) kept.push(text), text += late ? '\\u20ac' : i;
    kept.forEach(note);
  }`,
  'keys of maps and sets are compared by value': `function play() {
    const map = new Map([[0, 'zero'], [1, 'one'], ['1,2', 'pair'], [NaN, 'nan']]), set = new Set([1, 2]);
    for (const key of late ? [-0, 0.5 * 2, NaN, 1 + ',' + 2, '1', 1n] : [0, 1]) note(map.get(key)), note(set.has(key));
    for (const item of set) { note(item); if (late && item < 4) set.delete(item), set.add(item + 2); }
  }`,
  'classes use super, fields and private names': `
    class A { static count = 0; #x = 1; constructor(x) { this.#x += x; A.count++; } get x() { return this.#x; } static peek(a) { return a.#x; } }
    class B extends A { y = this.x * 2; constructor(x) { if (x !== 6) super(x); } get x() { return super.x + 1; } }
    function play(n) { note(new B(n === 5 ? 'five' : n).y), note(A.count), note(A.peek(n === 7 ? {} : new A(n))); }`,
  'a constructor returns an object or gets another prototype': `
    function Unit(x) { this.x = x; if (x === 5) return { x: 'other' }; return 1; }
    Unit.prototype.kind = 'old';
    function play(n) {
      if (n === 6) Unit.prototype = { kind: 'new' };
      const unit = new (n === 7 ? Math.abs : Unit)(n);
      note(unit.x), note(unit.kind), note(unit instanceof Unit);
    }`,
  'each turn of a loop has its own binding': `function play() {
    const getters = [];
    for (let i = 0; i < 3; i++) getters.push(() => late ? i += 0.5 : i++);
    for (const get of getters) note(get()), note(get());
  }`,
  'closures of one function have their own variables': `
    const counter = (count) => (by) => count += by;
    const counters = [counter(0), counter(10), counter(0.5), counter('s')];
    function play() { for (let i = 0; i < (late ? 4 : 2); i++) note(counters[i](1)); }`,
  'arguments are missing, extra and aliased': `
    function plain(a, b) { b = b ?? a; return a + b; }
    function defaults(a, b = a * 2, ...rest) { return a + b + rest.length; }
    function aliased(a, b) { arguments[0] = 5; b = 6; return a + '' + arguments[1] + arguments.length; }
    function play() { for (const f of [plain, defaults, aliased]) note(late ? f() : f(1, 2)), note(late ? f(1, undefined, 3, 4) : f(3, 4)); }`,
  'a variable is used before its declaration': `function play(n) {
    for (let i = 0; i < 3; i++) {
      const peek = () => value;
      if (n === 4 && i === 1) note(value);
      if (n === 5 && i === 2) note(peek());
      if (n === 6 && i === 1) value = 1;
      let value = i;
      note(peek());
    }
  }`,
  'globals of every kind change': `
    var a = 1; let b = 2; const c = 3; globalThis.d = 4; function e() { return 5; }
    const changes = { 4: () => { a = 'a'; b = 0.5; e = () => -0; }, 5: () => Object.defineProperty(globalThis, 'd', { get: () => 'got' }), 6: () => { c = 1; }, 7: () => delete globalThis.d };
    const change = (n, i) => i === 1 && changes[n]?.();
    function play(n) { for (let i = 0; i < 3; i++) change(n, i), note(a + b + c), note(e()), note(typeof d), note(d); }`,
  'eval and with reach local variables': `function play() {
    let x = 1;
    for (let i = 0; i < 2; i++) eval(late ? 'x += "s"' : 'x++'), note(x);
    with (late ? { x: 'shadow' } : {}) note(x);
  }`,
  'destructuring meets other sources': `function play() {
    for (const source of late ? [[1], 'ab', new Set([7, 8, 9]), { 0: 1 }] : [[1, 2, 3]]) {
      const { 0: first, length = 'none', ...others } = source;
      note(first), note(length), note(Object.keys({ ...others, z: 1 }).join());
      const [a, b = 'default', ...rest] = source;
      note(a), note(b), note(rest.length);
    }
  }`,
  'optional chains stop at null': `function play() {
    for (const box of late ? [null, {}, { inner: {} }, 0] : [{ inner: { list: [1], f: () => 2 } }])
      note(box?.inner?.list?.[0]), note(box?.inner?.f?.(note('argument')) ?? 'none');
  }`,
  'switches and labels take new paths': `function play() {
    outer: for (const x of late ? [0.5 * 2, '1', -0, 9, 3, 2] : [0, 1]) {
      let i = 0;
      do {
        switch (x) { case 0: note('zero'); case 1: note('one'); break; default: note('other'); continue outer; case 3: break outer; }
      } while (++i < 2);
    }
  }`,
  'for-in skips a key that is deleted': `function play() {
    const box = { a: 1, b: 2, c: 3, __proto__: late ? { d: 4 } : null };
    for (const key in box) { note(key), note(box[key]); if (late) delete box.b; }
  }`,
  'a throw leaves variables as they were': `
    const risky = (i) => { if (late && i === 2) throw i; return i; };
    function play() {
      let sum = 0, half = 0.5;
      for (let i = 0; i < 4; i++) {
        try { sum += 1; half *= 3; sum += risky(i); if (i === 1) continue; } catch (thrown) { note(thrown), note(sum), note(half); } finally { sum *= 2; }
      }
      note(sum);
    }`,
  'generators are resumed and closed': `
    function* count(by) { try { for (let x = 0; ; x += by) by = (yield x) ?? by; } finally { note('closed'); } }
    function play() { for (const x of count(late ? 0.75 : 1)) { note(x); if (x > 2) break; } const [a, b] = count(late ? 's' : 2); note(a + b); }`,
  'callbacks change the array that they walk': `function play(n) {
    const visit = (item, at, list) => { if (at === 1) n === 4 ? list.pop() : n === 5 ? list.push(9) : n === 6 ? delete list[2] : n === 7 && (list.length = 0); return note(item); };
    for (const method of ['map', 'filter', 'forEach', 'every', 'findLast']) note(String([1, 2, 3, 4][method](visit)));
    note([1, 2, 3, 4].map(visit).length), note([1, 2, 3, 4].reduce((sum, item, at, list) => sum + visit(item, at, list), 0));
  }`,
  'shortening a sparse array drops all its later elements': `function play() {
    const list = [];
    for (let i = 1; i <= 20; i++) list[i * 10] = { i };
    list.length = late ? 0 : 35;
    note(Object.keys(list).join());
    list.length = 11, list[0] = 1;
    note(list.join());
  }`,
  'arrays inherit elements and setters': `function play(n) {
    if (n === 4) Object.defineProperty(Object.prototype, 1, { set(value) { note('set ' + value); }, configurable: true });
    if (n === 6) Object.setPrototypeOf(Array.prototype, { 3: 'inherited' });
    const list = [0];
    list.push(n), list[list.length] = n;
    note(list[1]), note(list[3]), note(Array.from({ length: 2 }, (value) => value).length);
  }`,
  'strings are indexed': `function play(n) {
    const text = ['ab', 'cd', 'ef', 'gh', 'é', '北z', 'x'.repeat(600) + 'y'.repeat(600), ['q']][n];
    for (let i = late ? -1 : 0; i < (late ? 3 : 2); i++) note(text[i]), note((text + n)[i]);
  }`,
  'a typed array does not inherit names that are numbers': `
    const parent = { '-1': 1, '-0': 2, '1.5': 3, Infinity: 4, '-x': 5 };
    function play() {
      const { '-1': a, '-0': b, '1.5': c, Infinity: d, '-x': e } = Object.setPrototypeOf(late ? new Int8Array(1) : {}, parent);
      note([a, b, c, d, e].join());
    }`,
  'a guard fails among thousands of arguments': `
    const last = (...all) => all.length + ':' + all.at(-1);
    const pass = (box) => last(${'0, '.repeat(8200)} box && box.x);
    function play() { note(pass(late ? { x: 1 } : 0)); }`,
  'strings are equal however they are stored': `function play() {
    const long = 'ab'.repeat(900);
    const all = ['', '北'.slice(1), 'a', '北a'.slice(1), '\\u0161', 'ab', 'ba', long.slice(0, 1200), long.slice(2, 1202), long.slice(1, 1201)];
    note(all.map((a) => all.map((b) => +(a === b)).join('')).join());
  }`,
  'a long joined string is flattened alike when it is lent': `
    const cut = Function.prototype.call.bind(String.prototype.slice);
    let trail = '', text;
    function quoted(value) { return '"' + cut(value, -30) + '"'; }
    function add(value) { trail += quoted(value) + ' '; }
    function join() { add(text + 0.5); }
    function play() { for (let i = 0; i < 9; i++) { text = 'r'.repeat(600) + 'ope'.repeat(300); join(); } }`,
  'a comparator returns other types and throws': `function play(n) {
    const compare = (a, b) => { if (n === 7) throw 'stop'; return n === 4 ? (a - b) / 100 : n === 5 ? String(b - a) : n === 6 ? NaN : a - b; };
    note([3, 1, 4, 1, 5, 9, 2, 6].sort(compare).join());
  }`,
  'a stack overflow can be caught': `
    let depth;
    const dive = (left) => left === 0 ? 0 : (depth++, dive(left - 1) + 1);
    function play(n) { depth = 0; try { note(dive(n === 5 ? -1 : 9)); } catch { note('overflow'); log(depth); } }`,
  'an error has the stack of inner calls': `
    const inner = (box) => box.x.y;
    const outer = (boxes) => boxes.map((box) => inner(box) + 1);
    function play() { note(outer([{ x: { y: 1 } }, late ? {} : { x: { y: 2 } }]).join()); }`,
};
