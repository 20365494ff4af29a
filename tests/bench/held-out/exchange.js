// Mean reversion: buy what trades well below its recent average, and take profits on the rest.
const BUY_DISCOUNT = 0.96;
const TAKE_PROFIT = 1.08;
const MAX_BUYS = 5;

const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function think(obs) {
  const intents = [];
  const bargains = [];

  for (const market of obs.markets) {
    if (market.halted) continue;
    const { symbol, book, position } = market;
    const bestBid = book.bids[0];
    const bestAsk = book.asks[0];

    if (position && bestBid && bestBid.price > position.averageCost * TAKE_PROFIT) {
      intents.push({ kind: 'sell', symbol, quantity: Math.min(position.shares, bestBid.quantity), limit: bestBid.price });
    } else if (bestAsk) {
      const ratio = bestAsk.price / average(market.recentCloses);
      if (ratio < BUY_DISCOUNT) bargains.push({ symbol, ratio, ask: bestAsk });
    }
  }

  bargains.sort((a, b) => a.ratio - b.ratio);
  const budget = obs.account.cash / MAX_BUYS;
  for (const { symbol, ask } of bargains.slice(0, MAX_BUYS)) {
    const quantity = Math.min(ask.quantity, Math.floor(budget / ask.price));
    if (quantity > 0) intents.push({ kind: 'buy', symbol, quantity, limit: ask.price });
  }
  return intents;
}
