// Runs in a Vitest worker: either its one file once, or any file again and again with new modules.
import { connect } from "node:net";
import { Link } from "./link.cjs";
import { Renewal } from "./renewal.cjs";
import { Trial } from "./trial.cjs";

const parts = JSON.parse(process.env.FANG_VITEST ?? "");
const vitest = await import(parts.index);
const Base = vitest.TestRunner ?? (await import(parts.runners)).VitestTestRunner;
const startTests = Object.values(await import(parts.start)).find((it) => it.name === "startTests");

/** Vitest wraps these to report to its server, which need not hear of a reused worker's runs. */
const REPORTING = [
  "onTaskUpdate",
  "onCollectStart",
  "onCollected",
  "onAfterRunFiles",
  "onAfterRunTask",
];
const QUESTIONS = ["resolve", "resolveId", "resolveSnapshotPath"];
const HOOKS = ["beforeAll", "beforeEach", "afterEach", "afterAll"];
const UNHANDLED = ["uncaughtException", "unhandledRejection"];
const { setImmediate, process: ownProcess } = globalThis;
const { stringify } = JSON;
const globals = /** @type {Record<string, any>} */ (globalThis);

/**
 * @typedef {{run: import("./protocol.js").Run, path: string}} Order
 * @typedef {any} Task A file, a suite or a test.
 */

export default class Runner extends Base {
  /** @type {Link<Order | null>} */
  link = new Link(connect(parts.socket));
  /** @type {Trial | undefined} */
  trial;
  /** @type {Map<Task, number>} */
  positions = new Map();
  hasFailed = false;
  isReused = false;
  /** @type {(() => void)[]} Each registers a hook that a dependency registered when it was imported. */
  hooksOfDependencies = [];

  /** @param {unknown} config */
  constructor(config) {
    super(config);
  }

  async onBeforeCollect() {
    if (this.isReused) return;
    const order = await this.link.receive();
    if (order?.run.reuse === "never") this.trial = new Trial(order.run);
    else if (order) await this.serve(order);
  }

  /** @param {Order | null | undefined} order */
  async serve(order) {
    const inner = Object.assign(Object.create(this), { isReused: true });
    for (const name of REPORTING) inner[name] = Runner.prototype[name];
    this.noteHooksOfDependencies();
    this.spareServer();
    let hasUnhandled = false;
    for (const event of UNHANDLED) ownProcess.on(event, () => (hasUnhandled = true));
    const renewal = this.prepareRenewal();
    for (let isNew = true; order; isNew = false, order = await this.link.receive()) {
      const { reuse } = order.run;
      if (!isNew && reuse !== "asItIs") {
        this.hooksOfDependencies = [];
        if (!renewal?.renew() || (reuse === "asNew" && renewal.hasTraces)) break;
      }
      this.workerState.filepath = order.path;
      const trial = new Trial(order.run);
      Object.assign(inner, { trial, hasFailed: false, toReplay: [...this.hooksOfDependencies] });
      const [file] = await startTests([{ filepath: order.path }], inner);
      const result = trial.finish(inner.failureIn(file));
      this.reset();
      await new Promise((resolve) => setImmediate(resolve));
      renewal?.noteTraces();
      // An error that nothing handles may as well come from an earlier run, or from what this one has left.
      const isClean = !hasUnhandled && (reuse !== "asNew" || renewal?.hasTraces === false);
      // The failure of a mutant will get a control. That of a control may be the renewal's fault.
      const isSure =
        result.status === "passed" ? isClean : reuse !== "asNew" || order.run.active.length > 0;
      this.link.send(isSure ? result : { ...result, status: "unsure" });
      hasUnhandled = false;
    }
    if (order) this.link.send(null);
  }

  /** Each run would ask the server the same, and tell it of snapshots that nobody counts. */
  spareServer() {
    const { rpc } = this.workerState;
    /** @type {Record<string | symbol, unknown>} */
    const own = { snapshotSaved: async () => {} };
    // From Vitest 4, the worker keeps the code that it has fetched.
    for (const name of [...QUESTIONS, ...(this.moduleRunner ? [] : ["fetch"])]) {
      const answers = new Map();
      own[name] = async (/** @type {unknown[]} */ ...args) => {
        const key = stringify(args);
        answers.set(key, answers.get(key) ?? (await rpc[name](...args)));
        return answers.get(key);
      };
    }
    this.workerState.rpc = new Proxy(rpc, { get: (_, name) => own[name] ?? rpc[name] });
  }

  /** @returns {Renewal | undefined} None in a `vm` pool, which has a loader of its own. */
  prepareRenewal() {
    if (this.workerState.ctx.pool.startsWith("vm")) return undefined;
    const renewal = new Renewal(vitest);
    const [loader, name] = this.moduleRunner
      ? [this.moduleRunner.evaluator, "runExternalModule"]
      : [this.__vitest_executor, "importExternalModule"];
    const load = loader[name].bind(loader);
    loader[name] = (/** @type {string} */ id) =>
      load(id in (loader.stubs ?? {}) ? id : renewal.dependencies.address(id));
    return renewal;
  }

  /** Undoes what Vitest would by starting another worker, as far as it can be undone. */
  reset() {
    const { vi } = vitest;
    for (const undo of [
      "useRealTimers",
      "resetConfig",
      "restoreAllMocks",
      "unstubAllEnvs",
      "unstubAllGlobals",
    ]) {
      vi[undo]();
    }
    const { mocker } = this.moduleRunner ?? this.__vitest_executor;
    mocker.reset();
    // A `doMock` waits there for the next import.
    mocker.constructor.pendingIds.length = 0;
    vi.resetModules();
    const modules = this.workerState.evaluatedModules ?? this.workerState.moduleCache;
    for (const [id, module] of modules.idToModuleMap ?? modules) {
      if (id.startsWith("mock:")) modules.invalidateModule(module);
    }
  }

  /** Dependencies stay until a renewal, and Testing Library registers its clean-up only at import. */
  noteHooksOfDependencies() {
    for (const name of HOOKS.filter((it) => globals[it])) {
      const register = globals[name];
      globals[name] = (/** @type {unknown[]} */ ...args) => {
        const caller = new Error("caller").stack?.split("\n")[2];
        if (
          caller?.includes("/node_modules/") &&
          this.hooksOfDependencies.length < HOOKS.length * 4
        ) {
          this.hooksOfDependencies.push(() => register(...args));
        }
        return register(...args);
      };
    }
  }

  /**
   * @param {string} path
   * @param {string} source
   */
  importFile(path, source) {
    for (const replay of this.toReplay?.splice(0) ?? []) replay();
    // A worker that was reused has nothing to do in its own run.
    return this.trial && super.importFile(path, source);
  }

  /** @param {Task[]} files */
  onBeforeRunFiles([file]) {
    this.positions = new Map();
    for (const task of file.tasks) this.choose(task, "");
  }

  /**
   * @param {Task} task
   * @param {string} prefix
   * @returns {boolean} Whether any of it is to run.
   */
  choose(task, prefix) {
    const name = `${prefix}${task.name}`;
    let isWanted;
    if (task.type === "suite") {
      const wanted = task.tasks.map((/** @type {Task} */ it) => this.choose(it, `${name} > `));
      isWanted = wanted.length === 0 || wanted.includes(true);
    } else {
      this.positions.set(task, this.positions.size);
      isWanted = Boolean(this.trial?.add(name, task.mode));
    }
    if (!isWanted) task.mode = "skip";
    return isWanted;
  }

  /** @param {Task} test */
  onBeforeRunTask(test) {
    if (this.hasFailed) test.mode = "skip";
    if (test.mode === "run" && !test.concurrent)
      this.trial?.enter(this.positions.get(test) ?? null);
    return super.onBeforeRunTask(test);
  }

  /** @param {Task} test */
  onAfterRunTask(test) {
    this.trial?.leave(this.positions.get(test) ?? 0, true);
    this.hasFailed ||= test.result.state === "fail";
    return super.onAfterRunTask(test);
  }

  /** @param {Task[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files);
    for (const [test, position] of this.positions)
      if (test.result?.pending) this.trial?.leave(position, false);
    if (this.isReused) return;
    if (this.trial) this.link.send(this.trial.finish(this.failureIn(files[0])));
    await new Promise((resolve) => this.link.socket.end(() => resolve(null)));
  }

  /**
   * @param {Task} task
   * @returns {{test: number | null, error: unknown} | null}
   */
  failureIn(task) {
    for (const inner of task.tasks ?? []) {
      const failure = this.failureIn(inner);
      if (failure) return failure;
    }
    return task.result?.state === "fail"
      ? { test: this.positions.get(task) ?? null, error: task.result.errors?.[0] }
      : null;
  }
}
