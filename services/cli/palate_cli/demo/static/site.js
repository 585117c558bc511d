import { byId, failure, h, notice, show } from "./dashboard/static/dom.js";
import { home } from "./home.js";
import { party } from "./party.js";
import { place } from "./place.js";
import { search } from "./search.js";
import { call, diner, LOGGED_OUT, remember, remembered, town } from "./service.js";

const PAGES = new Map([["#/search", search], ["#/party", party], ["#/place", place]]);

function open() {
  const [path, query] = (location.hash || "#/").split("?");
  document.querySelectorAll("nav a").forEach((link) => { link.ariaCurrent = link.hash === path ? "page" : null; });
  show("page", (PAGES.get(path) ?? home)(new URLSearchParams(query)));
  scrollTo(0, 0);
}

function listDiners() {
  const newcomer = remembered("newcomer", `newcomer-${Date.now()}`);
  remember("newcomer", newcomer);
  const options = [...town.user_ids.map((id) => [id, id]), [newcomer, "Someone new"], [LOGGED_OUT, "Logged out"]];
  const last = remembered("diner", null);
  show("diner", options.map(([value, text]) => h("option", { value, selected: value === last }, text)));
}

function start(found) {
  Object.assign(town, found);
  byId("about").textContent = town.generated ? "The diners, restaurants, ratings and photos here are all generated." : "";
  if (!town.schema) return show("page", notice("Recommendations need ratings or events. Start the demo with such a file as well."));
  listDiners();
  byId("diner").onchange = () => {
    remember("diner", diner());
    open();
  };
  onhashchange = open;
  open();
}

call("town").then(start, (error) => show("page", failure(error.message, () => location.reload())));
