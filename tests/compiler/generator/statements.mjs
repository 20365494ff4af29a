// Makes statements that always end. Each is on lines of its own, so that the shrinker can drop it.
//
// Besides what `expressions.mjs` needs, a scope has the `labels` of the loops around it.

const ASSIGNMENTS = '= = += += -= *= %= &= |= ^= <<= >>= >>>= &&= ||= ??=';
const ITERABLES = 'list@ list@ list@ typed@ set@ map@.values() list@.keys() numbers@(3)';
/** A loop's body may lengthen what it walks. */
const MOST_ITEMS = 12;

const withInts = (scope, ...names) => ({ ...scope, ints: [...scope.ints, ...names, ...names] });
const inFunction = (scope) => ({ ...scope, labels: [] });

export function statements({ any, below, name, oneIn, pick, times, word }, expressions) {
  const { bool, callback, float, floatPlace, index, int, intPlace, string, value } = expressions;

  const block = (scope, depth, most = 3) =>
    times(1, most, () => statement(scope, depth)).join('\n');

  function assignment(scope) {
    return any(
      () => `${intPlace(scope)} ${word(ASSIGNMENTS)} ${int(scope)};`,
      () =>
        `${pick(scope.ints)} = (${int(scope)} + ${int(scope)}) ${pick(['| 0', '% 1000', '& 1023'])};`,
      () => `${floatPlace(scope)} ${word('= += -= *= /= %= **=')} ${float(scope)};`,
      () =>
        `${pick(scope.strings)} ${pick([`= ${string(scope)}`, `+= ${word("'a' key@ count@")}`])};`,
      () => `${intPlace(scope)}${word('++ --')};`,
      () => `typed@[${index(scope)}] = ${(oneIn(2) ? float : int)(scope)};`,
    );
  }

  function destructuring(scope) {
    const [first, second] = [intPlace(scope), intPlace(scope)];
    return any(
      () => `[${first}, ${second}] = [${second}, ${first}];`,
      () => `[${first}, , ${second} = ${int(scope, 1)}] = ${word(ITERABLES)};`,
      () => `({ x: ${first}, ${word('y absent')}: ${second} = 4 } = ${word('plain@ unit@')});`,
      () => `note([${int(scope, 1)}, ...${word(ITERABLES)}][${index(scope)}]);`,
      () =>
        `note({ y: 1, ...${word('plain@ unit@ points@[1]')}, z: ${int(scope, 1)} }.${word('x y z')});`,
      () => `points@[${below(4)}] = { x: ${int(scope, 1)}, y: ${int(scope, 1)} };`,
    );
  }

  function collection(scope) {
    const key = () => (oneIn(2) ? string(scope, 1) : `${int(scope, 1)} % 8`);
    return any(
      () => `if (list@.length < 12) note(list@.${word('push push unshift')}(${int(scope)}));`,
      () => `if (list@.length > 8) note(list@.${word('pop pop shift')}());`,
      () => `if (map@.size < 12) map@.set(${key()}, ${int(scope, 1)});`,
      () => `if (set@.size < 12) set@.add(${int(scope, 1)});`,
      () => `note(${word('map@ set@')}.delete(${key()}));`,
      () =>
        `note(${word('list@ list@.slice() typed@')}.sort((p, q) => ${pick(['p - q', '(q - p) * step()', 'note(p) < q ? -1 : 1'])})[1]);`,
      () => `note(list@.${word('map filter flatMap')}(${callback(scope, int, 1)}).join());`,
    );
  }

  function jump(scope) {
    if (scope.labels.length === 0) return `note(${value(scope)});`;
    return `if (${bool(scope, 1)}) ${word('break continue continue')}${oneIn(2) ? ` ${pick(scope.labels)}` : ''};`;
  }

  function loop(scope, depth) {
    const [label, i, item, other] = ['loop', 'i', 'item', 'other'].map(name);
    const inner = {
      ...scope,
      counters: [...scope.counters, i, i],
      labels: [...scope.labels, label],
    };
    const body = (within = inner) => `${oneIn(2) ? 'step();\n' : ''}${block(within, depth)}`;
    const walk = (head, within, first = `note(${item});`) =>
      `{\nlet ${i} = 0;\n${label}: for (${head}) {\nif (++${i} > ${MOST_ITEMS}) break;\n${first}\n${body(within)}\n}\n}`;
    const limit = 2 + below(3);
    return any(
      () => `${label}: for (${word('let var')} ${i} = 0; ${i} < ${limit}; ${i}++) {\n${body()}\n}`,
      () =>
        `${label}: for (let ${i} = ${limit}; ${i} >= 0; ${i} -= ${word('1 2 1.5')}) {\n${body()}\n}`,
      () =>
        `${label}: for (let ${i} = 0; ${i} < list@.length && ${i} < ${MOST_ITEMS}; ++${i}) {\nnote(list@[${i}]);\n${body()}\n}`,
      () =>
        `${label}: for (let ${i} = 2147483640 + call; ${i} <= 2147483642 + call; ${i}++) {\n${body()}\n}`,
      () => `{\nlet ${i} = ${limit};\n${label}: while (${i}--) {\n${body()}\n}\n}`,
      () => `{\nlet ${i} = 0;\n${label}: do {\n${body()}\n} while (++${i} < ${limit});\n}`,
      () => walk(`let ${item} of ${word(ITERABLES)}`, withInts(inner, item)),
      () => walk(`let ${item} of list@`, withInts(inner, item)),
      () => walk(`let { x: ${item}, y: ${other} = 1 } of points@`, withInts(inner, item, other)),
      () =>
        walk(
          `let [${item}, ${other}] of ${word('map@ list@.entries() Object.entries(points@[0])')}`,
          withInts(inner, other),
        ),
      () => walk(`const ${item} ${pick(['in plain@', 'in unit@', 'in list@', 'of text@'])}`, inner),
      () =>
        `${word('list@ list@ typed@')}.forEach((${item}, ${i}) => {\n${body(inFunction(withInts(inner, item)))}\n});`,
    );
  }

  function branch(scope, depth) {
    const body = () => block(scope, depth, 2);
    const arm = (test) => `${test}:\n${body()}${oneIn(3) ? '' : '\nbreak;'}`;
    const cases = (tests) =>
      tests.map((test) => arm(test === '' ? 'default' : `case ${test}`)).join('\n');
    return any(
      () => `if (${bool(scope)}) {\n${body()}\n}`,
      () => `if (${value(scope)}) {\n${body()}\n} else {\n${body()}\n}`,
      () =>
        `switch (${int(scope, 1)} % 4) {\n${cases(
          pick([
            [0, 1, 2, ''],
            [1, '', 0],
            [3, int(scope, 1)],
          ]),
        )}\n}`,
      () => `switch (${string(scope, 1)}) {\n${cases(["'x'", "'number'", ''])}\n}`,
    );
  }

  function handler(scope, depth) {
    const thrown = pick([`new Error('thrown')`, int(scope, 1)]);
    const body = `try {\n${block(scope, depth)}\nif (${bool(scope, 1)}) throw ${thrown};\n${jump(scope)}\n}`;
    const catcher = `catch (error) {\ncaught(error);\n${block(scope, 0, 1)}\n}`;
    const finaliser = `finally {\n${block(scope, 0, 2)}\n}`;
    return any(
      () => `${body} ${catcher}`,
      () => `${body} ${catcher} ${finaliser}`,
      () => `try {\n${block(scope, depth)}\n${jump(scope)}\n} ${finaliser}`,
    );
  }

  function binding(scope, depth) {
    const [local, closure] = [name('local'), name('closure')];
    const inner = withInts(scope, local);
    const late = `call === ${4 + below(6)}`;
    return any(
      () => `{\nlet ${local} = ${int(scope)};\n${block(inner, depth)}\nnote(${local});\n}`,
      () =>
        `{\nlet ${local};\nif (${bool(scope, 1)}) ${local} = ${value(scope, 1)};\nnote(${local});\n}`,
      () =>
        `{\nlet [${local}, ...${closure}] = ${word(ITERABLES)};\nnote(${closure}.length);\n${block(inner, depth)}\n}`,
      () =>
        `{\nlet { x: ${local}, ...${closure} } = ${word('plain@ unit@')};\nnote(${closure}.y);\n${block(inner, depth)}\n}`,
      () =>
        `{\nlet ${local} = ${int(scope, 1)};\nconst ${closure} = () => {\n${block(inFunction(inner), depth)}\nreturn ${local}++;\n};\nnote(${local} + ${closure}() + ${local});\nnote(${closure}());\n}`,
      () =>
        `{\nconst ${closure} = [];\nfor (let ${local} = 0; ${local} < 3; ${local}++) ${closure}[${local}] = () => ${local}++ + ${int(scope, 1)};\nnote(${closure}[0]() + ${closure}[2]() + ${closure}[0]());\n}`,
      // These two use a variable before its declaration, in one call.
      () =>
        `{\nconst ${closure} = (early) => early ? ${local} : 0;\nnote(${closure}(${late}));\nlet ${local} = ${int(scope, 1)};\nnote(${closure}(true));\n}`,
      () =>
        `{\nif (${late}) ${pick([`note(${local})`, `${local} = 1`])};\n${word('let const')} ${local} = ${int(scope, 1)};\nnote(${local});\n}`,
    );
  }

  function statement(scope, depth) {
    if (depth > 0 && oneIn(2))
      return pick([loop, loop, branch, handler, binding])(scope, depth - 1);
    if (oneIn(60))
      return pick([`caught(new Error('here'));`, `note(eval('${pick(scope.ints)}++'));`]);
    const observation = () => `note(${value(scope, 3)});`;
    return pick([
      assignment,
      assignment,
      assignment,
      observation,
      observation,
      destructuring,
      collection,
      jump,
    ])(scope);
  }

  return { block, statement };
}
