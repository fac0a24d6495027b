// The review's photos and decisions, kept in step with the server.
// A decision is a list of captions. It is empty for a photo that is left out, and null until the photo is reviewed.

import { askJson } from "./common.js";

export const about = await askJson("photos");
export const photos = about.photos.map((photo) => ({ ...photo, decision: null, suggestion: null, lot: Math.random() }));
export const state = { status: "", suggested: 0, unsaved: 0 };

const byName = new Map(photos.map((photo) => [photo.name, photo]));
let version = null;
let requests = Promise.resolve();

// Requests go one at a time, so that an old reply never overwrites a newer decision.
function inTurn(request) {
  const result = requests.then(request);
  requests = result.catch(() => {});
  return result;
}

export function captionsOf(photo) {
  if (photo.decision?.length) return photo.decision;
  return photo.own.length ? photo.own : [photo.suggestion?.caption].filter(Boolean);
}

// Fetch what is new, and say whether there was anything.
export const refresh = () => inTurn(async () => {
  const news = await askJson(`news?${new URLSearchParams({ suggestions: state.suggested, version })}`);
  if (news.server !== about.server) { // It was started again, perhaps with another model or folder.
    const now = await askJson("photos");
    if (JSON.stringify(now.photos) !== JSON.stringify(about.photos)) location.reload();
    Object.assign(about, now);
    state.suggested = 0;
    return true;
  }
  for (const suggestion of news.suggestions) byName.get(suggestion.name).suggestion = suggestion;
  state.suggested += news.suggestions.length;
  if (news.decisions && !state.unsaved) {
    const decisions = new Map(Object.entries(news.decisions));
    for (const photo of photos) photo.decision = decisions.get(photo.name) ?? null;
    version = news.version;
  }
  const changed = news.suggestions.length || news.decisions || news.status !== state.status;
  state.status = news.status;
  return Boolean(changed);
});

// Each change has `photo`, `before` and `after`. It shows at once, and is taken back if the server refuses it.
export function save(changes) {
  for (const { photo, after } of changes) photo.decision = after;
  state.unsaved += 1;
  return inTurn(async () => {
    try {
      const reply = await askJson("decide", changes.map(({ photo, before, after }) => ({ name: photo.name, before, after })));
      for (const change of changes) {
        const saved = reply.saved[change.photo.name];
        if (change.photo.decision === change.after) change.photo.decision = saved;
        change.after = saved;
      }
      if (reply.before === version) version = reply.version;
    } catch (error) {
      for (const { photo, before } of changes) photo.decision = before;
      version = null;
      throw error;
    } finally {
      state.unsaved -= 1;
    }
  });
}
