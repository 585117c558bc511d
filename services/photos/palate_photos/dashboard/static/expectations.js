import { capitalised, counted, h, note, notice } from "./dom.js";

function meter({ predicted, expected }, [low, high]) {
  const share = (rating) => `${(100 * (rating - low)) / (high - low)}%`;
  const bar = h("span", { className: "bar" });
  const mark = h("span", { className: "mark" });
  bar.style.width = share(predicted);
  mark.style.left = share(expected);
  return h("div", { className: "meter", ariaHidden: "true" }, bar, mark);
}

function row(criterion, scale) {
  const digits = scale[1] - scale[0] > 2 ? 1 : 2;
  // The gap is taken between the rounded figures, so that the line adds up as shown.
  const [predicted, expected] = [criterion.predicted, criterion.expected].map((r) => r.toFixed(digits));
  const gap = predicted - expected;
  const verdict = gap === 0 ? "On target" : `${Math.abs(gap).toFixed(digits)} ${gap < 0 ? "short" : "above"}`;
  const ahead = Math.round(100 * criterion.ahead_of);
  const standing = criterion.ahead_of === null ? "" : ` Ahead of ${ahead}% of other restaurants.`;
  return h("li", { className: gap < 0 ? "short" : "above" },
    h("strong", {}, capitalised(criterion.criterion)),
    meter(criterion, scale),
    h("span", { className: "verdict" }, verdict),
    note(`Diners would give ${predicted} and expect ${expected}.${standing}`));
}

export function expectations(found) {
  if (!found) return notice("There are no ratings for this restaurant yet.");
  if (!found.criteria.length && found.ratings) {
    return notice(`You have ${counted(found.ratings, "rating")}, but they do not score food, service or the like.`);
  }
  if (!found.criteria.length) {
    return notice("Fewer than five diners have rated you so far. To protect their privacy, we wait for more.");
  }
  const advice = found.best_improvement
    ? ["Improving ", h("strong", {}, found.best_improvement), " would please your diners most."]
    : ["No single improvement stands out."];
  return h("div", { className: "card" },
    h("p", { className: "lead" }, advice),
    h("ul", { className: "criteria" }, found.criteria.map((criterion) => row(criterion, found.scale))),
    note(`Based on ${counted(found.ratings, "rating")}, from ${found.scale.join(" to ")}. ` +
      "The black line is what your diners expect, judged from the places they like best. " +
      "To protect their privacy, new ratings count five at a time."));
}
