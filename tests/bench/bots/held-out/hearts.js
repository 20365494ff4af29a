// Chooses a card in a trick-taking game by dealing the unseen cards many times and playing each deal out.

const SUITS = ['clubs', 'diamonds', 'spades', 'hearts'];
const RANKS = '23456789TJQKA'.split('');
const DEALS = 2;

class Random {
  #state;

  constructor(seed) {
    this.#state = seed >>> 0;
  }

  next() {
    let t = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    t = Math.imul(t ^ (t >>> 15), t | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 4294967296;
  }

  shuffle(items) {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = Math.floor(this.next() * (i + 1));
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }
}

const DECK = SUITS.flatMap((suit) => RANKS.map((rank, value) => ({ suit, rank, value, id: rank + suit[0] })));
const penalty = ({ suit, id }) => (suit === 'hearts' ? 1 : id === 'Qs' ? 13 : 0);
const byValue = (a, b) => a.value - b.value || SUITS.indexOf(a.suit) - SUITS.indexOf(b.suit);

function legalCards(hand, trick, heartsBroken) {
  const allowed = trick.length > 0
    ? hand.filter((card) => card.suit === trick[0].card.suit)
    : hand.filter((card) => heartsBroken || card.suit !== 'hearts');
  return allowed.length > 0 ? allowed : hand;
}

function winnerOf(trick) {
  const [lead, ...rest] = trick;
  return rest.reduce((best, play) => (play.card.suit === lead.card.suit && play.card.value > best.card.value ? play : best), lead);
}

function quickChoice({ hands, trick, turn, heartsBroken }) {
  const options = legalCards(hands[turn], trick, heartsBroken).slice().sort(byValue);
  if (trick.length === 0) return options[0];
  const { card: top } = winnerOf(trick);
  if (options[0].suit !== top.suit) return options.find((card) => penalty(card) > 1) ?? options[options.length - 1];
  return options.filter((card) => card.value < top.value).pop() ?? options[0];
}

function play(state, card) {
  const hands = state.hands.map((hand, seat) => (seat === state.turn ? hand.filter((held) => held !== card) : hand));
  const trick = [...state.trick, { seat: state.turn, card }];
  const heartsBroken = state.heartsBroken || card.suit === 'hearts';
  if (trick.length < 4) return { ...state, hands, trick, heartsBroken, turn: (state.turn + 1) % 4 };
  const { seat } = winnerOf(trick);
  const points = trick.reduce((total, entry) => total + penalty(entry.card), 0);
  const scores = state.scores.map((score, index) => (index === seat ? score + points : score));
  return { hands, trick: [], heartsBroken, turn: seat, scores };
}

function playOut(state) {
  return state.hands[state.turn].length === 0 ? state.scores : playOut(play(state, quickChoice(state)));
}

function think() {
  const random = new Random(99);
  const hand = random.shuffle(DECK).slice(0, 13);
  const held = new Set(hand.map((card) => card.id));
  const unseen = DECK.filter((card) => !held.has(card.id));
  const totals = {};
  for (let deal = 0; deal < DEALS; deal++) {
    const pile = random.shuffle(unseen);
    const hands = [hand, ...[0, 1, 2].map((seat) => pile.slice(13 * seat, 13 * (seat + 1)))];
    const start = { hands, trick: [], turn: 0, heartsBroken: false, scores: [0, 0, 0, 0] };
    for (const card of legalCards(hand, [], false)) {
      const [mine, ...others] = playOut(play(start, card));
      totals[card.id] = (totals[card.id] || 0) + 3 * mine - Math.max(...others);
    }
  }
  const [[card, risk]] = Object.entries(totals).sort((a, b) => a[1] - b[1]);
  return [{ type: 'play', card, risk }];
}
