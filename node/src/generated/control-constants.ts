// Generated from the Rust by `make node-types`. Do not edit.

/** What an owner can allow an agent. Reads need none. */
export const SCOPES = ['act', 'policy', 'practice', 'publish', 'say'] as const;
