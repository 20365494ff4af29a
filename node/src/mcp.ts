// `playerthree/mcp`: the endpoint to which players attach their agents.

export { toolSurface, type ToolDefinition } from './mcp/guide.js';
export * from './mcp/serve.js';
export type * from './mcp/types.js';
