// A unit typed after a number, as in graftwise.tables.numerals and graftwise.clinical.units.

function unitKey(unit) {
  const text = trimmed(unit.toLowerCase().replaceAll(" ", "").replaceAll("μ", "u"), "()[\\].")
    .replace(/^[x×*]?10[\^*e](?=\d)/, "10^").replace(/m\^(?=[23])/g, "m");
  const spelt = (word) => lookUp(grammar.meanings.units, word);
  const key = spelt(text) ?? text.split("/").map((part) => spelt(part) ?? part).join("/");
  return lookUp(grammar.meanings.same_units, key) ?? key;
}

function isUnit(text) {
  const parts = unitKey(text).split("/");
  if (parts.length === 1) return Boolean(match(grammar.unit, parts[0]));
  return Boolean(parts.at(-1)) && parts.every((part) => match(grammar.unit, part) || match(grammar.unit_part, part));
}

function tidyUnit(unit) {
  const text = unit.normalize("NFKC").trim().replace(/^([mμu])M$/, "$1mol/L").toLowerCase();
  return text.replace(/(?:^|[\s_])per[\s_]|_/g, "/").replace(/[\s()[\]]/g, "").replace(/\.+$/, "");
}

// What a spelling can mean, each as what is measured and a power of ten.
function readings(unit) {
  const text = tidyUnit(unit).replace(/^(m?gm?)%$/, "$1/dl");
  const { prefix, volume, multiple } = grammar.powers;
  if (lookUp(grammar.spellings, text)) return [`${grammar.spellings[text]} 0`];
  const [amount, count] = [match(grammar.amount, text), match(grammar.count, text)];
  if (amount) {
    const kind = (lookUp(grammar.same_kind, amount[2]) ?? amount[2]) + (amount[4] ?? "");
    return [`${kind} ${prefix[amount[1]] - volume[amount[3]]}`, ...(text === "g/l" && unit.includes("G") ? ["cells 9"] : [])];
  }
  return count ? [`cells ${Number(count[1] ?? multiple[count[2] ?? ""]) - volume[count[3]]}`] : [];
}

const overlap = (first, second) => first.some((reading) => second.includes(reading));

function sameUnit(a, b) {
  const [first, second] = [readings(a), readings(b)];
  const same = first.length || second.length ? overlap(first, second) : tidyUnit(a) === tidyUnit(b);
  return same || unitKey(tidyText(a)) === unitKey(tidyText(b));
}

// What the model's values are multiplied by to be in this unit; undefined if that is not known.
function unitFactor(column, unit) {
  if (sameUnit(unit, column.likely_unit)) return 1;
  const meant = [...readings(unit), ...readings(unit.replaceAll("g", "G"))];
  return column.known_units.find(([name]) => overlap(meant, readings(name)))?.[1];
}

// The unit that a cell states. L and H are flags, except among volumes and times.
function statedUnit(column, { unit, flag }) {
  const among = { L: ["ml", "l"], H: ["min", "hour"] }[flag];
  return unit || (column.unit && among?.includes(unitKey(tidyText(column.unit))) ? flag : "");
}

// Why a stated unit cannot be taken, if it cannot.
function unitProblem(column, stated, chosen) {
  if (!column.unit) {
    if (!column.likely_unit) return `The model does not state its unit. If you know that it is ${stated}, type the number alone.`;
    return unitFactor(column, stated) !== 1 && `The model was built on ${column.likely_unit}. Convert this value.`;
  }
  const factor = unitFactor(column, stated);
  if (factor === unitFactor(column, chosen.name)) return false;
  return `This field is in ${chosen.name}. ${factor ? `Choose ${stated} from the list beside it.` : "Convert this value."}`;
}
