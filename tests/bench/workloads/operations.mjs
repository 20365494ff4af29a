// Common operations on arrays, maps, sets, strings and objects. Each is the body of a function of `n`, and
// gives a number. Those with "then" check that one operation does not slow later ones.

const NUMBERS = 'const a = Array.from({ length: n }, (_, i) => (i * 7919) % n);';
const SUM =
  'let s = 0; for (let r = 0; r < 10; r++) for (let i = 0; i < a.length; i++) s += a[i] ?? 0; return s;';
const DRAIN = 'let s = 0; while (a.length) s += a.shift() ?? 0; return s;';
const KEYS = 'const k = Array.from({ length: n }, (_, i) => `${i % 50},${(i / 50) | 0}`);';
const TEXT = "const t = 'north,east;south west '.repeat(n / 4);";
const RECORD = `${KEYS} const o = {}; for (const key of k) o[key] = 1;`;

const CHANGES = {
  'a removing splice': 'a.splice(3, 1);',
  'a splice at the end': 'a.splice(-2);',
  'an inserting splice': 'a.splice(3, 0, 1, 2, 3);',
  'an unshift of several': 'a.unshift(1, 2, 3);',
  'a shorter length': 'a.length = n - 5;',
  'a longer length and fill': 'a.length = n + 5; a.fill(1, n);',
  'deleting the last': 'delete a[n - 1];',
  'deleting another': 'delete a[5];',
  'a store past the end': 'a[n + 3] = 1;',
  'sort and reverse': 'a.sort((x, y) => x - y).reverse();',
  copyWithin: 'a.copyWithin(0, 5);',
  'a named member': 'a.owner = 1;',
};

export const operations = {
  ...Object.fromEntries(
    Object.entries(CHANGES).flatMap(([name, change]) => [
      [`${name}, then reads`, `${NUMBERS} ${change} ${SUM}`],
      [
        `${name}, then shift`,
        `${NUMBERS.replace('length: n', 'length: (n = n >> 2)')} ${change} ${DRAIN}`,
      ],
    ]),
  ),
  'splice in a loop': `${NUMBERS} let s = 0; while (a.length) s += a.splice(a.length >> 1, 1)[0]; return s;`,
  'sorted insertion':
    'const a = []; for (let i = 0; i < n; i++) a.splice((i * 31) % (a.length + 1), 0, i); return a[1];',
  'push and pop':
    'const a = []; let s = 0; for (let i = 0; i < 9 * n; i++) a.push(i); while (a.length) s += a.pop(); return s;',
  'a queue':
    'const a = [0]; let s = 0; for (let i = 0; i < n; i++) { a.push(i, i); s += a.shift(); } return s;',
  unshift: 'const a = []; for (let i = 0; i < n; i++) a.unshift(i); return a[0];',
  'new Array, filled forwards': `const a = new Array(n); for (let i = 0; i < n; i++) a[i] = i; ${SUM}`,
  'new Array, filled backwards': `const a = new Array(n); for (let i = n; i--; ) a[i] = i; ${SUM}`,
  'new Array and fill': `const a = new Array(n).fill(1); ${SUM}`,
  'a frozen array': `${NUMBERS} Object.freeze(a); ${SUM}`,
  'a grid':
    'const g = Array.from({ length: 50 }, () => Array(n / 10).fill(0)); for (const r of g) for (let x = 0; x < r.length; x++) r[x] = x; return g[3][4];',
  ...Object.fromEntries(
    [
      'slice(1).length',
      'concat(a, a).length',
      'map((x) => x + 1)[2]',
      'filter((x) => x & 1).length',
      'reduce((x, y) => x + y)',
      'indexOf(-1)',
      'lastIndexOf(-1)',
      'includes(-1)',
      'find((x) => x < 0) ?? 0',
      'findLastIndex((x) => x < 0)',
      'every((x) => x >= 0)',
      'flatMap((x) => [x, x]).length',
      'map((x) => [x]).flat().length',
      'join().length',
      'slice().sort()[1]',
      'slice().sort((x, y) => y - x)[1]',
      'toSorted((x, y) => x - y)[1]',
      'toReversed()[1]',
      'toSpliced(1, 1).length',
      'with(1, 1)[1]',
      'reverse()[1]',
      'fill(2)[1]',
      'at(-1)',
    ].map((call) => [
      `array.${call}`,
      `${NUMBERS} let s = 0; for (let r = 0; r < 8; r++) s += a.${call}; return s;`,
    ]),
  ),
  'a spread': `${NUMBERS} let s = 0; for (let r = 0; r < 20; r++) s += [...a, ...a].length + Math.max(...a); return s;`,
  'destructuring swaps': `${NUMBERS} for (let i = 1; i < n; i++) [a[i], a[i - 1]] = [a[i - 1], a[i]]; return a[0];`,
  'entries and keys of an array': `${NUMBERS} let s = 0; for (const [i, x] of a.entries()) s += i + x; for (const i of a.keys()) s += i; return s;`,
  'for-in over an array': `${NUMBERS} let s = 0; for (const i in a) s += a[i]; return s;`,
  'typed arrays': `${NUMBERS} const t = Int32Array.from(a); let s = 0; for (let r = 0; r < 8; r++) { t.set(t.slice().sort().subarray(1)); s += t.indexOf(-1) + t.fill(r, n >> 1)[1]; } return s;`,
  ...Object.fromEntries(
    Object.entries({
      integers: `${NUMBERS} const k = a;`,
      'packed coordinates':
        'const k = Array.from({ length: n }, (_, i) => ((i % 50) << 16) | (i / 50));',
      fractions: 'const k = Array.from({ length: n }, (_, i) => i / 4);',
      strings: KEYS,
      objects: 'const k = Array.from({ length: n }, (_, i) => ({ i }));',
    }).flatMap(([name, keys]) => [
      [
        `a Map of ${name}`,
        `${keys} const m = new Map(); let s = 0; for (let r = 0; r < 4; r++) for (const key of k) m.set(key, (m.get(key) ?? 0) + 1); for (const [, v] of m) s += v; return s;`,
      ],
      [
        `a Set of ${name}`,
        `${keys} const m = new Set(k); let s = 0; for (let r = 0; r < 4; r++) for (const key of k) s += m.has(key); for (const key of k) m.delete(key); return s + m.size;`,
      ],
    ]),
  ),
  'a Set as a queue': `${NUMBERS} const m = new Set(a); let s = 0; while (m.size) { const [first] = m; m.delete(first); s += first; } return s;`,
  'copying and clearing a Map': `${NUMBERS} const m = new Map(a.entries()); let s = 0; for (let r = 0; r < 4; r++) { const c = new Map(m); s += [...c.values()].length; c.clear(); } return s;`,
  'a WeakMap':
    'const k = Array.from({ length: n }, () => ({})), m = new WeakMap(); let s = 0; for (const key of k) m.set(key, 1); for (const key of k) s += m.get(key); return s;',
  'appending to a string':
    "let t = ''; for (let i = 0; i < 8 * n; i++) t += i % 10; return t.length;",
  'prepending to a string':
    "let t = ''; for (let i = 0; i < 4 * n; i++) t = 'ab' + t; return t.length;",
  'appending, and reading the end':
    "let t = '', s = 0; for (let i = 0; i < 2 * n; i++) { t += 'ab'; s += t.charCodeAt(t.length - 1); } return s;",
  'appending, then indexing':
    "let t = '', s = 0; for (let i = 0; i < n; i++) t += 'abcdefgh'; for (let i = 0; i < t.length; i++) s += t[i] === 'a'; return s;",
  'keys from templates':
    'let s = 0; for (let i = 0; i < 4 * n; i++) s += `${i},${i + 1}`.length; return s;',
  'parsing keys': `${KEYS} let s = 0; for (const key of k) { const [x, y] = key.split(',').map(Number); s += x + y + parseInt(key); } return s;`,
  'printing numbers':
    'let s = 0; for (let i = 0; i < n; i++) s += (i / 7).toFixed(2).length + String(i / 3).length + i.toString(36).length; return s;',
  'eating a string': `let t = 'ab'.repeat(n), s = 0; while (t) { s += t.charCodeAt(0); t = t.slice(1); } return s;`,
  'comparing strings': `${KEYS} return k.slice().sort((x, y) => (x < y ? -1 : 1))[1].length + k.sort((x, y) => x.localeCompare(y))[1].length;`,
  ...Object.fromEntries(
    [
      "split(',').length",
      "split('').length",
      "indexOf('up')",
      "lastIndexOf('up')",
      "replaceAll('east', 'e').length",
      "replace(/[,;]/g, ' ').length",
      'match(/\\w+/g).length',
      'toUpperCase().length',
      'trim().length',
      'padEnd(9 * n).length',
      'repeat(3).length',
    ].map((call) => [
      `string.${call}`,
      `${TEXT} let s = 0; for (let r = 0; r < 4; r++) s += t.${call}; return s;`,
    ]),
  ),
  'for-of over a string': `${TEXT} let s = 0; for (const c of t) s += c === ','; return s;`,
  'an object as a map': `${RECORD} let s = 0; for (let r = 0; r < 4; r++) for (const key of k) s += o[key] + (key in o); return s;`,
  'an object with integer keys': `${NUMBERS} const o = {}; let s = 0; for (let r = 0; r < 4; r++) for (const x of a) s += o[x] = (o[x] ?? 0) + 1; return s + Object.keys(o).length;`,
  'deleting and adding members': `${RECORD} for (let r = 0; r < 2; r++) for (const key of k) { delete o[key]; o[key] = r; } return o[k[1]];`,
  'keys, values and entries': `${RECORD} let s = 0; for (const key in o) s++; return s + Object.values(o).length + Object.keys(Object.fromEntries(Object.entries(o))).length;`,
  'spreading a large object': `${RECORD} return Object.keys({ ...o, ...Object.assign({}, o) }).length;`,
  'spreading small objects':
    'let u = { id: 1, x: 0, y: 0, hp: 9 }; for (let i = 0; i < 2 * n; i++) { const { id, ...rest } = u; u = { ...rest, id, x: i }; } return u.x;',
  'JSON round trips':
    'const a = Array.from({ length: n }, (_, i) => ({ id: `u${i}`, x: i, y: i / 2 })); return JSON.parse(JSON.stringify(a)).length;',
};
