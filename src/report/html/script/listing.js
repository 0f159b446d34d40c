// A file's highlighted lines, with its mutants marked in place and the other lines folded.

const CONTEXT_LINES = 3;
const SHORTEST_FOLD = 6;
// Lines are built this many at a time, so that a long file opens at once.
const LINES_PER_STEP = 400;

/**
 * @typedef {object} Layout
 * @property {Iterable<number>} anchors The lines that are shown with some context.
 * @property {number} centre Only anchors near this line are unfolded at first.
 * @property {(line: number) => Element[]} rowsOf
 * @property {(line: number) => boolean} [isChanged]
 */

/** @type {(file: SourceFile, layout: Layout) => Element} */
function linesView(file, layout) {
  const near = new Set();
  for (const line of layout.anchors) {
    if (Math.abs(line - layout.centre) > LINES_PER_STEP) continue;
    for (let step = -CONTEXT_LINES; step <= CONTEXT_LINES; step++) near.add(line + step);
  }
  const { starts, has } = listingOf(file);
  const stateOf = (line) => has(line) && (near.has(line) ? "shown" : "folded");
  const rows = runs(1, starts.length + 1, stateOf).map(([first, end, state]) => {
    if (!state) return el("div.gap-lines", `Lines ${first}–${end - 1}`);
    return state === "shown" || end - first < SHORTEST_FOLD
      ? rowsBetween(first, end - 1, layout)
      : fold(file, first, end - 1, layout);
  });
  return el("div.lines", rows);
}

/** @type {(first: number, last: number, layout: Layout) => Element[]} */
const rowsBetween = (first, last, layout) => range(first, last).flatMap(layout.rowsOf);

/**
 * A button in place of some lines. It unfolds from the end that is nearer to the reader.
 * @type {(file: SourceFile, first: number, last: number, layout: Layout) => Element}
 */
function fold(file, first, last, layout) {
  const lines = range(first, last);
  const missed = lines.flatMap((line) => mutantsOn(file, line)).filter(isUndetected).length;
  const changed = layout.isChanged ? lines.filter(layout.isChanged).length : 0;
  const label = [
    `Lines ${first}–${last}`,
    changed && `${numbers.format(changed)} changed`,
    missed && `${numbers.format(missed)} missed`,
  ];
  const button = el("button.fold", { click: unfold }, label.filter(Boolean).join(" · "));
  button.classList.toggle("stop", missed > 0);
  button.classList.toggle("unfolds", missed + changed > 0);
  function unfold() {
    const opensUpwards = first < layout.centre;
    const count = Math.min(LINES_PER_STEP, lines.length);
    const [from, to] = opensUpwards ? [last - count + 1, last] : [first, first + count - 1];
    const rest = (a, b) => (a <= b ? [fold(file, a, b, layout)] : []);
    const rows = rowsBetween(from, to, layout);
    button.replaceWith(...rest(first, from - 1), ...rows, ...rest(to + 1, last));
    const nearest = rows.at(opensUpwards ? -1 : 0);
    nearest.tabIndex = -1;
    nearest.focus({ preventScroll: true });
  }
  return button;
}

/**
 * Says which undetected mutant's status, if any, marks a position of their file.
 * @type {(mutants: Mutant[]) => (position: number) => string | undefined}
 */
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

/**
 * The class, sign and words for a line's mutants. A tick needs a verdict on each of them.
 * @type {(mutants: Mutant[], isSampled: boolean) => [string, string, string]}
 */
function standingOf(mutants, isSampled) {
  const missed = mutants.filter(isUndetected).length;
  const worst = worstStatus(mutants);
  const tallies = [...groupBy(mutants, ({ status }) => status.label)];
  const words = tallies.map(([label, own]) => `${own.length} ${label}`).join(", ");
  if (missed) return [worst.name, `${missed}`, words];
  if (isOpen(worst)) return [worst.name, "?", words];
  if (isSampled) return ["none", "?", `${words}; the report may lack other mutants of this line`];
  return [worst.name, worst.group === "detected" ? "✓" : "–", words];
}

/**
 * @typedef {object} LineOptions
 * @property {string} view The one that the address names while the line is open.
 * @property {Place} wanted
 * @property {boolean} isSampled The line may have mutants that the report lacks.
 * @property {() => Element[]} [findings] What the line shows from the start.
 */

/**
 * The line's row, and then its mutants if it starts open.
 * @type {(file: SourceFile, line: number, options: LineOptions) => Element[]}
 */
function lineRows(file, line, { view, wanted, isSampled, findings }) {
  const { text, starts, lineEnd } = listingOf(file);
  const markAt = (file.markAt ??= marksOf([...file.mutants, ...file.lostKills]));
  const code = el("code", paint(text, tokensOf(file), starts[line - 1], lineEnd(line), markAt));
  const number = el("span.line-number", `${line}`);
  const row = el("div.line", { "data-line": line }, number, el("span"), code);
  const isWanted = wanted.file === file && wanted.line === line;
  row.classList.toggle("wanted", isWanted);
  const mutants = mutantsOn(file, line);
  if (!mutants.length) return [row];

  const [tone, sign, words] = standingOf(mutants, isSampled);
  const label = `Line ${line}: ${words}`;
  const startsOpen = isWanted || Boolean(findings);
  const button = el(
    mutants.some(isUndetected) ? "button.count.stop" : "button.count",
    { "aria-expanded": startsOpen, "aria-label": label, title: label },
    sign,
  );
  number.nextSibling.replaceWith(button);
  row.classList.add("mutated", tone);
  const chosen = isWanted ? wanted.mutant : undefined;
  const rank = (mutant) => (mutant === chosen ? 0 : isUndetected(mutant) ? 1 : 2);
  const ordered = [...mutants].sort((a, b) => rank(a) - rank(b));
  function opened() {
    const panel = el("div.opened", findings && !chosen ? findings() : mutantList(ordered));
    if (chosen) panel.querySelector(".mutant").classList.add("wanted");
    return panel;
  }
  row.addEventListener("click", (event) => {
    const isSelecting = event.target !== button && !getSelection().isCollapsed;
    if (isSelecting) return;
    const isOpened = toggle(button, row, opened);
    setAddress(address(view, { file: file.path, line: isOpened && line }));
  });
  return startsOpen ? [row, opened()] : [row];
}

/**
 * Shows what `build` makes below `row`, or takes it away again. Says whether it shows now.
 * @type {(button: Element, row: Element, build: () => Element) => boolean}
 */
function toggle(button, row, build) {
  const opens = button.getAttribute("aria-expanded") !== "true";
  button.setAttribute("aria-expanded", opens);
  if (opens) row.after(build());
  else row.nextSibling.remove();
  return opens;
}
