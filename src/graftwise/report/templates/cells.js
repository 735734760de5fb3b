"use strict";
// One cell as a number, as in graftwise.tables, whose words and patterns come with the model.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const { grammar } = model;
const match = (pattern, text) => new RegExp(...pattern).exec(text);
const lookUp = (table, word) => (Object.hasOwn(table, word) ? table[word] : undefined);
const trimmed = (text, marks) => text.replace(new RegExp(`^[${marks}]+|[${marks}]+$`, "g"), "");

// The text with plain signs and digits, and single spaces.
function tidyText(typed) {
  const folded = typed.replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&").normalize("NFKC");
  const text = [...folded].map((sign) => grammar.signs[sign] ?? sign).join("").trim().replace(/\s+/g, " ");
  const marked = match(grammar.marked, text);
  return marked ? marked[1] || marked[2] || "" : text;
}

// The key under which two spellings are the same word.
function wordKey(text) {
  const key = tidyText(text).toLowerCase()
    .replace(/ /g, (space, at, all) => (/^\d \d$/.test(all.slice(at - 1, at + 2)) ? space : ""))
    .replace(/(\p{L}{2})\.$/u, "$1");
  if (/\d/.test(key) && /^[-+]?\d*(?:\.\d*|,0{1,2})?$/.test(key)) return String(Number(key.replace(",", ".")));
  return lookUp(grammar.meanings.levels, key) ?? key;
}

// {value, doubtful}, or null. A comma before three digits may mark decimals or thousands.
function readDigits(written) {
  const doubtful = Boolean(match(grammar.doubtful, written));
  const grouped = !doubtful && grammar.grouped.find(([pattern]) => match(pattern, written));
  const digits = grouped ? written.replaceAll(grouped[1], "") : written;
  const value = match(grammar.plain, digits) ? Number(digits.replace(",", ".")) : NaN;
  return Number.isFinite(value) ? { value, doubtful: doubtful && written.includes(",") && written } : null;
}

// A number with the bound, flag or unit written around it, or null.
function readMeasurement(text, ownUnit) {
  const found = match(grammar.cell, text.replace(/\.$/, ""))?.groups;
  const number = found && readDigits(found.digits);
  if (!number) return null;
  const plus = found.rest.startsWith("+") && !found.bound && number.value > grammar.most_pluses;
  const rest = plus ? found.rest.slice(1).trimStart() : found.rest;
  const flagged = grammar.flagged.map((pattern) => match(pattern, rest)).find(Boolean)?.groups;
  const unit = flagged ? flagged.unit ?? "" : rest;
  if (unit && !isUnit(unit) && !(ownUnit && unitKey(unit) === unitKey(tidyText(ownUnit)))) return null;
  if ((unit && found.currency) || /^\d[a-e]$/i.test(text)) return null;  // 3c is a stage
  const bound = plus ? ">=" : lookUp(grammar.meanings.bounds, (found.bound ?? "").toLowerCase());
  return { ...number, bound, flag: flagged?.flag, unit: trimmed(unit, "()[\\]") || found.currency };
}

// The same, which may also have a serology class, as in Positive (120).
function readCell(text, ownUnit) {
  if (text.length > grammar.longest) return null;
  const plain = readMeasurement(text, ownUnit);
  if (plain) return plain;
  for (const pattern of grammar.classed) {
    const found = match(pattern, text)?.groups;
    const serology = found && wordKey(found.word.replaceAll("-", " "));
    if (grammar.serology.includes(serology)) {
      const number = readMeasurement(found.number, ownUnit);
      return number && { ...number, serology };
    }
  }
  return null;
}
