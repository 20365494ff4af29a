// A small observation, and about 100 KB of intents.
function think({ units }) {
  const orders = [];
  for (let slot = 0; slot < 1000; slot++) {
    const unit = units[slot % units.length];
    const via = [{ x: unit.x + slot / 8, y: unit.y }, { x: slot % 40, y: slot >> 3 }];
    orders.push({ kind: 'route', unit: unit.id, slot, urgent: unit.hp < 50, via });
  }
  return orders;
}
