// Connects the rules to PlayerThree: state goes out as observations, and intents come in as orders.

import type * as p3 from 'playerthree/manifest';
import { createBot } from './bot.js';
import { manifest, type Manifest } from './manifest.js';
import * as rules from './rules.js';

type Seat = p3.Seat<Manifest>;
type View = p3.ViewOf<Manifest>;

const unitNumber = (id: `u_${number}`): number => Number(id.slice('u_'.length));

function describeUnit({ id, at, load, stun }: rules.Unit): View['enemies'][number] {
  return { id: `u_${id}`, x: at.x, y: at.y, load, stun };
}

function toOrder(intent: p3.IntentOf<Manifest>): rules.Order {
  const unit = unitNumber(intent.unit);
  return intent.kind === 'move'
    ? { kind: 'move', unit, to: { x: intent.x, y: intent.y } }
    : { kind: 'tag', unit, target: unitNumber(intent.target) };
}

/**
 * Members are written in schema order, because the example wasm policies read them in that order.
 */
export class CrystalRush implements p3.GameAdapter<Manifest> {
  readonly manifest: Manifest = manifest;

  constructor(readonly game: rules.Game) {}

  get tick(): number {
    return this.game.tick;
  }

  step(): void {
    rules.step(this.game);
  }

  apply({ team }: Seat, intent: p3.IntentOf<Manifest>): p3.ApplyResult<Manifest> {
    const code = rules.applyOrder(this.game, team, toOrder(intent));
    return code === undefined ? { ok: true } : { ok: false, code };
  }

  matchData({ team }: Seat): p3.MatchDataOf<Manifest> {
    return {
      width: rules.WIDTH,
      height: rules.HEIGHT,
      home: rules.HOMES[team],
      enemyHome: rules.HOMES[rules.opponent(team)],
      walls: this.game.walls,
    };
  }

  observe(seat: Seat, sinceTick: number): p3.ObservationOf<Manifest> {
    return { ...this.view(seat.team), events: this.events(seat, sinceTick) };
  }

  events(_seat: Seat, sinceTick: number): p3.EventOf<Manifest>[] {
    return this.game.events.filter((event) => event.tick > sinceTick);
  }

  view(team: rules.Team): View {
    const { units, enemies, crystals } = rules.sight(this.game, team);
    return {
      tick: this.tick,
      ...this.scores(team),
      units: units.map((unit) => ({
        ...describeUnit(unit),
        ...(unit.goal && { goal: unit.goal }),
      })),
      enemies: enemies.map(describeUnit),
      crystals,
    };
  }

  outcome(team: rules.Team): p3.Outcome {
    return rules.outcome(this.game, team);
  }

  report(team: rules.Team): p3.ReportOf<Manifest> {
    return { ...this.scores(team), stolen: this.game.stolen[team] };
  }

  // The rules are the same whoever controls a seat.
  setSeatInfo(): void {}

  private scores(team: rules.Team): { score: number; enemyScore: number } {
    return { score: this.game.score[team], enemyScore: this.game.score[rules.opponent(team)] };
  }
}

export const definition = {
  manifest,
  create({ seed, teams }): CrystalRush {
    if (teams.length !== rules.TEAMS.length) throw new Error('Crystal Rush needs both teams');
    return new CrystalRush(rules.createGame(seed));
  },
  createBot: (_seat, level) => createBot(level),
} satisfies p3.GameDefinition<Manifest>;
