// Find and replace across captions, with a preview.

import { byId, count, literally, make } from "./common.js";
import { captionsOf, photos } from "./review-state.js";

const MOST_PREVIEWED = 200;

function findChanges() {
  if (!byId("find").value) return [];
  const text = literally(byId("find").value);
  const source = byId("whole").checked ? `(?<![\\p{L}\\p{N}])${text}(?![\\p{L}\\p{N}])` : text;
  const pattern = new RegExp(source, byId("exact").checked ? "gu" : "giu");
  const [instead, unreviewed] = [byId("instead").value, byId("unreviewed").checked];
  return photos
    .filter((photo) => (photo.decision ? photo.decision.length : photo.own.length || unreviewed))
    .map((photo) => ({ photo, before: photo.decision, after: captionsOf(photo).map((each) => each.replace(pattern, () => instead)) }))
    .filter(({ photo, after }) => after.join("\n") !== captionsOf(photo).join("\n"));
}

// Returns the function that opens the dialog. `apply` gets the changes that were previewed.
export function replacing(apply) {
  const dialog = byId("replacing");
  let changes = [];

  function preview() {
    changes = findChanges();
    byId("preview").replaceChildren(...changes.slice(0, MOST_PREVIEWED).map(({ photo, after }) =>
      make("p", { className: "caption", dir: "auto" }, make("span", { className: "soft" }, photo.label), "\n",
        make("del", {}, captionsOf(photo).join("\n")), "\n", make("ins", {}, after.join("\n")))));
    byId("apply").textContent = `Replace in ${count(changes.length)} ${changes.length === 1 ? "photo" : "photos"}`;
    byId("apply").disabled = !changes.length;
  }

  dialog.oninput = preview;
  dialog.onclose = () => document.activeElement.blur();
  dialog.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("input") && !event.isComposing) byId("apply").click();
  };
  byId("cancel").onclick = () => dialog.close();
  byId("apply").onclick = () => {
    dialog.close();
    apply(changes);
  };
  return () => {
    preview();
    dialog.showModal();
  };
}
