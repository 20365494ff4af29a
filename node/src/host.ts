// `playerthree/host`: runs a game's matches.

export { PlayerThreeError } from './addon/errors.js';
export type * from './events/trace.js';
export * from './host/headless.js';
export { createPlayerThreeHost, policyArtifactHash } from './host/host.js';
export type * from './host/types.js';
export {
  jsonCommanderStore,
  jsonHistoryStore,
  jsonPoolStore,
  jsonStore,
  memoryCommanderStore,
  memoryPoolStore,
  memoryStore,
  postgresStore,
} from './library/stores.js';
export type * from './library/types.js';
