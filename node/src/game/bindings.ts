// Wraps a game's definition, and each game made from it, in the one callback that the addon calls.

import { describe, encode } from '../addon/encode.js';
import { failureIn, rethrow, translated } from '../addon/errors.js';
import { native, type GameCallback, type NativeHost } from '../addon/native.js';
import { HOOKS } from '../generated/addon-constants.js';
import { compiled } from '../manifest/compiled.js';
import { completeManifest } from '../manifest/complete.js';
import type { AnyManifest } from '../manifest/types.js';
import { compiledSchema } from '../schema/compiled.js';
import type {
  BotCommander,
  GameAdapter,
  GameDefinition,
  GameMetricRecorder,
  IntentSource,
  Seat,
} from './types.js';

/**
 * One hook of a game. What `number` and `data` mean depends on the hook: see `native/src/game.rs`.
 */
type Hook = (seat: Seat, number: number, data: any) => unknown;

const adapters = new WeakMap<GameCallback, GameAdapter>();

/** The game behind a callback that the addon has handed back. */
export const adapterOf = (callback: GameCallback): GameAdapter => adapters.get(callback)!;

function required<Member>(member: Member | undefined, name: string): Member {
  if (member === undefined) throw new TypeError(`the adapter has no ${name}`);
  return member;
}

/** A game's definition, together with the addon's host for it. */
export class BoundDefinition {
  readonly host: NativeHost;
  /** The definition's callback, whose only hook is `spawn`. */
  readonly callback: GameCallback;
  /** The definition's, with its defaults. */
  readonly manifest: AnyManifest;
  readonly hasTurns: boolean;
  readonly #definition: GameDefinition;
  /** The manifest's names, by the positions that the addon uses. */
  readonly #names: Record<'teams' | 'roles' | 'opponents' | 'sections', readonly string[]>;
  /** The addon passes on only the text of an exception, so `call` takes the original from here. */
  #lastThrown: { thrown: unknown; text: string } | undefined;

  constructor(definition: GameDefinition, hostOptions: object) {
    const { botOptions } = definition;
    const manifest = completeManifest(definition.manifest);
    const checked = compiled(manifest);
    this.manifest = manifest;
    const botSchema = botOptions === undefined ? undefined : compiledSchema(botOptions).checker;
    this.host = translated(() => new native.Host(checked, encode(hostOptions), botSchema));
    this.#definition = definition;
    this.hasTurns = manifest.control.turns !== undefined;
    this.#names = {
      teams: [...manifest.teams.values],
      roles: [...manifest.roles.values],
      opponents: [...manifest.opponents.values],
      sections: checked.observationSections(),
    };
    this.callback = this.#callbackFor({ spawn: this.#spawn });
  }

  /**
   * Calls the addon. It rethrows the game's exceptions, and throws others as `PlayerThreeError`s.
   */
  call<T>(call: () => T): T {
    try {
      return call();
    } catch (thrown) {
      const failure = failureIn(thrown);
      const last = this.#lastThrown;
      if (
        failure?.code === 'game_failed' &&
        last !== undefined &&
        failure.reason.endsWith(last.text)
      )
        throw last.thrown;
      return rethrow(thrown);
    }
  }

  readonly #spawn: Hook = (_seat, _number, setup) => {
    if (typeof this.#definition.create !== 'function')
      throw new TypeError('the definition has no create');
    return this.bindGame(this.#definition.create(setup));
  };

  #callbackFor(byName: Partial<Record<(typeof HOOKS)[number], Hook>>): GameCallback {
    const { teams, roles } = this.#names;
    const hooks = HOOKS.map((name) => byName[name]);
    return (hook, team, role, number, json) => {
      try {
        const data: unknown = typeof json === 'string' ? JSON.parse(json) : undefined;
        return hooks[hook]!({ team: teams[team], role: roles[role] }, number, data);
      } catch (thrown) {
        // The addon gets a plain error, whatever the game threw.
        this.#lastThrown = { thrown, text: describe(thrown).toWellFormed() };
        throw new Error(this.#lastThrown.text);
      }
    };
  }

  bindGame(game: GameAdapter): GameCallback {
    const definition = this.#definition;
    const { roles, opponents, sections } = this.#names;
    const bots = new Map<string, BotCommander | undefined>();
    const botKey = ({ team, role }: Seat): string => `${team} ${role}`;
    let recorder: GameMetricRecorder | undefined;
    if (this.hasTurns) required(game.toMove, 'toMove');

    const callback = this.#callbackFor({
      tick: () => Number(game.tick),
      step: () => void game.step(),
      outcome: ({ team }) => String(game.outcome(team)),
      rank: ({ team }) => (game.rank === undefined ? undefined : Number(game.rank(team))),
      observe: (seat, sinceTick, detail: number[] = []) => {
        const names = detail.map((section) => sections[section]);
        return encode(game.observe(seat, sinceTick, names));
      },
      events: (seat, sinceTick) =>
        encode(required(game.events, 'events').call(game, seat, sinceTick)),
      matchData: (seat) => encode(required(game.matchData, 'matchData').call(game, seat)),
      apply: (seat, _, [intent, source, ownerRoles]: [never, IntentSource, number[]]) => {
        const context =
          source === 'owner'
            ? { source, ownerRoles: ownerRoles.map((role) => roles[role]) }
            : { source };
        const result = game.apply(seat, intent, context);
        if (typeof result?.ok !== 'boolean')
          throw new TypeError('apply must return {ok: true} or {ok: false, code}');
        return result.ok ? undefined : String(result.code);
      },
      view: ({ team }, snapshot) =>
        encode(required(game.view, 'view').call(game, team, { snapshot: snapshot === 1 })),
      report: ({ team }) => encode(required(game.report, 'report').call(game, team)),
      setSeatInfo: (seat, _, info) => void game.setSeatInfo?.(seat, info),
      toMove: () => encode(required(game.toMove, 'toMove').call(game)),
      defaultMove: (seat) => encode([game.defaultMove?.(seat) ?? []].flat()),
      end: (_seat, _, { outcomes, ranks }) => void game.end?.(outcomes, ranks),
      canForfeit: () => game.forfeit !== undefined,
      forfeit: ({ team }) => void required(game.forfeit, 'forfeit').call(game, team),
      observerView: () => encode(required(game.observerView, 'observerView').call(game)),
      debugView: () => encode(game.debugView?.() ?? null),
      signalLimits: (_seat, _, declared) =>
        encode(game.signalLimits === undefined ? declared : game.signalLimits()),
      clone: () => this.bindGame(required(game.clone, 'clone').call(game)),
      spawn: this.#spawn,

      createBot: (seat, level, options) =>
        void bots.set(botKey(seat), definition.createBot?.(seat, opponents[level], options)),
      initBot: (seat, _, matchData) => void bots.get(botKey(seat))?.init?.(matchData),
      thinkBot: (seat, _, observation) =>
        encode(
          definition.createBot === undefined ? [] : bots.get(botKey(seat))?.think(observation),
        ),

      saveBot: (seat) => encode(bots.get(botKey(seat))?.save?.() ?? null),
      restoreBot: (seat, _, state) => void bots.get(botKey(seat))?.restore?.(state),

      startMetrics: (_seat, _, options) => {
        recorder = definition.metrics?.(game, options);
        return recorder !== undefined;
      },
      collectMetrics: () => void recorder?.collect(),
      recordIntent: (seat, _, row) => void recorder?.intent?.({ ...seat, ...row }),
      finishMetrics: () => encode(recorder?.finish()),
      metricRows: (_seat, _, matchId) => encode(recorder?.rows?.(matchId) ?? {}),
    });
    adapters.set(callback, game);
    return callback;
  }
}
