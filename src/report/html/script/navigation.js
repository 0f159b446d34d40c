// Shows the view that the address names. Back returns to the very elements that the reader left.

const VIEWS = {
  change: showChange,
  findings: showFindings,
  source: showSource,
  mutants: showMutants,
  run: showRun,
};
const MOST_KEPT_VISITS = 50;
const tabs = [...document.querySelectorAll(".tabs a")];

/**
 * @typedef {{name: string, hash: string, children: Element[]}} Page A view, as the reader left it.
 * @typedef {{key: string, page: Page, top?: number, focus?: Element}} Visit An entry of the history.
 */

/** @type {Map<string, Visit>} */
const visits = new Map();
/** @type {Map<string, Visit>} By the name of its view. */
const lastVisits = new Map();
/** @type {Visit} */
let visit;
let visitCount = 0;

/** @type {(view: Element) => void} */
function showRun(view) {
  const list = view.querySelector(".skipped");
  if (list && !list.firstChild) list.after(paged(list, report.skipped, 50, skippedRow));
}

/** @type {(name: string) => Element} */
function switchTo(name) {
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab.dataset.view === name && "page");
    byId(`${tab.dataset.view}-view`).hidden = tab.dataset.view !== name;
  }
  return byId(`${name}-view`);
}

/**
 * Makes `page` that of the history's current entry.
 * @type {(page: Page, key?: string) => void}
 */
function begin(page, key = `${performance.timeOrigin}-${visitCount++}`) {
  visit = { key, page };
  visits.set(key, visit);
  if (visits.size > MOST_KEPT_VISITS) visits.delete(visits.keys().next().value);
  history.replaceState({ key }, "", page.hash || undefined);
  const shown = byId("source-view").querySelector(".listing")?.dataset.path;
  for (const link of byId("source-view").querySelectorAll("a.file")) {
    link.setAttribute("aria-current", link.dataset.path === shown);
  }
}

/** @type {(focus?: Element) => void} */
function leave(focus = document.activeElement) {
  Object.assign(visit, { top: scrollY, focus });
  lastVisits.set(visit.page.name, visit);
}

/** Builds the view that the address names, and goes to the place in it. */
function build() {
  const [, wanted, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  // A report has only the tabs that have something to show.
  const name = (tabs.find((tab) => tab.dataset.view === wanted) ?? tabs[0]).dataset.view;
  const view = switchTo(name);
  VIEWS[name](view, new URLSearchParams(query));
  begin({ name, hash: location.hash, children: [...view.children] });
  const target = view.querySelector(".wanted");
  if (!target || view.querySelector(".problem")) return scrollToView();
  const focus = target.matches(".line, tr") && target.querySelector("button");
  if (!focus) target.tabIndex = -1;
  (focus || target).focus({ preventScroll: true });
  target.scrollIntoView({ block: target.matches(".listing") ? "start" : "center" });
}

/** @type {(earlier: Visit, key?: string) => void} */
function restore({ page, top, focus }, key) {
  const view = switchTo(page.name);
  // A child that stays, such as a list of files, keeps its own scroll position.
  page.children.forEach((child, index) => {
    if (view.children[index] !== child) view.children[index].replaceWith(child);
  });
  begin(page, key);
  if (view.contains(focus)) focus.focus({ preventScroll: true });
  scrollTo(0, top);
}

/** @type {(hash: string, focus?: Element) => void} */
function go(hash, focus) {
  leave(focus);
  history.pushState(null, "", hash);
  build();
}

/**
 * Returns to a view as it was left.
 * @type {(name: string) => void}
 */
function goToTab(name) {
  if (name === visit.page.name) return scrollToView();
  const last = lastVisits.get(name);
  if (!last) return go(address(name));
  leave();
  history.pushState(null, "", address(name));
  const top = last.top > summaryHeight() ? last.top : Math.min(scrollY, summaryHeight());
  restore({ ...last, top });
}

/**
 * For a change within the view, which adds no entry to the history.
 * @type {(hash: string) => void}
 */
function setAddress(hash) {
  visit.page.hash = hash;
  history.replaceState(history.state, "", hash);
}

/** After a reload, only the history knows the position. */
function arrive() {
  const { key, top } = history.state ?? {};
  if (visits.has(key)) return restore(visits.get(key), key);
  build();
  if (top !== undefined) scrollTo(0, top);
}

let scrollTimer;
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(() => history.replaceState({ key: visit.key, top: scrollY }, ""), 200);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  // Safari gives a clicked link no focus.
  const focus = document.activeElement === document.body ? link : document.activeElement;
  if (link.dataset.view) goToTab(link.dataset.view);
  else go(link.hash, focus);
});

addEventListener("popstate", () => {
  leave();
  arrive();
});
for (const { lastChild } of document.querySelectorAll("header .caveat")) {
  lastChild.replaceWith(el("span", prose(lastChild.textContent)));
}
history.scrollRestoration = "manual";
arrive();
