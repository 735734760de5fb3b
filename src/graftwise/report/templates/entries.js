"use strict";
// What was typed, checked as graftwise.study.portable.inputs checks it.

// Twelve digits undo the error of a conversion, so that a value on a cut-point stays on it.
const tidy = (value) => Number(value.toPrecision(12));

function span(limits, unit) {
  const [low, high] = limits.map((limit) => Number((limit * unit.factor).toPrecision(4)));
  const name = (unit.name || "").replace(/^10/, "× 10");  // or it would run on from the number
  return `${low} to ${high} ${name}`.trim();
}

// An entry is {value}, {blank: true} or {withheld: true}, and may have a problem to show.
function readNumber(column, typed, unit) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  const withheld = (problem) => ({ withheld: true, problem });
  const digits = text.replace(/^(?:[<>]=?|[≤≥])\s*/, "");
  const readable = /^[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?$/i.test(digits);
  let value = readable ? Number(digits.replace(",", ".")) : NaN;
  const isMissing = (word) => word.toLowerCase() === text.toLowerCase() || (word.trim() !== "" && Number(word) === value);
  const negative = column.negative_as_zero && /^(?:neg|negative|nd)$/i.test(text);
  if (!text || negative || column.missing.some(isMissing)) {
    return column.negative_as_zero ? { value: 0, empty: !text } : { blank: true, empty: true };
  }
  if (!Number.isFinite(value)) return withheld("This cannot be read as a number.");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(digits)) {
    return withheld(`Type ${digits.replace(",", "")} or ${digits.replace(",", ".")}: a comma here could mean either.`);
  }
  if (unit.factor !== 1) value = tidy(value / unit.factor);
  const outside = (limits) => limits && (value < limits[0] || value > limits[1]);
  if (outside(column.plausible)) {
    return withheld(`This is not plausible (${span(column.plausible, unit)}). Check it and its unit.`);
  }
  if (outside(column.seen)) {
    return { value, problem: `Outside the training range (${span(column.seen, unit)}), so the risk is less sure.` };
  }
  return { value };
}

const readLevel = (chosen) => (chosen === "" ? { blank: true, empty: true } : { value: Number(chosen) });
