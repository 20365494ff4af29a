// A block, so that a script which declares one of these names itself does not clash with it.
{
  const log = globalThis.log;
  const formats = { s: String, d: Number, i: parseInt, f: parseFloat, c: () => '' };
  const print = (...values) => {
    if (values.length > 1 && typeof values[0] === 'string' && values[0].includes('%')) {
      const text = values.shift().replace(/%([sdifcoOj%])/g, (whole, kind) => {
        if (kind === '%') return '%';
        return values.length ? (formats[kind] ?? JSON.stringify)(values.shift()) : whole;
      });
      values.unshift(text);
    }
    log(...values);
  };
  const counts = new Map();
  globalThis.console = {
    assert(holds, ...values) {
      if (!holds) log('Assertion failed', ...values);
    },
    count(label = 'default') {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log(`${label}: ${counts.get(label)}`);
    },
    countReset: (label = 'default') => void counts.delete(label),
  };
  for (const name of 'log info warn error debug trace dir table group groupCollapsed'.split(' '))
    console[name] = print;
  // The clock stands still, so there is nothing to time.
  for (const name of 'time timeLog timeEnd groupEnd clear'.split(' ')) console[name] = () => {};
}
