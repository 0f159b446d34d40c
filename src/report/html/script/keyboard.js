// The keyboard's shortcuts.

/**
 * Moves the focus to the next or previous finding, missed line or table row. It goes through
 * folds and further pages.
 * @type {(forwards: boolean) => void}
 */
function step(forwards) {
  const here = document.activeElement.closest(".stop") ?? document.activeElement;
  const side = forwards ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const nearest = () =>
    [...document.querySelectorAll(".view:not([hidden]) .stop:not([hidden])")]
      .filter((stop) => here.compareDocumentPosition(stop) & side)
      .at(forwards ? 0 : -1);
  let next = nearest();
  while (next?.matches(".more, .fold") && here.isConnected) {
    next.click();
    next = nearest();
  }
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}

/**
 * Presses a copy button of the mutant that has the focus.
 * @type {(key: string) => void}
 */
function copyFocused(key) {
  const here = document.activeElement;
  const opened = here.matches("[aria-expanded=true]") && here.closest(".line, tr").nextSibling;
  const owner = opened || here.closest(".mutant, .card");
  owner?.querySelector(`[data-key=${key}]`)?.click();
}

function focusSearch() {
  if (!report.mutants.length) return;
  if (byId("mutants-view").hidden) goToTab("mutants");
  byId("search").focus();
}

const KEYS = new Map([
  ["j", () => step(true)],
  ["k", () => step(false)],
  ...["c", "r", "l"].map((key) => [key, () => copyFocused(key)]),
  ["/", focusSearch],
  ...tabs.map((tab, index) => [`${index + 1}`, () => goToTab(tab.dataset.view)]),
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
    event.preventDefault();
    target.querySelector("a.place").click();
  } else if (KEYS.has(key)) {
    event.preventDefault();
    KEYS.get(key)();
  }
});
