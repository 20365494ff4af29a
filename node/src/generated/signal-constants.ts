// Generated from the Rust by `make node-types`. Do not edit.

/** The kind of the intent that sends a signal. */
export const SIGNAL_INTENT = 'signal';

/** The kind of the intent that answers or cancels a signal. */
export const SIGNAL_UPDATE_INTENT = 'signal_update';

/** The address that means every role. */
export const SIGNAL_TEAM = 'team';

/** The member that the host adds to observations and views. */
export const SIGNALS_FIELD = 'signals';

/** The prefix of a signal's id. */
export const SIGNAL_ID_PREFIX = 'sg';

/** What a seat can do to a signal that is open. */
export const SIGNAL_UPDATES = ['ack', 'decline', 'done', 'fail', 'cancel'] as const;

/** The states of a signal. The first two are open. */
export const SIGNAL_STATES = [
  'submitted',
  'working',
  'completed',
  'rejected',
  'failed',
  'canceled',
  'expired',
] as const;

/** Why the board can refuse an intent. */
export const SIGNAL_CODES = [
  'disabled',
  'unsupported',
  'unknown_signal',
  'not_recipient',
  'closed',
  'too_many_open',
] as const;

/** The members that the host gives each entry, so no param may have these names. */
export const SIGNAL_ENTRY_FIELDS = [
  'kind',
  'id',
  'from',
  'to',
  'tick',
  'expires',
  'state',
  'by',
] as const;

/** The least and the most of each limit. */
export const SIGNAL_LIMIT_BOUNDS = {
  perSecond: [0.01, 100],
  burst: [1, 100],
  maxOpen: [1, 32],
  ttlTicks: [1, 2147483647],
  keepTicks: [0, 2147483647],
} as const;
