// What the tests would not notice, the most useful finding first.

const MOST_FUNCTION_LINES = 6;

function showFindings(view) {
  // The view takes no parameters, and keeps what the reader has unfolded.
  if (view.firstChild) return;
  const cards = report.findings.length
    ? pagedList("div.cards", report.findings, 30, findingCard)
    : el("p.empty", whyNoFindings());
  const aside = el("aside", weakSpots(), neverReached());
  const jump = el("button.jump", { click: () => aside.scrollIntoView() }, "Weak spots ↓");
  const heading = el("h2", "Tests to write", el("small", "most useful first"), jump);
  view.append(el("div", heading, cards), aside);
}

/** @type {() => string} */
function whyNoFindings() {
  if (report.statuses.some(({ group }) => group === "undetected")) {
    return "The tool counted undetected mutants, but did not list them.";
  }
  const lost = lostKillFindings.length ? " The Change tab has the lost kills." : "";
  return `Every scored mutant was detected.${lost}`;
}

function findingCard(finding) {
  const [lead, ...rest] = finding.mutants;
  const content = finding.headline
    ? [
        functionView(finding),
        folded(counted(finding.mutants.length, "mutant"), () => mutantList(finding.mutants, true)),
      ]
    : [
        mutantView(lead, true),
        rest.length > 0 && folded(`${rest.length} more on this line`, () => mutantList(rest)),
      ];
  return el(`article.card.stop.${lead.status.name}`, { tabindex: -1 }, content);
}

function functionView(finding) {
  const [lead] = finding.mutants;
  const { file, function: name } = lead;
  const lines = [...groupBy(finding.mutants, (mutant) => mutant.line)].sort(([a], [b]) => a - b);
  const shown = lines.slice(0, MOST_FUNCTION_LINES).filter(([, [first]]) => spanOf(first));
  const markAt = marksOf(finding.mutants);
  const { text, starts, lineEnd } = listingOf(file);
  const indentOf = ([line]) => text.slice(starts[line - 1], lineEnd(line)).search(/\S|$/);
  const indent = Math.min(...shown.map(indentOf));
  const row = ([line]) => {
    const code = paint(text, tokensOf(file), starts[line - 1] + indent, lineEnd(line), markAt);
    return el("div", el("span.sign", `${line}`), el("code", code));
  };
  const hidden = lines.length - shown.length;
  return el(
    "div.mutant",
    el(
      "header",
      placeLink(lead),
      el("span.function", name),
      el("span.tag", "function"),
      statusBadge(worstStatus(finding.mutants)),
    ),
    el("p.headline", finding.headline),
    el(
      "div.edit.excerpt",
      shown.map(row),
      hidden > 0 &&
        el("div", el("span.sign"), el("span.quiet", `… ${counted(hidden, "more line")}`)),
    ),
    adviceView(lead, finding.rerun),
  );
}
