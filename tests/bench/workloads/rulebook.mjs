// Generates a large policy: hundreds of small rules, of which each call consults a few.

const BODIES = [
  (n) => `  let nearest = Infinity;
  for (const other of units) {
    if (other.team === unit.team) continue;
    nearest = Math.min(nearest, Math.abs(other.x - unit.x) + Math.abs(other.y - unit.y));
  }
  return nearest < ${50 + (n % 300)} ? unit.hp * ${1 + (n % 7)} : ${n % 40};`,
  (
    n,
  ) => `  const allies = units.filter((other) => other.team === unit.team && other.hp > ${n % 90});
  const strength = allies.reduce((sum, other) => sum + other.hp, ${n % 13});
  return unit.kind === 'drone' ? strength / ${2 + (n % 5)} : strength - ${n % 100};`,
  (n) => `  const weights = { tank: ${n % 11}, drone: ${n % 17}, bias${n}: ${n % 23} };
  switch ((unit.hp + ${n}) % 3) {
    case 0: return weights[unit.kind] * unit.hp;
    case 1: return weights.bias${n} + Math.max(unit.x, unit.y);
    default: return units.length * ${n % 31};
  }`,
];

const rule = (n) => `// Scores a unit for plan ${n}.
function scorePlan${n}(unit, units) {
${BODIES[n % BODIES.length](n * 37)}
}
rules.push({ name: 'plan ${n}', score: scorePlan${n} });

`;

const THINK = `function think({ tick, units }) {
  return units.filter((unit) => unit.team === 'blue').map((unit, index) => {
    let best = { rule: 'none', score: -1 };
    for (let step = 0; step < 8; step++) {
      const rule = rules[(tick * 41 + index * 8 + step) % rules.length];
      const score = Math.floor(rule.score(unit, units));
      if (score > best.score) best = { rule: rule.name, score };
    }
    return { kind: 'order', unit: unit.id, ...best };
  });
}
`;

export function rulebook(bytes) {
  let source = 'const rules = [];\n\n';
  for (let n = 0; source.length + THINK.length < bytes; n++) source += rule(n);
  return source + THINK;
}
