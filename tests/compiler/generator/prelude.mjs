// What every generated program starts with. It keeps its own copies of built-ins, because programs replace them.

export const PRELUDE = `
const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;
const cut = Function.prototype.call.bind(String.prototype.slice);
const ArrayIterator = getPrototypeOf([].values());
let trail = '', call = -1, clock = 0, due = -1, event = null, patches = null, poke = () => {};
function show(value) {
if (typeof value === 'number') return value === 0 && 1 / value < 0 ? '-0' : '' + value;
if (typeof value === 'string') return '"' + (value.length > 40 ? cut(value, -30) + value.length : value) + '"';
if (typeof value === 'bigint') return BigInt.asIntN(96, value) + 'n';
return value === null || value === undefined || typeof value === 'boolean' ? '' + value : typeof value;
}
function flush() {
log(trail);
trail = '';
}
function note(value) {
trail += show(value) + ' ';
if (trail.length > 500 && call >= 0) flush();
return value;
}
function caught(error) {
trail += error instanceof Error ? error.name + ': ' + error.message + error.stack : 'threw ' + show(error);
note(0);
}
function step() {
if (++clock === due) event();
return 1;
}
function schedule(steps, action) {
due = clock + steps;
event = action;
}
function patch(object, key, descriptor) {
patches = { object, key, old: getOwnPropertyDescriptor(object, key), next: patches };
defineProperty(object, key, { configurable: true, ...descriptor });
}
function unpatch() {
for (; patches; patches = patches.next) {
if (patches.old) defineProperty(patches.object, patches.key, patches.old);
else delete patches.object[patches.key];
}
}
function attempt(part, n) {
try {
note(part(n));
} catch (error) {
caught(error);
}
}`;
