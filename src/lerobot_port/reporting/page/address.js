// What the page shows is written in its address, as in #episode=12&step=40&show=flag:paused&q=cup&sort=-length.

const PLAYER_KEYS = ["source", "episode", "step"];
const TABLE_KEYS = ["show", "q", "sort"];

const parseAddress = (hash) => Object.fromEntries([...new URLSearchParams(hash.slice(1))].filter(([, value]) => value));
const readAddress = () => parseAddress(location.hash);
const blank = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));

// An empty value removes its key. With `remember`, the browser's Back button returns to what was shown before.
function writeAddress(changes, remember = false) {
  const entries = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value !== "");
  const hash = `#${new URLSearchParams(entries)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
  if (hash !== location.hash) history[remember ? "pushState" : "replaceState"](null, "", hash);
}

const episodeLink = (episode, step = 0) => `#episode=${episode}&step=${step}`;
