// A manifest as a game writes it, and the type that it has once the defaults are added.

import type { MANIFEST_DEFAULTS } from '../generated/manifest-defaults.js';
import type { EnumS, ObjS } from '../schema/types.js';
import type { AnyManifest, ControlModes, GameManifest, IntentMode } from './types.js';

/** What `defineManifest` takes. `tickRate` is needed too, unless there is `control.turns`. */
export interface WrittenManifest extends Partial<Omit<AnyManifest, 'control'>> {
  readonly id: string;
  readonly teams: AnyManifest['teams'];
  readonly intents: AnyManifest['intents'];
  readonly observation: AnyManifest['observation'];
  readonly control?: WrittenControlModes;
}

/** Every limit has a default, except those of signals. */
export type WrittenControlModes = {
  readonly [Mode in keyof ControlModes]?: Mode extends 'signals'
    ? ControlModes[Mode]
    : Partial<ControlModes[Mode]>;
};

/** The manifest `M` with the members that it leaves to their defaults. */
export type CompleteManifest<M extends WrittenManifest> = M & {
  readonly [Name in keyof Defaults]: Name extends keyof M
    ? undefined extends M[Name]
      ? NonNullable<M[Name]> | Defaults[Name]
      : unknown
    : Defaults[Name];
} & { readonly control: CompleteControl<NonNullable<M['control']>> };

type Defaults = Pick<GameManifest, 'version' | 'title' | 'tickRate'> &
  Pick<GameManifest, 'roleDocs' | 'topics' | 'skills'> &
  Record<'view' | 'report' | 'directive', ObjS<{}>> & {
    [Name in 'roles' | 'errors' | 'opponents']: EnumS<
      (typeof MANIFEST_DEFAULTS)[Name]['values'][number]
    >;
  };

type CompleteControl<Written> = { readonly intents: IntentMode } & {
  readonly [Mode in keyof Written]: Mode extends keyof ControlModes
    ? NonNullable<ControlModes[Mode]>
    : unknown;
};
