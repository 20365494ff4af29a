// Makes TypeScript modules of the declarations that core/src/node_types.rs writes.

/** These are the same for every game, so their teams and roles are plain strings. */
const FOR_ANY_GAME = new Set([
  'CommanderSaid',
  'ConsentingAgent',
  'ObservationMessage',
  'ObserverFrame',
  'ObserverGrant',
  'ReplayHead',
  'Said',
  'Trace',
  'ViewMessage',
]);

/** The hand-written types that a declaration may name, by their module. */
const INFERRED = {
  '../manifest/signals.js': ['SeatSignals', 'SignalCode'],
  '../manifest/types.js': [
    'AnyManifest',
    'EventOf',
    'GameErrorOf',
    'IntentOf',
    'MandateOf',
    'MatchOptionsOf',
    'ObservationOf',
    'OpponentOf',
    'ReportOf',
    'RoleOf',
    'TeamOf',
  ],
};

/** ts-rs has no generic type for a map whose keys depend on the manifest. */
const BY_TEAM = `/** One value for each of some teams. */
export type ByTeam<M extends AnyManifest, Value> = Partial<Record<TeamOf<M>, Value>>;`;

/** A comment, a string, the name of a member, or else the name of a type, which it captures. */
const TOKEN = /\/\*\*[^]*?\*\/|"[^"]*"|'[^']*'|\w+\??:|(\w+)/g;

const typesIn = (body) => [...body.matchAll(TOKEN)].flatMap(([, type]) => type ?? []);
const replaceTypes = (body, replace) =>
  body.replace(TOKEN, (token, type) => (type === undefined ? token : replace(type)));

/**
 * ts-rs names a struct that has serde's `tag` after the tag's value, which several may share. This
 * restores Rust's names.
 */
function withRustNames(byRustPath) {
  const isNamedByTag = (path) => path in byRustPath && /^[a-z]/.test(byRustPath[path].name);
  const rustName = (path) => /\w+(?=<|$)/.exec(path)[0];
  return Object.entries(byRustPath).map(([path, { name, docs, body, uses }]) => ({
    name: isNamedByTag(path) ? rustName(path) : name,
    docs,
    body: replaceTypes(body, (type) => {
      const meant = new Set(
        uses.filter((used) => isNamedByTag(used) && byRustPath[used].name === type),
      );
      if (meant.size > 1) throw new Error(`${path} holds two structs that are tagged "${type}"`);
      return meant.size === 0 ? type : rustName([...meant][0]);
    }),
  }));
}

/** The names of the declarations that mention one of `seeds`, however indirectly. */
function dependents(declarations, seeds) {
  const found = new Set();
  const isReached = (type) => seeds.includes(type) || found.has(type);
  let before;
  do {
    before = found.size;
    for (const { name, body } of declarations) if (typesIn(body).some(isReached)) found.add(name);
  } while (found.size > before);
  return found;
}

/** Rewords what only Rust has, and puts a comment of one line on one line. */
function forTypeScript(source) {
  return source.replace(/\/\*\*[^]*?\*\/(?=\s*(\w+\?:)?)/g, (comment, optionalMember) =>
    comment
      .replaceAll('`None`', optionalMember ? '`undefined`' : '`null`')
      .replace(/\[`(?:\w+::)*(\w+)`\]/g, '`$1`')
      .replace(/^\/\*\*\n \*(.*)\n \*\/$/, '/**$1 */'),
  );
}

function moduleSource(declarations, importable, generic) {
  const used = new Set(declarations.flatMap(({ body }) => typesIn(body))).add('AnyManifest');
  const imports = Object.entries(importable).map(
    ([path, names]) => `import type { ${names.filter((name) => used.has(name))} } from '${path}';`,
  );
  const types = declarations.map(({ name, docs, body }) => {
    if (!generic.has(name)) return `${docs ?? ''}export type ${name} = ${body};`;
    const withM = replaceTypes(body, (type) => (generic.has(type) ? `${type}<M>` : type));
    return `${docs ?? ''}export type ${name}<M extends AnyManifest = AnyManifest> = ${withM};`;
  });
  return forTypeScript([imports.join('\n'), ...types].join('\n\n'));
}

/** The text of each module, by its file's name. Only the second imports a manifest's types. */
export function coreTypeFiles(byRustPath) {
  const all = withRustNames(byRustPath).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const declaration of all.filter(({ name }) => FOR_ANY_GAME.has(name))) {
    declaration.body = declaration.body
      .replace(/(TeamOf|RoleOf)<M>/g, 'string')
      .replaceAll('ByTeam<M,', 'Record<string,');
  }
  const generic = dependents(all, ['M']);
  const inferred = dependents(all, ['M', ...Object.values(INFERRED).flat()]);
  const plain = all.filter(({ name }) => !inferred.has(name));
  const importable = { ...INFERRED, './types.js': plain.map(({ name }) => name) };
  const ofGame = all.filter(({ name }) => inferred.has(name));
  return {
    'types.ts': moduleSource(plain, {}, generic),
    'game-types.ts': `${moduleSource(ofGame, importable, generic)}\n\n${BY_TEAM}`,
  };
}
