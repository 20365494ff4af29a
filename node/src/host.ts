// `playerthree/host`: runs a game's matches.

import { GameBridge } from './bridge.js';
import { recompile } from './compiled.js';
import { encodeOptional } from './encode.js';
import { PlayerThreeError, translated } from './errors.js';
import type { GameDefinition } from './game-types.js';
import type { CreateMatchOptions, HostOptions, PlayerThreeHost, Trace } from './host-types.js';
import { Listeners, warn } from './listeners.js';
import type { AnyManifest } from './manifest-types.js';
import { Match, type Owner } from './match.js';
import { json, native, type NativeHost } from './native.js';

export { PlayerThreeError };
export type * from './host-types.js';

class Host implements PlayerThreeHost {
  readonly definition: GameDefinition;
  readonly matchOptions: Record<string, unknown> | undefined;
  readonly #native: NativeHost;
  readonly #owner: Owner;
  readonly #matches = new Map<string, Match>();
  readonly #traceListeners = new Listeners<[Trace]>();
  #disposed = false;

  constructor({ definition, matchOptions, ...options }: HostOptions) {
    const { manifest } = definition;
    const checked = recompile(manifest);
    this.#native = translated(() => new native.Host(checked, json(options), encodeOptional(matchOptions)));
    this.definition = definition;
    this.matchOptions = matchOptions;
    this.#owner = {
      names: {
        teams: [...manifest.teams.values],
        roles: [...manifest.roles.values],
        opponents: [...manifest.opponents.values],
        sections: checked.observationSections(),
      },
      tickRate: manifest.tickRate,
      trace: (trace, isNewGameFault) => {
        if (this.#traceListeners.isEmpty && isNewGameFault) warn(trace.message);
        this.#traceListeners.emit(trace);
      },
      forget: (id) => void this.#matches.delete(id),
    };
  }

  createMatch({ realtime = true, options: matchOptions, ...options }: CreateMatchOptions = {}): Match {
    if (this.#disposed) throw new PlayerThreeError('forbidden', undefined, 'the host was disposed');
    const bridge = new GameBridge(this.definition, this.#owner.names);
    let match: Match;
    try {
      const created = this.#native.createMatch(bridge.functions, json(options), encodeOptional(matchOptions));
      match = new Match(created, bridge, this.#owner);
    } catch (thrown) {
      return bridge.rethrow(thrown);
    }
    this.#matches.set(match.id, match);
    if (realtime) match.start();
    return match;
  }

  getMatch(id: string): Match | undefined {
    return this.#matches.get(id);
  }

  matches(): Match[] {
    return [...this.#matches.values()];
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
