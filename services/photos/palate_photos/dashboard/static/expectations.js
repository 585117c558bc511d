import { counted, h, note, notice, percent, spoken } from "./dom.js";

const figure = (rating) => rating.toFixed(2);

function meter({ predicted, expected, margin }, [low, high]) {
  const share = (rating) => (100 * (Math.min(Math.max(rating, low), high) - low)) / (high - low);
  const [bar, range, mark] = ["bar", "range", "mark"].map((className) => h("span", { className }));
  bar.style.width = `${share(predicted)}%`;
  range.style.left = `${share(predicted - margin)}%`;
  range.style.right = `${100 - share(predicted + margin)}%`;
  mark.style.left = `${share(expected)}%`;
  return h("div", { className: "meter", ariaHidden: "true" }, bar, range, mark);
}

const rated = ({ predicted, margin, ratings }) => `${figure(predicted)} ± ${figure(margin)} by ${counted(ratings, "diner")}`;
const peers = ({ peer_rating, ahead_of }) =>
  peer_rating === null ? "" : ` A typical rival gets ${figure(peer_rating)}, and ${ahead_of ? percent(ahead_of) : "none"} of them get less than you.`;
const trend = ({ trend }) =>
  trend ? h("span", { className: trend < 0 ? "falling" : "rising" }, ` ${trend < 0 ? "Down" : "Up"} ${figure(Math.abs(trend))} in the latest ratings.`) : "";

// A bar's tone and its verdict. A fall comes first, since the mean still hides most of it.
function judged({ gap, trend }, isAdvice) {
  if (trend < 0) return ["fallen", `Down ${figure(-trend)}`];
  if (gap) return gap < 0 ? ["short", `${figure(-gap)} short`] : ["above", `${figure(gap)} above`];
  return isAdvice ? ["weakest", "Your weakest"] : ["level", "No clear gap"];
}

function row(criterion, { scale, best_improvement }) {
  const { expected } = criterion, [tone, verdict] = judged(criterion, criterion.criterion === best_improvement);
  return h("li", { className: tone },
    h("strong", {}, criterion.label),
    meter(criterion, scale),
    h("span", { className: "verdict" }, verdict),
    h("p", { className: "note" }, `Rated ${rated(criterion)}, who expect ${figure(expected)}.${peers(criterion)}`, trend(criterion)));
}

function basis({ ratings, diners, scale, peers, peers_are, criteria, overall }) {
  const latest = diners < ratings ? `the latest ${diners} of ` : "";
  return note([
    `Based on ${latest}${counted(ratings, "rating")}, from ${scale.join(" to ")}.`,
    "± is the margin of error: the average of all your diners very likely lies within that much of the figure. It narrows as more of them rate.",
    criteria.length && "The black line is what your diners expect, judged from how they rate other places. A gap counts only beyond the margin.",
    peers && `Your rivals are ${peers} ${peers_are}.`,
    [overall, ...criteria].every((standing) => standing.trend === 0) && "There is no clear trend.",
    "To protect your diners, new ratings count five at a time.",
  ].filter(Boolean).join(" "));
}

export function expectations(found) {
  if (!found) return notice("There are no ratings to show for this restaurant yet.");
  if (!found.overall) return notice(found.advice.text);
  const unrated = new Intl.ListFormat("en-GB").format(found.unrated.map(spoken));
  const hasFallen = [found.overall, ...found.criteria].some((standing) => standing.trend < 0);
  return h("div", { className: "card" },
    h("p", { className: hasFallen ? "lead notice error" : "lead", id: "advice" }, found.advice.text),
    h("p", { id: "overall" }, `Overall you are rated ${rated(found.overall)}.${peers(found.overall)}`, trend(found.overall)),
    found.criteria.length > 0 && h("ul", { className: "criteria" }, found.criteria.map((criterion) => row(criterion, found))),
    found.criteria.length > 0 && unrated && note(`Too few diners have rated ${unrated} to say.`),
    basis(found));
}
