// A published equation, as in graftwise.modelfile.parameters.equation. Each operation takes and
// gives the least and the most that a value could be, as in graftwise.formulas.spans.

const ANYTHING = [-Infinity, Infinity];
const hull = (...ends) => [Math.min(...ends), Math.max(...ends)];
const eachEnd = (pick) => (...spans) => [0, 1].map((end) => pick(...spans.map((both) => both[end])));
const rising = (of, least = -Infinity) => (a) => [of(Math.max(a[0], least)), of(a[1])];
const not = (a) => [1 - a[1], 1 - a[0]];
const times = (a, b) => hull(...a.flatMap((x) => b.map((y) => (x === 0 || y === 0 ? 0 : x * y))));
const inverse = ([low, high]) => (low < 0 && high > 0 ? ANYTHING : [high ? 1 / high : -Infinity, low ? 1 / low : Infinity]);
const among = (a, ...listed) => eachEnd(Math.max)(...listed.map((b) => equal(a, b)));

function equal(a, b) {
  const meet = a[0] <= b[1] && b[0] <= a[1];
  return [meet && a[0] === a[1] && b[0] === b[1], meet].map(Number);
}

function power(a, b) {
  const whole = b[0] === b[1] && Number.isInteger(b[0]);
  if (a[0] < 0 && !(whole && (b[0] >= 0 || a[1] < 0))) return ANYTHING;
  return hull(...[...a, clip(0, a)].flatMap((x) => b.map((y) => (x === 1 ? 1 : x ** y))));
}

const OPERATIONS = {
  Add: (a, b) => [a[0] + b[0], a[1] + b[1]], Sub: (a, b) => [a[0] - b[1], a[1] - b[0]],
  Mult: times, Div: (a, b) => times(a, inverse(b)), Pow: power,
  USub: (a) => [-a[1], -a[0]], UAdd: (a) => a, Not: not, And: eachEnd(Math.min), Or: eachEnd(Math.max),
  Eq: equal, NotEq: (a, b) => not(equal(a, b)), In: among, NotIn: (...spans) => not(among(...spans)),
  Lt: (a, b) => [a[1] < b[0], a[0] < b[1]], LtE: (a, b) => [a[1] <= b[0], a[0] <= b[1]],
  Gt: (a, b) => [a[0] > b[1], a[1] > b[0]], GtE: (a, b) => [a[0] >= b[1], a[1] >= b[0]],
  If: (test, then, otherwise) => hull(...test.flatMap((end) => (end ? then : otherwise))),
  abs: (a) => hull(...[...a, clip(0, a)].map(Math.abs)), min: eachEnd(Math.min), max: eachEnd(Math.max),
  exp: rising(Math.exp), floor: rising(Math.floor), round: rising((a) => Math.floor(a + 0.5)), sqrt: rising(Math.sqrt, 0),
  ln: rising(Math.log, 0), log: rising(Math.log, 0), log10: rising(Math.log10, 0), log2: rising(Math.log2, 0),
};

// NaN where it is not defined.
function termEnds([name, ...parts], entries) {
  if (name === "number") return [parts[0], parts[0]];
  if (name === "value") return entries[parts[0]].ends;
  if (name === "level") return hull(parts[1][entries[parts[0]].value] ?? NaN);
  const spans = parts.map((part) => termEnds(part, entries));
  if (spans.slice(0, name === "If" ? 1 : undefined).flat().some(Number.isNaN)) return [NaN, NaN];
  const [low, high] = OPERATIONS[name](...spans).map((end) => tidy(Number(end)));
  const measured = spans.every((both) => !(both[0] < both[1]));
  const defined = measured ? Number.isFinite(low + high) : low <= high && low < Infinity && high > -Infinity;
  return defined ? [low, high] : [NaN, NaN];
}

function assessEquation({ parameters: { link, intercept, terms, coefficients, recalibration: line } }, entries) {
  const lost = { low: 0, high: 1, exact: false, lost: true };
  if (!entries.every((entry) => "value" in entry)) return lost;
  const parts = terms.map((term, t) => hull(...termEnds(term, entries).map((end) => coefficients[t] * clip(end, [-1e100, 1e100]))));
  const sums = [0, 1].map((end) => intercept + sum(parts.map((part) => part[end])));
  const risks = sums.map((own) => (link === "logit" ? sigmoid(own) : -Math.expm1(-Math.exp(own))));
  const [low, high] = line ? risks.map((risk) => sigmoid(line.intercept + line.slope * linked(clip(risk, [1e-8, 1 - 1e-8]), "logit"))) : risks;
  if (Number.isNaN(low + high)) return { ...lost, undefinedTerm: true };
  const exact = !(high - low > ONE_RISK || (link === "cloglog" && sums[1] - sums[0] > 1e-9));
  return { low, high: exact ? low : high, exact, indices: line ? null : [sums[0], sums[exact ? 0 : 1]] };
}
