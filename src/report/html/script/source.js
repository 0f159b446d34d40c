// A file's highlighted source, with its mutants marked in place.

const CONTEXT_LINES = 4;
const SHORTEST_FOLD = 8;
// Lines are built this many at a time, so that a long file opens at once.
const LINES_PER_STEP = 400;

function showSource(view, parameters) {
  const file = filesByWeakness.find(({ path }) => path === parameters.get("file"));
  const shown = file ?? filesByWeakness[0];
  if (!view.firstChild) {
    const files = el("nav.panel.map", { "aria-label": "Files" }, fileMap(30));
    view.append(el("aside", files), el("div"));
  }
  for (const link of view.querySelectorAll("a.file")) {
    link.setAttribute("aria-current", link.dataset.path === shown.path);
  }
  const line = Number(parameters.get("line"));
  view.lastChild.replaceWith(sourceView(shown, line));
  const target = view.querySelector(`[data-line="${line}"] .stop`);
  target?.click();
  target?.focus({ preventScroll: true });
  if (target) target.scrollIntoView({ block: "center" });
  else if (file) scrollToView();
}

/** Says which undetected mutant's status, if any, marks a position of their file. */
function marksOf(mutants) {
  const marks = new Map();
  for (const mutant of mutants.filter(isUndetected)) {
    const span = spanOf(mutant);
    if (!span) continue;
    const [head, tail] = sharedEnds(mutant);
    const isInsertion = head + tail === mutant.original.length;
    const [start, end] = isInsertion
      ? [span.start, span.end]
      : [span.start + head, span.end - tail];
    const { text } = listingOf(mutant.file);
    let isIndent = false;
    for (let at = start; at < end; at++) {
      isIndent = text[at] === "\n" || (isIndent && /\s/.test(text[at]));
      if (!isIndent && marks.get(at) !== "survived") marks.set(at, mutant.status.name);
    }
  }
  return (at) => marks.get(at);
}

function sourceView(file, wantedLine) {
  const byLine = groupBy(file.mutants, (mutant) => mutant.line);
  const lastLine = listingOf(file).starts.length;
  const markAt = marksOf(file.mutants);
  const rowsOf = (first, last) =>
    Array.from({ length: last - first + 1 }, (_, index) =>
      lineView(file, first + index, byLine.get(first + index), markAt),
    );
  const centre = wantedLine || (file.mutants.find(isUndetected) ?? file.mutants[0]).line;
  const rows = runs(1, lastLine + 1, isUnfolded(byLine, centre)).map(([first, end, isShown]) =>
    isShown || end - first < SHORTEST_FOLD
      ? rowsOf(first, end - 1)
      : fold(first, end - 1, byLine, rowsOf, first < centre),
  );
  const choose = (event) => (location.hash = sourceAddress(filesByWeakness[event.target.value]));
  const chooser = el(
    "select",
    { "aria-label": "File", change: choose },
    filesByWeakness.map(({ path }, value) => el("option", { value }, path)),
  );
  chooser.value = filesByWeakness.indexOf(file);
  return el(
    "div.panel.listing",
    el(
      "header",
      el("h2", file.path),
      chooser,
      el(
        "a",
        { href: address("mutants", { file: file.path }) },
        counted(file.mutants.length, "mutant"),
      ),
      scoreView(file),
    ),
    file.source ? el("div.lines", rows) : mutantList(file.mutants, true),
  );
}

function isUnfolded(byLine, centre) {
  const near = new Set();
  for (const line of byLine.keys()) {
    if (Math.abs(line - centre) > LINES_PER_STEP) continue;
    for (let step = -CONTEXT_LINES; step <= CONTEXT_LINES; step++) near.add(line + step);
  }
  return (line) => near.has(line);
}

/** A button in place of some lines. It unfolds from the end that is nearer to the reader. */
function fold(first, last, byLine, rowsOf, opensUpwards) {
  let missed = 0;
  for (let line = first; line <= last; line++) {
    missed += byLine.get(line)?.filter(isUndetected).length ?? 0;
  }
  const label = `Lines ${first}–${last}${missed ? `, with ${numbers.format(missed)} missed` : ""}`;
  const button = el(missed ? "button.fold.stop" : "button.fold", { click: unfold }, label);
  function unfold() {
    const count = Math.min(LINES_PER_STEP, last - first + 1);
    const [from, to] = opensUpwards ? [last - count + 1, last] : [first, first + count - 1];
    const rest = (a, b) => (a <= b ? [fold(a, b, byLine, rowsOf, opensUpwards)] : []);
    const rows = rowsOf(from, to);
    button.replaceWith(...rest(first, from - 1), ...rows, ...rest(to + 1, last));
    const nearest = rows.at(opensUpwards ? -1 : 0);
    nearest.tabIndex = -1;
    nearest.focus();
  }
  return button;
}

function lineView(file, line, mutants, markAt) {
  const { text, starts, lineEnd } = listingOf(file);
  const code = el("code", paint(text, tokensOf(file), starts[line - 1], lineEnd(line), markAt));
  const number = el("span.line-number", `${line}`);
  if (!mutants) return el("div.line", { "data-line": line }, number, el("span"), code);

  const missed = mutants.filter(isUndetected);
  const worst = worstStatus(mutants);
  const label = `Line ${line}: ${counted(mutants.length, "mutant")}, ${missed.length} missed`;
  const button = el(
    missed.length ? "button.count.stop" : "button.count",
    { "aria-expanded": false, "aria-label": label, title: label },
    missed.length ? `${missed.length}` : worst.group === "detected" ? "✓" : "–",
  );
  const row = el(
    `div.line.mutated.${worst.name}`,
    { "data-line": line, click },
    number,
    button,
    code,
  );
  function click(event) {
    const isSelecting = event.target !== button && !getSelection().isCollapsed;
    if (isSelecting) return;
    const ordered = [...missed, ...mutants.filter((mutant) => !isUndetected(mutant))];
    toggle(button, row, () => el("div.opened", mutantList(ordered)));
  }
  return row;
}

/** Shows what `build` makes below `row`, or takes it away again. */
function toggle(button, row, build) {
  const isOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", !isOpen);
  if (isOpen) row.nextSibling.remove();
  else row.after(build());
}
