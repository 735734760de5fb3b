// A patient's risk at each horizon or grade, as in graftwise.modelfile.targets, and its picture.

const { targets } = model;
const CURVE = { width: 330, height: 170, left: 40, right: 14, top: 10, bottom: 36, steps: 120 };

function interpolate(x, xs, ys) {
  const next = xs.findIndex((own) => own >= x);
  if (next <= 0) return ys.at(next);
  return ys[next - 1] + (ys[next] - ys[next - 1]) * (x - xs[next - 1]) / (xs[next] - xs[next - 1]);
}

function linked(risk, link) {
  const inside = clip(risk, [1e-15, 1 - 1e-15]);
  return Math.log(link === "logit" ? inside / (1 - inside) : -Math.log1p(-inside));
}

// The lowest and the highest risk at a time, or at a grade's place.
function targetRisk(result, at) {
  const { names, main, lines, by_total } = targets;
  if (at === names.find(({ key }) => key === main).at) return { low: result.low, high: result.high };
  if (!lines) {
    const within = by_total.filter(([total]) => total >= result.totals[0] && total <= result.totals[1]);
    const risks = within.map(([, own]) => interpolate(at, [0, ...names.map((name) => name.at)], [0, ...own]));
    return { low: Math.min(...risks), high: Math.max(...risks) };
  }
  const [where, knots] = [Math.log(at), lines.knots.map(Math.log)];
  const intercept = interpolate(where, knots, lines.intercepts) + Math.min(where - knots[0], 0);
  const slope = interpolate(where, knots, lines.slopes);
  const indices = result.indices ?? [result.low, result.high].map((risk) => linked(risk, lines.link));
  const [low, high] = indices.map((index) => intercept + slope * index).map((sum) => (lines.link === "logit" ? sigmoid(sum) : -Math.expm1(-Math.exp(sum))));
  return result.lost ? { low: 0, high: 1 } : { low, high };
}

function shape(kind, attributes, text = "") {
  const made = document.createElementNS(byId("curve").namespaceURI, kind);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// Every patient is drawn on the same scale, which holds the highest risk that the model can give.
function curveTop() {
  const { high } = targetRisk(assess(model, model.columns.map(() => ({ withheld: true }))), targets.names.at(-1).at);
  return [0.04, 0.1, 0.2, 0.4].find((top) => high <= top) ?? 1;
}

function drawCurve(result, risks) {
  const { width, height, left, right, top, bottom, steps } = CURVE;
  const [last, most, { ticks, title }] = [targets.names.at(-1).at, curveTop(), model.axis];
  const x = (time) => left + (width - left - right) * time / last;
  const y = (risk) => top + (height - top - bottom) * (1 - Math.min(risk / most, 1));
  const even = Array.from({ length: steps }, (_, step) => last * (step + 1) / steps);
  const times = [...even, ...(targets.lines?.knots ?? targets.names.map(({ at }) => at))].sort((a, b) => a - b);
  const course = times.map((time) => targetRisk(result, time));
  const [lower, upper] = ["low", "high"].map((end) => [[x(0), y(0)], ...times.map((time, n) => [x(time), y(course[n][end])])]);
  const ends = result.exact ? ["low"] : ["low", "high"];
  byId("curve").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("curve").replaceChildren(
    ...(most === 1 || most === 0.04 ? [0, 0.25, 0.5, 0.75, 1] : [0, 0.5, 1]).map((part) => part * most).flatMap((risk) => [
      shape("line", { class: "rule", x1: left, x2: x(last), y1: y(risk), y2: y(risk) }),
      shape("text", { x: left - 6, y: y(risk) + 4, "text-anchor": "end" }, `${Math.round(100 * risk)}%`),
    ]),
    ...ticks.map(([time, text]) => shape("text", { x: x(time), y: y(0) + 16, "text-anchor": "middle" }, text)),
    shape("text", { x: x(last / 2), y: height - 3, "text-anchor": "middle" }, title),
    ...(result.exact ? [] : [shape("polygon", { class: "range", points: [...lower, ...[...upper].reverse()].join(" ") })]),
    ...ends.map((end) => shape("polyline", { class: "course", points: (end === "low" ? lower : upper).join(" ") })),
    ...ends.flatMap((end) => risks.map((risk, n) => shape("circle", { cx: x(targets.names[n].at), cy: y(risk[end]), r: 3.2 }))),
  );
}

// The chance of exactly each grade. A range has a bar for each of its ends.
function drawGrades(result, risks) {
  for (const end of ["low", "high"]) {
    const worse = [1, ...risks.map((risk) => risk[end]), 0];
    const shares = worse.slice(1).map((next, n) => Math.max(worse[n] - next, 0));
    const bar = byId(`grades-${end}`);
    bar.hidden = result.exact && end === "high";
    bar.querySelector("p").hidden = result.exact;
    shares.forEach((share, n) => {
      bar.querySelectorAll(".bar span")[n].style.flexGrow = share;
      bar.querySelectorAll("li b")[n].textContent = percent(share);
    });
  }
}

function showTargets(result) {
  if (!targets) return;
  byId("targets").hidden = !result;
  targets.names.forEach(({ at }, n) => {
    const [cell, risk] = [byId(`target-${n}`), result && targetRisk(result, at)];
    cell.textContent = !risk ? "" : result.exact ? percent(risk.low) : range(risk);
    Object.assign(cell.dataset, { low: risk?.low ?? "", high: risk?.high ?? "" });
  });
  if (!result) return;
  (targets.unit ? drawCurve : drawGrades)(result, targets.names.map(({ at }) => targetRisk(result, at)));
  if (byId("band")) byId("band").hidden = result.exact;
}
