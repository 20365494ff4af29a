// Loads the addon and declares its exports, which are defined in `native/src`.
// A `Json` is JSON text, and an `Encoded` comes from `encode.ts`.

import { createRequire } from 'node:module';
import type { Encoded } from './encode.js';

type Json = string;

export interface NativeSchema {
  check(value: Encoded): Json | null;
  jsonSchema(): Json;
}

export interface NativeManifest {
  intentSchema(): Json;
  observationSections(): string[];
  resolveDetail(role: string, request: Encoded | undefined): string[] | null;
}

export interface NativeInstance {
  detail(): Json | null;
  isDead(): boolean;
  call(observation: Encoded): Promise<Json>;
  callSync(observation: Encoded): Json;
  dispose(): void;
}

/** The game, as the addon calls it. Teams, roles, levels and sections go by position in the manifest. */
export interface Bridge {
  create(seed: number, teams: number[], options: Json | null): void;
  tick(): number;
  step(): void;
  outcome(team: number): string;
  rank(team: number): number | undefined;
  observe(team: number, role: number, sinceTick: number, detail: number[]): Encoded;
  matchData(team: number, role: number): Encoded;
  /** The game's error code, if it refuses. */
  apply(team: number, role: number, intent: Json, source: string): string | undefined;
  view(team: number): Encoded;
  report(team: number): Encoded;
  setSeatInfo(team: number, role: number, controller: Json, mandate: Json): void;
  createBot(team: number, role: number, level: number): void;
  initBot(team: number, role: number, matchData: Json): void;
  thinkBot(team: number, role: number, observation: Json): Encoded;
}

export interface NativeMatch {
  tick(): number;
  beginStep(): boolean;
  stepIsReady(): boolean;
  stepProgress(): Promise<void>;
  finishStep(): number;
  startDeploy(team: string, role: string, artifact: Encoded): number;
  deployProgress(team: string, role: string): Promise<void>;
  poll(): void;
  policyStatus(team: string, role: string): Json;
  setController(team: string, role: string, controller: Json): void;
  seats(): Json;
  act(team: string, role: string, intents: Encoded): Json;
  outcome(team: string): Json;
  rank(team: string): number | null;
  view(team: string): Json;
  report(team: string): Json | null;
  takeEvents(): Json | null;
  dispose(): void;
}

export interface NativeHost {
  createMatch(bridge: Bridge, options: Json, matchOptions: Encoded | undefined): NativeMatch;
}

interface Native {
  version(): string;
  configure(settings: Json): void;
  warmUp(): Promise<void>;
  checkNode(node: Json): void;
  canonicalJson(value: Encoded): Json;
  mergeMatchOptions(schema: NativeSchema | undefined, defaults?: Encoded, overrides?: Encoded): Json | null;
  composePolicy(skills: Json, code: string, include: Json): string;
  loadPolicy(
    runtime: string,
    code: string | Uint8Array,
    limits: Json,
    seed: Json,
    matchData: Encoded | undefined,
  ): Promise<NativeInstance | Json>;
  Schema: new (schema: Json) => NativeSchema;
  Manifest: new (manifest: Json) => NativeManifest;
  Host: new (manifest: NativeManifest, options: Json, matchOptions: Encoded | undefined) => NativeHost;
}

export const native = createRequire(import.meta.url)('../playerthree.node') as Native;

/** An argument as JSON text. What JSON cannot hold becomes `null`, for the addon to refuse by name. */
export function json(value: unknown): Json {
  return JSON.stringify(value) ?? 'null';
}
