// A published equation, as in graftwise.study.portable.terms and graftwise.study.formulas.

const OPERATIONS = {
  Add: (a, b) => a + b, Sub: (a, b) => a - b, Mult: (a, b) => a * b, Div: (a, b) => a / b, Pow: (a, b) => a ** b,
  USub: (a) => -a, UAdd: (a) => a, Not: (a) => 1 - a, And: Math.min, Or: Math.max,
  Eq: (a, b) => a === b, NotEq: (a, b) => a !== b,
  Lt: (a, b) => a < b, LtE: (a, b) => a <= b, Gt: (a, b) => a > b, GtE: (a, b) => a >= b,
  In: (a, ...list) => list.includes(a), NotIn: (a, ...list) => !list.includes(a),
  abs: Math.abs, exp: Math.exp, floor: Math.floor, ln: Math.log, log: Math.log, log10: Math.log10, log2: Math.log2,
  round: (a) => Math.floor(a + 0.5), sqrt: Math.sqrt, min: Math.min, max: Math.max,
};

// NaN where it is not defined.
function termValue([name, ...parts], entries) {
  if (name === "number") return parts[0];
  if (name === "value") return entries[parts[0]].value;
  if (name === "level") return parts[1][entries[parts[0]].value] ?? NaN;
  const values = parts.map((part) => termValue(part, entries));
  if (name === "If") return Number.isNaN(values[0]) ? NaN : values[values[0] ? 1 : 2];
  const found = values.some(Number.isNaN) ? NaN : Number(OPERATIONS[name](...values));
  return Number.isFinite(found) ? tidy(found) : NaN;
}

function assessEquation({ parameters: { intercept, terms, coefficients } }, entries) {
  const complete = entries.every((entry) => "value" in entry);
  const risk = complete ? sigmoid(intercept + dot(coefficients, terms.map((term) => termValue(term, entries)))) : NaN;
  return Number.isNaN(risk) ? { low: 0, high: 1, exact: false } : { low: risk, high: risk, exact: true };
}
