// A first policy for Crystal Rush: a unit with nothing to do goes home if loaded, and else to a crystal.
let map;

function init(matchData) {
  map = matchData;
}

function think({ units, crystals }) {
  return units
    .filter((unit) => !unit.goal && unit.stun === 0)
    .map((unit, index) => {
      const { x, y } = unit.load > 0 ? map.home : (crystals[index] ?? map.enemyHome);
      return { kind: 'move', unit: unit.id, x, y };
    });
}
