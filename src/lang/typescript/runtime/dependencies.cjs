// Lets a process import its dependencies anew, though Node keeps each module for good.
//
// An ES module is new under a new query in its URL. Node also runs this file as its loader's hooks, on another thread.
"use strict";

const Module = require("node:module");
const { isAbsolute } = require("node:path");
const { pathToFileURL } = require("node:url");
const { types } = require("node:util");

/** The runner and its tests must share these. */
const RUNNERS_OWN = /\/node_modules\/(?:@vitest\/[^/]+|chai|fang|vitest)\/(?!node_modules\/)/;
const GENERATION = /[?&]fang=(\d+)$/;
/** Those of Node's modules that keep nothing from one test file to the next but in their exports. */
const STATELESS = [
  ...["assert", "assert/strict", "buffer", "child_process", "constants", "crypto", "events", "fs"],
  ...["fs/promises", "module", "os", "path", "path/posix", "path/win32", "process"],
  ...["querystring", "stream", "stream/promises", "string_decoder", "timers"],
  ...["timers/promises", "tty", "url", "util", "util/types", "zlib"],
];

/** What both threads see, at the two positions below. */
let shared = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
/** Set to 1 once a module has been loaded whose state cannot be renewed. */
const HAS_HIDDEN_STATE = 0;
const CURRENT_GENERATION = 1;

class Dependencies {
  generation = 0;
  hasHooks = false;
  hasImported = false;
  /** What the runner itself has required. */
  own = new Set(Object.keys(require.cache));
  /** @type {Set<string>} Each a folder and what was required from it, with a NUL between. */
  requests = new Set();

  constructor() {
    const { requests } = this;
    const { require: original } = Module.prototype;
    Module.prototype.require = function (/** @type {string} */ id) {
      noteImport(id);
      if (!Module.isBuiltin(id)) requests.add(`${this.path}\0${id}`);
      const exports = original.call(this, id);
      if (types.isModuleNamespaceObject(exports)) shared[HAS_HIDDEN_STATE] = 1;
      return exports;
    };
  }

  /**
   * @param {string} id What the runner is about to have Node import.
   * @returns {string} What to import instead.
   */
  address(id) {
    noteImport(id);
    if (Module.isBuiltin(id) || RUNNERS_OWN.test(id)) return id;
    const url = isAbsolute(id) && !id.includes("?") ? pathToFileURL(id).href : id;
    if (!url.startsWith("file:") || !Module.register) {
      shared[HAS_HIDDEN_STATE] = 1;
      return id;
    }
    if (!this.hasHooks) Module.register(pathToFileURL(__filename), { data: shared });
    this.hasHooks = this.hasImported = true;
    return inGeneration(url, this.generation);
  }

  /** Has each be evaluated again when it is next imported or required. */
  forget() {
    for (const path of Object.keys(require.cache)) {
      if (path.endsWith(".node") && !this.own.has(path)) shared[HAS_HIDDEN_STATE] = 1;
      else if (!this.own.has(path) && !RUNNERS_OWN.test(path)) delete require.cache[path];
    }
    this.forgetRequests();
    this.generation += Number(this.hasImported);
    shared[CURRENT_GENERATION] = this.generation;
    this.hasImported = false;
  }

  /**
   * Node would take a known request for a module that `import` has parsed, and not yet run, for a
   * circular one. It forgets a request only on finding its module gone, just before it resolves it.
   */
  forgetRequests() {
    const loader = /** @type {any} */ (Module);
    const [{ _resolveFilename }, stop] = [loader, new Error("forgotten")];
    loader._resolveFilename = () => {
      throw stop;
    };
    for (const [path, id] of [...this.requests].map((it) => it.split("\0"))) {
      try {
        loader._load(id, { path });
      } catch {
        // That was `stop`.
      }
    }
    loader._resolveFilename = _resolveFilename;
    this.requests.clear();
  }

  /** @returns {boolean} Whether some module keeps state through `forget`. */
  haveHiddenState() {
    return shared[HAS_HIDDEN_STATE] === 1;
  }
}

/** @param {string} id */
function noteImport(id) {
  if (Module.isBuiltin(id) && !STATELESS.includes(id.replace(/^node:/, "")))
    shared[HAS_HIDDEN_STATE] = 1;
}

/**
 * @param {string} url
 * @param {number | string} generation
 * @returns {string}
 */
function inGeneration(url, generation) {
  return GENERATION.test(url) ? url : `${url}${url.includes("?") ? "&" : "?"}fang=${generation}`;
}

/** @param {typeof shared} ofMainThread */
function initialize(ofMainThread) {
  shared = ofMainThread;
}

/**
 * Passes a module's generation on to those that it imports.
 * @type {import("node:module").ResolveHook}
 */
async function resolve(specifier, context, next) {
  const [found, parent] = [await next(specifier), context.parentURL ?? ""];
  // The URL of a CommonJS module has no query.
  const isOfTests = parent.startsWith("file:") && !RUNNERS_OWN.test(parent);
  const generation =
    parent.match(GENERATION)?.[1] ?? (isOfTests ? shared[CURRENT_GENERATION] : undefined);
  if (generation === undefined) return found;
  noteImport(found.url);
  const isShared = !found.url.startsWith("file:") || RUNNERS_OWN.test(found.url);
  return isShared ? found : { ...found, url: inGeneration(found.url, generation) };
}

module.exports = { Dependencies, STATELESS, initialize, resolve };
