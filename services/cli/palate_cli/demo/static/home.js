import { h, note } from "./dashboard/static/dom.js";
import { cards, region } from "./parts.js";
import { call, forWhom, past } from "./service.js";

// Strongest first. Having been shown a place says nothing of the diner.
const GROUNDS = [["visit", "where you have been"], ["book", "what you have booked"], ["save", "what you have saved"], ["click", "what you have looked at"]];

function grounds(page, { ratings, events }) {
  // As in an experiment against it.
  if (page.method === "most-liked") return "These are the places that diners like most.";
  const [, strongest] = GROUNDS.find(([type]) => events.some((event) => event.type === type)) ?? [];
  const known = ratings.length ? "where you have been, and what you thought of it" : strongest;
  return page.basis === "personal" && known ? `Chosen from ${known}.` : "We do not know you yet, so these are good bets for anyone.";
}

export function home() {
  return [
    h("h1", {}, "Where to go next"),
    region(async () => {
      const [page, own] = await Promise.all([call("page", "POST", { ...forWhom(), limit: 6 }), past()]);
      return [page.items.length > 0 && note(grounds(page, own)), ...cards(page, "There is nowhere new to suggest.")];
    }),
  ];
}
