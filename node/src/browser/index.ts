// `playerthree` in a browser bundle: the parts that need no addon.

export * from '../seat/types.js';
export { PlayerThreeError } from '../addon/errors.js';
export * from './manifest.js';
export * from './schema.js';
