// Makes a policy of one of the programs in cases.mjs, and says what V8 makes of it.

import { runInNewContext } from 'node:vm';

// Messages and stacks differ between engines, so they go to the log, which only our own modes must agree on.
export const HARNESS = `
  let notes, late;
  const show = (value) => Object.is(value, -0) ? '-0' : Object(value) === value ? typeof value : typeof value + ' ' + String(value);
  function note(value) { notes += show(value) + '; '; return value; }
  function attempt(action) { try { note(action()); } catch (error) { note(error.name ?? error); log(error.message, error.stack); } }
  function think(n) { notes = ''; late = n >= 4; attempt(() => play(n)); return [notes]; }`;

export function notesInV8(source, observations) {
  const think = runInNewContext(`${source}\nthink`, { log() {} });
  return observations.map((observation) => think(observation)[0]);
}
