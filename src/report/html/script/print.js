// Paper has no buttons, so a view shows its further pages and folded findings before it is printed.

// The buttons that are left then say how much is missing.
const MOST_PRINTED_PAGES = 50;

addEventListener("beforeprint", () => {
  const view = document.querySelector(".view:not([hidden])");
  const [focus, top] = [document.activeElement, scrollY];
  const opened = [];
  for (let pages = 0; pages < MOST_PRINTED_PAGES; pages++) {
    const more = view.querySelector(".more:not([hidden]), .unfolds");
    if (!more) break;
    more.click();
  }
  for (const details of view.querySelectorAll("details:not([open], .others)")) {
    details.open = true;
    // The browser's own event would come after the page is laid out.
    details.dispatchEvent(new Event("toggle"));
    opened.push(details);
  }
  const undo = () => {
    for (const details of opened) details.open = false;
    focus.focus({ preventScroll: true });
    scrollTo(0, top);
  };
  addEventListener("afterprint", undo, { once: true });
});
