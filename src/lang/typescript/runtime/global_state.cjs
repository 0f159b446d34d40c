// Notes all that can be reached from a global object, and puts it back after tests have changed it.
"use strict";

const { EventEmitter } = require("node:events");
const { types } = require("node:util");

// Tests may replace these.
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { getPrototypeOf, isExtensible, setPrototypeOf } = Reflect;
const { is } = Object;

/** graceful-fs, which many packages load, adds this for good. It is empty between calls. */
const QUEUE_OF_FS = Symbol.for("graceful-fs.queue");
const OF_ANY_FUNCTION = new Set(["arguments", "caller", "length", "name", "prototype"]);

/**
 * @typedef {string | symbol} Key
 * @typedef {(key: Key) => boolean} KeyFilter
 * @typedef {object} Noted
 * @property {any} object
 * @property {KeyFilter} isIgnored
 * @property {object | null} prototype
 * @property {boolean} isExtensible
 * @property {Key[]} keys
 * @property {PropertyDescriptor[]} descriptors One for each key.
 * @property {unknown[][] | undefined} entries Of a map or a set.
 */

class GlobalState {
  /** @type {Noted[]} */
  noted = [];
  /** @type {Set<unknown>} */
  seen = new Set();
  /** @type {[any, Key, unknown][]} What setters keep, with the object and the key. */
  hidden = [];
  /** Whether tests have added a text or a number that can neither be changed nor deleted. */
  hasNewConstants = false;

  /**
   * @param {any} global
   * @param {KeyFilter} isRunners Whether a property, of any object, is the test runner's own.
   */
  constructor(global, isRunners) {
    /** @type {KeyFilter} */
    this.isKept = (key) => key === QUEUE_OF_FS || isRunners(key);
    this.process = global.process;
    this.listeners = this.currentListeners();
    // These two also hold streams and other state of Node's.
    this.addShallow(global.process, isInternal);
    this.addShallow(global.console, isInternal);
    for (const name of ["argv", "env", "execArgv", "features", "release", "versions"])
      this.add(global.process[name]);
    this.addWithAccessors(global);
  }

  /**
   * Node loads many of its globals on first use, and DOM environments keep theirs behind setters.
   * @param {any} object
   */
  addWithAccessors(object) {
    const keys = ownKeys(object).filter((key) => !this.isKept(key));
    const values = keys.map((key) => read(object, key));
    for (const [position, key] of keys.entries()) {
      if (getOwnPropertyDescriptor(object, key)?.set)
        this.hidden.push([object, key, values[position]]);
    }
    this.addShallow(object, () => false);
    for (const value of [...values, getPrototypeOf(object)]) this.add(value);
  }

  /** @param {unknown} root */
  add(root) {
    for (const pending = [root]; pending.length > 0;) {
      const value = pending.pop();
      if (this.seen.has(value) || !holdsState(value)) continue;
      const { prototype, descriptors, entries } = this.addShallow(value, () => false);
      pending.push(prototype);
      for (const it of descriptors) pending.push(it.value);
      for (const it of entries ?? []) pending.push(...it);
    }
  }

  /**
   * @param {any} object
   * @param {KeyFilter} isLeftOut
   * @returns {Noted}
   */
  addShallow(object, isLeftOut) {
    const isIgnored = (/** @type {Key} */ key) => this.isKept(key) || isLeftOut(key);
    const keys = ownKeys(object).filter((key) => !isIgnored(key));
    const noted = {
      object,
      isIgnored,
      prototype: getPrototypeOf(object),
      isExtensible: isExtensible(object),
      keys,
      descriptors: keys.map((key) => getOwnPropertyDescriptor(object, key) ?? {}),
      entries: types.isMap(object) || types.isSet(object) ? [...object.entries()] : undefined,
    };
    this.seen.add(object);
    this.noted.push(noted);
    return noted;
  }

  /** @returns {[Key, (...args: any[]) => void][]} */
  currentListeners() {
    const of = (/** @type {Key} */ event) =>
      this.process.listeners(event).map((/** @type {unknown} */ it) => [event, it]);
    return this.process.eventNames().flatMap(of);
  }

  /** @returns {boolean} False if some change, other than a new constant, cannot be undone. */
  restore() {
    let isWhole = true;
    const onConstant = () => (this.hasNewConstants = true);
    for (let at = 0; at < this.noted.length; at++)
      isWhole = restore(this.noted[at], onConstant) && isWhole;
    for (const [object, key, value] of this.hidden) {
      if (!is(read(object, key), value)) isWhole = write(object, key, value) && isWhole;
    }
    for (const [event, listener] of this.currentListeners()) {
      if (!this.listeners.some((it) => it[0] === event && it[1] === listener))
        this.process.off(event, listener);
    }
    return isWhole;
  }
}

/** @type {KeyFilter} Whether a property of one of Node's objects is for Node's own use. */
function isInternal(key) {
  return typeof key === "symbol" || key.startsWith("_");
}

/**
 * @param {any} value
 * @returns {boolean} False also for what Node changes by itself, and for what runs code when it is read.
 */
function holdsState(value) {
  if (Object(value) !== value || types.isProxy(value)) return false;
  if (typeof value === "function") {
    const { value: prototype } = getOwnPropertyDescriptor(value, "prototype") ?? {};
    return (
      ownKeys(value).some((key) => typeof key === "symbol" || !OF_ANY_FUNCTION.has(key)) ||
      (Object(prototype) === prototype && ownKeys(prototype).length > 1)
    );
  }
  const isEmitter = value instanceof EventEmitter && !Object.hasOwn(value, "constructor");
  return !(
    isEmitter ||
    types.isPromise(value) ||
    types.isArrayBufferView(value) ||
    types.isModuleNamespaceObject(value)
  );
}

/**
 * @param {Noted} noted
 * @param {() => void} onConstant
 * @returns {boolean} Whether the object is as it was, but for new constants.
 */
function restore(noted, onConstant) {
  const { object, isIgnored, prototype, keys, descriptors, entries } = noted;
  let isWhole = isExtensible(object) === noted.isExtensible;
  if (getPrototypeOf(object) !== prototype) isWhole = setPrototypeOf(object, prototype) && isWhole;
  for (let at = 0; at < keys.length; at++) {
    const [old, now] = [descriptors[at], getOwnPropertyDescriptor(object, keys[at])];
    if (!now || !isSame(old, now)) isWhole = defineProperty(object, keys[at], old) && isWhole;
  }
  const present = ownKeys(object);
  if (present.length !== keys.length) {
    const known = new Set(keys);
    for (const key of present) {
      if (known.has(key) || isIgnored(key) || deleteProperty(object, key)) continue;
      const { value, writable } = getOwnPropertyDescriptor(object, key) ?? {};
      if (writable === false && Object(value) !== value) onConstant();
      else isWhole = false;
    }
  }
  if (entries && !hasEntries(object, entries)) {
    object.clear();
    for (const [key, value] of entries) object[types.isMap(object) ? "set" : "add"](key, value);
  }
  return isWhole;
}

/**
 * @param {PropertyDescriptor} one
 * @param {PropertyDescriptor} other
 * @returns {boolean}
 */
function isSame(one, other) {
  return (
    is(one.value, other.value) &&
    one.get === other.get &&
    one.set === other.set &&
    one.writable === other.writable &&
    one.enumerable === other.enumerable &&
    one.configurable === other.configurable
  );
}

/**
 * @param {Map<unknown, unknown> | Set<unknown>} collection
 * @param {unknown[][]} entries
 * @returns {boolean}
 */
function hasEntries(collection, entries) {
  const isAt = (/** @type {unknown[]} */ [key, value], /** @type {number} */ at) =>
    is(key, entries[at][0]) && is(value, entries[at][1]);
  return collection.size === entries.length && [...collection.entries()].every(isAt);
}

/**
 * @param {any} object
 * @param {Key} key
 * @returns {unknown} Undefined if its getter throws.
 */
function read(object, key) {
  try {
    return object[key];
  } catch {
    return undefined;
  }
}

/**
 * @param {any} object
 * @param {Key} key
 * @param {unknown} value
 * @returns {boolean} False if its setter throws.
 */
function write(object, key, value) {
  try {
    return Reflect.set(object, key, value);
  } catch {
    return false;
  }
}

module.exports = { GlobalState, isInternal };
