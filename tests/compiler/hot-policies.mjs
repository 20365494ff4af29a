// Policies that get hot, and ways to tell that the host has given them compiled code.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ROOMY } from '../support/limits.mjs';
import { js, play } from '../support/sandbox.mjs';

/** Enough for any call here, and little enough that an endless loop soon ends. */
export const FUEL = 100_000_000;
/** With fuel, each policy here has its code by this call. */
export const CALLS_TO_SWITCH = 45;

let editions = 0;

/** A process shares code between equal sources, so each test needs a source of its own. */
export const newEdition = (code) => js(`${code}\n// Edition ${editions++}.`);

export const ticks = (from, to) =>
  Array.from({ length: to - from }, (_, n) => ({ tick: from + n }));

/** Its calls all do the same amount of work, and each depends on all before it. */
export const WALKER = `
class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  distanceTo(other) { return Math.abs(this.x - other.x) + Math.abs(this.y - other.y); }
}
const points = Array.from({ length: 60 }, (_, n) => new Point(n * 7 % 31, n * 11 % 37));
let total = 0;
function think({ tick }) {
  points[tick % 60] = new Point(Math.floor(Math.random() * 31), total % 37);
  for (const from of points)
    for (let n = 0; n < points.length; n++) total = (total * 3 + from.distanceTo(points[n])) % 65521;
  log('total', total);
  return [total];
}`;

/** Each fault is a matter of degree, so that the code that meets it has been hot all along. */
export const RISKY = `function spin(step) {
  let sum = 0;
  for (let n = 0; n < 8000; n += step) sum = (sum + n) & 1023;
  return sum;
}
function hoard(count) {
  let list = null;
  for (let n = 0; n < count; n++) list = { next: list, n };
  return list.n;
}
let depth = 0;
function descend(left) {
  depth++;
  return left === 0 ? 0 : 1 + descend(left - 1);
}
function reach(unit) {
  return unit.place.x;
}
function survey(units) {
  let sum = 0;
  for (const unit of units) sum += reach(unit);
  return sum;
}
const units = Array.from({ length: 50 }, (_, x) => ({ place: { x } }));
function think({ step = 1, count = 50, levels = 50, isLost = false }) {
  units[40].place = isLost ? null : { x: 40 };
  depth = 0;
  try { descend(levels); } catch (error) { log(error.name); }
  return [depth, spin(step), hoard(count), survey(units)];
}`;

/** Every few calls its values take another type, and its objects a shape that they have never had. */
export const FICKLE = `
const KINDS = [(n) => n, (n) => n + 0.5, (n) => String(n % 10), (n) => n % 2 === 0, (n) => 2 ** 31 + n, () => null];
function combine(a, b, era) {
  switch (era % 40) {
${Array.from({ length: 40 }, (_, n) => `    case ${n}: return a.value + b.value * ${n};`).join('\n')}
  }
}
function think({ tick }) {
  const era = tick >> 2;
  const items = [];
  for (let n = 0; n < 300; n++) items.push({ ['key' + era]: n, value: KINDS[era % KINDS.length](n) });
  let sum = 0;
  for (let n = 1; n < items.length; n++) sum += Number(combine(items[n - 1], items[n], era)) % 7;
  return [sum];
}`;

export async function load(route, policy) {
  const { error } = await route.load({ limits: ROOMY, seed: 7, ...policy });
  assert.equal(error, undefined);
}

/** Whether a call took so much less fuel than an interpreted one that it must have run compiled code. */
export const ranCompiled = (call, interpreted) => call.fuel < 0.6 * interpreted.fuel;

/** Where the process has machine code that comes from no file. V8 keeps its own writable. */
export function codeMappings(pid) {
  const lines = readFileSync(`/proc/${pid}/maps`, 'utf8').split('\n');
  return lines.filter((line) => / r-xp 0+ 00:00 0 *$/.test(line));
}

/** Gives a function that says whether the process has mapped more code since now. */
export function watchForCode(pid = process.pid) {
  const known = new Set(codeMappings(pid));
  return () => codeMappings(pid).some((mapping) => !known.has(mapping));
}

/** Without fuel: calls a policy that was just loaded until a worker has compiled it, and gives the results. */
export async function playUntilCompiled(route) {
  const hasCode = watchForCode(route.process?.pid);
  const results = [];
  const playMore = async () =>
    results.push(...(await play(route, ticks(results.length, results.length + 5))));
  while (!hasCode()) {
    assert.ok(results.length < 20_000, 'no code was compiled');
    await playMore();
  }
  await playMore();
  return results;
}
