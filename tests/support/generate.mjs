// Seeded JSON values, each as text in an arbitrary spelling and as the C writer calls that say the same.

import { random } from './random.mjs';

const KEYS = [
  'a',
  'b',
  'id',
  'x',
  '',
  ' ',
  '__proto__',
  'constructor',
  'toJSON',
  'length',
  '0',
  '1',
  '2',
  '10',
  '01',
  '-1',
  '-0',
  '1.5',
  '2147483647',
  '2147483648',
  '4294967294',
  '4294967295',
  'é',
  'Ã©',
  '€',
  '🚀',
  '\ud83d',
  '\ude80',
  '\ufffd',
  'a"b',
  'a\\',
  '\0',
  'a'.repeat(16),
  'a'.repeat(17),
  'k'.repeat(1100),
];
const PIECES = [
  'a',
  'red',
  'e_1',
  '12345678',
  '"',
  '\\',
  '/',
  '\n',
  '\0',
  '\x1f',
  '\x7f',
  'é',
  'ÿ',
  '€',
  '\u2028',
  '\ufeff',
  '\ufffd',
  '🚀',
  '\ud83d',
  '\ude80',
  'long '.repeat(12),
];
const NUMBERS = [
  '0',
  '-0',
  '-0.0',
  '0e5',
  '1.0',
  '1E2',
  '1e+21',
  '1e-7',
  '0.001',
  '0.0005',
  '-0.125',
  '2147483647',
  '2147483648',
  '-2147483648',
  '-2147483649',
  '2147483.647',
  '2147483.648',
  '9007199254740993',
  '999999999999999',
  '0.30000000000000004',
  '5e-324',
  '1.7976931348623157e308',
  '123456789012345678901234567890',
  '2.2250738585072011e-308',
];
const DAMAGE = [
  '',
  '"',
  ',',
  ':',
  '{',
  '}',
  '[',
  ']',
  '\\',
  '0',
  '-',
  '.',
  'e',
  ' ',
  '\n',
  'null',
  '\\u',
];

export function generator(seed) {
  const { word, below, pick, several } = random(seed);
  const space = () => pick(['', '', '', '', ' ', '\r\n\t']);

  const escape = (text) =>
    text
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join('');
  const quote = (text) =>
    below(4) === 0 ? `"${escape(text)}"` : JSON.stringify(text).replaceAll('/', pick(['/', '\\/']));
  const leaf = (text, call, value = null) => ({ text, write: (key) => [[call, key, value]] });

  function number() {
    const float = new Float64Array(new Uint32Array([word(), word() & 0xbfffffff]).buffer)[0];
    const decimal = ((word() - 2 ** 31) / 10 ** below(12)).toFixed(below(9));
    const text = pick([
      pick(NUMBERS),
      String(below(200) - 100),
      float.toPrecision(17),
      (word() / 7).toPrecision(17),
      decimal,
    ]);
    return leaf(text, 'number', text);
  }

  // The C writer takes UTF-8, so what has a lone surrogate goes in as JSON text.
  function string() {
    const value = several(4, () => pick(PIECES)).join('');
    const text = quote(value);
    return value.isWellFormed() ? leaf(text, 'string', value) : leaf(text, 'json', text);
  }

  const array = (items) => ({
    text: `[${space()}${items.map((item) => item.text + space()).join(`,${space()}`)}]`,
    write: (key) => [['array', key], ...items.flatMap((item) => item.write(null)), ['end']],
  });

  function object(members) {
    const text = `{${space()}${members.map(([key, item]) => `${quote(key)}${space()}:${space()}${item.text}`).join(`${space()},`)}}`;
    if (members.some(([key]) => !key.isWellFormed() || key.includes('\0')))
      return leaf(text, 'json', text);
    return {
      text,
      write: (outer) => [
        ['object', outer],
        ...members.flatMap(([key, item]) => item.write(key)),
        ['end'],
      ],
    };
  }

  function node(depth) {
    const child = () => node(depth - 1);
    const rows = () => {
      const keys = several(5, () => pick(KEYS));
      return array(
        several(5, () => object(keys.filter(() => below(6) > 0).map((key) => [key, child()]))),
      );
    };
    const leaves = [
      number,
      number,
      string,
      string,
      () => leaf('null', 'null'),
      () => pick([true, false].map((flag) => leaf(`${flag}`, 'bool', flag))),
    ];
    const containers = [
      () => array(several(4, child)),
      () => object(several(6, () => [pick(KEYS), child()])),
      rows,
    ];
    return pick(depth > 0 && below(4) < depth + 1 ? containers : leaves)();
  }

  const sample = ({ text, write }) => ({ text: space() + text + space(), writes: write(null) });
  return {
    value: () => sample(node(below(4))),
    /** More shapes, keys and strings than any table holds. */
    manyShapes: (count) =>
      sample(
        array(
          Array.from({ length: count }, (_, index) =>
            object([
              [`k${below(count)}`, leaf(`"s${index}"`, 'string', `s${index}`)],
              ['a', number()],
            ]),
          ),
        ),
      ),
    damaged() {
      const characters = Array.from(node(1).text);
      characters.splice(below(characters.length), below(2), pick(DAMAGE));
      const text = characters.join('');
      // A leading byte order mark is skipped on purpose, unlike in JSON.parse.
      return text.startsWith('\ufeff') ? '' : text;
    },
  };
}
