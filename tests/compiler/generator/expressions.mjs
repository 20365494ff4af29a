// Makes expressions that have a given type until the program disturbs what they read.
//
// A scope lists the `ints`, `floats` and `strings` that may be assigned, the `counters` that may only be read, and the
// `callees`. An `@` stands for the number of the part, whose variables `world.mjs` declares.

const INTS = '0 1 1 2 3 5 7 8 31 100 255 1000 (-1) (-3)';
const FLOATS = '0.5 1.5 0.1 2.25 (-0.75) 1e10 3';
const STRINGS = `'' 'a' 'b' 'x' 'key' '12' '\\u00e9' '\\u20ac'`;
const COMPARISONS = '< <= > >= == != === !==';
const MATH = 'sqrt abs floor ceil round trunc sign fround sin cos atan exp log cbrt';

export function expressions({ any, below, name, oneIn, pick, times, word }) {
  const counter = (scope) => pick(scope.counters);

  const index = (scope) =>
    any(
      () => `${counter(scope)} & 7`,
      () => `${counter(scope)} & 7`,
      () => `${int(scope, 0)} & 7`,
      () => `${below(8)}`,
      () => 'slot@',
    );

  /** Something that holds an integer and may be assigned. */
  const intPlace = (scope) =>
    oneIn(2)
      ? pick(scope.ints)
      : any(
          () => word('unit@.x unit@.y plain@.x plain@.y plain@.inner.x plain@[key@] count@'),
          () => word('unit@.x unit@.level Unit@.made'),
          () => `list@[${index(scope)}]`,
          () => `typed@[${index(scope)}]`,
          () => `points@[${counter(scope)} & 3].${word('x y')}`,
        );

  const floatPlace = (scope) =>
    oneIn(2) ? pick(scope.floats) : pick(['plain@.speed', `reals@[${index(scope)}]`]);

  function argumentList(scope, depth) {
    if (oneIn(12)) return `...[${int(scope, depth)}, 2]`;
    const count = oneIn(5) ? below(5) : 2;
    return times(count, count, () => int(scope, depth)).join(', ');
  }

  /** An arrow function whose body `make` writes. */
  function callback(scope, make, depth) {
    const [item, position] = [name('item'), name('at')];
    const inner = { ...scope, ints: [...scope.ints, item, item], counters: [position] };
    return `(${item}, ${position}) => ${oneIn(3) ? `(step(), ${make(inner, depth)})` : make(inner, depth)}`;
  }

  function intCall(scope, depth) {
    const next = () => int(scope, depth);
    const list = () => argumentList(scope, depth);
    const callee = () => pick(scope.callees);
    return any(
      () => `${callee()}(${list()})`,
      () => `${callee()}(${list()})`,
      () =>
        `${callee()}${pick([`.call(plain@, ${list()})`, `.apply(null, [${list()}])`, `?.(${list()})`])}`,
      () => `unit@.${word('score score move')}(${list()})`,
      () => `new Unit@(${list()}).${word('x y level score(1,2)')}`,
      () => `${word('plain@.sum Unit@.twice')}(${list()})`,
      () => `Math.${word('min max imul')}(${list()})`,
      () => `Math.${word('abs sign clz32')}(${next()})`,
      () => `Math.${word('floor ceil round trunc')}(${float(scope, depth)})`,
      () => `text@.charCodeAt(${index(scope)})`,
      () => `(map@.get(${oneIn(2) ? string(scope, depth) : next()}) ?? ${next()})`,
      () => `list@.${word('indexOf lastIndexOf')}(${next()})`,
      () => `list@.${word('findIndex findLastIndex')}(${callback(scope, bool, depth)})`,
      () => `list@.filter(${callback(scope, bool, depth)}).length`,
      () => `list@.map(${callback(scope, int, depth)})[${index(scope)}]`,
      () =>
        `${word('list@ typed@')}.reduce((sum, item) => (sum ${word('+ - ^')} item) + ${word('step() 1')}${pick([', 0', ''])})`,
      () => `Math.${word('min max')}(...${word('list@ typed@')})`,
    );
  }

  function int(scope, depth = 2) {
    if (depth <= 0)
      return any(
        () => word(INTS),
        () => counter(scope),
        () => pick(scope.ints),
        () => pick(scope.ints),
      );
    const next = () => int(scope, depth - 1 - below(2));
    return any(
      () => intPlace(scope),
      () => intPlace(scope),
      () => `(${next()} ${word('+ - + - *')} ${next()})`,
      () => `(${next()} ${word('+ - *')} ${intPlace(scope)})`,
      () => `(${next()} ${word('& | ^ << >> >>>')} ${next()})`,
      () => `(${next()} % ${oneIn(3) ? next() : word('2 3 8 1000 (-1)')})`,
      () => `(${float(scope, depth - 1)} ${pick(['| 0', '>>> 0', '& 255'])})`,
      () => `(${word('- + ~ ~~')}${next()})`,
      () => `(${bool(scope, depth - 1)} ? ${next()} : ${next()})`,
      () => `(${next()} ${word('&& || ??')} ${next()})`,
      () => pick([`(${intPlace(scope)}${word('++ --')})`, `(${word('++ --')}${intPlace(scope)})`]),
      () => `(${intPlace(scope)} ${word('= += -= ^=')} ${next()})`,
      () => `(${next()} + step() + ${intPlace(scope)})`,
      () => word('list@.length typed@.length text@.length map@.size set@.size LIMIT@ unit@.total'),
      () =>
        `(${word('plain@?.inner?.x plain@.absent?.x unit@?.y list@?.[9] plain@.absent?.()')} ?? ${next()})`,
      () => intCall(scope, depth - 1),
      () => intCall(scope, depth - 1),
      () => intCall(scope, depth - 1),
    );
  }

  function float(scope, depth = 2) {
    if (depth <= 0) return oneIn(3) ? word(FLOATS) : pick(scope.floats);
    const next = () => (oneIn(4) ? int : float)(scope, depth - 1 - below(2));
    return any(
      () => floatPlace(scope),
      () => `(${next()} ${word('+ - * /')} ${next()})`,
      () => `(${floatPlace(scope)} ${word('+ - * / % **')} ${next()})`,
      () => `(${int(scope, depth - 1)} ${word('/ / **')} ${int(scope, 0)})`,
      () => `(-${next()})`,
      () => `Math.${word(MATH)}(${next()})`,
      () => `Math.${word('min max hypot atan2 pow')}(${next()}, ${next()})`,
      () => `(${bool(scope, depth - 1)} ? ${next()} : ${word('Math.PI Math.random() Infinity')})`,
    );
  }

  function string(scope, depth = 2) {
    if (depth <= 0) return oneIn(2) ? word(STRINGS) : pick(scope.strings);
    const next = () => string(scope, depth - 1);
    return any(
      () => word('text@ key@ plain@.name'),
      () => `text@[${index(scope)}]`,
      () => `text@.${word('charAt at slice substring')}(${index(scope)})`,
      () => `(${next()} + ${value(scope, 0)})`,
      () => `(${int(scope, depth - 1)} + ',' + ${int(scope, 0)})`,
      () => `\`\${${int(scope, depth - 1)}}:\${${value(scope, 0)}}\``,
      () => `(typeof ${value(scope, depth - 1)})`,
      () => `String.fromCharCode(97 + (${int(scope, depth - 1)} & 15))`,
    );
  }

  function bool(scope, depth = 2) {
    const next = () => bool(scope, depth - 1);
    const compare = (make) =>
      `(${make(scope, depth - 1)} ${word(COMPARISONS)} ${make(scope, depth - 1)})`;
    if (depth <= 0) return oneIn(2) ? compare(int) : `((${counter(scope)} & 1) === 0)`;
    return any(
      () => compare(int),
      () => compare(int),
      () => compare(pick([float, float, string, value])),
      () => `(!${value(scope, depth - 1)})`,
      () => `(${next()} ${word('&& ||')} ${next()})`,
      () => `(${intPlace(scope)} ${word('== != === !==')} ${word('null undefined')})`,
      () => `(typeof ${intPlace(scope)} === '${word('number number undefined string function')}')`,
      () => `${word('set@ map@')}.has(${value(scope, depth - 1)})`,
      () =>
        pick([
          '(key@ in plain@)',
          `((${index(scope)}) in list@)`,
          '(unit@ instanceof Base@)',
          '(unit@ === points@[0])',
        ]),
      () =>
        `${word('Number.isInteger Number.isFinite isNaN Array.isArray list@.includes')}(${value(scope, depth - 1)})`,
      () => `list@.${word('some every')}(${callback(scope, bool, depth - 1)})`,
    );
  }

  const value = (scope, depth = 2) => pick([int, int, float, string, bool])(scope, depth);

  return { bool, callback, float, floatPlace, index, int, intPlace, string, value };
}
