// Every mutant in one table, with a search and filters. The address holds their state.

const SNIPPET_EDIT = 32;
const SNIPPET_CONTEXT = 20;
const SEARCHED_OF_LINE = 400;

const FILTERS = {
  status: (mutant, name) => mutant.status.name === name || mutant.status.group === name,
  file: (mutant, path) => mutant.file.path === path,
  function: (mutant, name) => mutant.function === name,
  operator: (mutant, name) => mutant.operator === name,
};

function showMutants(view, parameters) {
  const chosen = Object.fromEntries(parameters);
  const results = el("div");
  const total = el("p.total", { role: "status" });
  const search = el("input", {
    id: "search",
    type: "search",
    placeholder: "Search code, hints, tests and ids",
    "aria-label": "Search",
    input: () => choose("q", search.value),
  });
  search.value = chosen.q ?? "";
  const selects = Object.keys(FILTERS).map((name) =>
    el("select", { name, "aria-label": name, change: (event) => choose(name, event.target.value) }),
  );
  const clear = el("a", { href: address("mutants") }, "Clear filters");

  function choose(name, value) {
    chosen[name] = value;
    if (name === "file") {
      chosen.function = "";
      fillOptions(
        selects.find((select) => select.name === "function"),
        chosen,
      );
    }
    history.replaceState(null, "", address("mutants", chosen));
    refresh();
  }
  function refresh() {
    const found = matching(chosen);
    total.textContent = `${numbers.format(found.length)} of ${counted(report.mutants.length, "mutant")}`;
    clear.hidden = !Object.values(chosen).some(Boolean);
    results.replaceChildren(found.length ? tableOf(found) : el("p.empty", "No mutant matches."));
  }

  for (const select of selects) fillOptions(select, chosen);
  refresh();
  view.replaceChildren(el("div.filters", search, selects), el("div.found", total, clear), results);
}

function fillOptions(select, chosen) {
  const distinct = (mutants, valueOf) =>
    [...new Set(mutants.map(valueOf))]
      .filter(Boolean)
      .sort()
      .map((value) => [value, value]);
  const [all, options] = {
    status: () => [
      "All statuses",
      [
        ["undetected", "any undetected"],
        ["detected", "any detected"],
        ...report.statuses.map(({ name, label }) => [name, label]),
      ],
    ],
    file: () => ["All files", distinct(report.mutants, (mutant) => mutant.file.path)],
    function: () => ["All functions", distinct(matching({ file: chosen.file }), (m) => m.function)],
    operator: () => ["All operators", distinct(report.mutants, (mutant) => mutant.operator)],
  }[select.name]();
  select.replaceChildren();
  for (const [value, label] of [["", all], ...options])
    select.add(new Option(visible(label), value));
  select.value = chosen[select.name] ?? "";
}

function matching(chosen) {
  const filters = Object.entries(FILTERS).filter(([name]) => chosen[name]);
  const words = (chosen.q ?? "").toLowerCase().split(" ").filter(Boolean);
  return report.mutants.filter(
    (mutant) =>
      filters.every(([name, passes]) => passes(mutant, chosen[name])) &&
      words.every((word) => searchText(mutant).includes(word)),
  );
}

function searchText(mutant) {
  if (!mutant.searchText) {
    const { id, file, line, operator, status, original, replacement, killer, detail } = mutant;
    const { text, starts, lineEnd } = listingOf(file);
    const code = text.slice(starts[line - 1], lineEnd(line)).slice(0, SEARCHED_OF_LINE);
    const names = [id, `${file.path}:${line}`, mutant.function, operator, status.label];
    const parts = [...names, code, original, replacement, killer, detail, mutant.hint];
    mutant.searchText = parts.join("\n").toLowerCase();
  }
  return mutant.searchText;
}

function tableOf(mutants) {
  const titles = ["Status", "Place", "Function", "Operator", "Edit"];
  const body = el("tbody");
  const more = paged(body, mutants, 100, tableRow);
  const head = el(
    "thead",
    el(
      "tr",
      titles.map((title) => el("th", { scope: "col" }, title)),
    ),
  );
  return el("div", el("div.panel", el("table", head, body)), more);
}

/** The edit on one line, between what is left and right of it. */
function snippet(mutant) {
  const [before, after] = sidesOf(mutant);
  const shorten = (code, most, keepsEnd) => {
    const characters = [...code.replace(/\s*\n\s*/g, " ")];
    if (characters.length <= most) return characters.join("");
    return (
      keepsEnd ? ["…", ...characters.slice(-most)] : [...characters.slice(0, most), "…"]
    ).join("");
  };
  const changed = (tag, { text, from, to }) =>
    from < to && el(tag, shorten(text.slice(from, to), SNIPPET_EDIT));
  return el(
    "code",
    shorten(before.text.slice(0, before.from).trimStart(), SNIPPET_CONTEXT, true),
    changed("del", before),
    changed("ins", after),
    shorten(before.text.slice(before.to), SNIPPET_CONTEXT),
  );
}

function tableRow(mutant) {
  const button = el("button.expand.stop", { "aria-expanded": false }, statusBadge(mutant.status));
  const row = el(
    `tr.row.${mutant.status.name}`,
    { click },
    el("td", button),
    el("td", placeLink(mutant.file, !mutant.unplaced && mutant.line)),
    el("td.function", mutant.function),
    el("td.quiet", mutant.operator),
    el("td.snippets", snippet(mutant)),
  );
  function click(event) {
    if (event.target.closest("a")) return;
    toggle(button, row, () => el("tr.opened", el("td", { colspan: 5 }, mutantView(mutant))));
  }
  return row;
}
