// The list of columns: ranges, suggestions, searching, and moving about by keyboard.
import { save } from "./forms.js";

const form = document.getElementById("columns");
const all = (selector) => [...form.querySelectorAll(selector)];
const boxes = () => all("tbody input[type=checkbox]:enabled");
let anchor = null; // the box that was last clicked

// Only a field that is still empty is filled, so nothing that was typed is replaced.
function accept(button) {
  for (const part of ["label", "unit"]) {
    const field = button.closest("tr").querySelector(`input[name^=${part}-]`);
    if (field && !field.value) field.value = button.dataset[part];
  }
}

function overrule({ overrule: decision, column }) {
  const once = document.createElement("form");
  once.setAttribute("action", `${form.getAttribute("action")}/overrule`);
  const sent = new FormData(form);
  const view = ["csrf", "search", "was:search", "show", "was:show", "page"].map((name) => [name, sent.get(name)]);
  for (const [name, value] of [...view, ["decision", decision], ["column", column]]) {
    once.append(Object.assign(document.createElement("input"), { name, value }));
  }
  save(once);
}

form.addEventListener("click", ({ target, shiftKey }) => {
  if (target.matches("tbody input[type=checkbox]")) {
    const shown = boxes();
    const ends = [shown.indexOf(anchor), shown.indexOf(target)].sort((a, b) => a - b);
    if (shiftKey && ends[0] >= 0) {
      for (const box of shown.slice(ends[0], ends[1] + 1)) box.checked = target.checked;
    }
    anchor = target;
    return;
  }
  if (!target.matches("button[type=button]")) return;
  // The button is about to go, and would take the keyboard's place with it.
  target.closest("tr")?.querySelector("th a").focus();
  if (target.dataset.overrule) return overrule(target.dataset);
  if (target.dataset.tick) {
    for (const box of boxes()) box.checked = target.dataset.tick === "all";
  } else if (target.id === "accept-sure") {
    all("[data-sure]").forEach(accept);
    form.querySelector("#search").focus({ preventScroll: true });
  } else {
    accept(target);
  }
  save(form);
});

// The same cell of the next row that has anything to go to.
function beyond(field, way) {
  const { cellIndex } = field.closest("td, th");
  for (let row = field.closest("tr")[way]; row; row = row[way]) {
    const found = row.cells[cellIndex].querySelector("input:enabled:not([type=hidden]), a, button");
    if (found) return found;
  }
  return null;
}

form.addEventListener("keydown", (event) => {
  const { target, key, shiftKey } = event;
  if (event.isComposing || event.altKey || event.ctrlKey || event.metaKey) return;
  const isEntry = key === "Enter" && target.matches("input");
  if (isEntry) event.preventDefault(); // it would leave for the next step
  if (target.id === "search" && (isEntry || key === "ArrowDown")) return boxes()[0]?.focus();
  if (!target.closest("tbody") || !(isEntry || key === "ArrowDown" || key === "ArrowUp")) return;
  event.preventDefault();
  const next = beyond(target, key === "ArrowUp" ? "previousElementSibling" : "nextElementSibling");
  if (shiftKey && next?.type === "checkbox") {
    next.checked = target.checked;
    save(form);
  }
  if (next) next.focus();
  else if (isEntry) save(form);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input[type=text]")) return;
  event.preventDefault();
  form.querySelector("#search").select();
});

let pause;
form.addEventListener("input", ({ target }) => {
  if (target.id !== "search") return;
  clearTimeout(pause);
  pause = setTimeout(() => save(form), 150);
});
