// Commands an army: builds a threat map, scores every option of every unit, and focuses fire.

const SIZE = 32;
const STATS = {
  soldier: { hp: 60, damage: 8, range: 2, speed: 2 },
  archer: { hp: 35, damage: 11, range: 5, speed: 2 },
  knight: { hp: 110, damage: 16, range: 1, speed: 3 },
  healer: { hp: 30, damage: 0, range: 3, speed: 2 },
};
const COUNTERS = { soldier: ['knight'], archer: ['soldier', 'healer'], knight: ['archer', 'healer'] };
const STEPS = [-1, 0, 1].flatMap((dx) => [-1, 0, 1].map((dy) => ({ dx, dy })));

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const distance = (a, b) => Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));
const sum = (values) => values.reduce((total, value) => total + value, 0);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const memory = { tick: 0, lastTargets: new Map() };

function observe(tick) {
  let seed = 77 + (tick % 4);
  const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const kinds = Object.keys(STATS);
  return Array.from({ length: 110 }, (_, index) => {
    const kind = kinds[random(kinds.length)];
    const team = index % 2 ? 'red' : 'blue';
    const x = random(20) + (team === 'red' ? 12 : 0);
    return { id: `${team}-${index}`, team, kind, x, y: random(SIZE), hp: 10 + random(STATS[kind].hp - 9) };
  });
}

function threatMap(enemies) {
  const map = new Float32Array(SIZE * SIZE);
  for (const { x, y, kind } of enemies) {
    const { damage, range, speed } = STATS[kind];
    const reach = range + speed;
    for (let cy = Math.max(0, y - reach); cy <= Math.min(SIZE - 1, y + reach); cy++) {
      for (let cx = Math.max(0, x - reach); cx <= Math.min(SIZE - 1, x + reach); cx++) {
        map[cy * SIZE + cx] += damage / (1 + Math.abs(cx - x) + Math.abs(cy - y));
      }
    }
  }
  return map;
}

function optionsFor(unit, { allies, enemies, threat, incoming }) {
  const stats = STATS[unit.kind];
  const inRange = (other) => other !== unit && distance(unit, other) <= stats.range;
  const attacks = enemies
    .filter((enemy) => stats.damage > 0 && inRange(enemy) && enemy.hp > (incoming.get(enemy.id) ?? 0))
    .map((enemy) => {
      const left = enemy.hp - (incoming.get(enemy.id) ?? 0);
      const bonus = (COUNTERS[unit.kind]?.includes(enemy.kind) ? 10 : 0) + (memory.lastTargets.get(unit.id) === enemy.id ? 3 : 0);
      return { type: 'attack', target: enemy.id, score: 20 + bonus + (left <= stats.damage ? 30 : 100 / left) };
    });
  const heals = unit.kind !== 'healer' ? [] : allies
    .filter(inRange)
    .map(({ id, hp, kind }) => ({ type: 'heal', target: id, score: 50 * (1 - hp / STATS[kind].hp) }));
  const nearest = [...enemies].sort((a, b) => distance(unit, a) - distance(unit, b)).slice(0, 3);
  const moves = STEPS.map(({ dx, dy }) => {
    const to = { x: clamp(unit.x + dx * stats.speed, 0, SIZE - 1), y: clamp(unit.y + dy * stats.speed, 0, SIZE - 1) };
    const gap = Math.min(...nearest.map((enemy) => distance(to, enemy)));
    const fear = 1 - unit.hp / stats.hp;
    return { type: 'move', ...to, score: 15 - Math.abs(gap - stats.range) - fear * threat[to.y * SIZE + to.x] };
  });
  return [...attacks, ...heals, ...moves];
}

function think() {
  const teams = groupBy(observe(memory.tick++), (unit) => unit.team);
  const [allies, enemies] = [teams.get('blue'), teams.get('red')];
  const context = { allies, enemies, threat: threatMap(enemies), incoming: new Map() };
  const intents = [];
  for (const unit of allies) {
    const { score, ...order } = optionsFor(unit, context).reduce((best, option) => (option.score > best.score ? option : best));
    if (order.type === 'attack') {
      context.incoming.set(order.target, (context.incoming.get(order.target) ?? 0) + STATS[unit.kind].damage);
      memory.lastTargets.set(unit.id, order.target);
    }
    intents.push({ unit: unit.id, ...order, urgent: score > 40 });
  }
  const strength = Object.fromEntries(
    [...groupBy(enemies, (unit) => unit.kind)].map(([kind, units]) => [kind, sum(units.map((unit) => unit.hp))]));
  const [[strongest]] = Object.entries(strength).sort(([, a], [, b]) => b - a);
  const recruit = Object.keys(COUNTERS).find((kind) => COUNTERS[kind].includes(strongest));
  return [...intents, { type: 'recruit', kind: recruit }];
}
