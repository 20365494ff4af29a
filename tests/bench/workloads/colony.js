function think(obs) {
  let richest = 0;
  for (let cell = 1; cell < obs.ore.length; cell++) if (obs.ore[cell] > obs.ore[richest]) richest = cell;
  const orders = [];
  for (const town of obs.towns) {
    const idle = town.workers.filter((worker) => worker.job.is === 'idle' && worker.hurt === undefined);
    if (idle.length > 0 && orders.length < 32) {
      orders.push({ kind: 'mine', town: town.name, workers: idle.map((worker) => worker.id), cell: richest });
    }
  }
  return orders;
}
