// Defends with turrets: simulates the next wave, with a quadtree to find targets, for each way of aiming.

function Rect(x, y, width, height) {
  this.x = x;
  this.y = y;
  this.width = width;
  this.height = height;
}

Rect.prototype.contains = function (point) {
  return point.x >= this.x && point.x < this.x + this.width && point.y >= this.y && point.y < this.y + this.height;
};

Rect.prototype.touches = function (centre, radius) {
  var dx = centre.x - Math.max(this.x, Math.min(centre.x, this.x + this.width));
  var dy = centre.y - Math.max(this.y, Math.min(centre.y, this.y + this.height));
  return dx * dx + dy * dy <= radius * radius;
};

function QuadTree(bounds) {
  this.bounds = bounds;
  this.items = [];
  this.children = null;
}

QuadTree.prototype.insert = function (item) {
  if (!this.bounds.contains(item.position)) return false;
  if (this.items.length < 4) return this.items.push(item) > 0;
  if (!this.children) {
    var b = this.bounds;
    this.children = [0, 1, 2, 3].map(function (corner) {
      return new QuadTree(new Rect(b.x + (corner % 2) * b.width / 2, b.y + (corner >> 1) * b.height / 2, b.width / 2, b.height / 2));
    });
  }
  return this.children.some(function (child) { return child.insert(item); });
};

QuadTree.prototype.query = function (centre, radius, found) {
  found = found || [];
  if (!this.bounds.touches(centre, radius)) return found;
  for (var i = 0; i < this.items.length; i++) {
    var dx = this.items[i].position.x - centre.x;
    var dy = this.items[i].position.y - centre.y;
    if (dx * dx + dy * dy <= radius * radius) found.push(this.items[i]);
  }
  if (this.children) this.children.forEach(function (child) { child.query(centre, radius, found); });
  return found;
};

function Entity(x, y) {
  this.position = { x: x, y: y };
}

function Creep(index) {
  Entity.call(this, (index * 37) % 90, 20 + (index * 53) % 160);
  this.kind = ['runner', 'brute', 'swarm'][index % 3];
  this.hp = { runner: 30, brute: 90, swarm: 15 }[this.kind];
  this.effects = {};
}
Creep.prototype = Object.create(Entity.prototype);
Creep.prototype.constructor = Creep;

Creep.prototype.update = function (base) {
  var speed = this.kind === 'runner' ? 11 : 7;
  for (var effect in this.effects) {
    switch (effect) {
      case 'slow': speed *= 0.5; break;
      case 'burn': this.hp -= 3; break;
    }
    if (--this.effects[effect] === 0) delete this.effects[effect];
  }
  var dx = base.x - this.position.x;
  var dy = base.y - this.position.y;
  var length = Math.sqrt(dx * dx + dy * dy) || 1;
  this.position = { x: this.position.x + speed * dx / length, y: this.position.y + speed * dy / length };
};

function Turret(x, y, effect) {
  Entity.call(this, x, y);
  this.effect = effect;
  this.range = effect ? 35 : 50;
}
Turret.prototype = Object.create(Entity.prototype);
Turret.prototype.constructor = Turret;

Turret.prototype.fire = function (tree, compare) {
  var target = tree.query(this.position, this.range).filter(isAlive).sort(compare)[0];
  if (!target) return;
  target.hp -= this.effect ? 6 : 18;
  if (!this.effect) return;
  tree.query(target.position, 12).forEach(function (creep) { creep.effects[this.effect] = 3; }.bind(this));
};

function isAlive(creep) {
  return creep.hp > 0;
}

var STRATEGIES = {
  first: function (a, b) { return b.position.x - a.position.x; },
  weakest: function (a, b) { return a.hp - b.hp || b.position.x - a.position.x; },
  strongest: function (a, b) { return b.hp - a.hp || b.position.x - a.position.x; },
};

function simulate(compare) {
  var creeps = [];
  var turrets = [];
  for (var i = 0; i < 48; i++) creeps.push(new Creep(i));
  for (var j = 0; j < 8; j++) turrets.push(new Turret(90 + 14 * j, j % 2 ? 75 : 125, [null, 'slow', null, 'burn'][j % 4]));
  for (var tick = 0; tick < 12; tick++) {
    var tree = new QuadTree(new Rect(0, 0, 256, 256));
    creeps.forEach(function (creep) {
      creep.update({ x: 250, y: 100 });
      tree.insert(creep);
    });
    turrets.forEach(function (turret) { turret.fire(tree, compare); });
    creeps = creeps.filter(isAlive);
  }
  return creeps.reduce(function (total, creep) { return total + creep.hp + 20; }, 0);
}

function think() {
  var results = Object.keys(STRATEGIES).map(function (name) {
    return { type: 'aim', strategy: name, left: simulate(STRATEGIES[name]) };
  });
  results.sort(function (a, b) { return a.left - b.left; });
  return results.slice(0, 1);
}
