// Equations, trees and networks, as in graftwise.modelfile and graftwise.prepare.

const ROUNDS = 8;
const ONE_RISK = 1e-12;  // a range that is narrower is rounding error
const clip = (value, limits) => (limits ? Math.min(Math.max(value, limits[0]), limits[1]) : value);
const dot = (weights, values) => sum(weights.map((weight, j) => weight * values[j]));
const levelCount = (column) => column.levels.length + column.other;

// Features with their blanks (NaN) filled: by the expected values, or by one imputation's shifts.
function complete({ features, chain }, raw, shifts) {
  let filled = raw.map((value, j) => (Number.isNaN(value) ? features[j].fill : value));
  if (chain) {
    const limited = (value, j) => clip(value, [chain.low[j], chain.high[j]]);
    const state = filled.map(limited);
    for (let sweep = 1; sweep <= ROUNDS; sweep++) {
      raw.forEach((value, j) => {
        const shift = shifts && sweep === ROUNDS ? shifts[j] : 0;
        if (Number.isNaN(value)) state[j] = limited(chain.intercepts[j] + dot(chain.weights[j], state) + shift, j);
      });
    }
    filled = raw.map((value, j) => (Number.isNaN(value) ? state[j] : value));
  }
  return filled.map((value, j) => clip(value, features[j].limits));
}

// A box holds each feature's least and most, and the categories whose level is unknown.
const point = (values) => ({ low: values, high: values, categories: [] });

function reach(weights, box) {
  const ends = weights.map((weight, j) => [weight * box.low[j], weight * box.high[j]]);
  for (const { flags, size } of box.categories) {
    // A patient has one level, not any mix of flags. A level with no flag adds nothing.
    const sums = [...flags.map((j) => weights[j]), ...(flags.length < size ? [0] : [])];
    flags.forEach((j, k) => { ends[j] = k ? [0] : sums; });
  }
  return [Math.min, Math.max].map((end) => sum(ends.map((both) => end(...both))));
}

function leaves(tree, box) {
  let [least, most] = [Infinity, -Infinity];
  for (const nodes = [0]; nodes.length; ) {
    const node = nodes.pop();
    const [j, value] = [tree.feature[node], tree.value[node]];
    if (j < 0) {
      least = Math.min(least, value);
      most = Math.max(most, value);
    } else {
      if (box.low[j] < value) nodes.push(tree.left[node]);
      if (box.high[j] >= value) nodes.push(tree.right[node]);
    }
  }
  return [least, most];
}

const UNLINKED = { logit: sigmoid, cloglog: (value) => -Math.expm1(-Math.exp(value)) };
const sums = (own, box) => reach(own.coefficients, box).map((total) => own.intercept + total);

// For each kind, the lowest and the highest risk in a box.
const BOUNDS = {
  linear: (own, box) => sums(own, box).map(UNLINKED[own.link]),
  network(own, box) {
    const units = own.hidden_weights.map((weights, u) =>
      reach(weights, box).map((total) => own.output_weights[u] * sigmoid(own.hidden_bias[u] + total)));
    return [Math.min, Math.max].map((end) => sigmoid(own.output_bias + sum(units.map((both) => end(...both)))));
  },
  trees(own, box) {
    const reached = own.trees.map((tree) => leaves(tree, box));
    return [0, 1].map((end) => {
      const total = sum(reached.map((both) => both[end]));
      return clip(own.intercept === null ? total / reached.length : sigmoid(own.intercept + total), [own.floor, 1 - own.floor]);
    });
  },
};

function possible({ columns, parameters: { features } }, owners, spans, free) {
  const ends = features.map((feature, j) => {
    const column = columns[owners[j]];
    const all = feature.kind === "number" ? feature.limits ?? column.seen ?? [0, levelCount(column) - 1] : [0, Number(feature.kind === "level")];
    return free[j] ? all.map((end) => clip(end, feature.limits)) : spans[j];
  });
  const categories = columns.map((column, n) => ({
    flags: features.flatMap((feature, j) => (owners[j] === n && free[j] && feature.kind === "level" ? [j] : [])),
    size: levelCount(column),
  }));
  return { low: ends.map((end) => end[0]), high: ends.map((end) => end[1]), categories };
}

// The lowest and highest risk, whether they are one risk, and if so what each entry adds to the
// log-odds, or to a Cox model's log-hazard, against a typical value.
function assessFeatures(model, entries) {
  const own = model.parameters;
  const owners = own.features.map((feature) => model.columns.findIndex((column) => column.name === feature.column));
  const raw = own.features.map(({ kind, level }, j) => {
    const { value } = entries[owners[j]];
    if (kind === "blank") return Number(value === undefined);
    return value === undefined ? NaN : kind === "level" ? Number(value === level) : value;
  });
  const unknown = entries.map((entry, n) => entry.withheld || (entry.blank && !own.scored_blanks.includes(model.columns[n].name)));
  const filled = complete(own, raw);
  const logit = (risk) => { const held = clip(risk, [1e-8, 1 - 1e-8]); return Math.log(held / (1 - held)); };
  const line = own.recalibration;
  const recalibrated = (risk) => (line ? sigmoid(line.intercept + line.slope * logit(risk)) : risk);
  const spans = own.features.map(({ kind, limits }, j) => {
    const { bound, ends } = entries[owners[j]];
    return kind === "number" && bound ? ends.map((end) => clip(end, limits ?? [-1e30, 1e30])) : [filled[j], filled[j]];
  });
  const ratio = own.link === "cloglog" && !line ? "hazard" : "odds";
  // A sick patient's late risk rounds to 1, and then only the sum tells of the early ones.
  const indices = (box) => (ratio === "hazard" && !own.chain?.shifts.length ? sums(own, box) : undefined);
  if (unknown.some(Boolean) || spans.some(([low, high]) => low < high)) {
    const free = raw.map((value, j) => unknown[owners[j]] || (own.chain && Number.isNaN(value)));
    const box = possible(model, owners, spans, free);
    const [low, high] = BOUNDS[own.kind](own, box);
    const [least, most] = indices(box) ?? [low, high];
    if (unknown.some(Boolean) || most - least > ONE_RISK) return { low: recalibrated(low), high: recalibrated(high), exact: false, indices: indices(box) };
  }
  const riskAt = (values) => BOUNDS[own.kind](own, point(values))[0];
  const draws = own.chain?.shifts.length ? own.chain.shifts.map((shifts) => complete(own, raw, shifts)) : [filled];
  const risk = recalibrated(sum(draws.map(riskAt)) / draws.length);
  const isSum = own.link === "logit" || ratio === "hazard";
  const logOdds = (values) => (line?.slope ?? 1) * (isSum ? dot(own.coefficients, values) : logit(riskAt(values)));
  const whole = logOdds(filled);
  const parts = entries.map((_, n) => whole - logOdds(filled.map((value, j) => (owners[j] === n ? own.features[j].fill : value))));
  return { low: risk, high: risk, exact: true, parts, ratio, indices: indices(point(filled)) };
}
