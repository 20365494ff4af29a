// Prints {micros, intents} for this process's first policy call. Given limits it uses PlayerThree, and else quickjs-emscripten.

const [code, text, limits] = process.argv.slice(2);
const observation = JSON.parse(text);

async function ours() {
  const { loadPolicy } = await import('playerthree/policy');
  const { instance } = await loadPolicy('js', code, JSON.parse(limits));
  return instance.callSync(observation).value.intents;
}

async function theirs() {
  const { peerFor } = await import('../peers/quickjs.mjs');
  return JSON.parse(peerFor(code)(JSON.stringify(observation)));
}

const start = performance.now();
const intents = await (limits ? ours : theirs)();
const micros = 1000 * (performance.now() - start);
console.log(JSON.stringify({ micros, intents }));
