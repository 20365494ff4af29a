// `playerthree` in a browser bundle: the parts that need no addon.

export * from '../control.js';
export { PlayerThreeError } from '../errors.js';
export * from './manifest.js';
export * from './schema.js';
