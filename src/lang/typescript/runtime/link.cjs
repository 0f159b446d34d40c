// One JSON message a line, over a socket.
"use strict";

const { createInterface } = require("node:readline");

// Tests may replace these.
const { parse, stringify } = JSON;

/** @template Incoming */
class Link {
  /** @param {import("node:net").Socket} socket */
  constructor(socket) {
    this.socket = socket.on("error", () => socket.destroy());
    this.lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  }

  /** @param {unknown} message */
  send(message) {
    this.socket.write(`${stringify(message)}\n`);
  }

  /** @returns {Promise<Incoming | undefined>} Undefined once the other side has gone. */
  async receive() {
    const line = await this.lines.next().catch(() => undefined);
    return line && !line.done ? parse(line.value) : undefined;
  }
}

module.exports = { Link };
