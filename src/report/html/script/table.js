// Every mutant in one table, with a search, filters and an order. The address holds their state.

const SNIPPET_EDIT = 32;
const SNIPPET_CONTEXT = 20;
const SEARCHED_OF_LINE = 400;

const FILTERS = {
  status: (mutant, name) => mutant.status.name === name || mutant.status.group === name,
  file: (mutant, path) => mutant.file.path === path,
  function: (mutant, name) => mutant.function === name,
  operator: (mutant, name) => mutant.operator === name,
};

const statusRanks = new Map(report.statuses.map((status, rank) => [status, rank]));
const collator = new Intl.Collator("en", { numeric: true });

/** @type {Map<string, (a: Mutant, b: Mutant) => number>} Ties stay in the order of the source. */
const COLUMNS = new Map([
  ["status", (a, b) => statusRanks.get(a.status) - statusRanks.get(b.status)],
  ["place", (a, b) => collator.compare(a.file.path, b.file.path) || a.line - b.line],
  ["function", (a, b) => collator.compare(a.function ?? "", b.function ?? "")],
  ["operator", (a, b) => collator.compare(a.operator, b.operator)],
  ["edit", (a, b) => collator.compare(a.original, b.original)],
]);

function showMutants(view, parameters) {
  const chosen = Object.fromEntries(parameters);
  const results = el("div");
  const total = el("p.total", { role: "status" });
  const remark = el("p.unlisted");
  const search = el("input", {
    id: "search",
    type: "search",
    placeholder: "Search code, reasons, tests and ids",
    "aria-label": "Search",
    input: () => choose("q", search.value),
  });
  search.value = chosen.q ?? "";
  const selects = Object.keys(FILTERS).map((name) =>
    el("select", { name, "aria-label": name, change: (event) => choose(name, event.target.value) }),
  );
  const clear = el("a", { href: address("mutants") }, "Clear filters");

  function choose(name, value) {
    Object.assign(chosen, { [name]: value, mutant: "" });
    if (name === "file") {
      chosen.function = "";
      fillOptions(
        selects.find((select) => select.name === "function"),
        chosen,
      );
    }
    setAddress(address("mutants", chosen));
    refresh();
  }
  function refresh() {
    const found = matching(chosen);
    total.textContent = `${numbers.format(found.length)} of ${counted(report.mutants.length, "mutant")}`;
    clear.hidden = !["q", ...Object.keys(FILTERS)].some((name) => chosen[name]);
    remark.textContent = unlistedRemark(chosen.status);
    const empty = el("p.empty", "No mutant matches.");
    results.replaceChildren(found.length ? tableOf(found, chosen, sortBy) : empty);
  }
  function sortBy(column) {
    choose("sort", (chosen.sort || "place") === column ? `-${column}` : column);
    results.querySelector("th[aria-sort] button").focus({ preventScroll: true });
  }

  for (const select of selects) fillOptions(select, chosen);
  refresh();
  const found = el("div.found", total, remark, clear);
  view.replaceChildren(el("div.filters", search, selects), found, results);
}

/** @type {(name?: string) => string} For the status or group of this name, or for all. */
function unlistedRemark(name) {
  const own = report.statuses.filter((status) => !name || FILTERS.status({ status }, name));
  const count = own.reduce((sum, { unlisted }) => sum + unlisted, 0);
  return count ? `The tool counted ${numbers.format(count)} more without listing them.` : "";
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
        ...report.statuses.filter((it) => it.unlisted < it.count).map((it) => [it.name, it.label]),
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
    const parts = [...names, code, original, replacement, killer, detail, mutant.hint, mutant.why];
    mutant.searchText = parts.join("\n").toLowerCase();
  }
  return mutant.searchText;
}

/** @type {(mutants: Mutant[], chosen: object, sortBy: (column: string) => void) => Element} */
function tableOf(mutants, chosen, sortBy) {
  const isDescending = chosen.sort?.startsWith("-");
  const asked = chosen.sort?.replace(/^-/, "");
  const sorted = COLUMNS.has(asked) ? asked : "place";
  const compare = COLUMNS.get(sorted);
  mutants.sort(isDescending ? (a, b) => compare(b, a) : compare);
  const heading = (column) => {
    const order = column === sorted ? (isDescending ? "descending" : "ascending") : null;
    const button = el("button", { click: () => sortBy(column) }, column);
    return el("th", { scope: "col", "aria-sort": order }, button);
  };
  const head = el("thead", el("tr", [...COLUMNS.keys()].map(heading)));
  const body = el("tbody");
  const wanted = mutants.findIndex(({ id }) => id === chosen.mutant);
  const more = paged(body, mutants, 100, (mutant) => tableRows(mutant, chosen), wanted);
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

/** @type {(mutant: Mutant, chosen: object) => Element[]} Its row, and its details if chosen. */
function tableRows(mutant, chosen) {
  const isWanted = mutant.id === chosen.mutant;
  const button = el(
    "button.expand.stop",
    { "aria-expanded": isWanted },
    statusBadge(mutant.status),
  );
  const row = el(
    `tr.row.${mutant.status.name}`,
    { click },
    el("td", button),
    el("td", placeLink(mutant)),
    el("td.function", mutant.function),
    el("td.quiet", mutant.operator),
    el("td.snippets", snippet(mutant)),
  );
  row.classList.toggle("wanted", isWanted);
  const opened = () => el("tr.opened", el("td", { colspan: COLUMNS.size }, mutantView(mutant)));
  function click(event) {
    if (event.target.closest("a")) return;
    chosen.mutant = toggle(button, row, opened) ? mutant.id : "";
    setAddress(address("mutants", chosen));
  }
  return isWanted ? [row, opened()] : [row];
}
