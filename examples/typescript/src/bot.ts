// The built-in bot. The rookie fetches one crystal at a time; the veteran fills its hands and
// steals.
// examples/c/rules.c has the same bot.

import type {
  BotCommander,
  IntentOf,
  MatchDataOf,
  ObservationOf,
  OpponentOf,
} from 'playerthree/manifest';
import type { Manifest } from './manifest.js';
import {
  HEIGHT,
  MAX_LOAD,
  SIGHT_RADIUS,
  TAG_REACH,
  WIDTH,
  cell,
  distance,
  mirror,
  type Point,
} from './rules.js';

type Observation = ObservationOf<Manifest>;
type Intent = IntentOf<Manifest>;
type MatchData = MatchDataOf<Manifest>;

const CHASE_RADIUS = 3;
const ANYWHERE = WIDTH + HEIGHT;

function nearest<T extends Point>(from: Point, candidates: T[], radius: number): T | undefined {
  return candidates
    .filter((candidate) => distance(from, candidate) <= radius)
    .sort((a, b) => distance(from, a) - distance(from, b))[0];
}

// The clock stands in for random numbers, which keeps the bot free of state.
function scoutingSpot(map: MatchData, tick: number, slot: number): Point {
  const spot = { x: 6 + ((tick * 5 + slot * 7) % 12), y: 1 + slot * 4 + (tick % 2) };
  if (map.walls[cell(spot)] === 1) spot.x++;
  return map.home.x < map.enemyHome.x ? spot : mirror(spot);
}

function decide(map: MatchData, obs: Observation, isVeteran: boolean): Intent[] {
  const carriers = isVeteran ? obs.enemies.filter((enemy) => enemy.load > 0) : [];
  const capacity = isVeteran ? MAX_LOAD : 1;
  let unclaimed = obs.crystals;

  return obs.units.flatMap((unit, slot): Intent[] => {
    const moveTo = ({ x, y }: Point): Intent[] => [{ kind: 'move', unit: unit.id, x, y }];
    if (unit.stun > 0) return [];
    if (unit.load >= capacity) return moveTo(map.home);

    const prey = unit.load === 0 ? nearest(unit, carriers, CHASE_RADIUS) : undefined;
    if (prey && distance(unit, prey) <= TAG_REACH)
      return [{ kind: 'tag', unit: unit.id, target: prey.id }];
    if (prey) return moveTo(prey);

    const crystal = nearest(unit, unclaimed, unit.load > 0 ? SIGHT_RADIUS : ANYWHERE);
    unclaimed = unclaimed.filter((other) => other !== crystal);
    if (crystal) return moveTo(crystal);
    if (unit.goal) return [];
    return moveTo(unit.load > 0 ? map.home : scoutingSpot(map, obs.tick, slot));
  });
}

export function createBot(level: OpponentOf<Manifest>): BotCommander<Manifest> {
  let map: MatchData | null = null;
  return {
    init(matchData) {
      map = matchData;
    },
    think: (obs) => (map ? decide(map, obs, level === 'veteran') : []),
  };
}
