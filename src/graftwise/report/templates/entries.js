// What was typed, checked as graftwise.modelfile.inputs checks it.

// Twelve digits undo the error of a conversion, so that a value on a cut-point stays on it.
const tidy = (value) => Number(value.toPrecision(12));
const withheld = (problem) => ({ withheld: true, problem });

function span(limits, unit) {
  const [low, high] = limits.map((limit) => Number((limit * unit.factor).toPrecision(4)));
  const name = (unit.name || "").replace(/^10/, "× 10");  // or it would run on from the number
  return `${low} to ${high} ${name}`.trim();
}

// An entry is {blank: true}, {withheld: true} or {value, ends}, and may have a problem to show.
// The ends are the least and the most that the value could be, and differ only for a bound.
function readNumber(column, typed, unit) {
  const text = tidyText(typed);
  const lower = text.toLowerCase();
  const plain = match(grammar.plain, typed.trim()) && readDigits(typed.trim());
  const declared = plain ? column.missing_codes.includes(plain.value) : column.missing.includes(wordKey(text));
  const { words } = grammar;
  if (declared || words.missing.includes(lower) || words.none.includes(lower) || match(grammar.marks, lower)) {
    return column.negative_as_zero ? { ...checked(column, [0, 0], unit), empty: !typed.trim() } : { blank: true, empty: true };
  }
  const cell = plain || readDuration(column, text) || readCell(text, column.unit);
  if (!cell) {
    const value = readWord(column, text);
    return value < 0 ? withheld("This cannot be read as a number.") : checked(column, [value, value], unit);
  }
  if (cell.doubtful) {
    return withheld(`Type ${cell.doubtful.replace(",", "")} or ${cell.doubtful.replace(",", ".")}: a comma here could mean either.`);
  }
  const stated = statedUnit(column, cell);
  const problem = stated && unitProblem(column, stated, unit);
  if (problem) return withheld(problem);
  return checked(column, column.negative_as_zero && words.negative.includes(cell.serology) ? [0, 0] : cellEnds(cell), unit);
}

// 8:30 in a column of times. Its clock gives what 1:00 and 1:00:00 are in the column's unit.
function readDuration(column, text) {
  const { sign, days = 0, first, second, third } = match(grammar.duration, text)?.groups ?? {};
  const size = first && column.clock[third ? 1 : 0];
  const count = days * 24 + Number(first) + second / 60 + (third ?? 0) / 3600;
  return size ? { value: tidy((sign ? -count : count) * size), unit: column.unit } : null;
}

// The number that a word stands for in this column, or -1.
function readWord(column, text) {
  const lower = text.toLowerCase();
  if (column.negative_as_zero && grammar.words.negative.includes(wordKey(text))) return 0;
  const marked = column.grade_suffix && new RegExp(column.grade_suffix).exec(lower);
  if (marked) return grammar.words.roman.indexOf(marked[1]) + 1 || Number(marked[1]);
  if (column.whole && grammar.words.roman.includes(lower)) return grammar.words.roman.indexOf(lower) + 1;
  return column.true_and_false ? ["false", "true"].indexOf(lower) : -1;
}

// As graftwise.tables.bounds.bound_span.
function cellEnds({ value, bound }) {
  if (!bound) return [value, value];
  const hair = bound.includes("=") ? 0 : grammar.hair * (Math.abs(value) || 1);
  return bound.includes("<") ? [-Infinity, value - hair] : [value + hair, Infinity];
}

function checked(column, typed, unit) {
  const [least, most] = column.plausible ?? [-Infinity, Infinity];
  const own = typed.map((end) => (unit.factor === 1 ? end : tidy(end / unit.factor)));
  let ends = [Math.max(own[0], least), Math.min(own[1], most)];
  if (ends[0] > ends[1]) {
    return withheld(`This is not plausible (${span(column.plausible, unit)}). Check it${column.whole ? "" : " and its unit"}.`);
  }
  if (column.whole) ends = [Math.ceil(ends[0]), Math.floor(ends[1])];
  if (ends[0] > ends[1]) return withheld("This must be a whole number.");
  const entry = { value: ends[Number.isFinite(own[0]) ? 0 : 1], ends, bound: ends[0] < ends[1] };
  if (column.seen && (ends[1] < column.seen[0] || ends[0] > column.seen[1])) {
    return { ...entry, problem: `Outside the training range (${span(column.seen, unit)}), so the risk is less sure.` };
  }
  return entry;
}

function readLevel(chosen) {
  const value = Number(chosen);
  return chosen === "" ? { blank: true, empty: true } : { value, ends: [value, value] };
}
