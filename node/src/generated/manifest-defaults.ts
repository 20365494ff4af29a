// Generated from the Rust by `make node-types`. Do not edit.

/** The defaults of a game with the id `game` and the highest tick rate. */
export const MANIFEST_DEFAULTS = {
  control: {
    sequence: { maxSteps: 64, maxTicksAhead: 10000, minSpacingTicks: 1 },
    policy: {
      runtimes: ['js', 'wasm'],
      hz: 10,
      msPerCall: 50,
      memoryBytes: 16777216,
      maxArtifactBytes: 700000,
      maxIntentsPerCall: 64,
      maxLogLines: 16,
      maxLogLineBytes: 256,
    },
    stream: { maxHz: 1000, intentsPerTick: 64 },
    practice: { maxTicks: 100000, concurrent: 1, maxGames: 400 },
    pool: { maxPublishedPerPrincipal: 10 },
    chat: { maxTellChars: 500, maxSayChars: 280 },
    intents: { perSecond: 100, burst: 100 },
  },
  version: '1',
  title: 'game',
  roles: { t: 'enum', values: ['player'] },
  errors: { t: 'enum', values: ['illegal'] },
  opponents: { t: 'enum', values: ['default'] },
  roleDocs: {},
  topics: {},
  view: { t: 'obj', fields: {} },
  report: { t: 'obj', fields: {} },
  directive: { t: 'obj', fields: {} },
  skills: [],
} as const;
