// Images whose links expire. When one fails to load, all get new ones.
import { h, request } from "./dom.js";
import { sent } from "./service.js";

const MOST_AT_ONCE = 10000;
const urls = new Map();
let renewing = null;

const address = (id, width) => urls.get(id) + (width ? `&width=${width}` : "");

export const forgetLinks = () => urls.clear();

export function renewLinks() {
  renewing ??= sent("POST", "links", { photo_ids: [...urls.keys()].slice(-MOST_AT_ONCE) })
    .then((response) => response.json())
    .then((answer) => Object.entries(answer.urls).forEach(([id, url]) => urls.set(id, url)))
    .finally(() => (renewing = null));
  return renewing;
}

// The whole image, from this page's own origin, which is the only one that it may fetch from.
export async function imageFile(id) {
  await renewLinks();
  return (await request(`images${new URL(urls.get(id)).search}`)).blob();
}

export function image({ photo_id: id, url }, alt, width) {
  if (!url) return h("div", { className: "blank" }, `No image for ${id}`);
  if (!urls.has(id) || url > urls.get(id)) urls.set(id, url); // the later expiry sorts last
  const element = h("img", { src: address(id, width), alt });
  let renewed = false;
  element.onload = () => (renewed = false);
  element.onerror = async () => {
    if (renewed) return element.replaceWith(h("div", { className: "blank" }, "This photo is unavailable"));
    renewed = true;
    await renewLinks().catch(() => {});
    if (urls.has(id)) element.src = address(id, width);
  };
  return element;
}
