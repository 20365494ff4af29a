// Generated from the Rust by `make node-types`. Do not edit.

/** The byte that stands for each operation in an encoded value. */
export const OPERATIONS = {
  NULL: 0,
  FALSE: 1,
  TRUE: 2,
  INT: 3,
  FLOAT: 4,
  UTF8: 5,
  UTF16: 6,
  ARRAY: 7,
  OBJECT: 8,
  END: 9,
  NEW_KEY: 10,
  KEY: 11,
  TOO_DEEP: 12,
  TOO_LARGE: 13,
  FAILED: 14,
  INTS: 15,
  LATIN1: 16,
} as const;

/** The hooks of a game, at the positions by which the addon calls them. */
export const HOOKS = [
  'tick',
  'step',
  'outcome',
  'observe',
  'events',
  'apply',
  'view',
  'report',
  'toMove',
  'defaultMove',
  'createBot',
  'initBot',
  'thinkBot',
  'saveBot',
  'restoreBot',
  'matchData',
  'setSeatInfo',
  'rank',
  'end',
  'canForfeit',
  'forfeit',
  'observerView',
  'debugView',
  'signalLimits',
  'clone',
  'spawn',
  'startMetrics',
  'collectMetrics',
  'recordIntent',
  'finishMetrics',
  'metricRows',
] as const;

/** The most arrays and objects that may enclose a value. */
export const MAX_DEPTH = 128;

/** The largest value, in bytes. */
export const MAX_BYTES = 268435456;

/** The namespace of the codes of the core's errors, as in `playerthree:invalid`. */
export const CODE_NAMESPACE = 'playerthree';
