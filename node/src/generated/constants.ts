// Generated from the Rust by `make node-types`. Do not edit.

/** The version of the protocol that agents speak. */
export const CONTROL_PLANE_VERSION = 1;

/** Who can drive a seat: its owner, a live agent, a published policy, a bot, or nobody. */
export const CONTROLLERS = ['human', 'agent', 'policy', 'bot', 'none'] as const;

/** Where an intent can come from. The host decides this, never the intent. */
export const INTENT_SOURCES = ['owner', 'agent', 'policy', 'bot', 'fallback'] as const;

/** The formats of a policy: JavaScript source or a core WebAssembly module. */
export const POLICY_RUNTIMES = ['js', 'wasm'] as const;

/** Topics that PlayerThree writes. A game's topic cannot have one as its first segment. */
export const GENERATED_TOPIC_ROOTS = [
  'role',
  'intents',
  'intent',
  'observation',
  'match-data',
  'events',
  'report',
  'mandate',
  'modes',
  'schema',
  'signals',
  'types',
] as const;

/** The grammar of a file's path within a skill. */
export const SKILL_PATH_PATTERN =
  '^[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*(/[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*)*$';

/** The largest match data, in bytes of UTF-8 JSON. */
export const MATCH_DATA_MAX_BYTES = 131072;

/** The most skill files that one policy can include. */
export const MAX_POLICY_INCLUDES = 16;

/** The longest message from an agent to its owner, in UTF-16 code units. */
export const MAX_SAY_CHARS = 280;

/** The longest message from an owner to their agent, in UTF-16 code units. */
export const MAX_TELL_CHARS = 500;

/** The longest `doc` of a manifest, in UTF-16 code units. */
export const DOC_MAX = 6000;

/** The longest entry of `roleDocs`, in UTF-16 code units. */
export const ROLE_DOC_MAX = 3500;

/** The longest summary of a topic, in UTF-16 code units. */
export const TOPIC_SUMMARY_MAX = 160;

/** The longest text of a topic, in UTF-16 code units. */
export const TOPIC_TEXT_MAX = 8000;

/** The longest index of a game's topics (a line of name and summary each), in UTF-16 units. */
export const TOPIC_INDEX_MAX = 5000;

/** The longest page of a skill file, in UTF-16 code units. */
export const SKILL_PAGE_MAX = 20000;

/** The longest text of a tool result by default, in UTF-16 code units. */
export const RESULT_TEXT_MAX = 24000;
