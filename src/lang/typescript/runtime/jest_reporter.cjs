// Holds Jest between its global set-up and its teardown.
"use strict";

const { hooks } = require("./jest_host.cjs");

module.exports = class Reporter {
  /** @param {unknown} globalConfig */
  constructor(globalConfig) {
    this.globalConfig = globalConfig;
  }

  /**
   * @param {unknown} _contexts
   * @param {unknown} results
   */
  onRunComplete(_contexts, results) {
    return hooks.onRunComplete(results, this.globalConfig);
  }
};
