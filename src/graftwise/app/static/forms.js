// Saves a form[data-autosave] as it is changed, sends a chosen file, and fills each [data-load].
// After either kind of update, the document gets an "updated" event.
import { parse, update } from "./update.js";

const STOPPED = "Not saved: Graftwise has stopped. Start it again to go on.";
const status = document.getElementById("saved");
const waiting = new Set();
let saving = null;
let version = 0; // of the page, so that a late answer about an earlier one is dropped

function say(words, isFault = false) {
  status.textContent = words;
  status.classList.toggle("error", isFault);
}

function updated() {
  document.dispatchEvent(new Event("updated"));
  load();
}

// A form's own properties are hidden by fields of the same name, so they are not relied on.
const fieldsOf = (form) => new URLSearchParams(new FormData(form));

export function save(form) {
  waiting.add(form);
  saving ??= saveAll();
  return saving;
}

async function saveAll() {
  document.body.dataset.saving = "";
  say("Saving…");
  await null; // changes that a script makes together are sent together
  try {
    for (const form of waiting) {
      waiting.delete(form);
      await send(form);
    }
  } catch {
    say(STOPPED, true);
  }
  saving = null;
  delete document.body.dataset.saving;
  updated();
}

async function send(form) {
  const body = fieldsOf(form);
  const response = await fetch(form.getAttribute("action"), { method: "POST", body });
  const main = parse(await response.text()).getElementById("main");
  if (!main || response.status === 403) return say(STOPPED, true);
  if (response.ok) markSaved(form, body);
  say(response.ok ? "Saved" : "Not saved: see the message on the page.", !response.ok);
  version += 1;
  if (!waiting.size) update(document.getElementById("main"), main);
}

function markSaved(form, body) {
  for (const shown of form.querySelectorAll("input[name^='was:']")) {
    shown.value = JSON.stringify(body.getAll(shown.name.slice(4)));
  }
}

let loading = false;
async function load() {
  if (loading) return;
  loading = true;
  let places;
  while ((places = [...document.querySelectorAll("[data-load]")]).length) {
    await Promise.all(places.map(fill));
    if (document.querySelector("[data-load]")) await new Promise((go) => setTimeout(go, 250));
  }
  loading = false;
}

// The answer is a page or a part of one, with an element of the same id.
async function fill(place) {
  const asked = version;
  let answer = null;
  try {
    answer = parse(await (await fetch(place.dataset.load)).text());
  } catch {
    // reported below
  }
  if (asked !== version || saving) return;
  const fresh = answer?.getElementById(place.id);
  if (fresh) {
    update(place, fresh);
  } else {
    delete place.dataset.load;
    const words = answer?.querySelector("main .lead")?.textContent;
    const note = Object.assign(document.createElement("p"), { className: "alarm", role: "alert" });
    note.textContent = words ?? "Graftwise has stopped. Start it again: nothing is lost.";
    place.replaceChildren(note);
  }
  document.dispatchEvent(new Event("updated"));
}

const autosaved = (field) => (field.name && field.form?.hasAttribute("data-autosave") ? field.form : null);

document.addEventListener("input", ({ target }) => {
  if (target.matches("input[type=text], textarea")) target.dataset.typing = "";
});

document.addEventListener("change", ({ target }) => {
  delete target.dataset.typing;
  // The server refuses it too, but a browser would first send all of it.
  if (target.dataset.most && [...target.files].some((file) => file.size > target.dataset.most)) {
    const limit = `${target.dataset.most / 1e9} GB`;
    const note = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
    note.textContent = `The file is larger than the limit of ${limit}. Export only the rows and columns that you need.`;
    target.closest(".field").querySelector(".error")?.remove();
    target.closest(".field").append(note);
    target.value = "";
  } else if (target.matches("[data-send]") && target.files.length) {
    say("Copying the file…");
    target.form.requestSubmit();
  } else if (autosaved(target)) {
    save(target.form);
  }
});

// Leaving waits for what is being saved, and a form is sent as it stands after that.
document.addEventListener("submit", async (event) => {
  if (!saving) return;
  event.preventDefault();
  await saving;
  event.target.requestSubmit(event.submitter?.isConnected ? event.submitter : null);
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([target])");
  if (!link || !(saving || unfinished()) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await saving;
  if (unfinished()) {
    say("Finish the condition first, or take its column away.", true);
    unfinished().scrollIntoView({ block: "center" });
  } else if (!status.classList.contains("error")) {
    location.assign(link.href);
  }
});

// No study file can hold half a condition, so leaving would drop it unseen.
const unfinished = () => document.querySelector("[data-unfinished]");
let isSubmitted = false;
addEventListener("submit", (event) => (isSubmitted = !event.defaultPrevented));
addEventListener("beforeunload", (event) => {
  if (unfinished() && !isSubmitted) event.preventDefault();
});

// Text that is still being typed when the tab closes.
addEventListener("pagehide", () => {
  const field = document.querySelector("[data-typing]");
  for (const form of new Set([...waiting, field && autosaved(field)])) {
    if (!form) continue;
    const body = fieldsOf(form);
    navigator.sendBeacon(form.getAttribute("action"), body);
  }
});

// A file dropped beside its box would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => {
    const hasFiles = event.dataTransfer?.types.includes("Files");
    if (hasFiles && !event.target.matches?.("input[type=file]")) event.preventDefault();
  });
}

// What was chosen before this script had loaded.
function isTouched(field) {
  if (field.matches("select")) {
    return field.selectedIndex !== Math.max([...field.options].findLastIndex((own) => own.defaultSelected), 0);
  }
  return field.checked !== field.defaultChecked;
}
for (const field of document.querySelectorAll("select:has(option), input")) {
  if (field.files?.length) field.dispatchEvent(new Event("change", { bubbles: true }));
  else if (autosaved(field) && isTouched(field)) save(field.form);
}

document.querySelector("[aria-invalid=true]")?.focus();
load();
