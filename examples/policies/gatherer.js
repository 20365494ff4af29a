// A Crystal Rush policy that remembers the crystals it has seen and plans by true walking distance.
// It needs no build: PlayerThree runs this file as it is, and calls `init` once and `think` every tick.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {Point & { id: string, load: number, stun: number, goal?: Point }} Unit */
/** @typedef {{ tick: number, units: Unit[], enemies: Unit[], crystals: Point[] }} Observation */
/** @typedef {{ width: number, height: number, home: Point, enemyHome: Point, walls: number[] }} MatchData */

const MAX_LOAD = 3;
const SIGHT_RADIUS = 5;
const LOADED_PACE = 3;
const TICK_LIMIT = 300;
const CHASE_STEPS = 3;
const DETOUR_STEPS = 8;

/** @type {MatchData} */
let map;
/** @type {(Point & { seenAt: number })[]} Midfield cells from which to look for crystals. */
const lookouts = [];
/** @type {Point[]} */
let knownCrystals = [];
/** @type {Map<number, number[]>} Steps to a cell from every other, worked out on first use. */
const stepTables = new Map();

/** @type {(at: Point) => number} */
const cell = (at) => at.y * map.width + at.x;
/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
/** @type {(at: Point) => boolean} */
const isFloor = (at) => at.x >= 0 && at.x < map.width && map.walls[cell(at)] === 0;

/** @param {MatchData} matchData */
function init(matchData) {
  map = matchData;
  for (const x of [8, 15]) for (const y of [2, 9]) lookouts.push({ x, y, seenAt: 0 });
}

/** @param {Observation} obs */
function think(obs) {
  remember(obs);
  const claimed = new Set();
  return obs.units.filter((unit) => unit.stun === 0).map((unit) => command(unit, obs, claimed));
}

/** @param {Observation} obs */
function remember(obs) {
  const isNear = (at, radius) => obs.units.some((unit) => distance(unit, at) <= radius);
  knownCrystals = [...obs.crystals, ...knownCrystals.filter((at) => !isNear(at, SIGHT_RADIUS))];
  for (const lookout of lookouts) if (isNear(lookout, 1)) lookout.seenAt = obs.tick;
}

/** @type {(unit: Unit, obs: Observation, claimed: Set<Point>) => object} */
function command(unit, obs, claimed) {
  const carriers = unit.load > 0 ? [] : obs.enemies.filter((enemy) => enemy.load > 0);
  const victim = carriers.find((enemy) => distance(unit, enemy) <= 1);
  if (victim) {
    log(unit.id, 'robs', victim.id, 'of', victim.load);
    return { kind: 'tag', unit: unit.id, target: victim.id };
  }
  const prey = carriers.find((enemy) => !claimed.has(enemy) && steps(unit, enemy) <= CHASE_STEPS);
  const goal = prey ?? errand(unit, obs.tick, (place) => !claimed.has(place));
  claimed.add(goal);
  return { kind: 'move', unit: unit.id, x: goal.x, y: goal.y };
}

/** @type {(unit: Unit, tick: number, isFree: (place: Point) => boolean) => Point} */
function errand(unit, tick, isFree) {
  if (unit.load === MAX_LOAD) return map.home;
  const stepsVia = (at) => steps(unit, at) + steps(at, map.home);
  // A crystal that cannot be banked before the end is worth nothing.
  const crystals = knownCrystals.filter((at) => isFree(at) && tick + stepsVia(at) * LOADED_PACE < TICK_LIMIT);
  const nearest = (places) => cheapest(places, (at) => steps(unit, at));
  if (unit.load > 0) {
    return nearest(crystals.filter((at) => stepsVia(at) <= steps(unit, map.home) + DETOUR_STEPS)) ?? map.home;
  }
  return nearest(crystals) ?? cheapest(lookouts.filter(isFree), (at) => at.seenAt + 4 * steps(unit, at));
}

/** @type {<T>(items: T[], cost: (item: T) => number) => T | undefined} */
function cheapest(items, cost) {
  return items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);
}

/** @type {(from: Point, to: Point) => number} */
function steps(from, to) {
  if (!stepTables.has(cell(to))) stepTables.set(cell(to), floodFrom(to));
  return stepTables.get(cell(to))[cell(from)];
}

/** @type {(origin: Point) => number[]} */
function floodFrom(origin) {
  const table = map.walls.map(() => Infinity);
  table[cell(origin)] = 0;
  const queue = [origin];
  for (const from of queue) {
    const { x, y } = from;
    for (const to of [{ x: x + 1, y }, { x: x - 1, y }, { x, y: y + 1 }, { x, y: y - 1 }]) {
      if (!isFloor(to) || table[cell(to)] !== Infinity) continue;
      table[cell(to)] = table[cell(from)] + 1;
      queue.push(to);
    }
  }
  return table;
}
