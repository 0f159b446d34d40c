// Lets Jest read its config, find the tests and run the global set-up, and then runs files on demand.
"use strict";

const { createRequire } = require("node:module");
const { join, relative } = require("node:path");
const { ReusedEnvironment, runOnce } = require("./jest_environment.cjs");
const { Trial } = require("./trial.cjs");

/** Each holds its globals and modules in memory. */
const MOST_REUSED = 8;

/**
 * @typedef {import("./protocol").Result} Result
 * @typedef {import("./jest_environment.cjs").Adapter} Adapter
 */

/** What Jest loads by name calls back here: `jest_reporter.cjs` and `jest_adapter.cjs`. */
const hooks = {
  /** @type {(results: any, globalConfig: any) => Promise<void>} */
  onRunComplete: async () => {},
  /** @type {Adapter} */
  adapter: async () => {},
};

/**
 * @param {import("./protocol").Setup} setup
 * @returns {Promise<import("./protocol").Host>}
 */
function start(setup) {
  process.env.NODE_ENV ??= "test";
  const runnerPath = ["@jest/core", "jest-config", "jest-runner"].reduce(
    (from, name) => createRequire(from).resolve(name),
    join(setup.package, "package.json"),
  );
  const { prototype } = require(runnerPath).default;
  const { runTests } = prototype;
  /** @type {{test: any, runner: any, watcher: any}[]} */
  const planned = [];
  prototype.runTests = async function (/** @type {any[]} */ tests, /** @type {any} */ watcher) {
    planned.push(...tests.map((test) => ({ test, runner: this, watcher })));
  };
  const args = [`--cacheDirectory=${setup.cache}`, "--watchman=false", "--silent"];
  return new Promise((resolve, reject) => {
    const ended = require(setup.package).run([
      ...setup.args,
      ...args,
      `--reporters=${join(__dirname, "jest_reporter.cjs")}`,
    ]);
    // The global teardown waits for this.
    hooks.onRunComplete = (results, globalConfig) =>
      new Promise((release) => {
        prototype.runTests = runTests;
        const close = () => (release(), ended);
        const isOther = planned.some(
          (it) => !it.test.context.config.testRunner.includes("jest-circus"),
        );
        if (isOther || results.testResults.length > 0) {
          close().then(() => reject(new Error("the Jest config has a runner of its own")));
        } else resolve(serve(planned, globalConfig, close));
      });
  });
}

/**
 * @param {{test: any, runner: any, watcher: any}[]} planned
 * @param {any} globalConfig
 * @param {() => Promise<void>} close
 * @returns {import("./protocol").Host}
 */
function serve(planned, globalConfig, close) {
  const configs = [...new Set(planned.map((it) => it.test.context.config))];
  const ownConfigs = new Map(configs.map((it) => [it, takenOver(it)]));
  const files = planned.map(({ test }) => ({
    path: relative(".", test.path),
    project:
      configs.length > 1 ? (test.context.config.displayName?.name ?? test.context.config.id) : "",
  }));
  const byFile = new Map(
    files.map((file, position) => [`${file.project}\0${file.path}`, planned[position]]),
  );
  /** @type {Map<string, ReusedEnvironment>} The least recently used first. */
  const reused = new Map();

  /**
   * Sets up an environment as Jest does, and hands it to `adapter`.
   * @param {string} key
   * @param {(circus: Adapter) => Adapter} adapter
   * @returns {Promise<unknown>} The error that ended it, if any.
   */
  async function inEnvironment(key, adapter) {
    const { test, runner, watcher } = /** @type {(typeof planned)[0]} */ (byFile.get(key));
    const own = {
      ...test,
      context: { ...test.context, config: ownConfigs.get(test.context.config) },
    };
    const circus = require(test.context.config.testRunner);
    hooks.adapter = adapter(circus.default ?? circus);
    let error;
    const off = runner.on("test-file-failure", (/** @type {any[]} */ [failed, cause]) => {
      if (failed === own) error = cause ?? "";
    });
    await runner.runTests([own], watcher, { serial: true }).finally(off);
    return error;
  }

  /** @param {number} keep */
  async function forget(keep = 0) {
    for (const [key, environment] of [...reused].slice(0, Math.max(reused.size - keep, 0))) {
      reused.delete(key);
      await environment.end();
    }
  }

  /**
   * @param {import("./protocol").Run} run
   * @returns {Promise<Result>}
   */
  async function run(run) {
    const key = `${run.file.project}\0${run.file.path}`;
    if (run.reuse === "never" || run.reuse === "asNew") {
      await forget();
      return runOnce(new Trial(run), (adapter) => inEnvironment(key, adapter));
    }
    if (run.reuse === "renewed" && reused.get(key)?.renew() === false) {
      await reused.get(key)?.end();
      reused.delete(key);
    }
    if (!reused.has(key)) await forget(MOST_REUSED - 1);
    const environment =
      reused.get(key) ?? new ReusedEnvironment((adapter) => inEnvironment(key, adapter));
    reused.delete(key);
    const result = await environment.run(run);
    if (environment.isWornOut()) await environment.end();
    else reused.set(key, environment);
    return result;
  }

  const [checker] = configs.flatMap((config) =>
    config.transform.filter((/** @type {any[]} */ it) => checksTypes(it, config)),
  );
  const tsconfig = checker?.[2]?.tsconfig;
  return {
    suite: {
      files,
      serial: globalConfig.runInBand === true,
      tearsDown: [globalConfig, ...configs].some((it) => it.globalTeardown),
      types: checker
        ? {
            tsconfig:
              typeof tsconfig === "string"
                ? tsconfig.replace("<rootDir>", configs[0].rootDir)
                : null,
          }
        : null,
    },
    run,
    forget,
    close: () => forget().then(close),
  };
}

/**
 * @param {any[]} transform A pattern, a transformer's path and its options.
 * @param {any} config Of its project.
 * @returns {boolean}
 */
function checksTypes([, path, options], config) {
  if (!isTsJest(path) || options?.diagnostics === false || options?.diagnostics?.warnOnly)
    return false;
  // The tsconfig can turn the check off too.
  const { ConfigSet } = require(path);
  const globals = { "ts-jest": { ...config.globals["ts-jest"], ...options } };
  return !(ConfigSet && new ConfigSet({ ...config, globals }).isolatedModules);
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function isTsJest(path) {
  return /\/(?:ts-jest|jest-preset-angular)\//.test(path);
}

/**
 * @param {any} config Of one project.
 * @returns {any} With fang's adapter, and no type checks, which switches would not pass.
 */
function takenOver(config) {
  return {
    ...config,
    testRunner: join(__dirname, "jest_adapter.cjs"),
    setupFiles: [join(__dirname, "probe.cjs"), ...config.setupFiles],
    transformIgnorePatterns: [...config.transformIgnorePatterns, "/node_modules/fang/"],
    transform: config.transform.map((/** @type {any[]} */ [pattern, path, options]) => [
      pattern,
      path,
      isTsJest(path) ? { ...options, diagnostics: false } : options,
    ]),
  };
}

module.exports = { hooks, start };
