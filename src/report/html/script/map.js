// Where the weak spots are, by package and file.

const STRIP_CELLS = 48;
const NO_PACKAGE = { name: "Other files", score: "n/a", tone: "none" };

const scoreView = ({ score, tone }) => score !== "n/a" && el(`span.score.${tone}`, score);

/** @type {(file: SourceFile) => object} */
const packageOf = (file) => report.packages[file.package] ?? NO_PACKAGE;

/** @type {(file: SourceFile) => Element} */
function fileName({ path }) {
  const slash = path.lastIndexOf("/") + 1;
  return el("span.name", el("span.quiet", path.slice(0, slash)), path.slice(slash));
}

function fileMap(pageSize) {
  return [...groupBy(mutatedFiles, packageOf)].map(([owner, files]) => [
    el("h3.package", el("span", owner.name), scoreView(owner)),
    pagedList("div", files, pageSize, fileRow),
  ]);
}

function weakSpots() {
  const keys = ["lost", "survived", "unreached", "not_run"]
    .filter((name) => (name === "lost" ? lostKillFindings.length : statuses.has(name)))
    .map((name) => el(`span.key.${name}`, statuses.get(name).label));
  return [
    el("h2", "Weak spots", el("small", "first line to last")),
    el("div.panel.map", fileMap(8), el("p.keys", keys, el("span.key.killed", "detected"))),
    report.partial_scores && el("p.footnote", report.partial_scores),
  ];
}

function fileRow(file) {
  const open = file.mutants.filter(({ status }) => isOpen(status)).length;
  const remarks = [
    file.undetected && `${numbers.format(file.undetected)} missed`,
    file.lostKills.length && `${numbers.format(file.lostKills.length)} lost`,
    open && `${numbers.format(open)} untried`,
  ];
  return el(
    "a.file",
    { href: sourceAddress(file), "data-path": file.path },
    fileName(file),
    el("span.missed", remarks.filter(Boolean).join(", ")),
    scoreView(file),
    strip(file),
  );
}

/** The file as a row of cells, each in the colour of the worst mutant on its lines. */
function strip(file) {
  const mutants = [...file.lostKills, ...file.mutants];
  const lines = mutants.reduce(
    (most, it) => Math.max(most, it.line),
    listingOf(file).starts.length,
  );
  const length = Math.min(STRIP_CELLS, lines);
  const cells = groupBy(mutants, ({ line }) => Math.floor(((line - 1) * length) / lines));
  const cell = (_, index) => {
    return cells.has(index) ? el(`i.filled.${worstStatus(cells.get(index)).name}`) : el("i");
  };
  return el("span.strip", { "aria-hidden": true }, Array.from({ length }, cell));
}

function neverReached() {
  const row = ({ file: index, function: own }) => {
    const [file, [name, line]] = [report.files[index], own ?? []];
    const note = own ? `${file.path.split("/").at(-1)}:${line}` : "whole file";
    const href = sourceAddress(file, line);
    return el("a.gap", { href }, el("code", name ?? file.path), el("span.quiet", note));
  };
  const gaps = groupBy(report.never_reached, ({ file }) => packageOf(report.files[file]));
  const sections = [...gaps].map(([owner, own]) => [
    el("h3.package", owner.name),
    pagedList("div", own, 10, row),
  ]);
  if (!sections.length) return null;
  return [
    el("h2", "Never reached", el("small", "no test runs any of their mutants")),
    el("div.panel.gaps", sections),
  ];
}
