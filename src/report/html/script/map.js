// Where the weak spots are, by package and file.

const STRIP_CELLS = 48;
const NO_PACKAGE = { name: "Other files", score: "", tone: "none", scored: 0, undetected: 0 };

const scoreView = ({ score, tone }) => el(`span.score.${tone}`, score);

function byPackage(files) {
  const ownerOf = (file) => report.packages[file.package] ?? NO_PACKAGE;
  return [...groupBy(files, ownerOf)].sort(([a], [b]) => weakestFirst(a, b));
}

function fileMap(pageSize) {
  return byPackage(filesByWeakness).map(([owner, files]) => [
    el("h3.package", el("span", owner.name), scoreView(owner)),
    pagedList("div", files, pageSize, fileRow),
  ]);
}

function weakSpots() {
  const key = ["survived", "unreached"].map((name) => el(`span.key.${name}`, name));
  return [
    el("h2", "Weak spots", el("small", "first line to last")),
    el("div.panel.map", fileMap(8), el("p.keys", key, el("span.key.killed", "detected"))),
  ];
}

function fileRow(file) {
  const slash = file.path.lastIndexOf("/") + 1;
  return el(
    "a.file",
    { href: sourceAddress(file), "data-path": file.path },
    el("span.name", el("span.quiet", file.path.slice(0, slash)), file.path.slice(slash)),
    file.undetected > 0 && el("span.missed", `${numbers.format(file.undetected)} missed`),
    scoreView(file),
    strip(file),
  );
}

/** The file as a row of cells, each in the colour of the worst mutant on its lines. */
function strip(file) {
  const lines = Math.max(listingOf(file).starts.length, file.mutants.at(-1).line);
  const length = Math.min(STRIP_CELLS, lines);
  const cells = groupBy(file.mutants, ({ line }) => Math.floor(((line - 1) * length) / lines));
  const cell = (_, index) => {
    return cells.has(index) ? el(`i.filled.${worstStatus(cells.get(index)).name}`) : el("i");
  };
  return el("span.strip", { "aria-hidden": true }, Array.from({ length }, cell));
}

/** Whether some mutants are unreached and no test ran any of the others. */
function noTestReaches(mutants) {
  const scored = mutants.filter(({ status }) => status.group !== "unscored");
  return scored.length > 0 && scored.every(({ status }) => status.name === "unreached");
}

/** The whole file if no test reaches it, or else each function that none reaches. */
function gapsOf(file) {
  if (noTestReaches(file.mutants)) return [{ file, name: file.path, note: "whole file" }];
  const fileName = file.path.split("/").at(-1);
  return [...groupBy(file.mutants, (mutant) => mutant.function)]
    .filter(([name, mutants]) => name && noTestReaches(mutants))
    .map(([name, [{ line }]]) => ({ file, line, name, note: `${fileName}:${line}` }));
}

function neverReached() {
  const row = ({ file, line, name, note }) =>
    el("a.gap", { href: sourceAddress(file, line) }, el("code", name), el("span.quiet", note));
  const sections = byPackage(filesByWeakness)
    .map(([owner, files]) => [owner, files.flatMap(gapsOf)])
    .filter(([, gaps]) => gaps.length)
    .map(([owner, gaps]) => [el("h3.package", owner.name), pagedList("div", gaps, 10, row)]);
  if (!sections.length) return null;
  return [
    el("h2", "Never reached", el("small", "no test runs any of their mutants")),
    el("div.panel.gaps", sections),
  ];
}
