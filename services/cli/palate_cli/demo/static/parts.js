// What the pages share: cards, form fields, and regions that load.
import { failure, h, loading, note, notice, photo, spoken } from "./dashboard/static/dom.js";
import { apology, record, town } from "./service.js";

const MOST_SIGNS = 4;

export const nameOf = (item) => item.name ?? `Restaurant ${item.item_id}`;
export const priced = (price) => (Number.isInteger(price) && price > 0 && price <= MOST_SIGNS ? "$".repeat(price) : String(price));
const together = (criteria) => new Intl.ListFormat("en-GB").format(criteria.map(spoken));

// `fill` replaces a region's content. A failure leaves none of it, and a late answer is dropped.
// With `first`, it starts with that content, and loads nothing until it is filled.
export function region(load, first) {
  const element = h("div", { ariaLive: "polite" }, first ?? loading("Loading…"));
  let latest = 0;
  async function fill() {
    const turn = ++latest;
    const content = await load().catch((error) => failure(apology(error), fill));
    if (turn === latest) element.replaceChildren(...[content].flat().filter(Boolean));
  }
  if (!first) fill();
  return Object.assign(element, { fill });
}

// `rated` is also true of a place that was only booked.
function acquaintance(item, { ratings, events }) {
  const visits = [...ratings, ...events.filter((event) => event.type === "visit")];
  return visits.some((visit) => visit.item_id === item.item_id) ? "You have been" : "You have booked";
}

// `own` is the diner's past, which only a list that includes their places needs.
export function facts(item, own) {
  const distance = item.distance_km !== undefined && `${item.distance_km.toFixed(1)} km`;
  const all = [item.tags.join(", "), item.price !== null && priced(item.price), distance, item.rated && own && acquaintance(item, own)];
  return all.some(Boolean) && note(all.filter(Boolean).join(" · "));
}

export const usual = (page) => (page.basis === "personal" ? "your usual" : "the usual");
export const stars = (item, page) => item.overall !== null &&
  h("span", { className: "stars" }, page.basis === "personal" && "For you ", h("b", {}, item.overall.toFixed(1)), ` / ${town.schema.scale.high}`);
export const reasons = (item) => h("ul", { className: "reasons" }, item.reasons.map((reason) => h("li", {}, reason.text)));

function card(item, page, own) {
  const href = `#/place?${new URLSearchParams({ id: item.item_id, from: page.answer_id })}`;
  const onclick = () => void record("click", [item.item_id], page.answer_id).catch(() => {});
  const link = h("a", { href, onclick }, nameOf(item));
  return h("article", { className: "card place" },
    item.photo ? photo(item.photo, `A guest's photo of ${nameOf(item)}`) : town.has_photos && page.photos_available && h("div", { className: "blank" }, "No photo yet"),
    h("div", { className: "heading" }, h("h2", {}, link), stars(item, page)),
    facts(item, own),
    reasons(item),
    item.misses.length > 0 && h("p", { className: "note misses" }, `Below ${usual(page)} for ${together(item.misses)}.`));
}

export function cards(page, whenEmpty, own) {
  if (!page.items.length) return [notice(whenEmpty)];
  record("view", page.items.map((item) => item.item_id), page.answer_id).catch(() => {});
  return [
    town.has_photos && !page.photos_available && note("Photos are unavailable."),
    h("div", { className: "list" }, page.items.map((item) => card(item, page, own))),
  ];
}

export function choice(label, options, value, onchange) {
  const select = h("select", { ariaLabel: label }, options.map(([own, text]) => h("option", { value: own }, text)));
  select.value = value ?? options[0][0];
  select.onchange = () => onchange?.(select.value);
  return h("label", {}, label, select);
}

export function chip(text, pressed, onchange) {
  const button = h("button", { type: "button", ariaPressed: String(pressed) }, text);
  button.onclick = () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    onchange(button.ariaPressed === "true");
  };
  return button;
}

// A page's choices live in its address, so that a reload or a link keeps them.
export function keep(query, name, values) {
  query.delete(name);
  values.filter(Boolean).forEach((value) => query.append(name, value));
  history.replaceState(null, "", `${location.hash.split("?")[0]}?${query}`);
}
