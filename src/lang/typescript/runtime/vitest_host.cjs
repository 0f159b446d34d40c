// Keeps one Vitest server, so that each file is transformed once, and starts its workers on demand.
"use strict";

const { once } = require("node:events");
const { existsSync, readFileSync, readdirSync, rmSync } = require("node:fs");
const { createRequire } = require("node:module");
const { createServer } = require("node:net");
const { join, relative } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Link } = require("./link.cjs");
const { crash } = require("./trial.cjs");

const POOLS = ["forks", "threads", "vmForks", "vmThreads"];
/** A comment by which a file asks for an environment of its own. */
const ENVIRONMENT = /@(?:vitest|jest)-environment.*/g;

/**
 * @typedef {import("./protocol").Result} Result
 * @typedef {import("./protocol").Run} Run
 * @typedef {{link: Link<Result | null> | undefined, ended: Promise<any>, kind: string}} Worker
 */

/**
 * @param {import("./protocol").Setup} setup
 * @returns {Promise<import("./protocol").Host>}
 */
async function start(setup) {
  Object.assign(process.env, {
    TEST: "true",
    VITEST: "true",
    NODE_ENV: process.env.NODE_ENV ?? "test",
  });
  const socket = join(setup.cache, "workers");
  rmSync(socket, { force: true });
  const server = createServer().listen(socket);
  await once(server, "listening");
  process.env.FANG_VITEST = JSON.stringify({ socket, ...privateParts(setup.package) });

  const { createVitest, parseCLI } = await import(
    pathToFileURL(join(setup.package, "dist/node.js")).href
  );
  const { filter, options } = parseCLI(["vitest", ...setup.args]);
  const { exclude, ...others } = options;
  const vitest = await createVitest("test", {
    ...others,
    ...(exclude && { cliExclude: [exclude].flat() }),
    watch: false,
    silent: true,
    cache: false,
    reporters: [{}],
    coverage: { enabled: false },
  });
  const all = await vitest.getRelevantTestSpecifications(filter);
  const specs = all.filter((/** @type {any} */ it) => it.pool !== "typescript");
  const typed = all.find((/** @type {any} */ it) => it.pool === "typescript");
  for (const project of new Set(specs.map((/** @type {any} */ it) => it.project)))
    takeOver(project.config);
  vitest.config.bail = 0;
  await vitest.initializeGlobalSetup(specs);

  /** @type {import("./protocol").TestFile[]} */
  const files = specs.map((/** @type {any} */ it) => ({
    path: relative(".", it.moduleId),
    project: it.project.name,
  }));
  const byFile = new Map(
    files.map((file, position) => [`${file.project}\0${file.path}`, specs[position]]),
  );
  /** @type {Worker | undefined} */
  let reused;

  /**
   * @param {any} spec
   * @param {string} kind
   * @returns {Promise<Worker>}
   */
  async function startWorker(spec, kind) {
    const connected = once(server, "connection").then(([it]) => new Link(it));
    const ended = vitest.runTestSpecifications([spec]);
    const link = await Promise.race([connected, ended.then(() => undefined)]);
    server.removeAllListeners();
    return { link, ended, kind };
  }

  async function forget() {
    reused?.link?.send(null);
    await reused?.ended;
    reused = undefined;
  }

  /**
   * @param {Run} wanted
   * @returns {Promise<Result>}
   */
  async function run(wanted) {
    const spec = byFile.get(`${wanted.file.project}\0${wanted.file.path}`);
    const comments = readFileSync(spec.moduleId, "utf8").match(ENVIRONMENT);
    const kind = `${wanted.file.project} ${comments}`;
    const needsNew = wanted.reuse === "asNew" && (comments || !canBeAsNew(spec.project.config));
    const order = { ...wanted, reuse: needsNew ? "never" : wanted.reuse };
    if (order.reuse === "never" || reused?.kind !== kind) await forget();
    const worker = reused ?? (await startWorker(spec, kind));
    worker.link?.send({ run: order, path: spec.moduleId });
    const result = await worker.link?.receive();
    reused = order.reuse !== "never" && result ? worker : undefined;
    if (reused && result) return result;
    const [error] = (await worker.ended).unhandledErrors;
    // The worker could not be renewed.
    if (result === null) return run(wanted);
    if (order.reuse === "asNew") return { ...crash(error), status: "unsure" };
    const counts =
      error && result?.status === "passed" && !vitest.config.dangerouslyIgnoreUnhandledErrors;
    return counts
      ? { ...result, status: "failed", error: crash(error).error }
      : (result ?? crash(error));
  }

  const configs = [vitest, ...vitest.projects].map((it) => it.config);
  return {
    suite: {
      files,
      serial: configs.some((it) => it.fileParallelism === false),
      tearsDown: configs.some((it) => it.globalSetup?.length > 0),
      types: typed ? { tsconfig: typed.project.config.typecheck.tsconfig ?? null } : null,
    },
    run,
    forget,
    close: () => forget().then(() => vitest.close()),
  };
}

/**
 * @param {any} config Of one project.
 * @returns {boolean} False for a DOM and for a `vm` context, which hold state that no renewal reaches.
 */
function canBeAsNew(config) {
  const hasOneKind = !config.environmentMatchGlobs?.length && !config.poolMatchGlobs?.length;
  return hasOneKind && config.environment === "node" && !config.pool.startsWith("vm");
}

/** @param {any} config Of one project. */
function takeOver(config) {
  if (config.runner) throw new Error("the Vitest config has a runner of its own");
  if (config.browser?.enabled) throw new Error("the tests run in a browser");
  if (!POOLS.includes(config.pool)) throw new Error(`the tests run in the pool ${config.pool}`);
  if (config.experimental?.viteModuleRunner === false)
    throw new Error("the tests run without Vite's module runner");
  Object.assign(config, { runner: join(__dirname, "vitest_runner.mjs"), bail: 0 });
}

/**
 * @param {string} folder Of the package `vitest`.
 * @returns {Record<string, string>} The URLs of the modules that the runner needs.
 */
function privateParts(folder) {
  const [dist, chunks] = [join(folder, "dist"), join(folder, "dist/chunks")];
  const manifest = require(join(folder, "package.json"));
  const hasStart = (/** @type {string} */ name) =>
    name.startsWith("run.") &&
    readFileSync(join(chunks, name), "utf8").includes("async function startTests(");
  const start = manifest.dependencies["@vitest/runner"]
    ? createRequire(join(folder, "package.json")).resolve("@vitest/runner")
    : join(chunks, readdirSync(chunks).find(hasStart) ?? "absent");
  if (!existsSync(start))
    throw new Error(`fang does not know the layout of vitest ${manifest.version}`);
  const paths = { start, index: join(dist, "index.js"), runners: join(dist, "runners.js") };
  return Object.fromEntries(
    Object.entries(paths).map(([name, path]) => [name, pathToFileURL(path).href]),
  );
}

module.exports = { start };
