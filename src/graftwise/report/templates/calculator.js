// The form. Text from the model or the user is only ever set as text.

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
  const limits = "value" in entry && !entry.bound && model.parameters.features?.find((f) => f.column === column.name && f.kind === "number")?.limits;
  const hints = [
    column.seen && `Training range ${span(column.seen, unit)}.`,
    limits && clip(entry.value, limits) !== entry.value && `The model counts this as the nearer end of ${span(limits, unit)}.`,
    column.obtained,
    column.whole && column.plausible && !column.seen && `A whole number from ${span(column.plausible, unit)}.`,
    entry.blank && column.scored_as && `A blank is ${column.scored_as}.`,
    column.negative_as_zero && "Negative or untested counts as 0.",
  ];
  byId(`hint-${n}`).textContent = hints.filter(Boolean).join(" ");
  byId(`problem-${n}`).textContent = entry.problem || "";
  field.setAttribute("aria-invalid", Boolean(entry.withheld));
  return entry;
}

const range = ({ low, high }) => `${percent(low)} to ${percent(high)}`;

// Where a result stands against the threshold. It takes a side only if all that it could be does.
function againstThreshold(result, measured) {
  if (model.threshold === null || result.low === undefined) return "";
  const sides = new Set([result, measured].flatMap(({ low, high }) => [low, high]).map((risk) => risk >= model.threshold - 1e-12));
  const threshold = `the threshold of ${percent(model.threshold)}`;
  if (sides.size > 1) return `The risk could lie on either side of ${threshold}.`;
  if (result.exact) return `${sides.has(true) ? "At or above" : "Below"} ${threshold}.`;
  return `All of it is ${sides.has(true) ? "at or above" : "below"} ${threshold}.`;
}

// The first and the last risk group that a result touches, as in graftwise.modelfile.groups.
function groupsOf(result) {
  const ends = model.groups && result && (isCard ? result.totals : [result.low, result.high]);
  if (!ends || !ends.every(Number.isFinite)) return null;
  return ends.map((end) => model.groups.limits.filter((limit) => end + 1e-12 >= limit).length);
}

function showGroup(result) {
  const [first, last] = groupsOf(result) ?? [];
  const name = first === undefined ? "" : [...new Set([first, last])].map((place) => model.groups.names[place]).join(" to ");
  byId("group").textContent = name && `Group: ${name}`;
  byId("group").className = name && first === last ? `group tint-${model.groups.tints[first]}` : "group";
}

// What the risk could be if the blanks that the model scores were measured; null if there is none.
function ifMeasured(entries) {
  if (!entries.some((entry, n) => entry.blank && model.columns[n].scored_as)) return null;
  return assess(model, entries.map((entry) => (entry.blank ? { withheld: true } : entry)));
}

function reason(result, measured, entries) {
  const where = (test) => model.columns.filter((column, n) => test(entries[n], column, n));
  const few = (columns) => (columns.length > 2 ? `${columns.length} values` : columns.map(({ label }) => label).join(" and "));
  const wrong = where((entry) => entry.withheld);
  if (wrong.length) return `A range, until you correct ${few(wrong)}.`;
  if (result.undefinedTerm) return "A term of the equation is not defined for these values.";
  const lacking = where((entry, column) => entry.blank && !column.scored_as);
  const scored = where((entry, column) => entry.blank && column.scored_as);
  const bounds = where((entry, _, n) => entry.bound && !result.exact && (!isCard || result.parts[n][0] < result.parts[n][1]));
  const causes = [
    lacking.length && `the form lacks ${few(lacking)}`,
    bounds.length && `${few(bounds)} ${bounds.length > 1 ? "are bounds" : "is a bound"}`,
  ].filter(Boolean);
  return [
    causes.length && `A range, because ${causes.join(" and ")}.`,
    scored.length > 2 && `Blank, and scored or filled in: ${scored.map(({ label }) => label).join(", ")}.`,
    ...(scored.length > 2 ? [] : scored.map((column) => `${column.label} is blank, and ${column.scored_as}.`)),
    entries.length && againstThreshold(result, measured ?? result),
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
    return { text: `${result.ratio ?? "odds"} × ${text}`, size: text === "1.00" ? 0 : Math.abs(result.parts[n]) };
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
  const measured = result && ifMeasured(entries);
  const parts = result ? contributions(result) : [];
  entries.forEach((_, n) => { byId(`points-${n}`).textContent = parts[n]?.text ?? ""; });
  byId("risk").textContent = result?.low === undefined ? "" : result.exact ? percent(result.low) : range(result);
  showGroup(result);
  showTargets(result);
  byId("measured").textContent = measured?.low === undefined ? "" : `With nothing blank, it could be ${range(measured)}.`;
  byId("total").textContent = result && isCard ? `Total: ${points(result.totals)}` : "";
  byId("reason").textContent = result ? reason(result, measured, entries) : "Enter a patient's values to see a risk.";
  const changed = model.columns.flatMap(({ label }, n) => (byId(`unit-${n}`)?.selectedIndex ? [`${label} in ${byId(`unit-${n}`).selectedOptions[0].text}`] : []));
  byId("units").textContent = changed.length ? `Units chosen: ${changed.join(", ")}.` : "";
  byId("parts").replaceChildren(...listParts(parts, entries));
  if (byId("method")) byId("method").hidden = !byId("parts").children.length;
  // Unrounded, for anyone checking the page against the library.
  Object.assign(byId("result").dataset, { low: result?.low ?? "", high: result?.high ?? "", risk: result?.exact ? result.low ?? "" : "" });
}

const form = byId("patient");
const unitLists = [...form.querySelectorAll(".unit")];
const listName = (list) => `${list.getAttribute("aria-label")} ${list.id}`;

// Only the user changes a unit. The choices are kept with this tab's history, and so outlast a
// reload and Back, whatever the browser does to the form. No patient's value is kept.
function keepUnits() {
  history.replaceState(Object.fromEntries(unitLists.map((list) => [listName(list), list.selectedOptions[0].text])), "");
}

function restoreUnits() {
  for (const list of unitLists) {
    list.selectedIndex = Math.max([...list.options].findIndex(({ text }) => text === history.state?.[listName(list)]), 0);
  }
  update();
}

for (const type of ["input", "change"]) {
  form.addEventListener(type, (event) => {
    if (unitLists.includes(event.target)) keepUnits();
    update();
  });
}
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  model.columns.forEach((_, n) => { byId(`value-${n}`).value = ""; });
  update();
});
addEventListener("pageshow", restoreUnits);
restoreUnits();
