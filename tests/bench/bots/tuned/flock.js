// Steers a squadron with flocking rules, and looks a few steps ahead to choose each ship's heading.

class Vec {
  constructor(x = 0, y = 0) {
    this.x = x;
    this.y = y;
  }
  add(other) { return new Vec(this.x + other.x, this.y + other.y); }
  sub(other) { return new Vec(this.x - other.x, this.y - other.y); }
  scale(factor) { return new Vec(this.x * factor, this.y * factor); }
  dot(other) { return this.x * other.x + this.y * other.y; }
  get length() { return Math.sqrt(this.dot(this)); }
  distanceTo(other) { return this.sub(other).length; }
  limit(max) {
    const { length } = this;
    return length > max ? this.scale(max / length) : this;
  }
  static mean(vectors) {
    return vectors.reduce((sum, vector) => sum.add(vector), new Vec()).scale(1 / Math.max(1, vectors.length));
  }
}

const CONFIG = { sight: 60, spacing: 22, maxSpeed: 4, maxForce: 0.4, lookahead: 4 };

class Ship {
  constructor(id, position, velocity) {
    this.id = id;
    this.position = position;
    this.velocity = velocity;
  }

  steer(neighbours) {
    if (neighbours.length === 0) return new Vec();
    const cohesion = Vec.mean(neighbours.map((ship) => ship.position)).sub(this.position);
    const alignment = Vec.mean(neighbours.map((ship) => ship.velocity)).sub(this.velocity);
    let separation = new Vec();
    for (const { position } of neighbours) {
      const away = this.position.sub(position);
      const distance = away.length;
      if (distance > 0 && distance < CONFIG.spacing) separation = separation.add(away.scale(1 / distance));
    }
    return cohesion.scale(0.01).add(alignment.scale(0.1)).add(separation.scale(0.6));
  }

  advance(force) {
    this.velocity = this.velocity.add(force.limit(CONFIG.maxForce)).limit(CONFIG.maxSpeed);
    this.position = this.position.add(this.velocity);
  }
}

class Fighter extends Ship {
  steer(neighbours, enemies) {
    const nearest = enemies.reduce((best, enemy) =>
      enemy.distanceTo(this.position) < best.distanceTo(this.position) ? enemy : best);
    return super.steer(neighbours).add(nearest.sub(this.position).limit(0.3));
  }
}

class Freighter extends Ship {
  steer(neighbours, enemies) {
    const threats = enemies.filter((enemy) => enemy.distanceTo(this.position) < 2 * CONFIG.sight);
    const flee = threats.length > 0 ? this.position.sub(Vec.mean(threats)).limit(0.5) : new Vec();
    return super.steer(neighbours).add(flee);
  }
}

let tick = 0;

function buildWorld(seed) {
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const point = (size) => new Vec((random() - 0.5) * size, (random() - 0.5) * size);
  const ships = Array.from({ length: 40 }, (_, id) => new (id % 3 ? Fighter : Freighter)(id, point(260), point(4)));
  return { ships, enemies: Array.from({ length: 6 }, () => point(500)) };
}

function think() {
  const { ships, enemies } = buildWorld(12345 + (tick++ % 4));
  for (let step = 0; step < CONFIG.lookahead; step++) {
    const forces = ships.map((ship) => {
      const neighbours = ships.filter((other) => other !== ship && other.position.distanceTo(ship.position) < CONFIG.sight);
      return ship.steer(neighbours, enemies);
    });
    ships.forEach((ship, index) => ship.advance(forces[index]));
  }
  return ships.map(({ id, position: { x, y } }) => ({ type: 'head', ship: id, x: Math.floor(x + 1000), y: Math.floor(y + 1000) }));
}
