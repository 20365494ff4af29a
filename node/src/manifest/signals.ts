// The part of a manifest that describes signals: typed requests between the seats of a team.

import { encode } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import {
  SIGNAL_INTENT,
  SIGNAL_UPDATE_INTENT,
  type SIGNAL_CODES,
  type SIGNAL_STATES,
  type SIGNAL_TEAM,
  type SIGNAL_UPDATES,
} from '../generated/signal-constants.js';
import type * as core from '../generated/types.js';
import type { EnumS, Fields, IdS, IntS, ListS, ObjS, OptS, UnionS } from '../schema/types.js';
import type { AnyManifest, IntentDef, SignalLimits, SignalVocabulary } from './types.js';

export type SignalUpdate = (typeof SIGNAL_UPDATES)[number];
export type SignalState = (typeof SIGNAL_STATES)[number];
export type SignalCode = (typeof SIGNAL_CODES)[number];

/** The params of its kind stand beside these. */
export interface SignalEntry extends core.SignalEntry {
  [param: string]: unknown;
  kind: string;
}

export interface SeatSignals {
  inbox: SignalEntry[];
  sent: SignalEntry[];
}

type ByKind<V extends SignalVocabulary, Added extends Fields> = UnionS<
  'kind',
  { [Kind in keyof V['kinds'] & string]: NonNullable<V['kinds'][Kind]['params']> & Added }
>;
type Address<Role extends string> = { to: EnumS<Role | typeof SIGNAL_TEAM> };
type Entries<Role extends string, V extends SignalVocabulary> = ListS<
  ByKind<
    V,
    Address<Role> & {
      id: IdS<'sg'>;
      from: EnumS<Role>;
      tick: IntS;
      expires: IntS;
      state: EnumS<SignalState>;
      by: OptS<EnumS<Role>>;
    }
  >
>;

export interface SignalSchemas<Role extends string, V extends SignalVocabulary> {
  intents: {
    signal: IntentDef<{ signal: ByKind<V, Address<Role>> }>;
    signal_update: IntentDef<{ id: IdS<'sg'>; update: EnumS<SignalUpdate> }>;
  };
  observation: ObjS<{ inbox: Entries<Role, V>; sent: Entries<Role, V> }>;
  view: Entries<Role, V>;
}

/**
 * What a manifest with signals spreads into its `intents`, and uses as `signals` in its observation
 * and view.
 */
export function signalSchemas<const Role extends string, V extends SignalVocabulary>(
  roles: readonly Role[],
  vocabulary: V,
  limits: SignalLimits,
): SignalSchemas<Role, V> {
  return JSON.parse(
    translated(() => native.signalSchemas(encode([roles, vocabulary, limits]))),
  ) as SignalSchemas<Role, V>;
}

/** Whether `intent` is for the board rather than the game. */
export function isSignalIntent(manifest: AnyManifest, intent: { readonly kind: string }): boolean {
  return (
    manifest.signals !== undefined &&
    (intent.kind === SIGNAL_INTENT || intent.kind === SIGNAL_UPDATE_INTENT)
  );
}

/** An observation or view with its `signals`, as the host delivers it. */
export function withSignals<Raw extends object, Signals>(
  raw: Raw,
  signals: Signals,
): Raw & { signals: Signals } {
  return { ...raw, signals };
}

export function emptySeatSignals(): SeatSignals {
  return { inbox: [], sent: [] };
}
