// Where the weak spots are, by package and file.

const STRIP_CELLS = 48;
const NO_PACKAGE = { name: "Other files", score: "", tone: "none", scored: 0, undetected: 0 };

const scoreView = ({ score, tone }) => el(`span.score.${tone}`, score);

function byPackage(files) {
  const ownerOf = (file) => report.packages.find(({ name }) => name === file.package) ?? NO_PACKAGE;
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
    el("h2", "Weak spots", el("small", "each file from top to bottom")),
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
  const cells = groupBy(file.mutants, ({ line }) => Math.floor(((line - 1) * STRIP_CELLS) / lines));
  const cell = (_, index) => {
    return cells.has(index) ? el(`i.filled.${worstStatus(cells.get(index)).name}`) : el("i");
  };
  return el("span.strip", { "aria-hidden": true }, Array.from({ length: STRIP_CELLS }, cell));
}

function neverReached() {
  const functions = groupBy(
    report.findings.filter(({ kind }) => kind === "unreached").map(({ mutants }) => mutants[0]),
    (mutant) => mutant.file,
  );
  const files = filesByWeakness.filter((file) => file.unreached || functions.has(file));
  if (!files.length) return null;
  const link = (file, line, name, note) =>
    el("a.gap", { href: sourceAddress(file, line) }, el("code", name), el("span.quiet", note));
  const gapsOf = (file) =>
    file.unreached
      ? [() => link(file, null, file.path, "whole file")]
      : functions.get(file).map(({ function: name, line }) => {
          return () => link(file, line, name, `${file.path.split("/").at(-1)}:${line}`);
        });
  const sections = byPackage(files).map(([owner, owned]) => [
    el("h3.package", owner.name),
    pagedList("div", owned.flatMap(gapsOf), 10, (render) => render()),
  ]);
  return [
    el("h2", "Never reached", el("small", "no test runs their mutants")),
    el("div.panel.gaps", sections),
  ];
}
