// Generates programs that are type-stable at first, and then change types, shapes and prototypes, often in the middle of a loop.
//
// Most changes come from inside `step`, which runs all along. A change in a branch of the hot function itself would test
// little, since compiled code may leave a branch that never ran to the interpreter.

import { CALLS, FIRST_UNSTABLE_CALL, choices } from './generator/choices.mjs';
import { disturbances } from './generator/disturbances.mjs';
import { exhaustion } from './generator/exhaustion.mjs';
import { expressions } from './generator/expressions.mjs';
import { PRELUDE } from './generator/prelude.mjs';
import { statements } from './generator/statements.mjs';
import { world } from './generator/world.mjs';

/** The options with which to run a program. The heap is small, so that it is soon filled. */
export const RUN_OPTIONS = { calls: CALLS, heapBytes: 2 << 20 };

function indented(source) {
  let depth = 0;
  const lines = source.split('\n').filter((line) => line !== '');
  return lines
    .map((line) => {
      if (line.startsWith('}')) depth--;
      const indent = '  '.repeat(depth);
      if (line.endsWith('{')) depth++;
      return `${indent}${line}\n`;
    })
    .join('');
}

/** A hot loop, its world, and a function `part@` that disturbs them according to the call's number. */
function hotPart(choose) {
  const { below, oddValue, oneIn, pick, times, unstableCall } = choose;
  const values = expressions(choose);
  const code = statements(choose, values);
  const { declarations, locals } = world(choose, values, code);
  const { text, callees } = declarations();
  const { head, scope } = locals(callees);

  const line = () => code.statement({ ...scope, labels: ['outer'] }, below(3));
  const guarded = () => `try {\n${line()}\n} catch (error) {\ncaught(error);\n}`;
  const branch = () =>
    `if (call === ${unstableCall()} && i === ${below(6)}) ${pick([...scope.ints, ...scope.floats, 's'])} = ${oddValue()};`;
  const body = times(3, 9, () => (oneIn(10) ? pick([guarded, branch]) : line)());
  const argument = (stable) =>
    oneIn(2) ? stable : `n === ${unstableCall()} ? ${oddValue()} : ${stable}`;
  const disturbance = disturbances(choose, callees, body.join('\n'));
  function change(call) {
    const action = times(1, 3, disturbance).join('\n');
    if (oneIn(4)) return `if (n === ${call}) {\n${action}\n}`;
    return `if (n === ${call}) schedule(${1 + below(oneIn(3) ? 20 : 6)}, () => {\n${action}\n});`;
  }
  const changes = Array.from({ length: CALLS - FIRST_UNSTABLE_CALL }, (_, index) =>
    oneIn(6) ? '' : change(FIRST_UNSTABLE_CALL + index),
  );

  const source = `${text}
function hot@(p, q) {
${head}
${oneIn(3) ? `poke = (value) => { ${pick(['a', 'p', 'u'])} = value; };` : ''}
outer: for (i = 0; i < 6; i++) {
step();
${body.join('\n')}
}
note(a), note(b), note(p), note(q), note(u), note(v), note(s);
note(count@), note(plain@.x), note(unit@.x), note(unit@.y), note(list@[2]), note(typed@[2]), note(reals@[2]);
}
function part@(n) {
${pick(['reset@();', 'reset@();', 'if (n % 3 === 0) reset@();'])}
${changes.join('\n')}
return hot@(${argument('n + 1')}, ${argument('3')});
}`;
  // In a function, the same variables are captured instead of global.
  return oneIn(3) ? `const part@ = (() => {\n${source}\nreturn part@;\n})();` : source;
}

export function programOf(seed) {
  const choose = choices(seed);
  const { oneIn, times, unstableCall } = choose;
  const { outOfMemory, overflow } = exhaustion(choose);
  const parts = times(1, 2, () => hotPart(choose));
  if (oneIn(5)) parts.push(overflow());
  if (oneIn(8)) parts.push(outOfMemory());
  const calls = parts.map((_, number) => `attempt(part${number}, n);`);
  return indented(`${oneIn(3) ? `'use strict';` : ''}
${PRELUDE}
${parts.map((part, number) => part.replaceAll('@', number)).join('\n')}
${oneIn(4) ? 'attempt(part0, 0);' : ''}
function think(n) {
call = n;
${calls.join('\n')}
${oneIn(4) ? `if (n === ${unstableCall()}) part0(n);` : ''}
${oneIn(4) ? 'if (n % 3 === 0) unpatch();' : 'unpatch();'}
flush();
return [clock];
}`);
}
