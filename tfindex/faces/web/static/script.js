// What every page has: the box, the forms, the list of keys, and perhaps a grid.
import { element, onKey, steer } from "./page.js";

const MAX_IN_ADDRESS = 6000; // A longer text is posted.
const MAX_SUGGESTED_FOR = 200;

// The box

const box = document.querySelector("#box input");
const list = document.getElementById("suggestions");

function chooseSuggestion(chosen) {
  for (const option of list.children) {
    option.classList.toggle("current", option === chosen);
    option.ariaSelected = String(option === chosen);
  }
  if (chosen) box.setAttribute("aria-activedescendant", chosen.id);
  else box.removeAttribute("aria-activedescendant");
}

function suggest(found) {
  list.replaceChildren(...found.map((one, position) =>
    element("a", { href: one.address, id: `option${position}`, role: "option", tabIndex: -1 },
      element("code", { className: "name" }, one.name),
      element("span", { innerHTML: one.summary_html || one.kind })))); // The server has escaped it.
  list.hidden = !found.length;
  box.ariaExpanded = String(!list.hidden);
  chooseSuggestion(null);
}

box.addEventListener("input", async () => {
  chooseSuggestion(null); // It was chosen for another text.
  const typed = box.value;
  const isWorthAsking = typed.trim() && typed.length < MAX_SUGGESTED_FOR;
  const response = isWorthAsking && await fetch(`/suggest?q=${encodeURIComponent(typed)}`).catch(() => null);
  const found = response?.ok ? await response.json() : [];
  if (typed === box.value && document.activeElement === box) suggest(found);
});

box.addEventListener("blur", () => suggest([]));
list.addEventListener("mousedown", (event) => event.preventDefault());
onKey("/", steer(box, list, chooseSuggestion));

// An input would join the lines of a traceback.
box.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text").trim();
  if (!text.includes("\n") && text.length < MAX_IN_ADDRESS) return;
  event.preventDefault();
  const form = element("form", { action: "/explain", hidden: true }, element("textarea", { name: "q", value: text }));
  document.body.append(form);
  chooseMethod(form);
  form.submit();
});

// Forms

// With GET, the answer has an address, and Back returns to it.
function chooseMethod(form) {
  const length = new URLSearchParams({ q: form.elements.q.value.replaceAll("\n", "\r\n") }).toString().length;
  form.method = length < MAX_IN_ADDRESS ? "get" : "post";
}

for (const form of document.querySelectorAll("form.editor")) {
  form.addEventListener("submit", () => chooseMethod(form));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}

// Back shows the question of the answer below it. But what was typed and never sent comes back too.

const fields = [...document.forms].flatMap((form) => [...form.elements]).filter((field) => field.name);
const draftKey = (field) => `draft ${location.pathname}${location.search} ${fields.indexOf(field)}`;

function dropDrafts(form) {
  for (const field of fields.filter((one) => one.form === form)) sessionStorage.removeItem(draftKey(field));
}

for (const field of fields) {
  field.addEventListener("input", () => sessionStorage.setItem(draftKey(field), field.value));
}
document.addEventListener("submit", (event) => dropDrafts(event.target));
list.addEventListener("click", () => dropDrafts(box.form));

addEventListener("pageshow", (event) => {
  const isReturn = event.persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  for (const form of document.forms) {
    if (event.persisted) form.reset();
    if (!isReturn) dropDrafts(form);
  }
  for (const field of fields) field.value = sessionStorage.getItem(draftKey(field)) ?? field.value;
});

onKey("?", () => document.getElementById("keys").showModal());

// The grid is one stop for Tab. Arrows move within it, and the verdict is shown in place.

const grid = document.querySelector(".grid");
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

if (grid) {
  const rows = [...grid.rows].map((row) => [...row.querySelectorAll("a")]).filter((cells) => cells.length);
  for (const cell of rows.flat().slice(1)) cell.tabIndex = -1;

  grid.addEventListener("focusin", (event) => {
    for (const cell of rows.flat()) {
      cell.tabIndex = cell === event.target ? 0 : -1;
      cell.classList.toggle("current", cell === event.target);
    }
    document.getElementById("verdict").textContent = event.target.title;
  });
  grid.addEventListener("click", (event) => {
    if (!event.target.matches("a") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.target.focus();
  });
  grid.addEventListener("keydown", (event) => {
    if (!STEPS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [down, right] = STEPS[event.key];
    const row = rows.findIndex((cells) => cells.includes(event.target));
    rows[row + down]?.[rows[row].indexOf(event.target) + right]?.focus();
  });
}
