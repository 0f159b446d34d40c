// Starts the project's test runner, and has it run one file for each request of fang's.
"use strict";

const { readFileSync, writeFileSync } = require("node:fs");
const { Socket } = require("node:net");
const { join } = require("node:path");
const { Link } = require("./link.cjs");
const { ACTIVE_FILE, HITS_FILE } = require("./probe.cjs");
const { describe } = require("./trial.cjs");
const { TypeChecker } = require("./type_checker.cjs");

/** The major versions whose private parts the hosts know. */
const VERSIONS = { vitest: [3, 4, 5], jest: [29, 30] };
const LINK_DESCRIPTOR = 3;

// Jest passes a test's `process.exit` on to this process.
const exit = process.exit;

/**
 * @param {import("./protocol").Setup} setup
 * @returns {Promise<import("./protocol").Host>}
 */
async function start(setup) {
  const { version } = require(join(setup.package, "package.json"));
  if (!VERSIONS[setup.runner].includes(Number.parseInt(version, 10))) {
    throw new Error(
      `fang knows ${setup.runner} ${VERSIONS[setup.runner].join(", ")}, and this is ${version}`,
    );
  }
  writeFileSync(ACTIVE_FILE, "[]");
  writeFileSync(HITS_FILE, "");
  const runner =
    setup.runner === "jest" ? require("./jest_host.cjs") : require("./vitest_host.cjs");
  const host = await runner.start(setup);
  process.env.TMPDIR = setup.temp;
  if (readFileSync(HITS_FILE).length > 0) {
    await host.close();
    throw new Error("the runner's config or global set-up loads the code that is mutated");
  }
  return host;
}

async function main() {
  /** @type {Link<import("./protocol").Request>} */
  const link = new Link(new Socket({ fd: LINK_DESCRIPTOR }));
  const types = new TypeChecker();
  try {
    const host = await start(JSON.parse(process.argv.splice(2)[0]));
    link.send({ ready: host.suite });
    for (let request; (request = await link.receive());) {
      if ("run" in request) link.send({ result: await host.run(request.run) });
      else if ("check" in request) link.send({ finding: types.check(request.check) });
      else link.send({ forgotten: (await host.forget()) ?? null });
    }
    await host.close();
  } catch (error) {
    link.send({ broken: describe(error) });
  }
  link.socket.end(() => exit());
}

main();
