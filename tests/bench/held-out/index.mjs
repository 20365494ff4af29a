// Workloads that the library is not tuned to. They show whether a gain on the others carries over, so do not profile them.

import { readFileSync } from 'node:fs';
import { t } from 'playerthree';

const source = (name) => readFileSync(new URL(`${name}.js`, import.meta.url), 'utf8');

/** A function from a count to a whole number below it. */
function diceFor(seed) {
  let state = seed + 1;
  return (count) =>
    Math.floor(((state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32) * count);
}

const listOf = (length, make) => Array.from({ length }, (_, index) => make(index));

const SECTORS = ['energy', 'metals', 'food', 'textiles', 'luxury'];
const [price, amount, symbol] = [t.num(0, 1e5), t.int(0, 1e7), t.str(8, '^[A-Z]{3,8}$')];
const side = t.list(t.obj({ price, quantity: amount }), 16);
const market = t.obj({
  symbol,
  sector: t.enum(SECTORS),
  halted: t.bool(),
  lastPrice: price,
  recentCloses: t.list(price, 32),
  book: t.obj({ bids: side, asks: side }),
  position: t.opt(t.obj({ shares: amount, averageCost: price })),
});

const exchange = {
  schema: t.obj({
    day: amount,
    account: t.obj({ cash: t.num(0, 1e9), marginCall: t.bool() }),
    markets: t.list(market, 128),
  }),
  intents: {
    buy: { symbol, quantity: amount, limit: price },
    sell: { symbol, quantity: amount, limit: price },
  },
  observe(day) {
    const roll = diceFor(day);
    const markets = listOf(80, (index) => {
      const cents = 800 + roll(40_000);
      const levels = (direction) =>
        listOf(3 + roll(6), (depth) => ({
          price: (cents + direction * (1 + 5 * depth + roll(5))) / 100,
          quantity: 1 + roll(2500),
        }));
      return {
        symbol: String.fromCharCode(
          65 + (index % 26),
          65 + Math.floor(index / 26),
          65 + ((index * 7) % 26),
          88,
        ),
        sector: SECTORS[index % SECTORS.length],
        halted: roll(20) === 0,
        lastPrice: cents / 100,
        recentCloses: listOf(12, () => Math.round((cents * (880 + roll(260))) / 1000) / 100),
        book: { bids: levels(-1), asks: levels(1) },
        ...(roll(4) === 0 && {
          position: { shares: 1 + roll(400), averageCost: (cents * (850 + roll(300))) / 100_000 },
        }),
      };
    });
    return { day, account: { cash: 20_000 + roll(1e6) / 100, marginCall: false }, markets };
  },
};

const KEYWORDS = ['flying', 'taunt', 'lifelink', 'haste', 'ward', 'deathtouch'];
const [ADJECTIVES, NOUNS] = [
  ['Ashen', 'Gilded', 'Feral', 'Hollow', 'Tidal', "Sky-King's"],
  ['Warden', 'Serpent', 'Oath', 'Colossus', 'Familiar', 'Reckoning', 'Idol'],
];
const [small, cardId] = [t.int(0, 99), t.id('c')];
const common = { id: cardId, name: t.str(48), cost: t.obj({ generic: small, colored: small }) };
const card = t.union('type', {
  creature: {
    ...common,
    attack: small,
    health: small,
    keywords: t.list(t.enum(KEYWORDS), 6),
    exhausted: t.bool(),
    equippedWith: t.opt(cardId),
  },
  spell: { ...common, rulesText: t.str(200), damage: t.opt(small) },
  relic: { ...common, charges: small },
});
const zone = t.list(card, 100);
const player = t.obj({
  seat: small,
  life: small,
  mana: small,
  handSize: small,
  battlefield: zone,
  graveyard: zone,
});

const cards = {
  schema: t.obj({ turn: amount, me: player, hand: zone, opponents: t.list(player, 7) }),
  intents: { play: { card: cardId }, attack: { attacker: cardId, target: cardId }, endTurn: {} },
  observe(turn) {
    const roll = diceFor(1000 + turn);
    let next = 0;
    function draw() {
      const base = {
        id: `c_${next++}`,
        name: `${ADJECTIVES[roll(6)]} ${NOUNS[roll(7)]}`,
        cost: { generic: roll(5), colored: roll(3) },
      };
      const [kind, power] = [roll(10), 1 + roll(8)];
      if (kind === 0) return { type: 'relic', ...base, charges: power };
      if (kind === 1)
        return {
          type: 'spell',
          ...base,
          rulesText: `Draw ${power} cards, then discard a card at random.`,
        };
      if (kind === 2)
        return {
          type: 'spell',
          ...base,
          rulesText: `Deal ${power} damage to any target.`,
          damage: power,
        };
      const keywords = KEYWORDS.filter(() => roll(5) === 0);
      return {
        type: 'creature',
        ...base,
        attack: power,
        health: 1 + roll(9),
        keywords,
        exhausted: roll(3) === 0,
        ...(roll(6) === 0 && { equippedWith: `c_${roll(next)}` }),
      };
    }
    const seated = (seat) => ({
      seat,
      life: 1 + roll(40),
      mana: 3 + roll(8),
      handSize: roll(8),
      battlefield: listOf(14 + roll(10), draw),
      graveyard: listOf(20 + roll(20), draw),
    });
    return {
      turn,
      me: seated(0),
      hand: listOf(7, draw),
      opponents: listOf(5, (index) => seated(index + 1)),
    };
  },
};

export const heldOut = [
  { name: 'held, exchange', code: source('exchange'), ...exchange, isObservationHeavy: true },
  { name: 'held, cards', code: source('cards'), ...cards, isObservationHeavy: true },
];
