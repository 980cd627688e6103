// What the scripts share. They are comforts only: every page reads, and every link and form works, without them.

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const status = document.getElementById("status");
let statusTimer = 0;

export function say(text) {
  clearTimeout(statusTimer);
  status.textContent = text;
  statusTimer = setTimeout(() => status.replaceChildren(), 5000);
}

// A key that works anywhere but in a field.
const actions = new Map();

export function onKey(key, action) {
  actions.set(key, action);
}

document.addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!actions.has(event.key) || isShortcut || event.target.closest("input, textarea, select, dialog[open]")) return;
  event.preventDefault();
  actions.get(event.key)();
});

// Lets Up, Down and Enter in a field choose among the links of a list, and Esc leave it. `choose` gives one of them
// the class `current`. Returns the function that enters the field.
export function steer(field, list, choose) {
  let cameFrom = null;
  field.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const shown = [...list.children].filter((link) => !link.hidden);
    const at = shown.findIndex((link) => link.matches(".current"));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && shown.length) {
      choose(shown.at(at < 0 && step < 0 ? -1 : (at + step) % shown.length));
      event.preventDefault();
    } else if (event.key === "Enter" && at >= 0) {
      shown[at].click();
      event.preventDefault();
    } else if (event.key === "Escape") {
      field.blur();
      cameFrom?.focus({ preventScroll: true });
      cameFrom = null;
    }
  });
  return () => {
    cameFrom = document.activeElement;
    field.focus({ preventScroll: true });
    field.select();
  };
}
