// Narrows a long list of values as one types, and opens the part of a page that a question is about.

function narrow(search) {
  const words = search.value.trim().toLowerCase();
  for (const choice of document.getElementById(search.dataset.finds).querySelectorAll(".choice")) {
    choice.hidden = !choice.textContent.toLowerCase().includes(words);
  }
}

function refresh() {
  document.querySelectorAll("[data-finds]").forEach(narrow);
  for (const question of document.querySelectorAll("[data-opens]")) {
    document.getElementById(question.dataset.opens).open = true;
  }
}

document.addEventListener("input", ({ target }) => target.dataset.finds && narrow(target));
document.addEventListener("updated", refresh);

// Enter keeps what was typed. It would otherwise press Continue, with the page half filled in.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input[type=text], input[type=search]")) return;
  event.preventDefault();
  event.target.dispatchEvent(new Event("change", { bubbles: true }));
});

refresh();
