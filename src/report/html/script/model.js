// The report's data, linked up, and the addresses of its views.

const report = JSON.parse(byId("data").textContent);
const statuses = new Map(report.statuses.map((status) => [status.name, status]));

const isUndetected = (mutant) => mutant.status.group === "undetected";
const withUnixEndings = (text) => text.replaceAll("\r\n", "\n");

for (const file of report.files) file.mutants = [];
for (const mutant of report.mutants) {
  mutant.status = statuses.get(mutant.status);
  mutant.file = report.files[mutant.file];
  mutant.file.mutants.push(mutant);
  mutant.original = withUnixEndings(mutant.original);
  // Some other tools do not say what they put there.
  mutant.hasEdit = mutant.replacement !== null;
  mutant.replacement = withUnixEndings(mutant.replacement ?? mutant.original);
}
for (const finding of report.findings) {
  finding.mutants = finding.mutants.map((index) => report.mutants[index]);
}

const weakestFirst = (a, b) => b.undetected - a.undetected || b.scored - a.scored;
const filesByWeakness = [...report.files].sort(weakestFirst);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The status that most needs a look. `report.statuses` is in that order. */
function worstStatus(mutants) {
  return report.statuses.find((status) => mutants.some((mutant) => mutant.status === status));
}

/** A file's text, cut into lines when first needed. */
function listingOf(file) {
  if (!file.listing) {
    const text = withUnixEndings(file.source);
    const starts = [0];
    for (const { index } of text.matchAll(/\n(?!$)/g)) starts.push(index + 1);
    const lineEnd = (line) => (starts[line] ?? text.length + !text.endsWith("\n")) - 1;
    file.listing = { text, starts, lineEnd };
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
