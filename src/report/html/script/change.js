// The first view of a diff: its lines, with findings, lost kills and unmeasured lines in place.

const FILES_PER_PAGE = 10;
const MOST_RANGES = 8;

/** For each kind of line that was not measured: its label, and what that means. */
const UNMEASURED = new Map([
  ["not_run", ["not run", "The run gave no verdict on the mutants of this code."]],
  ["partly_run", ["partly run", "Only some mutants of this code have a verdict."]],
  ["exempted", ["exempted", "A filter, an exclusion or an ignore comment leaves this code out."]],
  ["not_measurable", ["not measurable", "fang has no edit that it can test here."]],
  ["moved_or_reformatted", ["moved or reformatted", "The base has the same code."]],
]);

const OUTCOME_TONES = { untested: "warn", tested: "good", not_undone: "none", not_run: "none" };

const skippedByPath = groupBy(report.skipped, ({ path }) => path);
const findingsByFile = groupBy(
  [...lostKillFindings, ...report.findings],
  ({ mutants }) => mutants[0].file,
);

/** @type {(pairs: number[][]) => number[]} */
const linesOf = (pairs) => pairs.flatMap(([first, last]) => range(first, last));

/** @type {(stretch: {kind: string, is_partial: boolean}) => string} */
const kindOf = ({ kind, is_partial }) => (is_partial ? "partly_run" : kind);

/** @type {(file: SourceFile) => boolean} */
function isOnlyTests({ path, change, mutants, lostKills }) {
  if (!change || mutants.length + lostKills.length > 0) return false;
  return change.stretches.length
    ? change.stretches.every(({ kind }) => kind === "tests")
    : (skippedByPath.get(path) ?? []).some(({ kind }) => kind === "test");
}

/** @type {(file: SourceFile) => number} */
const urgency = (file) => (file.lostKills.length ? 0 : isOnlyTests(file) ? 2 : 1);

const changedFiles = report.files
  .filter((file) => file.change || file.lostKills.length)
  .sort((a, b) => urgency(a) - urgency(b));

/** @type {(view: Element, parameters: URLSearchParams) => void} */
function showChange(view, parameters) {
  const wanted = placeOf(parameters, changedFiles);
  if (!view.firstChild) view.append(el("aside", changeIndex()), el("div"));
  const files = pagedList(
    "div.changes",
    changedFiles,
    FILES_PER_PAGE,
    (file) => changedFileView(file, wanted),
    changedFiles.indexOf(wanted.file),
  );
  view.lastChild.replaceWith(el("div", problemView(wanted), files, otherFiles()));
}

/** @type {(file: SourceFile) => Element[]} */
function changeBadges(file) {
  const { change, lostKills, undetected } = file;
  const stretches = change?.stretches ?? [];
  const count = (...kinds) =>
    linesOf(stretches.filter((it) => kinds.includes(kindOf(it))).flatMap((it) => it.lines)).length;
  const untested = change?.functions.filter(({ outcome }) => outcome === "untested").length;
  const [open, unmeasured] = [count("not_run", "partly_run"), count("exempted", "not_measurable")];
  const badges = [
    lostKills.length && ["lost", counted(lostKills.length, "lost kill")],
    undetected && ["bad", `${numbers.format(undetected)} missed`],
    untested && ["warn", counted(untested, "untested change")],
    open && ["none", `${counted(open, "line")} not fully run`],
    unmeasured && ["none", `${counted(unmeasured, "line")} unmeasured`],
    isOnlyTests(file) && ["none", "tests"],
  ].filter(Boolean);
  if (!badges.length && count("measured")) badges.push(["good", "none missed"]);
  return badges.map(([tone, text]) => el(`span.badge.${tone}`, text));
}

/** @type {(file: SourceFile) => Element} */
function changeSize({ change }) {
  if (!change) return el("span.size", "unchanged");
  const added = linesOf(change.added).length;
  const removed = change.removed.reduce((sum, { count }) => sum + count, 0);
  const parts = [added && `+${numbers.format(added)}`, removed && `−${numbers.format(removed)}`];
  return el("span.size", parts.filter(Boolean).join(" "));
}

/** @type {() => Element[]} */
function changeIndex() {
  const row = (file) =>
    el(
      "a.file",
      { href: address("change", { file: file.path }) },
      fileName(file),
      changeSize(file),
      el("span.badges", changeBadges(file)),
    );
  const keys = [
    [el("span.count.stop-sign.survived", "2"), "edits that the tests miss"],
    [el("span.count.killed", "✓"), "every edit detected"],
    [el("span.count.none", "?"), "not every edit tried"],
    [el("span.swatch.added"), "added or changed"],
    [el("span.swatch.added.unmeasured"), "changed, and not measured"],
  ];
  return [
    el("nav.panel.map", { "aria-label": "Changed files" }, pagedList("div", changedFiles, 30, row)),
    el(
      "ul.legend",
      keys.map((key) => el("li", key)),
    ),
  ];
}

/** @type {(file: SourceFile, wanted: Place) => Element} */
function changedFileView(file, wanted) {
  const isWanted = wanted.file === file;
  const content = () => (listingOf(file).text ? diffView(file, wanted) : withoutText(file, wanted));
  const panel = el(
    "section.panel.listing",
    { "aria-label": file.path },
    el("header", el("h2", file.path), changeSize(file), el("span.badges", changeBadges(file))),
    isOnlyTests(file) && !isWanted ? folded("Show the changed tests", content) : content(),
  );
  panel.classList.toggle("wanted", isWanted && !wanted.line && !wanted.mutant);
  return panel;
}

/** @type {(file: SourceFile, wanted: Place) => Element} */
function diffView(file, wanted) {
  const { added = [], removed = [], stretches = [], functions = [] } = file.change ?? {};
  const addedLines = new Set(linesOf(added));
  const kinds = new Map(stretches.flatMap((it) => linesOf(it.lines).map((n) => [n, kindOf(it)])));
  const removals = new Map(removed.map(({ before_line, count }) => [before_line, count]));
  const notes = groupBy(functions, ({ line }) => line);
  const findings = groupBy(findingsByFile.get(file) ?? [], ({ mutants }) => mutants[0].line);
  const reasons = groupBy(skippedByPath.get(file.path) ?? [], ({ line }) => line);
  const lastLine = listingOf(file).starts.length;
  const labelled = firstOfEachRun(kinds, addedLines);

  function rowsOf(line) {
    const kind = kinds.get(line);
    const isSampled = kind ? ["partly_run", "not_run"].includes(kind) : file.is_sampled;
    const own = findings.has(line) ? () => findingsInPlace(findings.get(line)) : undefined;
    const rows = lineRows(file, line, { view: "change", wanted, isSampled, findings: own });
    rows[0].classList.toggle("added", addedLines.has(line));
    rows[0].classList.toggle("unmeasured", UNMEASURED.has(kind));
    if (UNMEASURED.has(kind) && (labelled.has(line) || reasons.has(line))) {
      rows[0].append(unmeasuredLabel(kind, reasons.get(line)?.[0].reason));
    }
    return [
      removalRow(removals.get(line)),
      ...(notes.get(line) ?? []).map(functionNote),
      ...rows,
      line === lastLine && removalRow(removals.get(line + 1)),
    ].filter(Boolean);
  }

  const places = [addedLines, removals, notes, findings].flatMap((lines) => [...lines.keys()]);
  const anchors = places.map((line) => Math.min(line, lastLine)).sort((a, b) => a - b);
  const centre = (wanted.file === file && wanted.line) || anchors[0];
  const isChanged = (line) => addedLines.has(line) || removals.has(line);
  return linesView(file, { anchors: [centre, ...anchors], centre, rowsOf, isChanged });
}

/**
 * The lines whose kind is not that of the code above them. Blank lines and comments have none.
 * @type {(kinds: Map<number, string>, addedLines: Set<number>) => Set<number>}
 */
function firstOfEachRun(kinds, addedLines) {
  const firsts = new Set();
  let above;
  for (const line of [...addedLines].sort((a, b) => a - b)) {
    if (!addedLines.has(line - 1)) above = undefined;
    if (kinds.has(line) && kinds.get(line) !== above) firsts.add(line);
    above = kinds.get(line) ?? above;
  }
  return firsts;
}

/** @type {(kind: string, reason?: string) => Element} */
function unmeasuredLabel(kind, reason) {
  const [label, meaning] = UNMEASURED.get(kind);
  const says = kind === "exempted" && reason;
  return el("span.label", { title: reason ?? meaning }, says ? [`${label}: `, prose(says)] : label);
}

/** @type {(count?: number) => Element | undefined} */
function removalRow(count) {
  const title = "A report never holds removed code, since a change may remove a secret.";
  return count && el("div.removal", { title }, `${counted(count, "line")} removed`);
}

/** @type {(changed: {name: string, outcome: string, text: string}) => Element} */
function functionNote({ name, outcome, text }) {
  const title = "fang gave this function its earlier code back. That is outside the score.";
  return el(`p.note.${OUTCOME_TONES[outcome]}`, { title }, el("b", name), ": ", prose(text));
}

/**
 * The findings that one line leads, and then the line's other mutants.
 * @type {(findings: Finding[]) => Element[]}
 */
function findingsInPlace(findings) {
  const { file, line } = findings[0].mutants[0];
  const ofFunctions = findings.filter(({ headline }) => headline);
  const leads = findings.map(({ mutants }) => mutants[0]);
  const shown = new Set([...leads, ...ofFunctions.flatMap(({ mutants }) => mutants)]);
  const others = mutantsOn(file, line).filter((mutant) => !shown.has(mutant));
  const missed = others.filter(isUndetected);
  const findingView = ({ headline, mutants: [lead, ...rest] }) => [
    headline && el(`p.note.${lead.status.name}`, headline),
    mutantView(lead),
    headline &&
      rest.length > 0 &&
      folded(`${rest.length} more in this function`, () => mutantList(rest, true)),
  ];
  const share = missed.length === others.length ? "all" : missed.length || "none";
  const remark = others.length > 1 ? `${share} missed` : others[0]?.status.label;
  const rest = folded(`${others.length} more on this line · ${remark}`, () =>
    mutantList([...missed, ...others.filter((mutant) => !isUndetected(mutant))]),
  );
  rest.classList.toggle("others", !missed.length);
  return [findings.map(findingView), others.length > 0 && rest];
}

/**
 * For a file that is excluded or does not parse, and for reports that predate excerpts.
 * @type {(file: SourceFile, wanted: Place) => Element[]}
 */
function withoutText(file, wanted) {
  const entry = ([kind, stretches]) => {
    const pairs = stretches.flatMap(({ lines }) => lines).sort(([a], [b]) => a - b);
    const ranges = pairs.slice(0, MOST_RANGES).map(([a, b]) => (a === b ? a : `${a}–${b}`));
    const list = ranges.join(", ") + (pairs.length > MOST_RANGES ? ", …" : "");
    const label = UNMEASURED.get(kind)?.[0] ?? kind;
    return el("li", `${counted(linesOf(pairs).length, "line")}: ${label} `, el("span.quiet", list));
  };
  const reasons = (skippedByPath.get(file.path) ?? []).slice(0, MOST_RANGES);
  const mutants = [...file.lostKills, ...file.mutants];
  return [
    el(
      "ul.entries",
      [...groupBy(file.change?.stretches ?? [], kindOf)].map(entry),
      reasons.map(({ reason }) => el("li.quiet", prose(reason))),
    ),
    (file.change?.functions ?? []).map(functionNote),
    mutants.length > 0 && mutantsWithoutSource(mutants, wanted.file === file ? wanted : {}),
  ];
}

/**
 * The changed files in which fang finds no code.
 * @type {() => Element | false}
 */
function otherFiles() {
  const shown = new Set(changedFiles.map(({ path }) => path));
  const others = report.skipped.filter(({ path }) => !shown.has(path));
  const list = pagedList("ul.entries.skipped", others, 20, skippedRow);
  return others.length > 0 && el("div.also", el("h2", "Also changed"), el("div.panel", list));
}
