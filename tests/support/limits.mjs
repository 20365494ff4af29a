/** Limits that no test reaches by accident. */
export const ROOMY = {
  runtimes: ['js', 'wasm'],
  hz: 10,
  msPerCall: 1000,
  memoryBytes: 16 << 20,
  maxArtifactBytes: 700_000,
  maxIntentsPerCall: 64,
  maxLogLines: 16,
  maxLogLineBytes: 256,
};

/** A statement that takes as long in every call, since a generator is never compiled. */
export const steadySpin = (turns) =>
  `(function* () { for (let turn = 0; turn < ${turns}; turn++); })().next();`;
