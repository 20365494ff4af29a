// Presents a game's definition, adapter and bots as the plain functions that the addon calls.

import { describe, encode } from './encode.js';
import { failureIn, rethrow } from './errors.js';
import type { BotCommander, GameAdapter, GameDefinition, IntentSource, Seat } from './game-types.js';
import type { Bridge } from './native.js';

/** The manifest's names, by the positions that the addon uses. */
export interface Names {
  teams: readonly string[];
  roles: readonly string[];
  opponents: readonly string[];
  sections: readonly string[];
}

export class GameBridge {
  readonly functions: Bridge;
  /** What the game was created with. */
  setup!: { seed: number; teams: readonly string[]; options: Record<string, unknown> | undefined };
  #lastThrown: { thrown: unknown; text: string } | undefined;

  constructor(definition: GameDefinition, names: Names) {
    let game: GameAdapter;
    const bots = new Map<number, BotCommander>();
    const seat = (team: number, role: number): Seat => ({ team: names.teams[team], role: names.roles[role] });
    const botKey = (team: number, role: number): number => team * names.roles.length + role;

    this.functions = this.#catching({
      create: (seed, positions, options) => {
        const teams = positions.map((team) => names.teams[team]);
        this.setup = { seed, teams, options: options === null ? undefined : JSON.parse(options) };
        game = definition.create({ seed, teams: [...teams], ...(options !== null && { options: JSON.parse(options) }) });
      },
      tick: () => Number(game.tick),
      step: () => void game.step(),
      outcome: (team) => String(game.outcome(names.teams[team])),
      rank: (team) => (game.rank === undefined ? undefined : Number(game.rank(names.teams[team]))),
      observe: (team, role, sinceTick, detail) =>
        encode(game.observe(seat(team, role), sinceTick, detail.map((section) => names.sections[section]))),
      matchData: (team, role) => {
        if (game.matchData === undefined) throw new TypeError('the manifest declares matchData, but the adapter has none');
        return encode(game.matchData(seat(team, role)));
      },
      apply: (team, role, intent, source) => {
        const target = seat(team, role);
        const context = { source: source as IntentSource, ...(source === 'owner' && { ownerRoles: [target.role] }) };
        const result = game.apply(target, JSON.parse(intent), context);
        if (typeof result?.ok !== 'boolean') throw new TypeError('apply must return {ok: true} or {ok: false, code}');
        return result.ok ? undefined : String(result.code);
      },
      view: (team) => encode(game.view(names.teams[team], { snapshot: true })),
      report: (team) => encode(game.report(names.teams[team])),
      setSeatInfo: (team, role, controller, mandate) =>
        void game.setSeatInfo(seat(team, role), { controller: JSON.parse(controller), mandate: JSON.parse(mandate) }),
      createBot: (team, role, level) =>
        void bots.set(botKey(team, role), definition.createBot(seat(team, role), names.opponents[level])),
      initBot: (team, role, matchData) => void bots.get(botKey(team, role))?.init?.(JSON.parse(matchData)),
      thinkBot: (team, role, observation) => encode(bots.get(botKey(team, role))?.think(JSON.parse(observation))),
    });
  }

  /** Throws what the addon threw as the caller should see it: the game's own exception stays as it was. */
  rethrow(thrown: unknown): never {
    const failure = failureIn(thrown);
    const last = this.#lastThrown;
    if (failure?.code === 'game_failed' && last !== undefined && failure.reason.endsWith(last.text)) throw last.thrown;
    return rethrow(thrown);
  }

  // The addon gets a plain error, whatever the game threw.
  #catching(functions: Bridge): Bridge {
    const wrap =
      (call: (...args: unknown[]) => unknown) =>
      (...args: unknown[]): unknown => {
        try {
          return call(...args);
        } catch (thrown) {
          this.#lastThrown = { thrown, text: describe(thrown).toWellFormed() };
          throw new Error(this.#lastThrown.text);
        }
      };
    return Object.fromEntries(Object.entries(functions).map(([name, call]) => [name, wrap(call)])) as unknown as Bridge;
  }
}
