// Shows a draft's units, codes and result as it is filled in. Nothing is saved until it is sent.
import { parse, update } from "./update.js";

let latest = 0;

async function preview(form) {
  const asked = ++latest;
  const body = new URLSearchParams(new FormData(form));
  body.set("preview", "yes");
  document.body.dataset.saving = "";
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    const main = parse(await response.text()).getElementById("main");
    if (asked === latest && main) update(document.getElementById("main"), main);
  } catch {
    document.getElementById("saved").textContent = "Graftwise has stopped. Start it again to go on.";
  }
  if (asked === latest) delete document.body.dataset.saving;
}

// The name has no bearing on the result, and a new page would move the button under the pointer.
document.addEventListener("change", ({ target }) => {
  if (target.form?.getAttribute("id") === "draft" && target.name !== "name") preview(target.form);
});
