// Loads the addon and declares its exports, which are defined in `native/src`.
// A `Json` is JSON text, and an `Encoded` comes from `encode.ts`.

import { loadAddon } from './load.js';
import type { Encoded } from './encode.js';
import type { ReplayPosition } from '../host/types.js';
import type { BuiltInStore } from '../library/types.js';

type Json = string;

export interface NativeSchema {
  check(value: Encoded): Json | null;
  reach(): [depth: number, items: number];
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
  snapshot(): Uint8Array;
  restore(snapshot: Uint8Array): void;
  dispose(): void;
}

/** One game, as the addon calls it. The team and role go by position in the manifest. */
export type Bridge = (hook: string, team: number, role: number, number: number, json: Json | null) => unknown;

/** A result, or the ticket of one that comes as an event. */
export type NativeReply = Json | number;

/** What a `Link` needs. */
export interface NativeSource {
  nextDeadline(): number | null;
  /** Without it, every open call counts as such. */
  hasBackgroundWork?(): boolean;
  takeEvents(): Json | null;
}

export type NativeStore = BuiltInStore;
export type StoreCallback = (method: string, args: Json, answer: { give(answer: Encoded): void; fail(cause: string): void }) => void;

export interface NativeLibrary extends NativeSource {
  command(name: string, args: Encoded): NativeReply;
  readReplay(id: string): Promise<NativeReplayReader | null>;
  takeDue(): string[];
  poll(definition: Bridge): void;
  isWriting(): boolean;
  closeLobby(): void;
}

/** Its `Json` is a refusal: `[status, headers, body]`. */
export interface NativeUpload {
  charge(bytes: number): Json | null;
  incomplete(): Json;
  end(): void;
}

export interface NativeEndpoint {
  listen(address: string | undefined, port: number): string;
  admit(method: string, url: string, rawHeaders: string[]): NativeUpload | Json;
  handle(exchange: number, method: string, url: string, rawHeaders: string[], body: Uint8Array): { cancel(): void };
  describe(): Json;
  close(): void;
}

export interface NativeMatch extends NativeSource {
  tick(): number;
  beginStep(isOnClock: boolean): boolean;
  stepIsReady(): boolean;
  stepProgress(): Promise<void>;
  finishStep(anotherFollows: boolean): number;
  resolveWaits(): void;
  poll(): void;
  isLoading(): boolean;
  command(name: string, args: Encoded): NativeReply;
  call(caller: Encoded, method: string, args: Encoded | undefined): NativeReply;
  handleMessage(principal: Encoded, message: Encoded): NativeReply;
  authenticate(token: string): Json | null;
  checkpoint(tick: number | undefined): ReplayPosition;
  replayReader(): NativeReplayReader;
  snapshotPolicies(): Uint8Array;
  restorePolicies(snapshot: Uint8Array): void;
  dispose(): Json | null;
}

export interface NativeReplayReader {
  nextPiece(): string | null;
}

export interface NativeSignalBoard {
  limits(): Json;
  apply(seat: Encoded, intent: Encoded, tick: number): Json;
  advance(tick: number): void;
  seat(seat: Encoded): Json;
  team(team: string): Json;
  version(seat: Encoded): number;
  copy(): NativeSignalBoard;
}

export interface NativePlayback {
  seek(tick: number | undefined): Json;
  bridge(): Bridge;
  signals(): NativeSignalBoard | null;
  takeEvents(): Json | null;
}

export interface NativePractice {
  advance(): Json | null;
  progress(): Promise<void>;
  close(): Json | null;
}

export interface NativeHost {
  setTime(now: number): void;
  matchOf(token: string): string | null;
  createMatch(definition: Bridge, options: Encoded): NativeMatch;
  playBack(definition: Bridge, replay: Encoded, position: ReplayPosition | undefined): NativePlayback;
  practice(definition: Bridge, request: Encoded, seat: Encoded | undefined): NativePractice;
  checkDeterminism(definition: Bridge, subject: Encoded, ticks: number | undefined): Json;
}

interface Native {
  version(): string;
  configure(settings: Encoded): void;
  warmUp(): Promise<void>;
  checkNode(node: Json): void;
  canonicalJson(value: Encoded): Json;
  mergeMatchOptions(schema: NativeSchema | undefined, defaults?: Encoded, overrides?: Encoded): Json | null;
  composePolicy(skills: Encoded, code: string, include: Encoded): string;
  signalSchemas(parts: Encoded): Json;
  diff(prev: Encoded, next: Encoded): Json | null;
  loadPolicy(
    runtime: string,
    code: string | Uint8Array,
    limits: Encoded,
    seed: Encoded,
    fuel: Encoded,
    matchData: Encoded | undefined,
  ): Promise<NativeInstance | Json>;
  engineId(): string;
  runCommand(args: string[]): number;
  resetPostgres(url: string): Promise<void>;
  artifactHash(code: Uint8Array): string;
  describeGuide(manifest: NativeManifest): Json;
  previewBriefing(manifest: NativeManifest, request: Encoded): Json;
  Endpoint: new (
    library: NativeLibrary,
    options: Encoded,
    onPart: (exchange: number, head: Json | null, chunk: Uint8Array | null) => void,
  ) => NativeEndpoint;
  Store: { new (): NativeStore; memory(): NativeStore; json(dir: string, isDataDir: boolean): NativeStore; postgres(url: string): NativeStore };
  Library: new (host: NativeHost, options: Encoded, alarm: () => void, ...stores: (NativeStore | StoreCallback | undefined)[]) => NativeLibrary;
  Schema: new (schema: Json) => NativeSchema;
  Manifest: new (manifest: Json) => NativeManifest;
  Host: new (manifest: NativeManifest, options: Encoded, botOptions: NativeSchema | undefined) => NativeHost;
  SignalBoard: new (manifest: NativeManifest, teams: readonly string[], limits: Encoded) => NativeSignalBoard;
}

export const native = loadAddon() as Native;

/** An argument as JSON text. What JSON cannot hold becomes `null`, for the addon to refuse by name. */
export function json(value: unknown): Json {
  return JSON.stringify(value) ?? 'null';
}
