// Stands in for jest-circus as the config's `testRunner`.
"use strict";

const { hooks } = require("./jest_host.cjs");

/** @type {import("./jest_environment.cjs").Adapter} */
module.exports = (...args) => hooks.adapter(...args);
