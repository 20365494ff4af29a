// Seeded choices, so that a failing run can be repeated.

export function random(seed) {
  let state = seed;
  const word = () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0;
  };
  const below = (limit) => Math.floor((word() / 2 ** 32) * limit);
  return {
    word,
    below,
    pick: (choices) => choices[below(choices.length)],
    several: (most, make) => Array.from({ length: below(most + 1) }, make),
  };
}
