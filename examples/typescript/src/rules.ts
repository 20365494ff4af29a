// The rules of Crystal Rush, which know nothing of PlayerThree.
// examples/c/rules.c has the same rules: a change to one needs the same change to the other.

export const WIDTH = 24;
export const HEIGHT = 12;
export const TEAM_SIZE = 3;
export const CRYSTALS = 8;
export const MAX_LOAD = 3;
export const SIGHT_RADIUS = 5;
export const TAG_REACH = 1;
export const STUN_TICKS = 20;
export const EMPTY_PACE = 2;
export const LOADED_PACE = 3;
export const REGROW_TICKS = 15;
export const WINNING_SCORE = 20;
export const TICK_LIMIT = 300;
export const EVENTS_KEPT = 16;

export const TEAMS = ['red', 'blue'] as const;
export const ERRORS = [
  'not_your_unit',
  'stunned',
  'blocked',
  'hands_full',
  'out_of_reach',
  'no_loot',
] as const;
export const EVENT_KINDS = ['banked', 'stole'] as const;

export type Team = (typeof TEAMS)[number];
export type OrderError = (typeof ERRORS)[number];
export type Point = { readonly x: number; readonly y: number };
export type Order =
  | { kind: 'move'; unit: number; to: Point }
  | { kind: 'tag'; unit: number; target: number };
export type GameEvent = {
  tick: number;
  kind: (typeof EVENT_KINDS)[number];
  team: Team;
  crystals: number;
};

export interface Unit {
  readonly id: number;
  readonly team: Team;
  at: Point;
  load: number;
  /** Ticks until it can act again. */
  stun: number;
  /** Ticks until its next step. */
  rest: number;
  goal?: Point;
  /** The unit it tags at the next step. */
  target?: number;
}

export interface Game {
  tick: number;
  random: number;
  /** 1 for a wall, row by row. */
  readonly walls: number[];
  readonly units: Unit[];
  /** A crystal is on the board while `regrow` is 0. */
  readonly crystals: { at: Point; regrow: number }[];
  readonly score: Record<Team, number>;
  readonly stolen: Record<Team, number>;
  /** The newest events, oldest first. Both teams see them all. */
  readonly events: GameEvent[];
}

export const HOMES: Record<Team, Point> = { red: { x: 1, y: 5 }, blue: { x: 22, y: 6 } };

const DIRECTIONS: Point[] = [
  { x: 1, y: 0 },
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 0, y: -1 },
];

export const opponent = (team: Team): Team => (team === 'red' ? 'blue' : 'red');
export const distance = (a: Point, b: Point): number => Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
export const cell = (at: Point): number => at.y * WIDTH + at.x;
/** The same place in the other team's half. */
export const mirror = (at: Point): Point => ({ x: WIDTH - 1 - at.x, y: HEIGHT - 1 - at.y });

function isFloor(game: Game, at: Point): boolean {
  return at.x >= 0 && at.x < WIDTH && at.y >= 0 && at.y < HEIGHT && game.walls[cell(at)] === 0;
}

// The generator is mulberry32.
function randomBelow(game: Game, bound: number): number {
  game.random = (game.random + 0x6d2b79f5) >>> 0;
  let bits = Math.imul(game.random ^ (game.random >>> 15), game.random | 1);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
  return ((bits ^ (bits >>> 14)) >>> 0) % bound;
}

function randomMidfield(game: Game): Point {
  for (;;) {
    const at = { x: 5 + randomBelow(game, WIDTH - 10), y: randomBelow(game, HEIGHT) };
    if (isFloor(game, at)) return at;
  }
}

// No column is ever closed and no two walled columns touch, so all of the floor is connected.
function buildWalls(game: Game): void {
  for (let x = 4; x < WIDTH / 2; x += 3) {
    for (let band = 0; band < HEIGHT; band += 6) {
      const top = band + randomBelow(game, 3);
      const end = top + 2 + randomBelow(game, 3);
      for (let y = top; y < end; y++)
        game.walls[cell({ x, y })] = game.walls[cell(mirror({ x, y }))] = 1;
    }
  }
}

export function createGame(seed: number): Game {
  const game: Game = {
    tick: 0,
    random: (seed ^ Math.floor(seed / 2 ** 32)) >>> 0,
    walls: Array.from({ length: WIDTH * HEIGHT }, () => 0),
    units: [],
    crystals: [],
    score: { red: 0, blue: 0 },
    stolen: { red: 0, blue: 0 },
    events: [],
  };
  buildWalls(game);
  for (let id = 0; id < 2 * TEAM_SIZE; id++) {
    const team = id < TEAM_SIZE ? 'red' : 'blue';
    const at = { x: 2, y: 2 + 3 * (id % TEAM_SIZE) };
    game.units.push({ id, team, at: team === 'red' ? at : mirror(at), load: 0, stun: 0, rest: 0 });
  }
  while (game.crystals.length < CRYSTALS) {
    const at = randomMidfield(game);
    game.crystals.push({ at, regrow: 0 }, { at: mirror(at), regrow: 0 });
  }
  return game;
}

/** What the fog leaves to `team`. */
export function sight(
  game: Game,
  team: Team,
): { units: Unit[]; enemies: Unit[]; crystals: Point[] } {
  const units = game.units.filter((unit) => unit.team === team);
  const isVisible = (at: Point): boolean =>
    units.some((unit) => distance(unit.at, at) <= SIGHT_RADIUS);
  return {
    units,
    enemies: game.units
      .filter((unit) => unit.team !== team && isVisible(unit.at))
      .map((enemy) => ({ ...enemy, goal: undefined, target: undefined })),
    crystals: game.crystals
      .filter(({ at, regrow }) => regrow === 0 && isVisible(at))
      .map(({ at }) => at),
  };
}

/** Orders take effect at the next step, so it does not matter which team gives them first. */
export function applyOrder(game: Game, team: Team, order: Order): OrderError | undefined {
  const unit: Unit | undefined = game.units[order.unit];
  if (unit?.team !== team) return 'not_your_unit';
  if (unit.stun > 0) return 'stunned';
  if (order.kind === 'move') {
    if (!isFloor(game, order.to)) return 'blocked';
    unit.goal = order.to;
    return undefined;
  }
  if (unit.load > 0) return 'hands_full';
  // Reach comes before loot, or the answer would tell of units in the fog.
  const target: Unit | undefined = game.units[order.target];
  if (target?.team !== opponent(team) || distance(unit.at, target.at) > TAG_REACH)
    return 'out_of_reach';
  if (target.load === 0) return 'no_loot';
  unit.target = order.target;
  return undefined;
}

function record(game: Game, kind: GameEvent['kind'], unit: Unit): void {
  if (game.events.length === EVENTS_KEPT) game.events.shift();
  game.events.push({ tick: game.tick, kind, team: unit.team, crystals: unit.load });
}

function steal(game: Game, thief: Unit): void {
  if (thief.target === undefined) return;
  const victim = game.units[thief.target];
  thief.target = undefined;
  // A teammate may have got there first.
  if (victim.load === 0) return;
  thief.load = victim.load;
  victim.load = 0;
  victim.stun = STUN_TICKS;
  victim.goal = undefined;
  game.stolen[thief.team] += thief.load;
  record(game, 'stole', thief);
}

// Searches outwards from the goal. Blue breaks ties in mirror image, so that neither side is
// favoured.
function nextStep(game: Game, unit: Unit, goal: Point): Point {
  const sign = unit.team === 'red' ? 1 : -1;
  const queue = [goal];
  const reached = new Set([cell(goal)]);
  for (const from of queue) {
    if (distance(from, unit.at) <= 1) return from;
    for (const { x, y } of DIRECTIONS) {
      const to = { x: from.x + sign * x, y: from.y + sign * y };
      if (!isFloor(game, to) || reached.has(cell(to))) continue;
      reached.add(cell(to));
      queue.push(to);
    }
  }
  return unit.at;
}

function walk(game: Game, unit: Unit): void {
  if (unit.stun > 0) unit.stun--;
  if (unit.rest > 0) unit.rest--;
  if (unit.rest > 0 || unit.goal === undefined) return;
  unit.at = nextStep(game, unit, unit.goal);
  unit.rest = unit.load > 0 ? LOADED_PACE : EMPTY_PACE;
  if (distance(unit.at, unit.goal) === 0) unit.goal = undefined;
}

function gather(game: Game, unit: Unit): void {
  for (const crystal of game.crystals) {
    if (unit.stun > 0 || unit.load === MAX_LOAD) return;
    if (crystal.regrow > 0 || distance(crystal.at, unit.at) > 0) continue;
    crystal.regrow = REGROW_TICKS;
    unit.load++;
  }
}

function bank(game: Game, unit: Unit): void {
  if (unit.load === 0 || distance(unit.at, HOMES[unit.team]) > 0) return;
  game.score[unit.team] += unit.load;
  record(game, 'banked', unit);
  unit.load = 0;
}

export function step(game: Game): void {
  game.tick++;
  for (const crystal of game.crystals) {
    if (crystal.regrow > 0 && --crystal.regrow === 0) crystal.at = randomMidfield(game);
  }
  for (const unit of game.units) steal(game, unit);
  // A coin decides which team gets a crystal that both reach on this tick.
  const first = randomBelow(game, 2) * TEAM_SIZE;
  for (let turn = 0; turn < game.units.length; turn++) {
    const unit = game.units[(first + turn) % game.units.length];
    walk(game, unit);
    gather(game, unit);
    bank(game, unit);
  }
}

export function outcome(game: Game, team: Team): 'running' | 'win' | 'loss' | 'draw' {
  const ours = game.score[team];
  const theirs = game.score[opponent(team)];
  if (game.tick < TICK_LIMIT && Math.max(ours, theirs) < WINNING_SCORE) return 'running';
  if (ours === theirs) return 'draw';
  return ours > theirs ? 'win' : 'loss';
}

/** FNV-1a over 32-bit words. Equal to the C version's for the same state. */
export function checksum(game: Game): number {
  const words = [
    game.tick,
    game.random,
    ...game.walls,
    ...game.units.flatMap(({ at, load, stun, rest, goal }) => [
      cell(at),
      load,
      stun,
      rest,
      goal ? cell(goal) : -1,
    ]),
    ...game.crystals.flatMap(({ at, regrow }) => [cell(at), regrow]),
    ...TEAMS.flatMap((team) => [game.score[team], game.stolen[team]]),
  ];
  return words.reduce((hash, word) => Math.imul(hash ^ word, 0x01000193), 0x811c9dc5) >>> 0;
}

const ANSI = { red: '1;31', blue: '1;34', crystal: '1;36', wall: '37', floor: '90' };

function tile(game: Game, at: Point): [text: string, style: keyof typeof ANSI] {
  const unit = game.units.find((candidate) => distance(candidate.at, at) === 0);
  if (unit)
    return [(unit.team === 'red' ? 'R' : 'B') + (unit.stun > 0 ? 'z' : unit.load), unit.team];
  const owner = TEAMS.find((team) => distance(HOMES[team], at) === 0);
  if (owner) return ['[]', owner];
  if (game.crystals.some((gem) => gem.regrow === 0 && distance(gem.at, at) === 0))
    return ['<>', 'crystal'];
  return isFloor(game, at) ? [' .', 'floor'] : ['##', 'wall'];
}

/** The score and the whole board, without fog: `HEIGHT + 1` lines, each ending in a newline. */
export function render(game: Game, colour: boolean): string {
  let out = `tick ${game.tick}/${TICK_LIMIT}  red ${game.score.red}  blue ${game.score.blue}\n`;
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const [text, style] = tile(game, { x, y });
      out += colour ? `\x1b[${ANSI[style]}m${text}\x1b[0m` : text;
    }
    out += '\n';
  }
  return out;
}
