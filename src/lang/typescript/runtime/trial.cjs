// One run of one test file, in the process that runs its tests: which to run, and what they hit.
"use strict";

const { readFileSync, statSync, writeFileSync } = require("node:fs");
const { Observer } = require("./observer.cjs");
const { ACTIVE_FILE, HITS_FILE, holder } = require("./probe.cjs");

// Fake timers and mocks replace these.
const [now, cpuUsage, stringify] = [process.hrtime.bigint, process.cpuUsage, JSON.stringify];

/** Reading the clock costs as much as many hits. */
const HITS_BETWEEN_LOOKS = 1024;
const LONGEST_ERROR = 2000;

/**
 * @typedef {import("./protocol").Result} Result
 * @typedef {import("./protocol").Step} Step
 */

/** @returns {[number, number]} The wall and CPU time, in seconds. */
function clocks() {
  const { user, system } = cpuUsage();
  return [Number(now()) / 1e9, (user + system) / 1e6];
}

/** @returns {Step} */
function newStep() {
  return { wall: 0, cpu: 0, hits: 0, sites: [] };
}

class Trial {
  /** @type {import("./protocol").TestRecord[]} */
  tests = [];
  rest = newStep();
  /** @type {number | null} The test that hits count for. */
  current = null;
  /** @type {number[]} For each site, the last step that hit it. */
  lastStep = [];
  /** @type {number[]} */
  active = [];
  observer = new Observer();
  stepNumber = 0;
  hits = 0;
  count = 0;
  childBytes = 0;
  /** @type {{test: number | null} | null} */
  runaway = null;

  /** @param {import("./protocol").Run} run */
  constructor(run) {
    this.run = run;
    this.chosen = run.tests && new Set(run.tests);
    this.step = this.rest;
    this.began = this.stepBegan = clocks();
    this.nextLook = run.hitLimit ?? Infinity;
    for (const [site, mutant] of run.active) this.active[site] = mutant;
    // To truncate a file costs as much as to run a test.
    const active = stringify(run.active).padEnd(statSync(ACTIVE_FILE).size);
    writeFileSync(ACTIVE_FILE, active, { flag: "r+" });
    if (statSync(HITS_FILE).size > 0) writeFileSync(HITS_FILE, "");
    holder.probe = this;
  }

  /** @param {number} site */
  hit(site) {
    if (this.lastStep[site] !== this.stepNumber) {
      this.lastStep[site] = this.stepNumber;
      this.step.sites.push(site);
    }
    this.step.hits += 1;
    if (++this.hits > this.nextLook) this.endRunaway();
    return this.active[site] ?? 0;
  }

  endRunaway() {
    if (!this.runaway && clocks()[1] - this.began[1] <= (this.run.cpuLimit ?? Infinity)) {
      this.nextLook += HITS_BETWEEN_LOOKS;
      return;
    }
    this.runaway ??= { test: this.current };
    throw new Error("fang ended an endless loop");
  }

  /**
   * @param {number} site
   * @param {import("./probe.cjs").Observable} code
   */
  observe(site, code) {
    this.observer.observe(site, code, this.current);
  }

  /**
   * To be called for each test of the file, in order.
   * @param {string} title
   * @param {"run" | "skip" | "todo"} mode What the suite itself says.
   * @returns {boolean} Whether it is to run.
   */
  add(title, mode) {
    const name = wellFormed(title);
    const position = this.tests.length;
    const isWanted =
      (!this.chosen || this.chosen.has(position)) &&
      !this.run.leftOut.includes(name) &&
      !this.run.skip.some((part) => `${this.run.file.path} > ${name}`.includes(part));
    this.tests.push({
      ...newStep(),
      name,
      state: isWanted && mode === "skip" ? "skipped" : "absent",
    });
    return isWanted;
  }

  /** @param {number | null} test Null for the time between tests, and for tests that overlap. */
  enter(test) {
    this.current = test;
    if (this.run.record) this.endStep(test === null ? this.rest : this.tests[test]);
  }

  /**
   * @param {number} test
   * @param {boolean} hasRun False if it has skipped itself.
   */
  leave(test, hasRun) {
    this.tests[test].state = hasRun ? "ran" : "skipped";
    this.count += Number(hasRun);
    this.enter(null);
  }

  /** @param {Step} next */
  endStep(next) {
    const [step, ended] = [this.step, clocks()];
    step.wall += ended[0] - this.stepBegan[0];
    step.cpu += ended[1] - this.stepBegan[1];
    const ofChildren = readFileSync(HITS_FILE, "latin1").slice(this.childBytes);
    const lines = ofChildren.split("\n");
    this.childBytes += ofChildren.length - (lines.pop() ?? "").length;
    for (const line of lines) step.sites.push(Number(line));
    [this.step, this.stepBegan] = [next, ended];
    this.stepNumber += 1;
  }

  /**
   * @param {{test: number | null, error: unknown} | null} failure
   * @returns {Result}
   */
  finish(failure) {
    this.endStep(newStep());
    // Timers that the tests have left may still run their code.
    [this.active, this.nextLook] = [[], Infinity];
    const { runaway } = this;
    return {
      status: runaway ? "runaway" : failure ? "failed" : "passed",
      failed: (runaway ?? failure)?.test ?? null,
      error: failure ? describe(failure.error) : "",
      count: this.count,
      rest: this.rest,
      tests: this.run.record ? this.tests : [],
      observations: [...this.observer.found.values()],
    };
  }
}

/**
 * @param {string} text
 * @returns {string} Without the halves of surrogate pairs, which fang's JSON reader refuses.
 */
function wellFormed(text) {
  return text.replace(/\p{Surrogate}/gu, "\uFFFD");
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function describe(error) {
  const text = typeof error === "string" ? error : Object(error).message;
  return typeof text === "string" ? wellFormed(text.slice(0, LONGEST_ERROR)) : "";
}

/**
 * @param {unknown} error
 * @returns {Result} For a run whose process has ended without a word.
 */
function crash(error) {
  return {
    status: "crashed",
    failed: null,
    error: describe(error),
    count: 0,
    rest: newStep(),
    tests: [],
    observations: [],
  };
}

module.exports = { Trial, crash, describe };
