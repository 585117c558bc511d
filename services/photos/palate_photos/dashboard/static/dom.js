// Strings become text nodes, so a name or a credit can never be markup.
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const byId = (id) => document.getElementById(id);
export const show = (id, ...children) => byId(id).replaceChildren(...children.flat().filter(Boolean));
export const note = (text) => h("p", { className: "note" }, text);
export const notice = (text) => h("p", { className: "notice" }, text);
export const loading = (text) => h("p", { className: "notice loading", role: "status" }, text);
export const card = (title, ...children) => h("div", { className: "card" }, h("h3", {}, title), ...children);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const spoken = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function failure(text, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("p", { className: "notice error", role: "alert" }, text, " ", again);
}

export const credit = (picture) => picture.credit && h("figcaption", {}, `Photo: ${picture.credit}`);

export function photo(picture, description) {
  const image = picture.url
    ? h("img", { src: `${picture.url}&width=640`, alt: description, loading: "lazy" })
    : h("div", { className: "blank" }, `No image for ${picture.photo_id}`);
  return h("figure", {}, image, credit(picture));
}

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({ detail: response.statusText }));
    throw Object.assign(new Error(`${capitalised(problem.detail)}.`), { status: response.status });
  }
  return response;
}
