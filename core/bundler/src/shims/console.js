// A block, so that a script which declares one of these names itself does not clash with it.
{
  const print = globalThis.log;
  globalThis.console = {
    assert(holds, ...values) {
      if (!holds) print('Assertion failed', ...values);
    },
  };
  for (const name of 'log info warn error debug trace dir table group groupCollapsed'.split(' '))
    console[name] = print;
  // The clock stands still, so there is nothing to time.
  for (const name of 'time timeLog timeEnd groupEnd count countReset clear'.split(' '))
    console[name] = () => {};
}
