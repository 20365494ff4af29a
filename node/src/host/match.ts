// A running match: its clock and listeners, and a method for each of the core's commands.

import { setImmediate } from 'node:timers/promises';
import { encode, encodeOptional, encodeOwn, snapshotBytes } from '../addon/encode.js';
import { PlayerThreeError } from '../addon/errors.js';
import type { NativeMatch } from '../addon/native.js';
import { Dispatcher } from '../events/dispatcher.js';
import { Listeners, warn } from '../events/listeners.js';
import type { Trace } from '../events/trace.js';
import type { BoundDefinition } from '../game/bindings.js';
import type { Controller, GameMetrics, Mandate, Outcome, ResultRows } from '../game/types.js';
import type { CoreEvent, MatchInfo, MatchTokens, Standings } from '../generated/game-types.js';
import type { Uncounted } from '../library/types.js';
import type { DetailRequest } from '../manifest/types.js';
import { parseInPieces, textOf } from '../protocol/replay-reader.js';
import type * as protocol from '../protocol/types.js';
import { createSeatControl } from '../seat/calls.js';
import type { DeployResult, LobbyStart, PublishResult, Scope, SeatControl } from '../seat/types.js';
import { Timer } from './timer.js';
import { TurnDriver } from './turn-driver.js';
import type * as host from './types.js';

/** A step of many ticks lets the event loop turn this often. */
const LONGEST_RUN_MS = 4;

type EndArguments = [outcomes: Standings['outcomes'], ranks: Standings['ranks']];

/** The library's events name an owner. */
type MatchEvent = Exclude<CoreEvent, { owner: string }>;

/** What a match needs of its host. */
export interface MatchContext {
  readonly definition: BoundDefinition;

  trace(trace: Trace): void;
  forget(id: string): void;
}

export class Match implements host.PlayerThreeMatch {
  readonly id: string;
  readonly seed: number;
  readonly teams: readonly string[];
  readonly alliances: MatchInfo['alliances'];
  readonly options: MatchInfo['options'];
  readonly persistent: boolean;
  readonly tokens: MatchTokens;
  readonly #dispatcher: Dispatcher<NativeMatch, MatchEvent>;
  readonly #context: MatchContext;
  /** What steps the match when the game does not. */
  readonly #driver: Timer | TurnDriver;
  readonly #tickListeners = new Listeners<[number]>();
  readonly #endListeners = new Listeners<EndArguments>();
  readonly #saidListeners = new Listeners<[string, host.Said]>();
  readonly #statusListeners = new Listeners<[string, string]>();
  readonly #viewListeners = new Listeners<[string, number]>();
  /** Settles when the last queued step has ended. Steps run one after another. */
  #steps: Promise<unknown> = Promise.resolve();
  /** Wakes a first step that waits for saved policies. */
  #onPoll: (() => void) | undefined;
  #hasStepped = false;
  #hasWarned = false;
  #tick: number;
  #over = false;
  #halted = false;

  constructor(match: NativeMatch, context: MatchContext, realtime: boolean) {
    this.#context = context;
    const step = (): Promise<boolean> => this.#stepOnClock();
    const turns = context.definition.hasTurns
      ? new TurnDriver(() => match.canTick(), step)
      : undefined;
    // The timer also runs while the match is held or paused. Its steps then fail with `paused`.
    this.#driver = turns ?? new Timer(1000 / context.definition.manifest.tickRate, step);
    this.#dispatcher = new Dispatcher(
      match,
      context.definition,
      (event) => this.#handleEvent(event),
      () => this.poll(),
      turns && (() => turns.wake()),
    );
    const info = JSON.parse(match.command('info', encode({})) as string) as MatchInfo & {
      tokens: MatchTokens;
    };
    this.id = info.id;
    this.seed = info.seed;
    this.#tick = info.tick;
    this.teams = info.teams;
    this.alliances = info.alliances;
    this.options = info.options;
    this.persistent = info.persistent;
    this.tokens = info.tokens;
    this.#dispatcher.watchDeadline();
    if (realtime) this.#driver.start();
  }

  get tick(): number {
    return this.#tick;
  }

  get over(): boolean {
    return this.#over;
  }

  get sameOwnerOpposed(): boolean {
    return this.#command<{ sameOwnerOpposed: boolean }>('info').sameOwnerOpposed;
  }

  get uncounted(): Uncounted[] {
    return this.#command<{ uncounted: Uncounted[] }>('info').uncounted;
  }

  async step(ticks: number = 1): Promise<void> {
    if (!(ticks >= 0 && (Number.isInteger(ticks) || ticks === Infinity))) {
      throw new PlayerThreeError('invalid', undefined, 'step takes a whole number of ticks');
    }
    await this.#queueSteps(ticks, false);
  }

  /** Says whether it went well. The core traces a step that fails, and halts the match if they keep failing. */
  async #stepOnClock(): Promise<boolean> {
    try {
      await this.#queueSteps(1, true);
      return true;
    } catch (error) {
      if (error instanceof PlayerThreeError && error.code === 'paused') return true;
      // The trace has only the error's text, so the first error is also shown with its stack.
      if (!this.#hasWarned) warn(error);
      this.#hasWarned = true;
      this.#halted = this.#dispatcher.disposed || this.#command<{ halted: boolean }>('info').halted;
      if (this.#halted) this.stop();
      return false;
    }
  }

  async #queueSteps(ticks: number, isOnClock: boolean): Promise<void> {
    // Throws now if a callback of the game is calling, or the match is disposed.
    this.#context.definition.call(() => this.#dispatcher.native.tick());
    const played = this.#steps.then(() => this.#play(ticks, isOnClock));
    this.#steps = played.catch(() => this.#dispatcher.watchDeadline());
    await played;
  }

  async #play(ticks: number, isOnClock: boolean): Promise<void> {
    const dispatcher = this.#dispatcher;
    while (!this.#hasStepped && !dispatcher.disposed && dispatcher.native.isLoading()) {
      await new Promise<void>((resolve) => {
        this.#onPoll = resolve;
      });
    }
    const { hasTurns } = this.#context.definition;
    let yieldAt = performance.now() + LONGEST_RUN_MS;
    for (let left = ticks; left > 0 && !this.#over && !this.#halted;) {
      let ready = dispatcher.call((match) => match.beginStep(isOnClock));
      this.#hasStepped = true;
      while (!ready && !dispatcher.disposed) {
        await this.#stepProgress();
        ready = !dispatcher.disposed && dispatcher.native.stepIsReady();
      }
      if (dispatcher.disposed) return;
      this.#finishStep(left > 1);
      if (hasTurns) {
        dispatcher.watchDeadline();
        if (!dispatcher.native.canTick()) return;
      }
      if (!hasTurns || !dispatcher.native.stepGoesOn()) left--;
      if (left > 0 && performance.now() > yieldAt) {
        await setImmediate();
        yieldAt = performance.now() + LONGEST_RUN_MS;
      }
    }
  }

  /** Resolves when a policy has finished, or the round's deadline has come. */
  #stepProgress(): Promise<void> {
    const progress = this.#dispatcher.native.stepProgress();
    const timeLeft = this.#dispatcher.native.stepTimeLeft();
    if (timeLeft === null) return progress;
    // A timer cannot wait for less than a millisecond.
    if (timeLeft < 1) return Promise.race([progress, setImmediate()]);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, timeLeft);
      void progress.then(() => resolve(clearTimeout(timer)));
    });
  }

  #finishStep(anotherFollows: boolean): void {
    const before = this.#tick;
    try {
      this.#dispatcher.call((match) => {
        // The tick is set in here so that the step's listeners see the new one.
        this.#tick = match.finishStep(anotherFollows);
      });
    } catch (error) {
      // The game may have stepped before one of its hooks threw.
      if (!this.#dispatcher.disposed) this.#tick = this.#dispatcher.native.tick();
      throw error;
    } finally {
      if (this.#tick !== before) this.#tickListeners.emit(this.#tick);
      if (!this.#dispatcher.disposed) this.#dispatcher.call((match) => match.resolveWaits());
    }
  }

  start(): void {
    this.skipReadyCheck();
    if (!this.#over && !this.#halted) this.#driver.start();
  }

  stop(): void {
    this.#driver.stop();
  }

  async halt(): Promise<void> {
    this.#command('halt');
    this.#halted = true;
    this.stop();
    await this.#steps;
  }

  dispose(): void {
    const events = this.#context.definition.call(() => this.#dispatcher.native.dispose());
    this.#dispatcher.disposed = true;
    this.#halted = true;
    this.#dispatcher.watchDeadline();
    this.stop();
    this.#onPoll?.();
    this.#dispatcher.dispatch(events);
    this.#context.forget(this.id);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /**
   * The host calls this when the clock has moved, or another thread has queued work for the match.
   */
  poll(): void {
    if (this.#dispatcher.disposed) return;
    this.#dispatcher.call((match) => match.poll());
    this.#dispatcher.watchDeadline();
    this.#onPoll?.();
  }

  /** The host calls this once it has found that this match minted `token`. */
  authenticate(token: string): protocol.Principal | undefined {
    return (
      this.#dispatcher.callJson<protocol.Principal | null>((match) => match.authenticate(token)) ??
      undefined
    );
  }

  /** Without a principal, the game calls as the seat's owner. */
  controlFor(principal: protocol.Principal | undefined, team: string, role: string): SeatControl {
    const caller = encodeOwn({ team, role, principal });
    return createSeatControl((method, args) =>
      this.#dispatcher.callAsync((match) => match.call(caller, method, encodeOptional(args))),
    );
  }

  seat(team: string, role: string): SeatControl {
    // A seat that does not exist is refused here, not at its first use.
    this.status(team, role);
    return this.controlFor(undefined, team, role);
  }

  handleMessage(
    principal: protocol.Principal,
    message: unknown,
    push: (message: protocol.ObservationMessage) => void = () => {},
  ): Promise<protocol.ResultMessage> {
    return this.#dispatcher.callAsync(
      (match) => match.handleMessage(encodeOwn(principal), encode(message)),
      (result) => {
        if (!result.ok || (message as protocol.ClientMessage).op !== 'stream') return;
        const { stream } = result.data as { stream?: number };
        if (stream !== undefined) this.#dispatcher.listenToStream(stream, push);
      },
    );
  }

  stream(
    team: string,
    role: string,
    everyTicks: number,
    listener: (observation: unknown) => void,
    detail?: DetailRequest,
  ): () => void {
    const { stream } = this.#command<{ stream: number }>('stream', {
      team,
      role,
      everyTicks,
      detail,
    });
    this.#dispatcher.listenToStream(stream, listener);
    return this.#unsubscriber(() => this.#command('endStream', { stream }));
  }

  onView(team: string, listener: (version: number) => void): () => void {
    this.#command('subscribeView', { team });
    const remove = this.#viewListeners.add((changed, version) => {
      if (changed === team) listener(version);
    });
    return this.#unsubscriber(() => {
      remove();
      this.#command('unsubscribeView', { team });
    });
  }

  onTick(listener: (tick: number) => void): () => void {
    return this.#tickListeners.add(listener);
  }

  onEnd(listener: (...args: EndArguments) => void): () => void {
    return this.#endListeners.add(listener);
  }

  onSaid(listener: (team: string, said: host.Said) => void): () => void {
    return this.#saidListeners.add(listener);
  }

  onStatus(listener: (team: string, role: string) => void): () => void {
    return this.#statusListeners.add(listener);
  }

  replayText(): AsyncIterable<string> {
    return textOf(this.#dispatcher.call((match) => match.replayReader()));
  }

  async replayAsync(): Promise<protocol.Replay> {
    return parseInPieces(this.#dispatcher.call((match) => match.replayReader()));
  }

  save(): Uint8Array {
    return this.#dispatcher.call((match) => match.save());
  }

  snapshotPolicies(): Uint8Array {
    return this.#dispatcher.call((match) => match.snapshotPolicies());
  }

  restorePolicies(snapshot: Uint8Array): void {
    this.#dispatcher.call((match) => {
      match.restorePolicies(snapshotBytes(snapshot));
      this.#tick = match.tick();
    });
  }

  checkpoint(tick?: number): host.ReplayPosition {
    return this.#dispatcher.call((match) => match.checkpoint(tick)) as host.ReplayPosition;
  }

  resolveApproval(
    team: string,
    role: string,
    id: string,
    approve: boolean,
  ): Promise<DeployResult | PublishResult | null> {
    return this.#dispatcher.callAsync((match) =>
      match.command('resolveApproval', encode({ team, role, id, approve })),
    );
  }

  readonly outcome = (team: string): Outcome => this.#command('outcome', { team });
  readonly rank = (team: string): number | null => this.#command('rank', { team });
  readonly view = (team: string): unknown => this.#command('view', { team });
  readonly report = (team: string): unknown => this.#command('report', { team });
  readonly debugView = (): unknown => this.#command('debugView');
  readonly seats = (): host.SeatRow[] => this.#command('seats');
  readonly status = (team: string, role: string): host.SeatStatus =>
    this.#command('status', { team, role });
  readonly paused = (): host.Paused | null => this.#command('paused');
  readonly toMove = (): host.SeatToMove[] => this.#command('toMove');
  readonly setRoundDeadline = (ms: number | null): void =>
    void this.#command('setRoundDeadline', { ms: ms ?? undefined });
  readonly readiness = (): host.Readiness[] => this.#command('readiness');
  readonly replay = (): protocol.Replay => this.#command('replay');
  readonly metrics = (): GameMetrics => this.#command('metrics');
  readonly metricRows = (): Partial<ResultRows> => this.#command('metricRows');
  readonly holdStart = (): void => void this.#command('holdStart');
  readonly readyCheck = (seconds?: number): host.ReadyCheck | null =>
    this.#command('readyCheck', { seconds });
  readonly skipReadyCheck = (): void => void this.#command('start');
  readonly setLobbyStart = (start: LobbyStart): void => void this.#command('setLobbyStart', start);
  readonly end = (result: host.EndSpec): void => void this.#command('end', { result });
  readonly forfeit = (team: string): void => void this.#command('forfeit', { team });
  readonly assign = (assignment: host.Assignment): void => void this.#command('assign', assignment);
  readonly setController = (
    team: string,
    role: string,
    controller: Controller,
    options?: { poolPolicy?: string },
  ): void => void this.#command('setController', { team, role, controller, ...options });
  readonly setMandate = (team: string, role: string, mandate: Mandate): void =>
    void this.#command('setMandate', { team, role, mandate });
  readonly setScopes = (team: string, role: string, scopes: readonly Scope[]): void =>
    void this.#command('setScopes', { team, role, scopes });
  readonly setHumanReady = (team: string, role: string, flag: boolean): void =>
    void this.#command('setHumanReady', { team, role, flag });
  readonly humanJoined = (team: string, role: string, flag: boolean): void =>
    void this.#command('humanJoined', { team, role, flag });
  readonly tell = (
    team: string,
    roles: readonly string[] | 'all',
    text: string,
    ping?: unknown,
  ): void => void this.#command('tell', { team, roles, text, ping });
  readonly viewMessages = (team: string, after?: number): protocol.ViewMessage[] =>
    this.#command('viewMessages', { team, after });
  readonly observerFrames = (
    grant: protocol.ObserverGrant,
    after?: number,
  ): protocol.ObserverFrame[] => this.#command('observerFrames', { grant, after });
  readonly mintSeatToken = (team: string, role: string): string =>
    this.#command('mintSeatToken', { team, role });
  readonly mintHumanToken = (
    team: string,
    role: string,
    options?: { ttlSeconds?: number },
  ): string => this.#command('mintHumanToken', { team, role, ...options });
  readonly mintObserverToken = (
    grant: protocol.ObserverGrant,
    options: { owner: string; ttlSeconds?: number },
  ): string => this.#command('mintObserverToken', { grant, ...options });
  readonly revokeSeat = (team: string, role: string): void =>
    void this.#command('revokeSeat', { team, role });
  readonly revokeToken = (token: string): boolean => this.#command('revokeToken', { token });

  #command<T>(name: string, args: object = {}): T {
    return this.#dispatcher.callJson((match) => match.command(name, encode(args)));
  }

  /** An unsubscribe function, which does nothing the second time or once the match is disposed. */
  #unsubscriber(undo: () => void): () => void {
    let done = false;
    return () => {
      if (!done && !this.#dispatcher.disposed) undo();
      done = true;
    };
  }

  #handleEvent(event: MatchEvent): void {
    switch (event.event) {
      case 'trace':
        return this.#context.trace({ ...event.trace, match: this.id });
      case 'view':
        return this.#viewListeners.emit(event.team, event.version);
      case 'said':
        return this.#saidListeners.emit(event.team, event.said);
      case 'status':
        return this.#statusListeners.emit(event.team, event.role);
      case 'end':
        this.#over = true;
        this.stop();
        return this.#endListeners.emit(event.outcomes, event.ranks);
    }
  }
}
