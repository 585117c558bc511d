import { capitalised, counted, h, note, spoken } from "./dashboard/static/dom.js";
import { cards, chip, choice, keep, nameOf, priced, region } from "./parts.js";
import { call, forWhom, town } from "./service.js";

const PAGE = 6, TAGS = 12, PRICES = 6, LANDMARKS = 200, WEIGHT = 5;
const DISTANCES = [1, 2, 5, 20];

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
      offset: Number(query.get("from")),
      include_rated: query.has("been"),
      weights: query.has("most") ? { [query.get("most")]: WEIGHT } : null,
      filter: {
        tags: query.getAll("tag"),
        max_price: query.has("price") ? Number(query.get("price")) : null,
        near: landmark && { latitude: landmark.latitude, longitude: landmark.longitude, km },
      },
    };
  }

  const results = region(async () => {
    const body = asked(), page = await call("page", "POST", body);
    const turn = (text, offset) =>
      h("button", { disabled: offset < 0 || offset >= page.total, onclick: () => { set("from", offset); scrollTo(0, 0); } }, text);
    return [
      page.total > 0 && note(counted(page.total, "place")),
      ...cards(page, "No place passes all of these filters."),
      page.total > PAGE && h("div", { className: "pager" },
        turn("Previous", body.offset - PAGE), `Page ${1 + body.offset / PAGE} of ${Math.ceil(page.total / PAGE)}`, turn("Next", body.offset + PAGE)),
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
        "Include places I have been")),
    results,
  ];
}
