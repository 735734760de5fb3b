// The form. Text from the model or the user is only ever set as text.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const isCard = model.parameters.kind === "score";
const assess = { score: assessCard, equation: assessEquation }[model.parameters.kind] ?? assessFeatures;
const MOST_LISTED = 10;

function percent(risk) {
  if (risk < 0.001 || risk > 0.99) return risk < 0.5 ? "< 0.1%" : "> 99%";
  const tenths = Math.floor(1000 * risk + 0.5);
  return tenths < 100 ? `${(tenths / 10).toFixed(1)}%` : `${Math.floor(100 * risk + 0.5)}%`;
}

const points = ([least, most]) => `${least === most ? least : `${least} to ${most}`} point${least === 1 && most === 1 ? "" : "s"}`;

function readField(column, n) {
  const field = byId(`value-${n}`);
  const choice = byId(`unit-${n}`)?.selectedOptions[0];
  const unit = choice ? { name: choice.text, factor: Number(choice.value) } : { name: column.unit, factor: 1 };
  const entry = column.levels.length ? readLevel(field.value) : readNumber(column, field.value, unit);
  const limits = "value" in entry && model.parameters.features?.find((f) => f.column === column.name && f.kind === "number")?.limits;
  const hints = [
    column.seen && `Training range ${span(column.seen, unit)}.`,
    limits && clip(entry.value, limits) !== entry.value && `The model counts this as the nearer end of ${span(limits, unit)}.`,
    column.formula && `Worked out as ${column.formula}.`,
    column.negative_as_zero && "Negative or untested counts as 0.",
  ];
  byId(`hint-${n}`).textContent = hints.filter(Boolean).join(" ");
  byId(`problem-${n}`).textContent = entry.problem || "";
  field.setAttribute("aria-invalid", Boolean(entry.withheld));
  return entry;
}

function reason(result, entries) {
  const named = (test) => model.columns.filter((_, n) => test(entries[n])).map((column) => column.label);
  const [wrong, blank] = [named((entry) => entry.withheld), named((entry) => entry.blank)];
  const few = (labels) => (labels.length > 2 ? `${labels.length} values` : labels.join(" and "));
  if (wrong.length) return `A range, until you correct ${few(wrong)}.`;
  if (!result.exact && !blank.length) return "A term of the equation is not defined for these values.";
  if (!result.exact) return `A range, because the form lacks ${few(blank)}.`;
  return [
    entries.length && model.threshold !== null && `${result.low >= model.threshold - 1e-12 ? "At or above" : "Below"} the threshold of ${percent(model.threshold)}.`,
    blank.length && `Scored as not measured: ${few(blank)}.`,
    entries.some((entry) => entry.problem) && "An entry is outside the training range.",
  ].filter(Boolean).join(" ");
}

// For each entry, what to show beside it, and its size if it is to be listed.
function contributions(result) {
  if (isCard) return result.parts.map((part) => ({ text: points(part), size: part[0] === part[1] ? part[0] : 0 }));
  return model.columns.map((_, n) => {
    if (!result.parts) return { text: "", size: 0 };
    const odds = Math.exp(result.parts[n]);
    const text = odds < 0.01 ? "< 0.01" : odds >= 100 ? "> 100" : odds.toFixed(2);
    return { text: `odds × ${text}`, size: text === "1.00" ? 0 : Math.abs(result.parts[n]) };
  });
}

function listParts(parts, entries) {
  const counted = parts.map((part, n) => ({ ...part, n })).filter(({ size }) => size);
  return counted.sort((a, b) => b.size - a.size).slice(0, isCard ? Infinity : MOST_LISTED).map(({ text, n }) => {
    const [line, amount] = [document.createElement("li"), document.createElement("b")];
    amount.textContent = text;
    line.append(model.columns[n].label + (entries[n].blank ? " (not measured)" : ""), amount);
    return line;
  });
}

function update() {
  const entries = model.columns.map(readField);
  const untouched = entries.length > 0 && entries.every((entry) => entry.empty);
  const result = untouched ? null : assess(model, entries);
  const parts = result ? contributions(result) : [];
  entries.forEach((_, n) => { byId(`points-${n}`).textContent = parts[n]?.text ?? ""; });
  byId("risk").textContent = result?.low === undefined ? "" : result.exact ? percent(result.low) : `${percent(result.low)} to ${percent(result.high)}`;
  byId("total").textContent = result && isCard ? `Total: ${points(result.totals)}` : "";
  byId("reason").textContent = result ? reason(result, entries) : "Enter a patient's values to see a risk.";
  byId("parts").replaceChildren(...listParts(parts, entries));
  if (byId("method")) byId("method").hidden = !byId("parts").children.length;
  // Unrounded, for anyone checking the page against the library.
  Object.assign(byId("result").dataset, { low: result?.low ?? "", high: result?.high ?? "", risk: result?.exact ? result.low ?? "" : "" });
}

const form = byId("patient");
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
addEventListener("pageshow", update);
update();
