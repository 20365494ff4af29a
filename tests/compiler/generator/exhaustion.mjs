// Makes parts that run out of stack or of heap, and log how far they came. Until then they run briefly, to become hot.

import { CALLS } from './choices.mjs';

const RECURSIONS = [
  'return dive@(left - 1) + 1;',
  'return dive@(left - 1);',
  'return dive@(left - 1, 1, 2, 3, 4) * 0.5;',
  'return dive@.call(null, left - 1);',
  'return dive@(...[left - 1]);',
  'return [left - 1].map(dive@)[0];',
  '[1].forEach(() => dive@(left - 1));',
  'return new Diver@(left - 1).result;',
  'return diver@.down(left - 1);',
  'diver@.left = left - 1;\nreturn diver@.deeper;',
  'return +{ valueOf: () => dive@(left - 1) };',
  'for (const each of [left - 1]) return dive@(each);',
  'try {\nreturn dive@(left - 1);\n} finally {\nreached@++;\n}',
];
/** Each may be where the stack ends, although compiled code need not make a call for it. */
const LEAVES = [
  '',
  'reached@ += Math.floor(1.5);',
  'reached@ += leaf@(1);',
  `reached@ += 'a'.charCodeAt(0);`,
  'reached@ += [].push(1);',
  'const [one] = [1];\nreached@ += one;',
];
const ALLOCATIONS = [
  'kept = { kept, i };',
  'kept = [kept, i, 0.5];',
  'kept = new Link@(kept);',
  'const before = kept;\nkept = () => before;',
  'list.push(i);',
  'list[i] = { x: i, y: i };',
  `list.push('key ' + i);`,
  'list.push(new Float64Array(8));',
  'list.push([1, 2, 3].map((item) => item + i));',
  'list.push({ ...list[0], i });',
  'map.set(`${i},${i}`, i);',
  `map['key' + i] = i;`,
  'text += `${i} is a number, and this is its line. `;',
];
const GARBAGE = [
  '',
  'const { x } = { x: i, y: [i] };',
  'const cycle = { i };\ncycle.self = cycle;',
  'for (const each of [i, i]) total += each;',
];

export function exhaustion({ oneIn, pick, unstableCall, word }) {
  const overflow = () => `let depth@ = 0, reached@ = 0;
const leaf@ = (p) => p;
class Diver@ {
constructor(left) { this.result = dive@(left); }
down(left) { return dive@(left); }
get deeper() { return dive@(this.left); }
}
const diver@ = new Diver@(0);
function dive@(left) {
if (left <= 0) return 0;
depth@++;
${pick(LEAVES)}
${pick(RECURSIONS)}
}
function part@(n) {
depth@ = reached@ = 0;
try {
return dive@(n === ${unstableCall()} || n === ${unstableCall()} ? 1e6 : 5);
} finally {
log('depth', depth@, reached@);
}
}`;

  const outOfMemory = () => `class Link@ {
constructor(next) { this.next = next; }
}
function fill@(count) {
const list = [], map = new Map();
let kept = null, text = '', total = 0;
for (let i = 0; i < count; i++) {
if (i % ${word('16 64')} === 0) log(i);
${pick(GARBAGE)}
${oneIn(4) ? `try {\n${pick(ALLOCATIONS)}\n} catch {\nlog('caught');\n}` : pick(ALLOCATIONS)}
}
return total;
}
function part@(n) {
return fill@(n === ${CALLS - 1} ? 3e5 : 70);
}`;

  return { outOfMemory, overflow };
}
