// `playerthree/host`: runs a game's matches.

import { Definition } from './bridge.js';
import type { SeatControl } from './control.js';
import { encode } from './encode.js';
import { PlayerThreeError, translated } from './errors.js';
import type { GameDefinition } from './game-types.js';
import type { AgentSession, CreateMatchOptions, HostOptions, PlayerThreeHost, Trace } from './host-types.js';
import { Listeners, warnOfFault } from './listeners.js';
import type { AnyManifest } from './manifest-types.js';
import { Match, type Owner } from './match.js';
import type { Principal } from './protocol.js';

export { PlayerThreeError };
export * from './headless.js';
export type * from './host-types.js';

class Host implements PlayerThreeHost {
  readonly definition: GameDefinition;
  readonly matchOptions: Record<string, unknown> | undefined;
  readonly #owner: Owner;
  readonly #matches = new Map<string, Match>();
  readonly #traceListeners = new Listeners<[Trace]>();
  #disposed = false;

  constructor({ definition, ...options }: HostOptions) {
    this.definition = definition;
    this.matchOptions = options.matchOptions;
    this.#owner = {
      definition: new Definition(definition, options),
      tickRate: definition.manifest.tickRate,
      trace: (trace) => (this.#traceListeners.isEmpty ? warnOfFault(trace) : this.#traceListeners.emit(trace)),
      forget: (id) => void this.#matches.delete(id),
    };
  }

  createMatch({ realtime = true, ...options }: CreateMatchOptions = {}): Match {
    if (this.#disposed) throw new PlayerThreeError('forbidden', undefined, 'the host was disposed');
    const { definition } = this.#owner;
    const created = definition.call(() => definition.host.createMatch(definition.bridge, encode(options)));
    const match = new Match(created, this.#owner, realtime);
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
    const id = typeof token === 'string' ? this.#owner.definition.host.matchOf(token) : null;
    const match = this.#matches.get(id ?? '');
    const principal = match?.authenticate(token);
    return match && principal && { match, principal };
  }

  seatControl(token: string, role?: string): SeatControl | undefined {
    const { match, principal } = this.authenticate(token) ?? {};
    if (principal === undefined || !('team' in principal)) return undefined;
    const held = role ?? ('role' in principal ? principal.role : this.definition.manifest.roles.values[0]);
    return match?.controlFor(principal, principal.team, held);
  }

  agentSession(token: string, role?: string): AgentSession | undefined {
    const { match, principal } = this.authenticate(token) ?? {};
    if (match === undefined || principal?.kind !== 'seat' || (role !== undefined && role !== principal.role)) return undefined;
    return { kind: 'seat', control: match.controlFor(principal, principal.team, principal.role), match, principal };
  }

  setTime(nowMs: number): void {
    translated(() => this.#owner.definition.host.setTime(nowMs));
    for (const match of this.matches()) match.poll();
  }

  onTrace(listener: (trace: Trace) => void): () => void {
    return this.#traceListeners.add(listener);
  }

  dispose(): void {
    this.#disposed = true;
    for (const match of this.matches()) match.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Checks the definition's manifest and makes a host for it. */
export function createPlayerThreeHost<M extends AnyManifest>(options: HostOptions<M>): PlayerThreeHost<M> {
  // The core checks every value against the manifest, which is what the types describe.
  return new Host(options as unknown as HostOptions) as unknown as PlayerThreeHost<M>;
}
