// Follows with a card of the suit that it holds most of, and keeps its eights until nothing else fits.

const SUITS = ['clubs', 'diamonds', 'hearts', 'spades'];

function think({ hand, topRank, suit, canDraw }) {
  const plain = hand.filter((card) => card.rank !== 8);
  const held = (name) => plain.filter((card) => card.suit === name).length;

  const fitting = plain.filter((card) => card.suit === suit || card.rank === topRank);
  const [best] = fitting.sort((a, b) => held(b.suit) - held(a.suit));
  if (best) return [{ kind: 'play', ...best }];

  const eight = hand.find((card) => card.rank === 8);
  const [call] = [...SUITS].sort((a, b) => held(b) - held(a));
  if (eight) return [{ kind: 'play', ...eight, call }];

  // After a draw it is still to move, so it is called again with the new card in its hand.
  return [{ kind: canDraw ? 'draw' : 'pass' }];
}
