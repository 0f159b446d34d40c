// One mutant: its edit, its verdict and what to do about it.

const MOST_EDIT_LINES = 6;
// A line can be a whole table, so only this much is shown on either side of an edit.
const EDIT_CONTEXT = 160;

/** How many units `original` and `replacement` share at their start and end, in whole words. */
function sharedEnds({ original, replacement }) {
  const words = (text) => text.match(/[\p{L}\p{N}_]+|[<>=!&|*/+-]+|[^]/gu) ?? [];
  const [before, after] = [words(original), words(replacement)];
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const length = (part) => part.join("").length;
  return [length(before.slice(0, head)), length(before.slice(before.length - tail))];
}

/** The edit's lines before and after, each with its tokens and the range that differs. */
function sidesOf(mutant) {
  const { file, original, replacement } = mutant;
  const span = spanOf(mutant);
  const text = span ? listingOf(file).text : original;
  const tokens = span ? tokensOf(file) : tokenise(original, file.language);
  const { start, end } = span ?? { start: 0, end: original.length };
  const lead = text
    .slice(Math.max(0, start - EDIT_CONTEXT), start)
    .split("\n")
    .at(-1);
  const trail = text.slice(end, end + EDIT_CONTEXT).split("\n")[0];
  const [head, tail] = sharedEnds(mutant);
  const side = (middle, middleTokens) => ({
    text:
      (lead.length === EDIT_CONTEXT ? `…${lead.slice(1)}` : lead) +
      middle +
      (trail.length === EDIT_CONTEXT ? `${trail.slice(0, -1)}…` : trail),
    tokens: [
      ...tokens.subarray(start - lead.length, start),
      ...middleTokens,
      ...tokens.subarray(end, end + trail.length),
    ],
    from: lead.length + head,
    to: lead.length + middle.length - tail,
  });
  return [
    side(original, tokens.subarray(start, end)),
    side(replacement, tokenise(replacement, file.language)),
  ];
}

function editView(mutant) {
  const sides = sidesOf(mutant);
  const indent = sides[0].text.search(/[^ \t]|$/);
  const rows = ({ text, tokens, from, to }, kind, sign) => {
    const markAt = (at) => from <= at && at < to && "changed";
    let next = 0;
    const lines = text
      .split("\n")
      .map((line) => ({ line, start: next, end: (next += line.length + 1) - 1 }))
      .filter(({ start, end }) => end >= from && start <= to);
    const shown = lines.slice(0, MOST_EDIT_LINES).map(({ line, start, end }) => {
      const first = start + Math.min(indent, line.search(/[^ \t]|$/));
      return el("code", paint(text, tokens, first, end, markAt));
    });
    if (lines.length > shown.length) {
      shown.push(el("span.quiet", `… ${counted(lines.length - shown.length, "more line")}`));
    }
    return shown.map((content) => el(`div.${kind}`, el("span.sign", sign), content));
  };
  const edit = mutant.hasEdit
    ? [rows(sides[0], "before", "−"), rows(sides[1], "after", "+")]
    : rows(sides[0], "before", "");
  return (mutant.hasEdit || mutant.original !== "") && el(`div.edit.${mutant.status.name}`, edit);
}

function statusBadge(status) {
  return el(`span.badge.${status.name}`, { title: status.meaning }, status.label);
}

/** @type {(mutant: Mutant) => Element} */
function placeLink(mutant) {
  const place = [mutant.file.path, !mutant.unplaced && el("b", `:${mutant.line}`)];
  return el("a.place", { href: mutantAddress(mutant) }, place);
}

/** @type {(skipped: {path: string, line?: number, reason: string}) => Element} */
function skippedRow({ path, line, reason }) {
  return el("li", el("code", line ? `${path}:${line}` : path), el("span.quiet", prose(reason)));
}

/** @type {(mutant: Mutant, rerun?: string, hint?: string) => Element} */
function actionsView(mutant, rerun, hint) {
  const view = byId("change-view").hidden ? "source" : "change";
  const link = new URL(mutantAddress(mutant, view), location.href).href;
  const where = report.project ? "At the top of the repository: " : "";
  return el(
    "div.actions",
    hint && copyButton("Copy hint", hint, "c"),
    rerun && copyButton("Copy re-run", rerun, "r", where + rerun),
    copyButton("Copy link", link, "l"),
  );
}

/** @type {(mutant: Mutant, rerun?: string) => Element} */
function adviceView(mutant, rerun) {
  const { id, former_killer } = mutant;
  const [hint, why] = former_killer
    ? [report.lost_kill_advice.replace(" ID ", () => ` ${id} `), former_killer]
    : [mutant.hint, mutant.why];
  return el(
    "div.advice",
    el("div", hint && el("p.hint", prose(hint)), why && el("p.why.quiet", prose(why))),
    actionsView(mutant, rerun, hint),
  );
}

function verdictView(mutant) {
  if (isUndetected(mutant)) return adviceView(mutant, mutant.rerun);
  const verdict = mutant.killer ? ["Killed by ", el("code", mutant.killer)] : mutant.status.meaning;
  const reason = mutant.status.name === "ignored" && mutant.detail;
  return [
    el(
      "div.advice",
      el("p.quiet", reason ? ["Set aside: ", prose(reason)] : verdict),
      actionsView(mutant, mutant.rerun),
    ),
    !reason && mutant.detail && el("pre.output", { tabindex: 0 }, mutant.detail),
  ];
}

function mutantHeading(mutant, showsPlace) {
  const doubt = "The whole suite has not been run against this edit.";
  return el(
    "header",
    showsPlace && placeLink(mutant),
    showsPlace && mutant.function && el("span.function", mutant.function),
    el("span.tag", `${mutant.operator} · ${mutant.id}`),
    mutant.unconfirmed && el("span.badge.warn", { title: doubt }, "unconfirmed"),
    statusBadge(mutant.status),
  );
}

function mutantView(mutant, showsPlace = false) {
  return el("div.mutant", mutantHeading(mutant, showsPlace), editView(mutant), verdictView(mutant));
}

function mutantList(mutants, showsPlace) {
  return pagedList("div.mutant-list", mutants, 20, (mutant) => mutantView(mutant, showsPlace));
}
