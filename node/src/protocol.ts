// `playerthree/protocol`: the messages and records that cross a game's own transport.

export type * from './protocol/types.js';
