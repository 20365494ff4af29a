// `playerthree/schema`: builds closed schemas and checks values against them.

export type * from './schema/types.js';
export { t, toJsonSchema, validate } from './schema/validate.js';
