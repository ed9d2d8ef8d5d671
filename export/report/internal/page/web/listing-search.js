// What a search finds in a kernel's code.

import { selectedRow } from "./code.js";
import { baseName } from "./format.js";
import { conflictLabel } from "./inspector-resources.js";
import { state, without } from "./state.js";
import { atCode } from "./widgets.js";

/** @import { State } from "./state.js" */

/** @typedef {{row?: CodeRow, line?: SourceLine, selection: State}} Match */

/**
 * Finds an address, with or without 0x; then instructions by their text; then source lines by their text or as file:line.
 * @param {KernelPart} code
 * @param {string} text
 * @returns {Match[]}
 */
export function search(code, text) {
  const plain = (/** @type {string} */ words) => words.toLowerCase().replace(/\s+/g, " ");
  const query = plain(text.trim());
  if (query === "") return [];
  const address = /^(0x)?[0-9a-f]+:?$/.test(query) ? parseInt(query, 16) : NaN;
  const [, fileName, number] = /^(.*):(\d+)$/.exec(query) ?? [];
  const rows = [...code.rows.filter((row) => row.pc === address), ...code.rows.filter((row) => row.pc !== address && plain(`${row.text} ${conflictLabel(row)}`).includes(query))];
  const lines = code.files.flatMap(({ path, lines: all }, file) => all
    .filter((line) => plain(line.text).includes(query) || (line.line === Number(number) && plain(baseName(path)).endsWith(baseName(fileName))))
    .map((line) => ({ line, selection: { ...without.code, file, line: line.line } })));
  return [...rows.map((row) => ({ row, selection: atCode(row) })), ...lines];
}

/**
 * The place of the selected match, or -1.
 * @param {KernelPart} code
 * @param {Match[]} matches
 */
export function selectedMatch(code, matches) {
  const row = selectedRow(code);
  return matches.findIndex((m) => (m.row ? m.row === row : m.selection.file === state.file && m.selection.line === state.line));
}
