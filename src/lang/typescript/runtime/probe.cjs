// What instrumented code calls at each site, in whichever process or context it runs.
"use strict";

const { appendFileSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

/** Through these a process that the tests start learns of the mutants, and tells of its hits. */
const ACTIVE_FILE = join(__dirname, "active.json");
const HITS_FILE = join(__dirname, "hits");

/**
 * @typedef {() => unknown} Thunk
 * @typedef {{original: Thunk, mutants: (Thunk | null)[], operands: Thunk[]}} Observable
 * @typedef {object} Probe
 * @property {(site: number) => number} hit Gives the number of the site's active mutant, or 0.
 * @property {(site: number, code: Observable) => void} observe
 */

/** @returns {Probe} */
function probeOfChild() {
  /** @type {Map<number, number>} */
  const active = new Map(JSON.parse(readFileSync(ACTIVE_FILE, "utf8")));
  /** @type {Set<number>} */
  const seen = new Set();
  return {
    hit(site) {
      if (!seen.has(site)) {
        seen.add(site);
        appendFileSync(HITS_FILE, `${site}\n`);
      }
      return Math.max(active.get(site) ?? 0, 0);
    },
    observe() {},
  };
}

// Jest gives each test file its own globals and modules, but shares Node's.
const shared = /** @type {Record<symbol, {probe?: Probe}>} */ (
  /** @type {unknown} */ (require("node:os"))
);
const holder = (shared[Symbol.for("fang")] ??= {});

/**
 * @param {number} site
 * @param {Observable} [code]
 * @returns {number}
 */
function probe(site, code) {
  const current = (holder.probe ??= probeOfChild());
  if (!code) return current.hit(site);
  current.observe(site, code);
  return 0;
}

// Not enumerable, since tests may look for leaked globals.
Object.defineProperty(globalThis, "__fangProbe", { value: probe, configurable: true });

module.exports = { ACTIVE_FILE, HITS_FILE, holder, probe };
