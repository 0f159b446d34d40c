// The report's data, linked up, and the addresses of its views.

/**
 * @typedef {Record<string, any>} SourceFile A `File` of `data.rs`, with its mutants and lost kills.
 * @typedef {Record<string, any>} Mutant A `Mutant` of `data.rs`, with its file and status.
 * @typedef {{mutants: Mutant[], headline?: string, rerun?: string}} Finding
 * @typedef {{file?: SourceFile, line?: number, mutant?: Mutant, problem?: string}} Place
 */

const report = JSON.parse(byId("data").textContent);
const LOST_KILL = {
  name: "lost",
  label: "lost kill",
  meaning: "The tests noticed this edit before the change.",
  group: "undetected",
};
const statuses = new Map([LOST_KILL, ...report.statuses].map((status) => [status.name, status]));

const isUndetected = (mutant) => mutant.status.group === "undetected";
/** @type {(status: {name: string}) => boolean} Whether a verdict is still missing. */
const isOpen = ({ name }) => name === "not_run" || name === "error";
const withUnixEndings = (text) => text.replaceAll("\r\n", "\n");

/** @type {Map<string, Mutant>} */
const mutantsById = new Map();

/** @type {(mutant: Mutant, status: string, list: "mutants" | "lostKills") => void} */
function link(mutant, status, list) {
  mutant.status = statuses.get(status);
  mutant.file = report.files[mutant.file];
  mutant.file[list].push(mutant);
  mutant.original = withUnixEndings(mutant.original);
  // Some other tools do not say what they put there.
  mutant.hasEdit = mutant.replacement !== null;
  mutant.replacement = withUnixEndings(mutant.replacement ?? mutant.original);
  mutantsById.set(mutant.id, mutant);
}

for (const file of report.files) Object.assign(file, { mutants: [], lostKills: [] });
for (const mutant of report.mutants) link(mutant, mutant.status, "mutants");
for (const mutant of report.lost_kills.flat()) link(mutant, "lost", "lostKills");
for (const finding of report.findings) {
  finding.mutants = finding.mutants.map((index) => report.mutants[index]);
}
const lostKillFindings = report.lost_kills.map((mutants) => ({ mutants }));

// The weakest first, as in `report.files`.
const mutatedFiles = report.files.filter((file) => file.mutants.length + file.lostKills.length);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The status that most needs a look. `statuses` is in that order. */
function worstStatus(mutants) {
  return [...statuses.values()].find((status) => mutants.some((it) => it.status === status));
}

/** @type {(file: SourceFile, line: number) => Mutant[]} With the lost kills. */
function mutantsOn(file, line) {
  file.byLine ??= groupBy([...file.lostKills, ...file.mutants], (mutant) => mutant.line);
  return file.byLine.get(line) ?? [];
}

/**
 * A file's text, cut into lines when first needed. Where the report holds only excerpts, the other
 * lines are empty and `has` is false for them.
 */
function listingOf(file) {
  if (!file.listing) {
    const lines = [];
    for (const { line, text } of (!file.source && file.change?.excerpts) || []) {
      text.split("\n").forEach((own, step) => (lines[line - 1 + step] = own));
    }
    const text = lines.length ? `${lines.join("\n")}\n` : withUnixEndings(file.source);
    const starts = [0];
    for (const { index } of text.matchAll(/\n(?!$)/g)) starts.push(index + 1);
    const lineEnd = (line) => (starts[line] ?? text.length + !text.endsWith("\n")) - 1;
    const has = (line) => line - 1 in (file.source ? starts : lines);
    file.listing = { text, starts, lineEnd, has };
  }
  return file.listing;
}

/** Where a mutant lies in its file's listing, or null if the report lacks that text. */
function spanOf(mutant) {
  const { text, starts } = listingOf(mutant.file);
  if (mutant.unplaced || mutant.line > starts.length) return null;
  const start = starts[mutant.line - 1] + mutant.column - 1;
  if (!text.startsWith(mutant.original, start)) return null;
  return { start, end: start + mutant.original.length };
}

function address(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#${view}?${query}`.replace(/\?$/, "");
}

const sourceAddress = (file, line) => address("source", { file: file.path, line });

/** @type {(mutant: Mutant, view?: string) => string} The place still serves if the id is gone. */
function mutantAddress({ id, file, line, unplaced }, view = "source") {
  return address(view, { file: file.path, line: !unplaced && line, mutant: id });
}

/**
 * What an address names among `files`, and what is wrong with it.
 * @type {(parameters: URLSearchParams, files: SourceFile[]) => Place}
 */
function placeOf(parameters, files) {
  const [id, path, number] = ["mutant", "file", "line"].map((name) => parameters.get(name));
  const mutant = mutantsById.get(id);
  if (files.includes(mutant?.file)) return { file: mutant.file, line: mutant.line, mutant };
  const file = files.find((it) => it.path === path);
  if (path && !file) return { problem: `This report does not show ${path}.` };
  const line = (file && Number(number)) || undefined;
  if (file && number && !listingOf(file).has(line)) {
    return { file, problem: `This report does not show line ${number} of ${path}.` };
  }
  const gone = `This report has no mutant ${id}. An id changes with the code of its line.`;
  return { file, line, problem: id ? gone : undefined };
}
