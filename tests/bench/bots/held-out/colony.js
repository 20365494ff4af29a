// Plans a colony's work: expands recipes into tasks, then auctions the tasks to the workers.

const RECIPES = new Map([
  ['plank', { needs: { wood: 2 }, skill: 'craft', time: 2 }],
  ['ingot', { needs: { ore: 2, coal: 1 }, skill: 'smith', time: 4 }],
  ['nail', { needs: { ingot: 1 }, skill: 'smith', time: 1 }],
  ['brick', { needs: { clay: 2, coal: 1 }, skill: 'craft', time: 3 }],
  ['tool', { needs: { plank: 1, ingot: 1 }, skill: 'smith', time: 5 }],
  ['house', { needs: { plank: 3, brick: 2, nail: 2 }, skill: 'build', time: 12 }],
  ['mill', { needs: { plank: 4, tool: 1, nail: 1 }, skill: 'build', time: 16 }],
  ['tower', { needs: { brick: 4, tool: 1 }, skill: 'build', time: 20 }],
]);
const SKILLS = ['gather', 'craft', 'smith', 'build'];
const GOALS = ['house', 'mill', 'tower', 'house', 'tool'];

class Inventory {
  constructor(entries = {}) {
    this.counts = new Map(Object.entries(entries));
  }

  take(item) {
    const count = this.counts.get(item) ?? 0;
    if (count > 0) this.counts.set(item, count - 1);
    return count > 0;
  }
}

class Task {
  static nextId = 0;
  finishedAt = null;

  constructor(item, site, inputs = []) {
    this.id = `${item}#${Task.nextId++}`;
    this.item = item;
    this.site = site;
    this.inputs = inputs;
  }

  get isReady() {
    return this.inputs.every((input) => input.finishedAt !== null);
  }

  get earliestStart() {
    return Math.max(0, ...this.inputs.map((input) => input.finishedAt));
  }

  *walk() {
    for (const input of this.inputs) yield* input.walk();
    yield this;
  }
}

class GatherTask extends Task {
  duration(worker) {
    return 6 / worker.skills.gather;
  }
}

class CraftTask extends Task {
  duration({ skills }) {
    const { skill, time } = RECIPES.get(this.item);
    return time / skills[skill];
  }
}

function expand(item, stock, siteOf) {
  if (stock.take(item)) return null;
  if (!RECIPES.has(item)) return new GatherTask(item, siteOf(item));
  const inputs = [];
  for (const [input, count] of Object.entries(RECIPES.get(item).needs)) {
    for (let i = 0; i < count; i++) inputs.push(expand(input, stock, siteOf));
  }
  return new CraftTask(item, siteOf(item), inputs.filter(Boolean));
}

function memoize(compute) {
  const cache = new Map();
  return (key) => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key);
  };
}

function hash(text) {
  let value = 7;
  for (const character of text) value = (value * 31 + character.charCodeAt(0)) % 10007;
  return value;
}

const travel = ([ax, ay], [bx, by]) => Math.sqrt((ax - bx) ** 2 + (ay - by) ** 2) / 4;

function think() {
  Task.nextId = 0;
  const siteOf = memoize((item) => [hash(item) % 40, hash(item.toUpperCase()) % 30]);
  const stock = new Inventory({ wood: 6, plank: 3, coal: 5, brick: 2, ingot: 2 });
  const workers = ['ada', 'bo', 'cy', 'dee', 'eli'].map((name) => ({
    name,
    at: siteOf(name),
    freeAt: 0,
    queue: [],
    skills: Object.fromEntries(SKILLS.map((skill) => [skill, 1 + (hash(name + skill) % 4) / 2])),
  }));
  const open = new Set(GOALS.flatMap((goal) => [...expand(goal, stock, siteOf).walk()]));
  while (open.size > 0) {
    let best = null;
    for (const task of [...open].filter((candidate) => candidate.isReady).slice(0, 8)) {
      for (const worker of workers) {
        const end = Math.max(worker.freeAt + travel(worker.at, task.site), task.earliestStart) + task.duration(worker);
        if (!best || end < best.end) best = { task, worker, end };
      }
    }
    const { task, worker, end } = best;
    task.finishedAt = end;
    Object.assign(worker, { at: task.site, freeAt: end });
    worker.queue.push(task.id);
    open.delete(task);
  }
  return workers.map(({ name, queue, freeAt }) => ({ type: 'assign', name, tasks: queue.slice(0, 5), done: Math.round(freeAt) }));
}
