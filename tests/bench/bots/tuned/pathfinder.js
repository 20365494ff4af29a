// Sends workers to the nearest free resource by A*, around walls and away from towers.

const WIDTH = 28;
const HEIGHT = 20;
const DIRECTIONS = [[1, 0], [-1, 0], [0, 1], [0, -1]];

function makeRandom(seed) {
  let state = seed;
  return (n) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % n;
  };
}

const keyOf = (x, y) => `${x},${y}`;
const manhattan = (a, b) => Math.abs(a.x - b.x) + Math.abs(a.y - b.y);

class PriorityQueue {
  constructor(compare) {
    this.items = [];
    this.compare = compare;
  }

  get size() {
    return this.items.length;
  }

  push(item) {
    const { items } = this;
    items.push(item);
    let i = items.length - 1;
    while (i > 0) {
      const parent = (i - 1) >> 1;
      if (this.compare(items[i], items[parent]) >= 0) break;
      [items[i], items[parent]] = [items[parent], items[i]];
      i = parent;
    }
  }

  pop() {
    const { items } = this;
    const top = items[0];
    const last = items.pop();
    if (items.length === 0) return top;
    items[0] = last;
    let i = 0;
    while (true) {
      const left = 2 * i + 1;
      const right = left + 1;
      let best = i;
      if (left < items.length && this.compare(items[left], items[best]) < 0) best = left;
      if (right < items.length && this.compare(items[right], items[best]) < 0) best = right;
      if (best === i) return top;
      [items[i], items[best]] = [items[best], items[i]];
      i = best;
    }
  }
}

function buildWorld(seed) {
  const random = makeRandom(seed);
  const spot = () => ({ x: random(WIDTH), y: random(HEIGHT) });
  const walls = new Set(Array.from({ length: 90 }, spot).map(({ x, y }) => keyOf(x, y)));
  const open = (count) => Array.from({ length: count }, spot).filter(({ x, y }) => !walls.has(keyOf(x, y)));
  return {
    walls,
    workers: open(12).map((at, id) => ({ ...at, id })),
    resources: open(14).map((at, id) => ({ ...at, id, amount: 10 + random(90) })),
    towers: open(4).map((at) => ({ ...at, range: 3 })),
  };
}

function findPath(world, start, goal) {
  const frontier = new PriorityQueue((a, b) => a.priority - b.priority);
  const cameFrom = new Map();
  const costSoFar = new Map([[keyOf(start.x, start.y), 0]]);
  frontier.push({ x: start.x, y: start.y, priority: 0 });
  while (frontier.size > 0) {
    const current = frontier.pop();
    const currentKey = keyOf(current.x, current.y);
    if (current.x === goal.x && current.y === goal.y) {
      const path = [];
      for (let node = current; node; node = cameFrom.get(keyOf(node.x, node.y))) path.push([node.x, node.y]);
      return path.reverse();
    }
    for (const [dx, dy] of DIRECTIONS) {
      const next = { x: current.x + dx, y: current.y + dy };
      if (next.x < 0 || next.y < 0 || next.x >= WIDTH || next.y >= HEIGHT) continue;
      const nextKey = keyOf(next.x, next.y);
      if (world.walls.has(nextKey)) continue;
      const danger = world.towers.some((tower) => manhattan(tower, next) <= tower.range) ? 4 : 0;
      const cost = costSoFar.get(currentKey) + 1 + danger;
      if (cost < (costSoFar.get(nextKey) ?? Infinity)) {
        costSoFar.set(nextKey, cost);
        cameFrom.set(nextKey, current);
        frontier.push({ ...next, priority: cost + manhattan(next, goal) });
      }
    }
  }
  return null;
}

function think() {
  const world = buildWorld(2024);
  const claimed = new Set();
  const intents = [];
  for (const worker of world.workers) {
    const [target] = world.resources
      .filter((resource) => !claimed.has(resource.id))
      .map((resource) => ({ resource, score: resource.amount / (8 + manhattan(worker, resource)) }))
      .sort((a, b) => b.score - a.score || a.resource.id - b.resource.id);
    if (!target) continue;
    const path = findPath(world, worker, target.resource);
    if (!path) continue;
    claimed.add(target.resource.id);
    intents.push({ type: 'move', unit: worker.id, to: path[1] ?? path[0], steps: path.length - 1 });
  }
  return intents;
}
