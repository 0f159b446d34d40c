// Compares the value of an expression with those of its mutants, in a run without any.
"use strict";

const { stringify } = JSON;
const LONGEST_VALUE = 40;
const MOST_TESTS = 3;
const THROWS = Symbol("throws");

/** @typedef {import("./protocol").Observation} Observation */

class Observer {
  /** @type {Map<string, Observation>} */
  found = new Map();

  /**
   * @param {number} site
   * @param {import("./probe.cjs").Observable} code
   * @param {number | null} test
   */
  observe(site, { original, mutants, operands }, test) {
    const [value, left, right] = [original, ...operands].map(evaluate);
    mutants.forEach((thunk, position) => {
      if (!thunk) return;
      const observation = this.at(site, position + 1);
      const mutated = evaluate(thunk);
      const differs = !Object.is(value, mutated);
      observation.evaluations += 1;
      if (differs && !observation.difference) {
        observation.difference = [shown(value), shown(mutated)];
        observation.tests = [];
      }
      const { tests, difference } = observation;
      if (
        test !== null &&
        (differs || !difference) &&
        !tests.includes(test) &&
        tests.length < MOST_TESTS
      ) {
        tests.push(test);
      }
      if (
        typeof left === "number" &&
        typeof right === "number" &&
        Math.abs(left - right) < observation.distance
      ) {
        observation.distance = Math.abs(left - right);
        observation.closest = [`${left}`, `${right}`];
      }
    });
  }

  /**
   * @param {number} site
   * @param {number} mutant
   * @returns {Observation}
   */
  at(site, mutant) {
    const key = `${site} ${mutant}`;
    const observation = this.found.get(key) ?? {
      site,
      mutant,
      evaluations: 0,
      tests: [],
      difference: null,
      closest: null,
      distance: Number.MAX_VALUE,
    };
    this.found.set(key, observation);
    return observation;
  }
}

/**
 * @param {import("./probe.cjs").Thunk} thunk
 * @returns {unknown}
 */
function evaluate(thunk) {
  try {
    return thunk();
  } catch {
    return THROWS;
  }
}

/**
 * @param {unknown} value
 * @returns {string | null} Only for a short primitive.
 */
function shown(value) {
  if (value === THROWS) return "an exception";
  if (typeof value === "string") return value.length <= LONGEST_VALUE ? stringify(value) : null;
  const isPlain = value === null || ["boolean", "number", "undefined"].includes(typeof value);
  return isPlain ? `${value}` : null;
}

module.exports = { Observer };
