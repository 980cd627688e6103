// Reading a file: ranges, the place that Back returns to, marks, the outline and cards.
import { element, onKey, say, steer } from "./page.js";

const code = document.getElementById("code");
const lines = [...code.querySelectorAll(".block > div")];
const lineOf = (node) => node.closest(".block > div");
const numberOf = (line) => +line.id.slice(1);

// Lines and ranges

let anchor = null; // The line from which a click with Shift reaches, up or down.

function rangeInAddress() {
  const found = /^#L(\d+)(?:-L?(\d+))?$/.exec(location.hash);
  return found && [+found[1], +(found[2] || found[1])].sort((a, b) => a - b);
}

function chooseLines() {
  for (const line of code.querySelectorAll(".chosen")) line.classList.remove("chosen");
  const [first, last] = rangeInAddress() || [1, 0];
  const chosen = lines.slice(Math.max(first - 1, 0), last);
  for (const line of chosen) line.classList.add("chosen");
  return chosen;
}

function isOnLineNumber(event) {
  return event.target.matches(".block > div") && event.offsetX < parseFloat(getComputedStyle(event.target).paddingLeft);
}

code.addEventListener("mousedown", (event) => {
  if (event.shiftKey && isOnLineNumber(event)) event.preventDefault(); // It would select text too.
});

function onLineNumber(event, number) {
  if (!event.shiftKey || !anchor) anchor = number;
  const ends = [...new Set([anchor, number])].sort((a, b) => a - b);
  history.replaceState(history.state, "", `#${ends.map((end) => `L${end}`).join("-")}`);
  chooseLines();
}

function isInFile(number) {
  const isThere = 1 <= number && number <= lines.length;
  if (!isThere) say(`There is no line ${number}. This file has ${lines.length} lines.`);
  return isThere;
}

onKey("g", () => {
  const typed = prompt("Line, or first and last line");
  const ends = typed?.match(/\d+/g)?.slice(0, 2);
  if (typed && !ends) say("Give a line, such as 120, or a range, such as 120-140.");
  if (!ends || !isInFile(Math.min(...ends))) return;
  keepPlace();
  location.hash = ends.map((end) => `L${+end}`).join("-");
  lines[Math.min(...ends) - 1].scrollIntoView(); // The address may be the same as before.
});

// The browser would return to a height in pixels, but a block's height is a guess until it has been in view.

let placeTimer = 0;

function keepPlace() {
  clearTimeout(placeTimer);
  const isInView = (part) => part.getBoundingClientRect().bottom > 0;
  const line = [...([...code.children].find(isInView)?.children ?? [])].find(isInView);
  if (line) history.replaceState({ line: numberOf(line), top: line.getBoundingClientRect().top }, "");
}

function arrive() {
  clearTimeout(placeTimer);
  closeCard();
  const chosen = chooseLines();
  const kept = history.state && lines[history.state.line - 1];
  anchor = rangeInAddress()?.[0] ?? null;
  if (kept) {
    kept.scrollIntoView();
    scrollBy(0, kept.getBoundingClientRect().top - history.state.top);
  } else if (anchor !== null && isInFile(anchor)) {
    chosen[0].scrollIntoView();
  }
}

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
addEventListener("click", keepPlace, { capture: true });
addEventListener("beforeunload", keepPlace);
addEventListener("scroll", () => {
  clearTimeout(placeTimer);
  placeTimer = setTimeout(keepPlace, 100);
});

// Tab goes on from what is in view. The browser would go on from the last focus, which may be far away.

function isOnScreen(part) {
  const covered = document.querySelector(".bar").getBoundingClientRect().bottom;
  const { top, bottom } = part.getBoundingClientRect();
  return bottom > Math.max(covered, document.querySelector("header").offsetHeight) && top < innerHeight;
}

document.addEventListener("keydown", (event) => {
  const focused = document.activeElement;
  const isLost = focused === document.body || (code.contains(focused) && !isOnScreen(focused));
  if (event.key !== "Tab" || !isLost || (scrollY === 0 && focused === document.body)) return;
  const inView = [...code.children].filter(isOnScreen).flatMap((block) => [...block.children]).filter(isOnScreen);
  const fromChosen = inView.slice(Math.max(inView.findIndex((line) => line.matches(".chosen")), 0));
  const links = (event.shiftKey ? inView : fromChosen).flatMap((line) => [...line.querySelectorAll(":scope > a, span > a")]);
  const next = links.at(event.shiftKey ? -1 : 0) ?? inView.at(event.shiftKey ? 0 : -1);
  if (!next) return;
  event.preventDefault();
  if (!next.matches("a")) next.tabIndex = -1; // No link is in view, so the next Tab goes on from this line.
  next.focus({ preventScroll: true });
});

// Marks

const WORD = "[\\p{L}\\p{N}_]";

function unmark() {
  for (const mark of code.querySelectorAll("mark")) {
    const parent = mark.parentNode;
    mark.replaceWith(mark.textContent);
    parent.normalize();
  }
}

// The pattern's one group is what is marked.
function mark(texts, pattern) {
  for (const text of texts) {
    const parts = text.data.split(pattern);
    if (parts.length > 1) text.replaceWith(...parts.map((part, i) => (i % 2 ? element("mark", {}, part) : part)));
  }
}

// A local: the same word, where it is no link, in the same function.
function markLocal(word, number) {
  unmark();
  if (!/^[\p{L}_]/u.test(word)) return;
  const spans = headings.map((heading) => [+heading.hash.slice(2), +heading.dataset.end]);
  const [first, last] = spans.findLast(([start, end]) => start <= number && number <= end) || [1, Infinity];
  const nodes = lines.slice(first - 1, last).filter((line) => !line.matches(".s, .c")).flatMap((line) => [...line.childNodes]);
  const texts = nodes.filter((node) => node.nodeType === Node.TEXT_NODE);
  mark(texts, new RegExp(`(?<!${WORD}|\\.|->)(${word})(?!${WORD})`, "u"));
}

function markEverywhere(word) {
  unmark();
  const texts = [];
  for (const walk = document.createTreeWalker(code, NodeFilter.SHOW_TEXT); walk.nextNode();) {
    const text = walk.currentNode;
    if (text.data.includes(word) && !text.parentNode.closest(".chip, details")) texts.push(text);
  }
  mark(texts, new RegExp(`(?<!${WORD})(${word})(?!${WORD})`, "u"));
  const marks = [...code.querySelectorAll("mark")];
  say(marks.length ? `${marks.length} of ${word} marked. Esc clears them.` : `This file has no word ${word}.`);
  keepPlace();
  const next = marks.find((one) => numberOf(lineOf(one)) >= history.state.line) || marks[0];
  next?.scrollIntoView({ block: "nearest" });
}

onKey("m", () => {
  const word = String(getSelection()).trim() || prompt("Word to mark")?.trim();
  if (word && new RegExp(`^${WORD}+$`, "u").test(word)) markEverywhere(word);
  else if (word) say("Only one word can be marked. For other text, use the browser's Find.");
});

code.addEventListener("click", (event) => {
  const line = lineOf(event.target);
  const { focusNode, focusOffset, isCollapsed } = getSelection();
  if (isOnLineNumber(event)) return onLineNumber(event, numberOf(line));
  if (!line || !isCollapsed || event.target.closest("a, details")) return;
  const text = focusNode?.parentNode === line ? focusNode.data || "" : "";
  const before = new RegExp(`${WORD}*$`, "u").exec(text.slice(0, focusOffset))[0];
  const after = new RegExp(`^${WORD}*`, "u").exec(text.slice(focusOffset))[0];
  markLocal(before + after, numberOf(line));
});

// The outline. Its filter is one stop for Tab, in place of hundreds.

const outline = document.querySelector(".outline details");
const headings = [...document.querySelectorAll(".outline a")];

function chooseHeading(chosen) {
  for (const heading of headings) heading.classList.toggle("current", heading === chosen);
  if (chosen) chosen.parentNode.scrollTop = chosen.offsetTop - chosen.parentNode.offsetTop - 60; // Not the page.
}

function filterOutline(typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const bare = (label) => label.split("(")[0].toLowerCase();
  for (const heading of headings) heading.hidden = !words.every((word) => bare(heading.title).includes(word));
  const shown = headings.filter((heading) => !heading.hidden);
  const best = shown.find((heading) => bare(heading.firstChild.textContent) === words.at(-1)) || shown[0];
  chooseHeading(words.length ? best : null);
  if (!best) say(`The outline has nothing like ${typed}.`);
}

const FLOAT_MS = 200; // A click on a heading blurs the filter first.
let wasOpen = null; // Before it began to float.

function float(isOn) {
  const holder = outline.parentNode;
  if (isOn === (wasOpen !== null) || (!isOn && outline.contains(document.activeElement))) return;
  const isNarrow = getComputedStyle(holder).order === "0";
  holder.style.height = isOn && isNarrow ? `${holder.offsetHeight}px` : "";
  outline.classList.toggle("floating", isOn);
  [outline.open, wasOpen] = isOn ? [true, outline.open] : [wasOpen, null];
}

if (outline) {
  const filter = outline.querySelector("input");
  const enterFilter = steer(filter, outline.querySelector("nav"), chooseHeading);
  for (const heading of headings) heading.tabIndex = -1;
  outline.open = innerWidth > 1000;
  filter.addEventListener("input", () => filterOutline(filter.value));
  outline.querySelector("nav").addEventListener("click", () => document.activeElement.blur());
  // In a narrow window the outline stands above the code. While it is in use, it floats over the reader's place.
  filter.addEventListener("blur", () => setTimeout(() => float(false), FLOAT_MS));
  onKey("o", () => {
    float(true);
    enterFilter();
  });
} else {
  onKey("o", () => say("This file has no outline."));
}

// Cards

let card = null;
let cardOwner = null; // The link whose card is open, or on its way.
let pointed = null; // The link that was last pointed at, whose card may not have been asked for yet.
let cardTimer = 0;

function closeCard() {
  clearTimeout(cardTimer);
  card?.remove();
  card = cardOwner = pointed = null;
}

async function cardOf(link) {
  const line = lineOf(link);
  const before = new Range();
  before.setStart(line, 0);
  before.setEndBefore(link);
  const col = [...before.toString()].length + 1 + /^["']/.test(link.textContent);
  const response = await fetch(`/card?${new URLSearchParams({ path: code.dataset.path, line: numberOf(line), col })}`);
  // The server has escaped it.
  return response.ok ? element("div", { id: "card", role: "tooltip", innerHTML: await response.text() }) : null;
}

async function openCard(link) {
  card?.remove();
  cardOwner = link;
  const made = await cardOf(link);
  if (!made || cardOwner !== link) return;
  card = made;
  if (link.matches(".u")) card.append(element("p", { className: "dim" }, "A guess: it may mean something else with this name."));
  document.body.append(card);
  const at = link.getBoundingClientRect();
  const fitsBelow = at.bottom + card.offsetHeight < innerHeight;
  card.style.left = `${Math.max(Math.min(at.left, innerWidth - card.offsetWidth - 20), 4) + scrollX}px`;
  card.style.top = `${(fitsBelow ? at.bottom + 2 : at.top - card.offsetHeight - 2) + scrollY}px`;
}

function onPointed(event) {
  const link = event.target.closest("#code a:not(.chip, details a)");
  pointed = event.target.closest("#card") ? cardOwner : link;
  clearTimeout(cardTimer);
  if (!pointed) cardTimer = setTimeout(closeCard, 250);
  else if (pointed !== cardOwner) cardTimer = setTimeout(openCard, 250, link);
}

document.addEventListener("mouseover", onPointed);
document.addEventListener("focusin", onPointed);

onKey("u", async () => {
  const link = pointed || document.activeElement.closest("#code a");
  if (!link) return say("Point at a name first, or reach one with Tab.");
  const page = (await cardOf(link))?.querySelector(".page");
  if (page) location.assign(page.href);
  else say(`${link.textContent} has no page.`);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  closeCard();
  unmark();
});

arrive();
