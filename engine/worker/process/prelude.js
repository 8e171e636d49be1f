// Runs first in every realm, and returns the entries that realm.c calls. Code that runs later can
// replace any built-in used here, but spoils only its own call: the engine trusts no result.
// Every call pays for a realm, so built-ins that JavaScriptCore makes on first use, such as Map and
// Math, are left alone until the script wants them.
(function (host) {
  "use strict";
  const { parse, stringify } = JSON;
  const waiting = { __proto__: null };

  // The engine's JSON parser refuses lone surrogates, which stringify writes as escapes.
  function toJson(value) {
    const text = stringify(value) ?? "null";
    if (!text.includes("\\ud")) return text;
    return text.replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape.length > 2 ? "\\ufffd" : escape));
  }

  function describe(thrown) {
    try {
      if (!(thrown instanceof Error)) return typeof thrown === "string" ? thrown : toJson(thrown);
      return thrown.name === "Error" ? `${thrown.message}` : `${thrown.name}: ${thrown.message}`;
    } catch {
      return "a value that cannot be shown was thrown";
    }
  }

  function fail(status, thrown, where = "") {
    const exhausted = thrown instanceof RangeError && /^out of memory/i.test(thrown.message);
    const message = (where + describe(thrown)).toWellFormed();
    host.finish(exhausted ? host.WORKER_MEMORY_LIMIT : status, message);
  }

  function succeed(value) {
    try {
      host.finish(host.WORKER_OK, toJson(value));
    } catch (thrown) {
      fail(host.WORKER_BAD_OUTPUT, thrown);
    }
  }

  function ask(kind, code, argument, opened) {
    return new Promise((resolve, reject) => {
      const id = host.ask(kind, code, toJson(argument));
      if (id === 0) throw new RangeError("the request is too large, or too many are open at once");
      waiting[id] = { resolve, reject };
      opened?.(id);
    });
  }

  function answer(id, resolved, text) {
    const { resolve, reject } = waiting[id];
    delete waiting[id];
    if (resolved) resolve(parse(text));
    else reject(new Error(text));
  }

  let webExports;
  const web = () => (webExports ??= host.web());

  async function fetch(target, options = {}) {
    const url = `${target}`;
    const reply = await (/^\s*[a-z][a-z0-9+.-]*:/i.test(url)
      ? ask(host.WIRE_ASK, host.WORKER_ASK_FETCH, web().describeRequest(url, options))
      : ask(host.WIRE_ASK, host.WORKER_ASK_FILE, { path: url }));
    return new (web().Response)(reply.body, { ...reply, url });
  }

  async function run(argv, options = {}) {
    if (!Array.isArray(argv) || argv.length === 0)
      throw new TypeError("n.run takes an array: the program, then its arguments");
    const stdin = options.stdin == null ? null : `${options.stdin}`;
    return ask(host.WIRE_ASK, host.WORKER_ASK_RUN, { argv: argv.map(String), stdin });
  }

  function makeTimers(allowed) {
    const live = { __proto__: null }; // each timer's id -> that of its latest ask
    let last = 0;
    const start = (repeats) => (callback, delay, ...rest) => {
      if (!allowed) throw new Error("timers are off in this sandbox (dangerZone.allowTimers)");
      const id = ++last;
      const milliseconds = Math.min(Math.max(Number(delay) || 0, 0), 2 ** 31);
      const fire = async () => {
        do {
          await ask(host.WIRE_TIMER, milliseconds, null, (asked) => (live[id] = asked));
          if (live[id]) callback(...rest);
        } while (repeats && live[id]);
        delete live[id];
      };
      fire().catch((thrown) => fail(host.WORKER_THREW, thrown));
      return id;
    };
    const clear = (id) => {
      if (live[id]) host.clear(live[id]);
      delete live[id];
    };
    return { setTimeout: start(false), setInterval: start(true), clearTimeout: clear, clearInterval: clear };
  }

  function makeHelpers(features) {
    const time = {};
    const math = {};
    if (features.timeNow) time.now = () => Date.now();
    if (features.mathImul) math.imul = (a, b) => Math.imul(a, b);
    if (features.mathU32) math.u32 = (value) => value >>> 0;
    const helpers = { time: Object.freeze(time), math: Object.freeze(math) };
    return Object.freeze(Object.defineProperty(helpers, "run", { value: run }));
  }

  function seal(features) {
    if (!features.dynamicCode) delete globalThis.WebAssembly;
    host.seal();
  }

  function script(features, source, inputJson, contextJson) {
    let body, input, context;
    try {
      body = (async () => {}).constructor("input", "n", "ctx", source);
      input = parse(inputJson);
      context = parse(contextJson);
    } catch (thrown) {
      return fail(host.WORKER_SYNTAX, thrown);
    }
    Object.assign(globalThis, { fetch }, makeTimers(features.timers));
    seal(features);
    body(input, makeHelpers(features), context).then(succeed, (thrown) => fail(host.WORKER_THREW, thrown));
  }

  function expressions(features, sourcesJson, variablesJson) {
    let status = host.WORKER_SYNTAX;
    let where = "";
    const about = (source) => (where = `{{ ${source} }}: `);
    try {
      const sources = parse(sourcesJson);
      const variables = parse(variablesJson) ?? {};
      const names = Object.keys(variables);
      const functions = sources.map((source) => about(source) && Function(...names, `return (${source}\n)`));
      status = host.WORKER_THREW;
      seal(features);
      succeed(functions.map((evaluate, i) => about(sources[i]) && evaluate(...Object.values(variables))));
    } catch (thrown) {
      fail(status, thrown, where);
    }
  }

  function wasm(cache, name, request, newModule) {
    let status = host.WORKER_WASM_COMPILE;
    const need = (nextStatus, holds, message) => {
      status = nextStatus;
      if (!holds) throw new Error(message);
    };
    try {
      if (newModule) Object.assign(cache, { bytes: newModule, module: null });
      cache.module ??= new WebAssembly.Module(cache.bytes);
      const [wanted] = WebAssembly.Module.imports(cache.module);
      need(host.WORKER_WASM_INSTANTIATE, !wanted,
        `the module imports ${wanted?.module}.${wanted?.name}, and a module is given no imports`);
      host.seal();
      const { exports } = new WebAssembly.Instance(cache.module);
      const { memory, zebflow_alloc: allocate, zebflow_dealloc: release, [name]: entry } = exports;
      need(host.WORKER_WASM_MEMORY, memory instanceof WebAssembly.Memory, "the module exports no 'memory'");
      need(host.WORKER_WASM_ALLOC, typeof allocate === "function", "the module exports no 'zebflow_alloc'");
      need(host.WORKER_WASM_RUN, typeof entry === "function", `the module exports no function '${name}'`);

      status = host.WORKER_WASM_ALLOC_CALL;
      const start = allocate(request.length) >>> 0;
      need(host.WORKER_WASM_MEMORY, start + request.length <= memory.buffer.byteLength,
        "zebflow_alloc returned a block outside the module's memory");
      new Uint8Array(memory.buffer).set(request, start);

      status = host.WORKER_WASM_RUN_CALL;
      const packed = entry(start, request.length);
      need(host.WORKER_WASM_RUN, typeof packed === "bigint", `'${name}' must return an i64`);
      const offset = Number(BigInt.asUintN(32, packed >> 32n));
      const length = Number(BigInt.asUintN(32, packed));
      need(host.WORKER_WASM_MEMORY, offset + length <= memory.buffer.byteLength,
        `'${name}' returned a block outside the module's memory`);
      const output = new Uint8Array(memory.buffer, offset, length).slice();

      status = host.WORKER_WASM_RUN_CALL;
      if (typeof release === "function") release(offset, length);
      host.finish(host.WORKER_OK, output);
    } catch (thrown) {
      fail(status, thrown);
    }
  }

  for (const name of ["URL", "URLSearchParams", "Headers", "Response", "atob", "btoa"]) {
    const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true });
    Object.defineProperty(globalThis, name, { get: () => web()[name], set, configurable: true });
  }
  return { script, expressions, wasm, answer };
});
