// `playerthree/delta`: the deltas of view streams. In a browser bundle it has only `patch`.

export { diff } from './protocol/diff.js';
export { patch, type Delta } from './protocol/patch.js';
