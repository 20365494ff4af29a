// A running match: turns the addon's polling into promises, and its events into listener calls.

import { Buffer } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { GameBridge, Names } from './bridge.js';
import { encode } from './encode.js';
import { failureIn, PlayerThreeError, toError, type Failure } from './errors.js';
import type { Controller, FinalOutcome, Outcome } from './game-types.js';
import type {
  Ack,
  DeployResult,
  PlayerThreeMatch,
  PolicyArtifact,
  PolicyStats,
  PolicyStatus,
  SeatControl,
  SeatRow,
  Trace,
} from './host-types.js';
import { Listeners } from './listeners.js';
import { json, type NativeMatch } from './native.js';
import type { PolicyErrorCode } from './policy.js';
import { Timer } from './timer.js';

type DeployEnd = { deployed: { version: number; probe: PolicyStats } } | { failure: Failure };
type NativeEvent = { trace: object; message: string; warn: boolean } | ({ deploy: number } & DeployEnd) | { ended: true };
type EndArguments = [outcomes: Record<string, FinalOutcome>, ranks: Record<string, number>];

/** What a match needs of its host. */
export interface Owner {
  readonly names: Names;
  readonly tickRate: number;
  trace(trace: Trace, isNewGameFault: boolean): void;
  forget(id: string): void;
}

export class Match implements PlayerThreeMatch {
  readonly id: string = randomUUID();
  readonly seed: number;
  readonly teams: readonly string[];
  readonly options: Record<string, unknown> | undefined;
  readonly #native: NativeMatch;
  readonly #bridge: GameBridge;
  readonly #owner: Owner;
  readonly #timer: Timer;
  readonly #tickListeners = new Listeners<[number]>();
  readonly #endListeners = new Listeners<EndArguments>();
  readonly #endedDeploys = new Map<number, DeployEnd>();
  #steps: Promise<unknown> = Promise.resolve();
  #tick: number;
  #over = false;
  #disposed = false;

  constructor(match: NativeMatch, bridge: GameBridge, owner: Owner) {
    ({ seed: this.seed, teams: this.teams, options: this.options } = bridge.setup);
    this.#native = match;
    this.#bridge = bridge;
    this.#owner = owner;
    this.#timer = new Timer(1000 / owner.tickRate, () => this.step());
    this.#tick = match.tick();
  }

  get tick(): number {
    return this.#tick;
  }

  get over(): boolean {
    return this.#over;
  }

  async step(ticks: number = 1): Promise<void> {
    if (!(ticks >= 0 && (Number.isInteger(ticks) || ticks === Infinity))) {
      throw new PlayerThreeError('invalid', undefined, 'step takes a whole number of ticks');
    }
    // Throws now if a callback of the game is calling, or the match is disposed.
    this.#call((match) => match.tick());
    const played = this.#steps.then(() => this.#play(ticks));
    this.#steps = played.catch(() => {});
    await played;
  }

  async #play(ticks: number): Promise<void> {
    for (let played = 0; played < ticks && !this.#over && !this.#disposed; played++) {
      let ready = this.#call((match) => match.beginStep());
      while (!ready && !this.#disposed) {
        await this.#native.stepProgress();
        ready = !this.#disposed && this.#native.stepIsReady();
      }
      if (this.#disposed) return;
      this.#call((match) => (this.#tick = match.finishStep()));
      this.#tickListeners.emit(this.#tick);
    }
  }

  start(): void {
    this.#call((match) => match.tick());
    if (!this.#over) this.#timer.start();
  }

  stop(): void {
    this.#timer.stop();
  }

  outcome(team: string): Outcome {
    return JSON.parse(this.#call((match) => match.outcome(team))) as Outcome;
  }

  rank(team: string): number | null {
    return this.#call((match) => match.rank(team));
  }

  view(team: string): unknown {
    return JSON.parse(this.#call((match) => match.view(team)));
  }

  report(team: string): unknown {
    return JSON.parse(this.#call((match) => match.report(team)) ?? 'null');
  }

  seats(): SeatRow[] {
    return (JSON.parse(this.#call((match) => match.seats())) as object[]).map((row) => this.#named(row) as SeatRow);
  }

  seat(team: string, role: string): SeatControl {
    const status = (): PolicyStatus | null => JSON.parse(this.#call((match) => match.policyStatus(team, role)));
    // A seat that does not exist is refused here, not at its first use.
    status();
    return {
      act: async (intents): Promise<Ack[]> => JSON.parse(this.#call((match) => match.act(team, role, encode(intents)))),
      policyDeploy: (artifact) => this.#deploy(team, role, artifact),
      policyStatus: async () => status(),
    };
  }

  async #deploy(team: string, role: string, artifact: PolicyArtifact): Promise<DeployResult> {
    let id: number;
    try {
      id = this.#native.startDeploy(team, role, encode(withTextCode(artifact)));
    } catch (thrown) {
      return deployResult({ failure: failureIn(thrown) ?? this.#bridge.rethrow(thrown) });
    }
    for (;;) {
      this.#call((match) => match.poll());
      const end = this.#endedDeploys.get(id);
      if (end !== undefined) {
        this.#endedDeploys.delete(id);
        return deployResult(end);
      }
      await this.#call((match) => match.deployProgress(team, role));
    }
  }

  setController(team: string, role: string, controller: Controller): void {
    this.#call((match) => match.setController(team, role, json(controller)));
  }

  onTick(listener: (tick: number) => void): () => void {
    return this.#tickListeners.add(listener);
  }

  onEnd(listener: (...args: EndArguments) => void): () => void {
    return this.#endListeners.add(listener);
  }

  dispose(): void {
    this.#call((match) => match.dispose());
    this.#disposed = true;
    this.#timer.stop();
    this.#owner.forget(this.id);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** Calls the addon, and then the listeners, with the match unlocked. */
  #call<T>(call: (match: NativeMatch) => T): T {
    try {
      return call(this.#native);
    } catch (thrown) {
      return this.#bridge.rethrow(thrown);
    } finally {
      const events = this.#native.takeEvents();
      if (events !== null) for (const event of JSON.parse(events) as NativeEvent[]) this.#dispatch(event);
    }
  }

  #dispatch(event: NativeEvent): void {
    if ('trace' in event) {
      this.#owner.trace({ ...this.#named(event.trace), match: this.id, message: event.message } as Trace, event.warn);
    } else if ('deploy' in event) {
      this.#endedDeploys.set(event.deploy, event);
    } else if (!this.#disposed) {
      this.#over = true;
      this.#timer.stop();
      const byTeam = <T>(read: (team: string) => unknown): Record<string, T> =>
        Object.fromEntries(this.teams.map((team) => [team, read(team) as T]));
      this.#endListeners.emit(byTeam((team) => this.outcome(team)), byTeam((team) => this.rank(team)));
    }
  }

  /** Puts names in place of a record's team and role positions. */
  #named(record: { team?: number; role?: number }): object {
    const { team, role } = record;
    if (team === undefined || role === undefined) return record;
    return { ...record, team: this.#owner.names.teams[team], role: this.#owner.names.roles[role] };
  }
}

function withTextCode(artifact: PolicyArtifact): PolicyArtifact {
  if (!(artifact?.code instanceof Uint8Array)) return artifact;
  const bytes = Buffer.from(artifact.code.buffer, artifact.code.byteOffset, artifact.code.length);
  return { ...artifact, code: bytes.toString(artifact.runtime === 'wasm' ? 'base64' : 'utf8') };
}

function deployResult(end: DeployEnd): DeployResult {
  if ('deployed' in end) return { ok: true, ...end.deployed };
  if (!end.failure.ofPolicy) throw toError(end.failure);
  return { ok: false, error: { code: end.failure.code as PolicyErrorCode, message: end.failure.reason } };
}
