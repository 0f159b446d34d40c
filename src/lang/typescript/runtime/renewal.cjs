// Makes a Vitest worker that has run tests like a new one, and knows when it cannot.
"use strict";

const { EventEmitter } = require("node:events");
const Module = require("node:module");
const { Dependencies, STATELESS } = require("./dependencies.cjs");
const { GlobalState, isInternal } = require("./global_state.cjs");

/** Node frees no ES module, so each generation of the dependencies takes more memory. */
const MOST_GENERATIONS = 40;
/** In the callback of the timer by which Vitest delays its reports. */
const REPORTING_TIMER = /call\.bind\(this\)\(\.\.\.args\)|pendingCall = void 0;\s*call\.apply/;

// Fake timers and mocks replace these.
const { clearTimeout, performance, process, setTimeout } = globalThis;

class Renewal {
  /** Whether the tests have ever left something that `renew` does not undo. */
  hasTraces = false;
  /** @type {unknown[]} Those made since the last run ended. Node lists only some among its active resources. */
  timers = [];

  /** @param {any} vitest The exports of the package. */
  constructor(vitest) {
    // `module` has the caches of the loader, which are for `Dependencies` to clear.
    const builtins = STATELESS.filter((it) => it !== "module").map((it) => require(`node:${it}`));
    this.dependencies = new Dependencies();
    this.watchTimers();
    const { addSnapshotSerializer } = vitest.expect;
    vitest.expect.addSnapshotSerializer = (/** @type {unknown} */ serializer) => {
      this.hasTraces = true;
      return addSnapshotSerializer.call(vitest.expect, serializer);
    };
    this.globals = new GlobalState(
      globalThis,
      (key) => typeof key === "string" && key.startsWith("__vitest"),
    );
    this.globals.addShallow(Module, () => false);
    // The probe's state hangs on `os`.
    this.globals.addShallow(require("node:os"), (key) => typeof key === "symbol");
    this.globals.addWithAccessors(EventEmitter);
    const parts = [
      Module.prototype,
      require.extensions,
      vitest.expect,
      ...Object.values(vitest.chai),
    ];
    for (const root of [...builtins, ...parts]) this.globals.add(root);
    // Node opens these on first use, and tests give them an `isTTY` or `columns`.
    for (const it of [process.stdin, process.stdout, process.stderr])
      this.globals.addShallow(it, isInternal);
    this.resources = process.getActiveResourcesInfo();
    this.settings = settingsOfProcess();
  }

  /** Each timer sets this property as it is made, by whichever function. */
  watchTimers() {
    const [timer, { timers }] = [setTimeout(() => {}, 0), this];
    clearTimeout(timer);
    Object.defineProperty(Object.getPrototypeOf(timer), "_idleStart", {
      set(value) {
        Object.defineProperty(this, "_idleStart", { value, writable: true, enumerable: true });
        timers.push(this);
      },
    });
  }

  /** To be called after each run. */
  noteTraces() {
    const isPending = (/** @type {any} */ timer) =>
      !timer._destroyed && !REPORTING_TIMER.test(String(timer._onTimeout));
    this.hasTraces = this.timers.splice(0).some(isPending) || this.hasTraces;
    const usual = [...this.resources];
    for (const resource of process.getActiveResourcesInfo()) {
      if (usual.includes(resource)) usual.splice(usual.indexOf(resource), 1);
      else this.hasTraces ||= resource !== "Timeout";
    }
    this.hasTraces ||= this.dependencies.haveHiddenState() || this.settings !== settingsOfProcess();
  }

  /** @returns {boolean} Whether the globals are as at first, and the dependencies will be. */
  renew() {
    const isRestored = this.globals.restore();
    this.dependencies.forget();
    this.hasTraces ||= this.dependencies.haveHiddenState() || this.globals.hasNewConstants;
    return isRestored && this.dependencies.generation < MOST_GENERATIONS;
  }
}

/** @returns {string} What tests can change in a process through its functions alone. */
function settingsOfProcess() {
  const entries = ["mark", "measure"].map(
    (it) => performance.getEntriesByType(/** @type {"mark"} */ (it)).length,
  );
  return `${process.cwd()} ${process.umask()} ${process.exitCode} ${entries}`;
}

module.exports = { Renewal };
