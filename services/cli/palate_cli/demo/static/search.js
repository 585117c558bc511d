import { capitalised, counted, h, note, notice, spoken } from "./dashboard/static/dom.js";
import { cards, chip, choice, keep, nameOf, priced, region } from "./parts.js";
import { call, forWhom, past, town } from "./service.js";

const PAGE = 6, TAGS = 12, PRICES = 6, LANDMARKS = 200, WEIGHT = 5;
const DISTANCES = [1, 2, 5, 20];
const INCLUDE = "Include places I have been";

const startOfPage = (offset) => PAGE * Math.max(0, Math.floor(offset / PAGE));

function commonTags(items) {
  const counts = new Map();
  for (const tag of items.flatMap((item) => item.tags ?? [])) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, TAGS).sort();
}

function priceSteps(items) {
  const prices = [...new Set(items.flatMap((item) => item.price ?? []))].sort((a, b) => a - b);
  return prices.filter((_, at) => at % Math.ceil(prices.length / PRICES) === 0);
}

export function search(query) {
  const landmarks = town.items.filter((item) => "latitude" in item && "longitude" in item).slice(0, LANDMARKS);
  const prices = priceSteps(town.items), { criteria } = town.schema;

  function asked() {
    const landmark = landmarks.find((item) => item.item_id === query.get("near"));
    const km = Number(query.get("km") ?? DISTANCES[0]);
    return {
      ...forWhom(),
      limit: PAGE,
      include_rated: query.has("been"),
      weights: query.has("most") ? { [query.get("most")]: WEIGHT } : null,
      filter: {
        tags: query.getAll("tag"),
        max_price: query.has("price") ? Number(query.get("price")) : null,
        near: landmark && { latitude: landmark.latitude, longitude: landmark.longitude, km },
      },
    };
  }

  // An address may outlive its page, as when the diner has since rated the last places.
  async function nearestPage(body) {
    const wanted = Math.min(Number(query.get("from")) || 0, town.items.length);
    const offset = startOfPage(wanted), page = await call("page", "POST", { ...body, offset });
    if (page.items.length || !page.total) return { page, offset };
    const last = startOfPage(page.total - 1);
    return { page: await call("page", "POST", { ...body, offset: last }), offset: last };
  }

  async function whyEmpty(body) {
    const { total } = await call("page", "POST", { ...body, include_rated: true, limit: 1 });
    if (!total) return "No place passes all of these filters.";
    const matches = total === 1 ? "the one place that matches" : `all ${total} places that match`;
    return `You have been to or booked ${matches}. Tick “${INCLUDE}” to see ${total === 1 ? "it" : "them"}.`;
  }

  const results = region(async () => {
    const body = asked();
    const [{ page, offset }, own] = await Promise.all([nearestPage(body), body.include_rated && past()]);
    if (!page.total) return notice(await whyEmpty(body));
    const turn = (text, to) =>
      h("button", { disabled: to < 0 || to >= page.total, onclick: () => { set("from", to); scrollTo(0, 0); } }, text);
    return [
      note(counted(page.total, "place")),
      ...cards(page, "There are no more places.", own),
      page.total > PAGE && h("div", { className: "pager" },
        turn("Previous", offset - PAGE), `Page ${1 + offset / PAGE} of ${Math.ceil(page.total / PAGE)}`, turn("Next", offset + PAGE)),
    ];
  });

  function set(name, ...values) {
    query.delete("from");
    keep(query, name, values);
    results.fill();
  }
  const field = (label, name, options) => choice(label, options, query.get(name), (value) => set(name, value));
  const toggle = (tag) => (isOn) => set("tag", ...query.getAll("tag").filter((own) => own !== tag), isOn && tag);

  return [
    h("h1", {}, "Search"),
    h("div", { className: "card filters" },
      h("div", { className: "chips" }, commonTags(town.items).map((tag) => chip(tag, query.getAll("tag").includes(tag), toggle(tag)))),
      h("div", { className: "fields" },
        prices.length > 0 && field("Price up to", "price", [["", "Any"], ...prices.map((price) => [price, priced(price)])]),
        landmarks.length > 0 && field("Near", "near", [["", "Anywhere"], ...landmarks.map((item) => [item.item_id, nameOf(item)])]),
        landmarks.length > 0 && field("Within", "km", DISTANCES.map((km) => [km, `${km} km`])),
        criteria.length > 0 && field("Matters most", "most", [["", "All of it"], ...criteria.map((name) => [name, capitalised(spoken(name))])])),
      h("label", { className: "tick" },
        h("input", { type: "checkbox", checked: query.has("been"), onchange: ({ target }) => set("been", target.checked) }),
        INCLUDE)),
    results,
  ];
}
