// Type each patient's cells into the calculator, and read what it then shows.
(patients) => patients.map((cells) => {
  const byId = (id) => document.getElementById(id);
  cells.forEach((cell, n) => {
    const field = byId(`value-${n}`);
    const option = [...(field.options ?? [])].find((option) => option.text === cell);
    field.value = option ? option.value : cell;
  });
  byId("patient").dispatchEvent(new Event("input"));
  const wrong = Boolean(document.querySelector("[aria-invalid=true]"));
  const [shown, reason] = [byId("risk").textContent, byId("result").textContent];
  return {...byId("result").dataset, shown, reason, wrong};
})
