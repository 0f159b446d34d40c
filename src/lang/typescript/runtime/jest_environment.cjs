// Runs a test file in a Jest environment: once, or again and again with new modules.
"use strict";

const { GlobalState } = require("./global_state.cjs");
const { Trial, crash } = require("./trial.cjs");

/** jest-circus adds event handlers in each run, and offers no way to remove them. */
const MOST_RUNS = 60;

/**
 * @typedef {import("./protocol").Result} Result
 * @typedef {(globalConfig: any, config: any, environment: any, runtime: any, path: string) => Promise<any>} Adapter
 * @typedef {(adapter: (circus: Adapter) => Adapter) => Promise<unknown>} InEnvironment
 */

/** Follows the events of jest-circus in one environment. */
class Follower {
  /** @type {Map<any, number>} */
  positions = new Map();
  /** @type {Trial | undefined} */
  trial;
  /** @type {{test: number | null, error: unknown} | null} */
  failure = null;
  /** Called once Jest has loaded its own modules, and before it loads any of the tests'. */
  onSetup = () => {};

  /** @param {any} environment */
  constructor(environment) {
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
      // The next run would register this once more.
      environment.handleTestEvent = undefined;
      this.follow(event, state, environment.global[Symbol.for("RETRY_TIMES")]);
      return own?.(event, state);
    };
  }

  /**
   * @param {any} event
   * @param {any} state
   * @param {number | undefined} retries
   */
  follow({ name, test }, state, retries) {
    const position = this.positions.get(test) ?? 0;
    if (name === "setup") {
      this.onSetup();
      Object.assign(state.rootDescribeBlock, { children: [], hooks: [], tests: [] });
      Object.assign(state, {
        hasStarted: false,
        hasFocusedTests: false,
        unhandledErrors: [],
        currentlyRunningTest: null,
      });
      state.currentDescribeBlock = state.rootDescribeBlock;
    } else if (name === "run_start") {
      this.choose(state.rootDescribeBlock, "");
    } else if (name === "test_start") {
      if (this.failure && !test.concurrent) test.mode = "skip";
      if (!test.concurrent) this.trial?.enter(position);
    } else if (name === "test_skip") {
      this.trial?.leave(position, false);
    } else if (name === "test_todo") {
      this.trial?.enter(null);
    } else if (name === "test_done") {
      this.trial?.leave(position, true);
      if (test.errors.length > 0 && test.invocations > (retries ?? 0))
        this.failure ??= { test: position, error: "" };
    }
  }

  /**
   * Takes the tests that are not wanted out of a block.
   * @param {any} block
   * @param {string} prefix
   * @returns {boolean} Whether any is left.
   */
  choose(block, prefix) {
    block.children = block.children.filter((/** @type {any} */ child) => {
      const name = `${prefix}${child.name}`;
      if (child.type === "describeBlock") return this.choose(child, `${name} > `);
      this.positions.set(child, this.positions.size);
      return this.trial?.add(name, "run");
    });
    return block.children.length > 0;
  }

  /**
   * @param {Trial} trial
   * @param {() => Promise<any>} circus
   * @returns {Promise<any>} Jest's own result.
   */
  async run(trial, circus) {
    Object.assign(this, { trial, positions: new Map(), failure: null });
    const result = await circus();
    if (result.numFailingTests > 0 || result.testExecError || this.positions.size === 0) {
      this.failure = { test: this.failure?.test ?? null, error: result.failureMessage };
    }
    return result;
  }
}

/**
 * @param {Trial} trial
 * @param {InEnvironment} inEnvironment
 * @returns {Promise<Result>}
 */
async function runOnce(trial, inEnvironment) {
  /** @type {Follower | undefined} */
  let follower;
  const error = await inEnvironment(
    (circus) => (globalConfig, config, environment, runtime, path) => {
      follower = new Follower(environment);
      return follower.run(trial, () => circus(globalConfig, config, environment, runtime, path));
    },
  );
  return trial.finish(error === undefined ? (follower?.failure ?? null) : { test: null, error });
}

/**
 * @param {string | symbol} key
 * @returns {boolean} Whether Jest keeps its own state there, which it sets up only once.
 */
function isOfJest(key) {
  return typeof key === "symbol" && /jest|^EVENT_HANDLERS$/i.test(key.description ?? "");
}

class ReusedEnvironment {
  runs = 0;
  /** Lets Jest tear the environment down. */
  release = () => {};
  /** Puts the globals back, and says whether that has worked. Each run has new dependencies anyway. */
  renew = () => false;

  /** @param {InEnvironment} inEnvironment */
  constructor(inEnvironment) {
    /** @type {(run: ((trial: Trial) => Promise<Result>) | undefined) => void} */
    let offer = () => {};
    /** @type {Promise<((trial: Trial) => Promise<Result>) | undefined>} */
    this.ready = new Promise((resolve) => (offer = resolve));
    this.ended = inEnvironment((circus) => (globalConfig, config, environment, runtime, path) => {
      const follower = new Follower(environment);
      /** @type {GlobalState | undefined} */
      let globals;
      follower.onSetup = () => (globals ??= new GlobalState(environment.global, isOfJest));
      const removeMocks = () => {
        runtime.enterTestCode?.();
        runtime.restoreAllMocks();
        environment.fakeTimers?.useRealTimers();
        environment.fakeTimersModern?.useRealTimers();
      };
      this.renew = () => (removeMocks(), globals?.restore() === true);
      offer(async (trial) => {
        removeMocks();
        runtime.resetModules();
        return follower
          .run(trial, () => circus(globalConfig, config, environment, runtime, path))
          .then(
            () => trial.finish(follower.failure),
            (error) => trial.finish({ test: null, error }),
          );
      });
      return new Promise((_, reject) => (this.release = () => reject(new Error("released"))));
    }).finally(() => offer(undefined));
  }

  /**
   * @param {import("./protocol").Run} run
   * @returns {Promise<Result>}
   */
  async run(run) {
    const perform = await this.ready;
    this.runs = perform ? this.runs + 1 : MOST_RUNS;
    return perform ? perform(new Trial(run)) : crash(await this.ended);
  }

  /** @returns {boolean} */
  isWornOut() {
    return this.runs >= MOST_RUNS;
  }

  async end() {
    this.release();
    await this.ended;
  }
}

module.exports = { ReusedEnvironment, runOnce };
