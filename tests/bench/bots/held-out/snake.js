// Steers a snake: a flood fill shares the board out between the heads, two moves deep.

const SIZE = 15;
const MOVES = { up: { x: 0, y: -1 }, down: { x: 0, y: 1 }, left: { x: -1, y: 0 }, right: { x: 1, y: 0 } };
const UNCLAIMED = -1;

const plus = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });
const inBounds = ({ x, y }) => x >= 0 && y >= 0 && x < SIZE && y < SIZE;
const indexOf = ({ x, y }) => y * SIZE + x;

function parseSnake(id, head, trail) {
  const body = [head];
  for (const name of trail.split(' ')) body.push(plus(body[body.length - 1], MOVES[name]));
  return { id, body, health: 60 };
}

function createState() {
  return {
    snakes: [
      parseSnake('me', { x: 6, y: 7 }, 'left left down down down right right'),
      parseSnake('north', { x: 9, y: 3 }, 'up left left left left down down left'),
      parseSnake('east', { x: 10, y: 10 }, 'right right up up up up'),
    ],
    food: [{ x: 7, y: 6 }, { x: 1, y: 1 }, { x: 13, y: 13 }, { x: 8, y: 12 }],
  };
}

function occupancy(snakes) {
  const grid = Array.from({ length: SIZE }, () => new Array(SIZE).fill(false));
  snakes.forEach(({ body }) => body.slice(0, -1).forEach(({ x, y }) => { grid[y][x] = true; }));
  return grid;
}

function safeMoves(snake, grid) {
  return Object.keys(MOVES).filter((name) => {
    const next = plus(snake.body[0], MOVES[name]);
    return inBounds(next) && !grid[next.y][next.x];
  });
}

function territory({ snakes }) {
  const grid = occupancy(snakes);
  const owner = new Int8Array(SIZE * SIZE).fill(UNCLAIMED);
  const steps = new Uint16Array(SIZE * SIZE);
  const queue = snakes.map((snake, who) => ({ cell: snake.body[0], who, depth: 0 }));
  const areas = snakes.map(() => 0);
  while (queue.length) {
    const { cell, who, depth } = queue.shift();
    for (const direction of Object.values(MOVES)) {
      const next = plus(cell, direction);
      if (!inBounds(next) || grid[next.y][next.x]) continue;
      const index = indexOf(next);
      if (owner[index] !== UNCLAIMED) continue;
      owner[index] = who;
      steps[index] = depth + 1;
      areas[who]++;
      queue.push({ cell: next, who, depth: depth + 1 });
    }
  }
  return { owner, steps, areas };
}

function evaluate(state) {
  const { owner, steps, areas: [mine, ...theirs] } = territory(state);
  const meals = state.food.map(indexOf).filter((index) => owner[index] === 0).map((index) => steps[index]);
  const hunger = meals.length ? Math.min(...meals) : SIZE;
  return 2 * mine - Math.max(...theirs) - hunger + 10 * state.snakes[0].body.length;
}

function advance(state, myMove) {
  const grid = occupancy(state.snakes);
  const eaten = new Set();
  const snakes = state.snakes.map((snake) => {
    const move = snake.id === 'me' ? myMove : safeMoves(snake, grid)[0] || 'up';
    const head = plus(snake.body[0], MOVES[move]);
    const eats = state.food.some((food) => food.x === head.x && food.y === head.y);
    if (eats) eaten.add(head.x + ':' + head.y);
    return { ...snake, health: eats ? 100 : snake.health - 1, body: [head].concat(eats ? snake.body : snake.body.slice(0, -1)) };
  });
  return { snakes, food: state.food.filter((food) => !eaten.has(food.x + ':' + food.y)) };
}

function search(state, depth) {
  if (depth === 0) return { score: evaluate(state) };
  let best = { move: 'up', score: -1000 };
  for (const move of safeMoves(state.snakes[0], occupancy(state.snakes))) {
    const { score } = search(advance(state, move), depth - 1);
    if (score > best.score) best = { move, score };
  }
  return best;
}

function think() {
  return [{ type: 'turn', ...search(createState(), 2) }];
}
