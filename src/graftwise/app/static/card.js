// Has the run read as soon as a form is opened, so that the first change is as quick as the rest.
const tools = document.getElementById("tools");

function prepare() {
  const body = new URLSearchParams({ csrf: tools.querySelector("[name=csrf]").value });
  navigator.sendBeacon(tools.dataset.prepare, body);
}

tools.addEventListener("click", prepare, { once: true });

// The answer to a change waits a moment for its cost.
document.addEventListener("submit", () => {
  document.getElementById("saved").textContent = "Working it out…";
});
