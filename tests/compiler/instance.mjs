// Plays the host for one instance of engine.wasm, in Node's own WebAssembly. It needs a deep stack, so see `engine.mjs`.

import { readFileSync } from 'node:fs';

const ENGINE_PATH =
  process.env.P3_ENGINE ?? new URL('../../core/src/sandbox/js/engine.wasm', import.meta.url);
const ENGINE = new WebAssembly.Module(readFileSync(ENGINE_PATH));

const STATUSES = ['ok', 'compile', 'missing_export', 'threw', 'bad_output', 'plan'];
const HAS_REJECTION = 1n << 63n;
const TAPE = { null: 0xffff0000n << 32n, int: 0xffff0002n << 32n, headerWords: 4n };
export const SEED = 1n;
const [LOG_LINES, LOG_LINE_BYTES] = [100_000, 4096];
const COMPILING_BUDGET = 1_000_000_000n;

class OutOfMemory extends Error {}

/** A tape that holds only null or an integer. */
function tapeOf(value) {
  const root = value === null ? TAPE.null : TAPE.int | BigInt(value >>> 0);
  const end = TAPE.headerWords;
  return new Uint8Array(BigUint64Array.of(root, end, end, end).buffer);
}

export class Instance {
  #exports;
  #logs = [];
  /** A trap or an exhausted heap leaves the engine in the middle of a call. */
  isDead = false;

  constructor(mode = 0) {
    const env = {
      log_line: (address, length) => this.#logs.push(this.#bytesAt(address, length).toString()),
      out_of_memory() {
        throw new OutOfMemory();
      },
      __rquickjs_host_now_us: () => 0,
    };
    this.#exports = new WebAssembly.Instance(ENGINE, { env }).exports;
    if (mode === 0) return;
    if (!this.#exports.set_test_mode) throw new Error(`${ENGINE_PATH} has no test modes`);
    this.#exports.set_test_mode(mode);
  }

  start(source, heapBytes) {
    return this.#observe(() => {
      const length = this.#pass(Buffer.from(source));
      return this.#exports.start(length, 0, SEED, heapBytes, LOG_LINES, LOG_LINE_BYTES);
    });
  }

  init() {
    return this.#observe(() => this.#exports.init(this.#pass(tapeOf(null))));
  }

  think(input) {
    return this.#observe(() => this.#exports.think(this.#pass(tapeOf(input))));
  }

  peakHeap() {
    return this.#exports.peak_heap();
  }

  /** A hash that changes with the order and the sizes of the allocations so far. */
  heapLayout() {
    return this.#exports.heap_layout();
  }

  /** Empties the lists of spare blocks, so that `heapLayout` shows even a block that is freed at once. */
  collect() {
    this.#exports.js_heap_collect();
  }

  compiledCalls() {
    return this.#exports.compiled_calls();
  }

  /** How often compiled code has left a call to the interpreter. */
  exits() {
    return this.#exports.exits();
  }

  /** The plan for what is hot now, or null if there is nothing new to compile. */
  attend() {
    const { status, bytes } = this.#read(this.#exports.attend(COMPILING_BUDGET, 0));
    if (status !== 'ok' && status !== 'plan') throw new Error(`attend gave ${status}: ${bytes}`);
    return status === 'plan' ? bytes : null;
  }

  /** Reports a call's work, as the host does without fuel. Gives any plan that this leads to. */
  addWork(work) {
    const meter = new BigUint64Array(this.#exports.memory.buffer, this.#exports.schedule(), 2);
    meter[0] += BigInt(work);
    return meter[0] >= meter[1] ? this.attend() : null;
  }

  /** The bytes of a plan's wasm module. The instance is good for nothing but more of these. */
  translate(plan) {
    const { status, bytes } = this.#read(this.#exports.translate(this.#pass(plan)));
    if (status !== 'ok') throw new Error(`translate gave ${status}: ${bytes}`);
    return bytes;
  }

  install({ plan, module }) {
    const engine = this.#exports;
    const { run } = new WebAssembly.Instance(module, { engine }).exports;
    engine.__indirect_function_table.set(engine.code_slot(), run);
    this.#write(engine.plan_room(), plan);
    engine.adopt(plan.length);
  }

  /** All that the host can learn from one call. */
  #observe(call) {
    const logs = (this.#logs = []);
    try {
      const reply = BigInt.asUintN(64, call());
      const { status, bytes } = this.#read(reply);
      const seen = { status, text: bytes.toString(), logs };
      if (status === 'threw') seen.stack = this.#textOf(this.#exports.thrown_stack());
      if (reply & HAS_REJECTION) seen.rejection = this.#textOf(this.#exports.rejection());
      return seen;
    } catch (error) {
      this.isDead = true;
      if (error instanceof OutOfMemory) return { status: 'out_of_memory', text: '', logs };
      // V8 reports the end of the native stack as a RangeError.
      if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError)
        return { status: 'trap', text: error.message, logs, trace: error.stack };
      throw error;
    }
  }

  #read(reply) {
    const field = (shift, bits) => Number(BigInt.asUintN(bits, reply >> shift));
    const status = STATUSES[field(56n, 7)] ?? `status ${field(56n, 7)}`;
    return { status, bytes: this.#bytesAt(field(0n, 32), field(32n, 24)) };
  }

  #textOf(reply) {
    return this.#read(reply).bytes.toString();
  }

  #bytesAt(address, length) {
    return Buffer.from(new Uint8Array(this.#exports.memory.buffer, address >>> 0, length));
  }

  #write(address, bytes) {
    new Uint8Array(this.#exports.memory.buffer).set(bytes, address >>> 0);
  }

  #pass(bytes) {
    this.#write(this.#exports.reserve(bytes.length), bytes);
    return bytes.length;
  }
}
