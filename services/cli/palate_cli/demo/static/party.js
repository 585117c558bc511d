import { h, note, notice } from "./dashboard/static/dom.js";
import { cards, chip, choice, keep, region } from "./parts.js";
import { call, diner, town } from "./service.js";

const FRIENDS = 8;

export function party(query) {
  const friends = town.user_ids.filter((id) => id !== diner()).slice(0, FRIENDS);
  const invited = () => query.getAll("with").filter((id) => friends.includes(id));

  const results = region(async () => {
    const members = [diner(), ...invited()].filter(Boolean);
    if (members.length < 2) return notice("Pick who is coming.");
    const page = await call("page", "POST", { user_ids: members, strategy: query.get("strategy"), limit: 6 });
    return [note(`For a party of ${members.length}. No reason here draws on one person's history.`), ...cards(page, "There is nowhere new to suggest.")];
  });

  function set(name, ...values) {
    keep(query, name, values);
    results.fill();
  }
  const toggle = (id) => (isOn) => set("with", ...invited().filter((own) => own !== id), isOn && id);
  const strategies = [["mean", "Best on the whole"], ["least_misery", "Nobody left unhappy"]];

  return [
    h("h1", {}, "Eating together"),
    h("div", { className: "card filters" },
      h("div", { className: "chips" }, friends.map((id) => chip(id, invited().includes(id), toggle(id)))),
      h("div", { className: "fields" }, choice("Choose by", strategies, query.get("strategy"), (value) => set("strategy", value)))),
    results,
  ];
}
