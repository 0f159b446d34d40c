// Builds elements. Strings only ever become text nodes, so nothing in a report can be markup.

// Characters that a browser would hide, or that would reorder or break the line around them.
const INVISIBLE =
  // eslint-disable-next-line no-control-regex
  /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

function visible(text) {
  return text.replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    return `‹U+${code}›`;
  });
}

/** `el("a.place", {href}, "text")`. Children may be nested lists; empty ones are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(name, value);
      else if (value != null) element.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

const byId = (id) => document.getElementById(id);
const numbers = new Intl.NumberFormat("en-US");
const counted = (count, noun) => `${numbers.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(first: number, last: number) => number[]} */
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);

/** @type {() => number} */
const summaryHeight = () => document.querySelector("body > header").offsetHeight;

/** Scrolls back to the top of the view, but never down past the summary. */
function scrollToView() {
  scrollTo(0, Math.min(scrollY, summaryHeight()));
}

/** A sentence whose `quoted` parts are code. A backtick within a word belongs to that code. */
function prose(text) {
  const parts = text.split(/(?<=^|[\s(])`(.+?)`(?=$|[\s.,;:)]|'s\b)/);
  return parts.map((part, index) => (index % 2 ? el("code", part) : part));
}

/**
 * Fills `list` a page at a time, at first up to the item at `wanted`, and returns the button that
 * asks for the next page.
 */
function paged(list, items, pageSize, render, wanted = 0) {
  let shown = 0;
  const more = el("button.more", {
    click() {
      const first = showPage();
      (first.matches("[tabindex]") ? first : first.querySelector("a, button"))?.focus();
    },
  });
  function showPage() {
    const page = items.slice(shown, shown + pageSize).map(render);
    list.append(...page.flat());
    shown += page.length;
    const left = items.length - shown;
    more.hidden = left === 0;
    more.textContent =
      left > pageSize ? `Show ${pageSize} more of ${numbers.format(left)}` : `Show ${left} more`;
    return page.flat()[0];
  }
  do showPage();
  while (shown <= wanted && shown < items.length);
  more.classList.toggle("stop", Boolean(list.querySelector(".stop")));
  return more;
}

function pagedList(selector, items, pageSize, render, wanted) {
  const list = el(selector);
  return [list, paged(list, items, pageSize, render, wanted)];
}

/** A `<details>` whose content is built when it first opens. */
function folded(summary, build) {
  const details = el("details.folded", el("summary", summary));
  details.addEventListener("toggle", () => details.append(el("div", build())), { once: true });
  return details;
}

function copyButton(label, text, key, title = text) {
  const button = el("button.copy", { title, "data-key": key, click: copy }, label);
  async function copy() {
    const copied = await writeClipboard(text);
    toast(copied ? `Copied: ${text}` : "The browser did not allow copying.");
  }
  return button;
}

async function writeClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Pages served over plain HTTP, as CI artifacts often are, have only the older way.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return copied;
  }
}

let toastTimer;

function toast(message) {
  byId("toast").replaceChildren(el("span", message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 2500);
}
