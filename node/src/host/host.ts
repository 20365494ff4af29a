// A host: it creates a game's matches, finds them by token, and owns the library.

import { Buffer } from 'node:buffer';
import { encode, snapshotBytes } from '../addon/encode.js';
import { PlayerThreeError, rethrow, translated } from '../addon/errors.js';
import { native, type NativeMatch } from '../addon/native.js';
import { Listeners, warnOfFault } from '../events/listeners.js';
import type { Trace } from '../events/trace.js';
import { BoundDefinition } from '../game/bindings.js';
import type { GameAdapter, GameDefinition } from '../game/types.js';
import { Library } from '../library/library.js';
import type { Commanders, History, Ladder, Pool } from '../library/types.js';
import type { AnyManifest } from '../manifest/types.js';
import type { Principal } from '../protocol/types.js';
import type { PolicyArtifact, SeatControl } from '../seat/types.js';
import { Match, type MatchContext } from './match.js';
import type {
  AgentSession,
  CreateMatchOptions,
  HostOptions,
  PlayerThreeHost,
  ResumeOptions,
} from './types.js';

class Host implements PlayerThreeHost {
  readonly definition: GameDefinition;
  readonly matchOptions: Record<string, unknown> | undefined;
  readonly ready: Promise<void>;
  readonly commanders: Commanders;
  readonly pool: Pool;
  readonly ladder: Ladder;
  readonly history: History;
  readonly #library: Library;
  readonly #context: MatchContext;
  readonly #matches = new Map<string, Match>();
  readonly #traceListeners = new Listeners<[Trace]>();
  #closed: Promise<void> | undefined;

  constructor({ definition, maxMatches, fuel, matchOptions, teams, ...storage }: HostOptions) {
    this.definition = definition;
    this.matchOptions = matchOptions;
    this.#context = {
      definition: new BoundDefinition(definition, { maxMatches, fuel, matchOptions, teams }),

      trace: (trace) =>
        this.#traceListeners.isEmpty ? warnOfFault(trace) : this.#traceListeners.emit(trace),
      forget: (id) => void this.#matches.delete(id),
    };
    this.#library = new Library(
      { ...this.#context, host: this, pollMatch: (id) => this.#matches.get(id)?.poll() },
      storage,
    );
    this.ready = this.#library.ready;
    this.commanders = this.#library.commanders;
    this.pool = this.#library.pool;
    this.ladder = this.#library.ladder;
    this.history = this.#library.history;
  }

  createMatch({ realtime = true, ...options }: CreateMatchOptions = {}): Match {
    const { host, callback } = this.#context.definition;
    return this.#addMatch(() => host.createMatch(callback, encode(options)), realtime);
  }

  async resumeMatch(
    save: Uint8Array,
    game: GameAdapter,
    { realtime = true }: ResumeOptions = {},
  ): Promise<Match> {
    const { definition } = this.#context;
    if (typeof game !== 'object' || game === null)
      throw new PlayerThreeError('invalid', undefined, 'the game must be an adapter');
    const saved = await native.openSave(definition.host, snapshotBytes(save)).catch(rethrow);
    // Its commanders are in the stores.
    await this.ready;
    return this.#addMatch(() => saved.resume(definition.bindGame(game)), realtime);
  }

  #addMatch(create: () => NativeMatch, realtime: boolean): Match {
    if (this.#closed !== undefined)
      throw new PlayerThreeError('forbidden', undefined, 'the host was disposed');
    const match = new Match(this.#context.definition.call(create), this.#context, realtime);
    this.#matches.set(match.id, match);
    return match;
  }

  getMatch(id: string): Match | undefined {
    return this.#matches.get(id);
  }

  matches(): Match[] {
    return [...this.#matches.values()];
  }

  authenticate(token: string): { match: Match; principal: Principal } | undefined {
    const id = typeof token === 'string' ? this.#context.definition.host.matchOf(token) : null;
    const match = id === null ? undefined : this.#matches.get(id);
    if (match === undefined) return undefined;
    const principal = match.authenticate(token);
    return principal === undefined ? undefined : { match, principal };
  }

  seatControl(token: string, role?: string): SeatControl | undefined {
    const { match, principal } = this.authenticate(token) ?? {};
    if (principal === undefined || !('team' in principal)) return undefined;
    const held =
      role ??
      ('role' in principal ? principal.role : this.#context.definition.manifest.roles.values[0]);
    return match?.controlFor(principal, principal.team, held);
  }

  agentSession(token: string, role?: string): AgentSession | undefined {
    const commander = typeof token === 'string' ? this.#library.authenticate(token) : undefined;
    if (commander !== undefined) {
      const held = role ?? commander.roles[0];
      if (!commander.roles.includes(held)) return undefined;
      return { ...commander, role: held, control: this.#library.controlFor(token, held) };
    }
    const { match, principal } = this.authenticate(token) ?? {};
    if (match === undefined || principal?.kind !== 'seat') return undefined;
    if (role !== undefined && role !== principal.role) return undefined;
    return {
      kind: 'seat',
      role: principal.role,
      control: match.controlFor(principal, principal.team, principal.role),
      match,
      principal,
    };
  }

  setTime(nowMs: number): void {
    translated(() => this.#context.definition.host.setTime(nowMs));
    for (const match of this.matches()) match.poll();
    this.#library.poll();
  }

  onTrace(listener: (trace: Trace) => void): () => void {
    return this.#traceListeners.add(listener);
  }

  dispose(): Promise<void> {
    // This is set first, so that no listener can create a match while the others are disposed.
    this.#closed ??= Promise.resolve().then(() => this.#library.close());
    // A failure is traced too, so nobody has to wait for it.
    this.#closed.catch(() => {});
    for (const match of this.matches()) match.dispose();
    return this.#closed;
  }

  [Symbol.dispose](): void {
    void this.dispose();
  }
}

/** The SHA-256 of a script or a wasm module, in lowercase hex. A deploy hashes what it has built. */
export function policyArtifactHash({
  runtime,
  code,
}: Pick<PolicyArtifact, 'runtime' | 'code'>): string {
  return native.artifactHash(
    typeof code === 'string' ? Buffer.from(code, runtime === 'wasm' ? 'base64' : 'utf8') : code,
  );
}

/** Checks the definition's manifest and makes a host for it. */
export function createPlayerThreeHost<M extends AnyManifest>(
  options: HostOptions<M>,
): PlayerThreeHost<M> {
  // The core checks every value against the manifest, which is what the types describe.
  return new Host(options as unknown as HostOptions) as unknown as PlayerThreeHost<M>;
}
