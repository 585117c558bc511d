import { h, note } from "./dashboard/static/dom.js";
import { cards, region } from "./parts.js";
import { call, forWhom } from "./service.js";

export function home() {
  return [
    h("h1", {}, "Where to go next"),
    region(async () => {
      const page = await call("page", "POST", { ...forWhom(), limit: 6 });
      const isNew = page.basis === "fallback";
      return [
        note(isNew ? "We do not know you yet, so these are good bets for anyone." : "Chosen from where you have been, and what you thought of it."),
        ...cards(page, "You have been everywhere."),
      ];
    }),
  ];
}
