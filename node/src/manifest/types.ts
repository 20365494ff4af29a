// The manifest, which is plain JSON, and the types that a game derives from its own.

import type { MANIFEST_DEFAULTS } from '../generated/manifest-defaults.js';
import type { Mandate, PolicyRuntime } from '../generated/types.js';
import type { EnumS, Fields, Infer, ObjS, Schema, Variant } from '../schema/types.js';

export type { PolicyRuntime } from '../generated/types.js';

/**
 * All that agents can learn about a game. Its text is trusted; all other data goes through its
 * schemas. `defineManifest` adds the members that have a default.
 */
export interface GameManifest<
  Teams extends EnumS = EnumS,
  Roles extends EnumS = EnumS,
  Intents extends Record<string, IntentDef> = Record<string, IntentDef>,
  Obs extends Schema = Schema,
  View extends Schema = Schema,
  Directive extends ObjS = ObjS,
  Errors extends EnumS = EnumS,
  Opponents extends EnumS = EnumS,
  Report extends Schema = Schema,
  Event extends ObjS = ObjS,
> {
  /** Lowercase letters, digits and hyphens, starting with a letter. */
  readonly id: string;
  readonly version: string;
  readonly title: string;
  /** The rules that every seat reads first. Put details in `topics`. */
  readonly doc?: string;
  /** Ticks per second. With `control.turns` it sets no pace. */
  readonly tickRate: number;
  readonly teams: Teams;
  readonly roles: Roles;
  /** A briefing for each role that needs one. */
  readonly roleDocs: { readonly [role: string]: string };
  /** Pages that agents fetch when they need them, in index order. */
  readonly topics: { readonly [name: string]: TopicDef };
  /** What seats can ask the game to do, by kind. */
  readonly intents: Intents;
  /** What one seat sees, and so the input of a policy. The member `phase` is reserved. */
  readonly observation: Obs;
  readonly observationScope?: ObservationScope;
  /** What a team's human client draws. */
  readonly view: View;
  /** What an omniscient observer sees. */
  readonly observer?: Schema;
  /** What a seat learns once, because it does not change during a match. */
  readonly matchData?: ObjS;
  /** What an agent learns about a match that has yet to start. */
  readonly lobby?: ObjS;
  /** An owner's guidance to their agent. */
  readonly directive: Directive;
  /** An owner's restrictions, which the game enforces in `apply`. Every member is `opt`. */
  readonly limits?: ObjS;
  /** The codes with which `apply` can refuse an intent. */
  readonly errors: Errors;
  /** The levels of the built-in bot, weakest first. */
  readonly opponents: Opponents;
  /** A team's summary of a match. */
  readonly report: Report;
  /** One event, with at least an `int` named `tick` and an `enum` named `kind`. */
  readonly event?: Event;
  /** Choices made when a match is created. Every member is `opt`. */
  readonly matchOptions?: ObjS;
  readonly skills: readonly SkillDef[];
  readonly control: ControlModes;
  /** Requests between teammates. Needs `control.signals`. */
  readonly signals?: SignalVocabulary;
}

/** The manifest of any game. */
export type AnyManifest = GameManifest<any, any, any, any, any, any, any, any, any, any>;

/** One kind of intent. */
export interface IntentDef<P extends Fields = Fields> {
  /** The roles that may send it. The default is all of them. */
  readonly roles?: readonly string[];
  /** Its members besides `kind`. */
  readonly params?: P;
  readonly doc?: string;
}

/** One page of the briefing. */
export interface TopicDef {
  /** Its line in the index. */
  readonly summary: string;
  readonly text: string;
}

/** An Agent Skill that the game serves. */
export interface SkillDef {
  /** Lowercase letters, digits and hyphens. */
  readonly name: string;
  readonly description: string;
  /** Text by relative path. `SKILL.md` is required, with its front matter. */
  readonly files: { readonly [path: string]: string };
}

/** Splits an observation into sections, each shown in full or summarised. */
export interface ObservationScope<Sections extends EnumS = EnumS> {
  readonly sections: Sections;
  /** For every role, the sections it sees in full without asking. */
  readonly defaults: { readonly [role: string]: readonly string[] };
}

/** The sections to see in full, besides the role's defaults. */
export type DetailRequest = readonly string[] | 'all';

/** The ways to control a seat. A mode that is left out is unavailable. */
export interface ControlModes {
  readonly intents: IntentMode;
  readonly sequence?: SequenceMode;
  readonly policy?: PolicyLimits;
  readonly stream?: StreamMode;
  /** Needs `policy`. */
  readonly practice?: PracticeLimits;
  /** Needs `policy`. */
  readonly pool?: PoolMode;
  /** Has the pool's entries rated by playing each other. Write `{}`. Needs `pool`. */
  readonly ladder?: Readonly<Record<string, never>>;
  readonly chat?: ChatMode;
  readonly pausable?: PauseMode;
  /** Needs the manifest's `signals`. */
  readonly signals?: SignalLimits;
  /** Makes the game turn-based: it waits for the seats that its adapter's `toMove` lists. */
  readonly turns?: TurnMode;
}

/** The bounds of a turn. */
export interface TurnMode {
  /** Wall-clock seconds that a human or an agent has for a move. Unbounded if left out. */
  readonly secondsPerMove?: number;
}

/** Intents sent one call at a time, limited by a token bucket for each seat. */
export interface IntentMode {
  readonly perSecond: number;
  readonly burst: number;
}

/** A plan of intents for later ticks, without branches. */
export interface SequenceMode {
  readonly maxSteps: number;
  readonly maxTicksAhead: number;
  readonly minSpacingTicks: number;
}

/** Sandboxed code that turns each observation into intents. */
export interface PolicyLimits {
  readonly runtimes: readonly PolicyRuntime[];
  /** Calls per second of game time. With `turns` it has no effect. */
  readonly hz: number;
  /** CPU time for one call. A policy that overruns it is killed. */
  readonly msPerCall: number;
  readonly memoryBytes: number;
  /** The size of the source or module. */
  readonly maxArtifactBytes: number;
  /** Further intents are dropped and counted. */
  readonly maxIntentsPerCall: number;
  /** Lines kept from one call. */
  readonly maxLogLines: number;
  readonly maxLogLineBytes: number;
}

/** Observations pushed to an agent that answers at tick rate. */
export interface StreamMode {
  /** Pushes per second of game time. With `turns` it has no effect. */
  readonly maxHz: number;
  readonly intentsPerTick: number;
}

/** Headless matches against the built-in bot. */
export interface PracticeLimits {
  readonly maxTicks: number;
  /** Matches that one principal can run at once. */
  readonly concurrent: number;
  /** The most games of one comparison. */
  readonly maxGames?: number;
}

/** Published policies, which can fill seats in other players' matches. */
export interface PoolMode {
  readonly maxPublishedPerPrincipal: number;
}

/** Messages between an owner and their own agent. */
export interface ChatMode {
  /** From the owner, up to `MAX_TELL_CHARS`. */
  readonly maxTellChars: number;
  /** From the agent, up to `MAX_SAY_CHARS`. */
  readonly maxSayChars: number;
  /** What an owner can attach to a message, such as a point on the map. */
  readonly ping?: Schema;
}

/** Lets one absent agent stop the match for everybody. */
export interface PauseMode {
  /** Wall-clock seconds before the seat's policy or bot takes over. Unbounded if left out. */
  readonly maxPauseSeconds?: number;
}

/** Bounds on the signals of one seat. */
export interface SignalLimits {
  /** Sends per second of game time, or per tick with `turns`. */
  readonly perSecond: number;
  readonly burst: number;
  readonly maxOpen: number;
  /** How long a signal stays open. */
  readonly ttlTicks: number;
  /** How long a closed signal stays listed. */
  readonly keepTicks: number;
}

/** One kind of signal. Its `params` cannot hold text. */
export type SignalKindDef<P extends Fields = Fields> = IntentDef<P>;

/** A kind of signal that a role answers. */
export interface SignalCardEntry {
  readonly kind: string;
  /** Narrows it to these values of the kind's `enum` params. */
  readonly where?: { readonly [param: string]: readonly string[] };
}

/** The requests that teammates can send, and who answers them. */
export interface SignalVocabulary<
  Kinds extends Record<string, SignalKindDef> = Record<string, SignalKindDef>,
> {
  readonly kinds: Kinds;
  readonly cards: { readonly [role: string]: readonly SignalCardEntry[] };
}

export type TeamOf<M extends AnyManifest> = M['teams']['values'][number];
export type RoleOf<M extends AnyManifest> = M['roles']['values'][number];
export type OpponentOf<M extends AnyManifest> = OrDefaultOpponent<Infer<M['opponents']>>;
export type GameErrorOf<M extends AnyManifest> = Infer<M['errors']>;
export type ObservationOf<M extends AnyManifest> = Infer<M['observation']>;
export type ViewOf<M extends AnyManifest> = Infer<M['view']>;
export type EventOf<M extends AnyManifest> = Infer<M['event']>;
export type ReportOf<M extends AnyManifest> = Infer<M['report']>;
export type DirectiveOf<M extends AnyManifest> = Infer<M['directive']>;
export type LimitsOf<M extends AnyManifest> = InferIfDeclared<M['limits']>;
export type MatchDataOf<M extends AnyManifest> = InferIfDeclared<M['matchData']>;
export type MatchOptionsOf<M extends AnyManifest> = InferIfDeclared<M['matchOptions']>;

/** A mandate with the game's own directive and limits. */
export type MandateOf<M extends AnyManifest> = Omit<
  Mandate,
  'directive' | 'limits' | 'whenAbsent'
> & {
  directive: DirectiveOf<M>;
  limits?: LimitsOf<M>;
  whenAbsent: WhenAbsentOf<M>;
};

/** Includes `'pause'` only if the manifest declares `control.pausable`. */
export type WhenAbsentOf<M extends AnyManifest> =
  | Exclude<Mandate['whenAbsent'], 'pause'>
  // A conditional type here would stop one game's types from being assignable to those of
  // `AnyManifest`.
  | { [Mode in keyof M['control'] & 'pausable']: 'pause' }[keyof M['control'] & 'pausable'];

/** Any intent of the game, discriminated by `kind`. */
export type IntentOf<M extends AnyManifest> = {
  [Kind in keyof M['intents'] & string]: Variant<
    'kind',
    Kind,
    NonNullable<M['intents'][Kind]['params']>
  >;
}[keyof M['intents'] & string];

/** What the game's `observe` returns. The host adds `signals`. */
export type GameObservationOf<M extends AnyManifest> = WithoutSignals<M, ObservationOf<M>>;

/** What the game's `view` returns. The host adds `signals`. */
export type GameViewOf<M extends AnyManifest> = WithoutSignals<M, ViewOf<M>>;

/** The names of the observation's sections, or `never` without `observationScope`. */
export type SectionOf<M extends AnyManifest> =
  NonNullable<M['observationScope']> extends { readonly sections: infer Sections }
    ? Infer<Sections>
    : never;

type OrDefaultOpponent<Level> = [Level] extends [never]
  ? (typeof MANIFEST_DEFAULTS)['opponents']['values'][number]
  : Level;

type InferIfDeclared<S> = [S] extends [ObjS] ? Infer<S> : Record<string, unknown>;

type WithoutSignals<M extends AnyManifest, T> = M['signals'] extends SignalVocabulary
  ? Omit<T, 'signals'>
  : T;
