// Spend mana on the biggest cards, then trade with the most dangerous creatures we can kill.
const totalCost = (card) => card.cost.generic + card.cost.colored;
const isCreature = (card) => card.type === 'creature';

function threat(card) {
  let score = card.attack * 2 + card.health;
  if (card.keywords.includes('flying')) score += 3;
  if (card.equippedWith) score += 2;
  return score;
}

function think(obs) {
  const { me, hand, opponents } = obs;
  const intents = [];

  let mana = me.mana;
  for (const card of [...hand].sort((a, b) => totalCost(b) - totalCost(a))) {
    if (totalCost(card) > mana) continue;
    mana -= totalCost(card);
    intents.push({ kind: 'play', card: card.id });
  }

  // Leave alone anyone who has been casting a lot of burn.
  const safe = opponents.filter((player) => player.graveyard.filter((card) => card.damage !== undefined).length < 5);
  const targets = safe
    .flatMap((player) => player.battlefield.filter(isCreature))
    .map((card) => ({ card, score: threat(card) }))
    .sort((a, b) => b.score - a.score);

  const taken = new Set();
  for (const attacker of me.battlefield.filter((card) => isCreature(card) && !card.exhausted)) {
    const target = targets.find(({ card }) => card.health <= attacker.attack && !taken.has(card.id));
    if (!target) continue;
    taken.add(target.card.id);
    intents.push({ kind: 'attack', attacker: attacker.id, target: target.card.id });
  }

  intents.push({ kind: 'endTurn' });
  return intents;
}
