// Shows the view that the address names, and handles the keyboard.

const VIEWS = { findings: showFindings, source: showSource, mutants: showMutants, run: showRun };
const tabs = [...document.querySelectorAll(".tabs a")];

function showRun() {
  const list = byId("skipped");
  if (!list || list.firstChild) return;
  const row = ({ path, line, reason }) =>
    el("li", el("code", line ? `${path}:${line}` : path), el("span.quiet", prose(reason)));
  list.after(paged(list, report.skipped, 50, row));
}

function route() {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  // A report has only the tabs that have something to show.
  const current = tabs.find((tab) => tab.dataset.view === name) ?? tabs[0];
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab === current && "page");
    byId(`${tab.dataset.view}-view`).hidden = tab !== current;
  }
  const { view } = current.dataset;
  VIEWS[view](byId(`${view}-view`), new URLSearchParams(query));
}

// A browser may restore the position while a shorter view still shows, and so fall short.
function rememberPosition() {
  history.replaceState({ top: scrollY }, "");
}

function arrive() {
  const { state } = history;
  route();
  if (!state) return;
  scrollTo(0, state.top);
  history.replaceState(null, "");
}

function go(hash) {
  rememberPosition();
  history.pushState(null, "", hash);
  route();
  scrollToView();
}

/** Moves the focus to the next or previous finding, missed line or table row. */
function step(forwards) {
  const here = document.activeElement.closest(".stop") ?? document.activeElement;
  const stops = [...document.querySelectorAll(".view:not([hidden]) .stop")];
  const side = forwards ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ahead = stops.filter((stop) => here.compareDocumentPosition(stop) & side);
  const next = ahead.at(forwards ? 0 : -1);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}

/** Presses a copy button of the mutant that has the focus. */
function copyFocused(key) {
  const here = document.activeElement;
  const opened = here.matches("[aria-expanded=true]") && here.closest(".line, tr").nextSibling;
  const owner = opened || here.closest(".mutant, .card");
  owner?.querySelector(`[data-key=${key}]`)?.click();
}

function focusSearch() {
  if (!report.mutants.length) return;
  if (byId("mutants-view").hidden) go(address("mutants"));
  byId("search").focus();
}

const KEYS = new Map([
  ["j", () => step(true)],
  ["k", () => step(false)],
  ["c", () => copyFocused("c")],
  ["r", () => copyFocused("r")],
  ["/", focusSearch],
  ...tabs.map((tab, index) => [`${index + 1}`, () => go(tab.hash)]),
]);

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, select")) {
    if (key === "Escape" || (key === "Enter" && target.matches("input"))) {
      event.preventDefault();
      target.blur();
    }
  } else if (key === "Enter" && target.matches(".card")) {
    target.querySelector("a.place").click();
  } else if (KEYS.has(key)) {
    event.preventDefault();
    KEYS.get(key)();
  }
});

for (const tab of tabs) {
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    go(tab.hash);
  });
}
document.addEventListener("click", ({ target, defaultPrevented }) => {
  if (!defaultPrevented && target.closest("a[href^='#']")) rememberPosition();
});
addEventListener("hashchange", arrive);
route();
