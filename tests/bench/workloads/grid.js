function think({ terrain, threat }) {
  let best = -Infinity, bestX = 0, bestY = 0;
  for (let y = 0; y < terrain.length; y++) {
    const row = terrain[y];
    for (let x = 0; x < row.length; x++) {
      if (row[x] < 7) continue;
      const score = 100 * row[x] - threat[y * row.length + x];
      if (score > best) { best = score; bestX = x; bestY = y; }
    }
  }
  return [{ kind: 'settle', x: bestX, y: bestY }];
}
