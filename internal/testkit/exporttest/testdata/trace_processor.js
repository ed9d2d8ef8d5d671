// @ts-check
// Runs the WebAssembly trace processor of Perfetto's UI under Node, as a filter:
// RPC requests on standard input, replies on standard output.
//
// Usage: node trace_processor.js FOLDER, where FOLDER has engine_bundle.js and
// trace_processor.wasm.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

/**
 * @typedef {object} Port
 * @property {(event: {data: Uint8Array}) => void} [onmessage]
 * @property {(reply: Uint8Array) => void} postMessage
 */

const folder = process.argv[2];

// The bundle expects a web worker, and loads its module with a blocking request.
/** @type {{location: {href: string}, onmessage?: (event: {data: Port}) => void}} */
const worker = { location: { href: "" } };

class FileRequest {
  /** @type {Uint8Array | undefined} */
  response;

  /**
   * @param {string} _method
   * @param {string} name
   */
  open(_method, name) {
    this.response = fs.readFileSync(path.join(folder, name));
  }

  send() {}
}

Object.assign(globalThis, { self: worker, importScripts() {}, XMLHttpRequest: FileRequest });
console.log = console.error; // standard output is for replies
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

/** @type {Port} */
const port = { postMessage: (reply) => void process.stdout.write(reply) };
worker.onmessage?.({ data: port });
process.stdin.on("data", (/** @type {Uint8Array} */ data) => port.onmessage?.({ data }));
