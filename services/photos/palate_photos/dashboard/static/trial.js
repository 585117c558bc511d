// Try a photo.
import { byId, h, note, show } from "./dom.js";
import { load, posted, session } from "./service.js";

const REFUSALS = {
  413: "That photo is too large. Try a copy with fewer pixels, of under 40 MB.",
  422: "We could not read that file as a photo. Try a JPEG or a PNG.",
};

function result(file, { text, is_fit, is_in_album, placings, out_of }) {
  const preview = h("img", { src: URL.createObjectURL(file), alt: "The photo you tried" });
  preview.onload = () => URL.revokeObjectURL(preview.src);
  preview.onerror = () => preview.remove(); // the service reads formats that a browser cannot
  const hasRivals = out_of > 1;
  const rows = placings.filter((placing) => placing.is_fit).map(({ label, rank, out_of }) =>
    h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, `No. ${rank} of ${out_of}`)));
  return h("div", { className: "columns card" },
    h("figure", { className: "whole" }, preview, h("figcaption", {}, file.name)),
    h("div", {},
      text && h("p", { className: is_fit ? "lead" : "notice error" }, text),
      is_in_album && note("This is one of your photos already."),
      hasRivals && rows.length > 0 && h("table", {},
        h("caption", {}, `Where it ${is_in_album ? "ranks" : "would rank"} among your photos that are fit to show`), h("tbody", {}, rows)),
      is_fit && !hasRivals && note(`You have no ${is_in_album ? "other " : ""}photos to rank it against yet.`),
      is_fit && hasRivals && !rows.length && note("There are too few people so far to rank it for.")));
}

async function tryPhoto(file) {
  if (!file) return;
  const body = new FormData();
  body.set("item_id", session.itemId);
  body.set("file", file);
  await load("trial", "Looking at your photo…", () => posted("trials", body), (trial) => show("trial", result(file, trial)), REFUSALS);
  if (byId("trial").hasChildNodes()) byId("trial").scrollIntoView({ block: "nearest" });
}

byId("candidate").onchange = ({ target }) => {
  tryPhoto(target.files[0]);
  target.value = ""; // or choosing the same file again would do nothing
};
byId("drop").ondragover = (event) => event.preventDefault();
byId("drop").ondrop = (event) => {
  event.preventDefault();
  tryPhoto(event.dataTransfer.files[0]);
};
