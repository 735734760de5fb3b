// A card's arithmetic, as in graftwise.modelfile.parameters.card.

const sigmoid = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// The lowest and highest risk, whether they are one risk, and each entry's least and most points.
function assessCard(model, entries) {
  const { items, intercept, scale, by_total } = model.parameters;
  let exact = true;
  const parts = items.map((item, n) => {
    const entry = entries[n];
    if (entry.blank && item.blank !== null) return [item.blank, item.blank];
    if (entry.blank || entry.withheld) {
      exact = false;
      return [Math.min(...item.points), Math.max(...item.points)];
    }
    const band = (value) => (model.columns[n].levels.length ? value : item.cuts.filter((cut) => value >= cut).length);
    const touched = item.points.slice(band(entry.ends[0]), band(entry.ends[1]) + 1);
    exact &&= new Set(touched).size === 1;
    return [Math.min(...touched), Math.max(...touched)];
  });
  const totals = [0, 1].map((end) => sum(parts.map((part) => part[end])));
  const risks = scale !== null
    ? totals.map((total) => sigmoid(intercept + scale * total))
    : by_total.filter(([total]) => total >= totals[0] && total <= totals[1]).map(([, risk]) => risk);
  const [low, high] = risks.length ? [Math.min(...risks), Math.max(...risks)] : [];
  return { low, high, exact, parts, totals };
}
