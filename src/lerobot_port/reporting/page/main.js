// Keeps the player and the table at what the address says, and lets every link change the address.

const served = "served" in document.body.dataset;
const stage = find("#player");
const offers = findAll(".tabs a");
const matches = embeddedJson("match-list") ?? [];
const clipId = (source, episode) => `episode-${source}-${episode}`;
const table = new EpisodeTable(find("#episodes"), (...place) => served || document.getElementById(clipId(...place)));
let [player, opened] = [null, null];

async function fetchEpisode(source, episode) {
  if (!served) return embeddedJson(clipId(source, episode));
  const response = await fetch(`episodes/${source}/${episode}.json`).catch(() => null);
  return response?.ok ? response.json() : { trouble: response ? "Its files are not here." : "The server has stopped." };
}

function describeEpisode(source, episode, ownMatches) {
  const row = source ? -1 : catalogue.numbers.indexOf(episode);
  const [groups, match] = [groupsOf[row] ?? [], ownMatches[0]];
  const name = source && match ? `${match.name}, episode ${episode}` : `Episode ${episode}`;
  const task = row >= 0 || match ? instruction(row >= 0 ? taskOf(row) : match.task) : "does not exist";
  find("h3", stage).replaceChildren(element("span", { class: "quiet" }, name), " ", task);
  const length = row >= 0 ? `${thousands(catalogue.lengths[row])} steps` : "";
  const outcomes = groups.filter((group) => group.kind === "outcome" && group.name !== "unknown");
  find(".about", stage).replaceChildren(length, ...outcomes.map(groupPill));
  const remarks = groups.filter((group) => group.means).map((group) => {
    const step = stepOf(group, row);
    const moment = step === null ? "" : element("a", { href: episodeLink(episode, step) }, `See step ${step}.`);
    return element("li", {}, groupPill(group), ` ${group.means} ${group.advice} `, moment);
  });
  find(".remarks", stage).replaceChildren(...remarks);
  return row >= 0 || Boolean(match);
}

function say(trouble) {
  Object.assign(find(".trouble", stage), { textContent: trouble, hidden: !trouble });
}

async function openEpisode(address) {
  const [source, episode, step] = PLAYER_KEYS.map((key) => parseInt(address[key], 10) || 0);
  if (opened === clipId(source, episode)) return player?.seek(step);
  const id = (opened = clipId(source, episode));
  player?.close();
  player = null;
  for (const offer of offers) {
    const own = parseAddress(offer.hash);
    offer.setAttribute("aria-current", clipId(own.source ?? 0, own.episode) === id);
  }
  const ownMatches = matches.filter((match) => clipId(match.source, match.episode) === id);
  const exists = describeEpisode(source, episode, ownMatches);
  const played = exists ? await fetchEpisode(source, episode) : null;
  if (opened !== id) return; // Another was asked for meanwhile.
  say(played?.trouble ?? "");
  find(".absent", stage).hidden = Boolean(played) || !exists;
  find(".stage", stage).hidden = !played?.steps;
  if (!played?.steps) return;
  const spans = ownMatches.map((match) => [match.start, match.stop]);
  player = new Player(stage, played, spans, (at) => writeAddress({ source: source || "", episode, step: at }));
  player.seek(step);
}

function showAddress() {
  const address = readAddress();
  table.show(address);
  return openEpisode("episode" in address ? address : parseAddress(offers[0].hash));
}

// A link names an episode, some rows of the table, or a part of the page. It leaves the rest of the address alone.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!link.hash.includes("=")) return reveal(document.getElementById(link.hash.slice(1)));
  const wanted = parseAddress(link.hash);
  const plays = "episode" in wanted;
  writeAddress({ ...blank(plays ? PLAYER_KEYS : TABLE_KEYS), ...wanted }, true);
  showAddress();
  if (!(plays && stage.contains(link))) reveal(plays ? stage : table.section);
});
find("video")?.addEventListener("error", () => say("Its video cannot be decoded, or this browser lacks H.264."));
window.addEventListener("hashchange", showAddress);
showAddress();
const linked = "episode" in readAddress() ? stage : TABLE_KEYS.some((key) => key in readAddress()) && table.section;
if (linked && linked.getBoundingClientRect().top > innerHeight / 2) reveal(linked);
