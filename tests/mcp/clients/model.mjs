// A mock model on loopback, which speaks Anthropic's Messages API and OpenAI's Responses API.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';

const USAGE = { input_tokens: 1, output_tokens: 1 };
const textOf = (content) =>
  typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join('\n');

const anthropic = {
  tools: ({ tools = [] }) => tools.map((tool) => ({ ...tool, schema: tool.input_schema })),
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ tool_use_id: id }) => id?.startsWith('call_'))
      .map(({ content }) => textOf(content)),
  events(call) {
    const [block, delta] = call
      ? [
          { type: 'tool_use', id: call.id, name: call.tool.name, input: {} },
          { type: 'input_json_delta', partial_json: call.json },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done.' },
        ];
    const message = { id: `msg_${call?.id}`, type: 'message', role: 'assistant', model: 'mock' };
    return [
      { type: 'message_start', message: { ...message, content: [], usage: USAGE } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
        usage: USAGE,
      },
      { type: 'message_stop' },
    ];
  },
};

const openai = {
  tools: ({ tools = [] }) =>
    tools
      .flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? tool)
      .map((tool) => ({ ...tool, schema: tool.parameters })),
  results: ({ input }) =>
    input.filter(({ type }) => type === 'function_call_output').map(({ output }) => textOf(output)),
  events(call) {
    const { name, namespace } = call?.tool ?? {};
    const item = call
      ? { type: 'function_call', call_id: call.id, name, namespace, arguments: call.json }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
    return [
      { type: 'response.created', response: { id: 'response' } },
      { type: 'response.output_item.done', item },
      {
        type: 'response.completed',
        response: { id: 'response', usage: { ...USAGE, total_tokens: 2 } },
      },
    ];
  },
};

function nextCall({ tool, results }, calls) {
  if (results.length === calls.length) return undefined;
  const [name, args] = calls[results.length];
  if (tool(name))
    return { id: `call_${results.length}`, tool: tool(name), json: JSON.stringify(args) };
  // Claude Code shows a server's tool only once the model has asked for it.
  const json = JSON.stringify({ query: `select:mcp__game__${name}`, max_results: 1 });
  return { id: `search_${results.length}`, tool: tool('ToolSearch'), json };
}

const APIS = { '/v1/messages': anthropic, '/v1/responses': openai };

/**
 * It makes the `calls`, each `[tool, arguments]`, one after the other. It then has the `results` that it
 * was shown, and `tool(name)` gives a tool as it was shown.
 */
export async function startModel(context, calls) {
  const model = { tools: [], results: [] };
  model.tool = (wanted) => model.tools.find(({ name }) => name?.endsWith(wanted));
  const server = createServer(async (request, response) => {
    const api = APIS[request.url.split('?')[0]];
    if (api === undefined) return response.writeHead(404).end();
    const body = JSON.parse(await readText(request));
    let call;
    // A client may also ask for a title, with no tools.
    if (api.tools(body).length > 0) {
      Object.assign(model, { tools: api.tools(body), results: api.results(body) });
      call = nextCall(model, calls);
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of api.events(call))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
