// Every episode's number, instruction, length, flags and findings. A row is an episode's place in these lists.

const catalogue = embeddedJson("catalogue");
const allRows = catalogue.numbers.map((_, row) => row);
const foldedTasks = catalogue.tasks.map((task) => task.toLowerCase());
const groupsOf = allRows.map(() => []);
for (const group of catalogue.groups) {
  group.words = `${group.name} ${group.title} ${group.title.replaceAll("_", " ")}`.toLowerCase();
  for (const row of group.rows) groupsOf[row].push(group);
}

const taskOf = (row) => catalogue.tasks[catalogue.task_numbers[row]];
const ofKind = (row, ...kinds) => groupsOf[row].filter((group) => kinds.includes(group.kind));
const stepOf = (group, row) => group?.steps[group.rows.indexOf(row)] ?? null;

// Reads the address's `show`. Returns the rows that it means, and words for them.
function chosenRows(show = "") {
  const [kind, name = ""] = show.split(/:(.*)/s);
  const where = (title, test) => ({ title, rows: allRows.filter(test) });
  const group = catalogue.groups.find((each) => each.kind === kind && each.name === name);
  if (group) return group;
  if (kind === "problems") return where("With a problem", (row) => ofKind(row, "problem").length);
  if (kind === "notes") return where("With a note", (row) => ofKind(row, "note").length);
  if (kind === "task") return where(catalogue.tasks[name] || "No instruction", (row) => catalogue.task_numbers[row] === Number(name));
  if (kind === "tasks-but") {
    const listed = new Set(name.split(",").map(Number));
    return where("Of the other tasks", (row) => !listed.has(catalogue.task_numbers[row]));
  }
  if (kind === "length") {
    const [low, high] = name.split("-").map(Number);
    return where(`${low} to ${high} steps long`, (row) => low <= catalogue.lengths[row] && catalogue.lengths[row] <= high);
  }
  if (kind === "some") {
    const numbers = new Set(name.split(",").map(Number));
    return where("A sample of the episodes with values in that bar", (row) => numbers.has(catalogue.numbers[row]));
  }
  return { title: "", rows: allRows };
}

// Every word must be the episode's number or length, or part of its instruction, a flag, a finding or its outcome.
function matching(rows, query = "") {
  for (const word of query.toLowerCase().split(/\s+/).filter(Boolean)) {
    const [inTask, number] = [foldedTasks.map((task) => task.includes(word)), Number(word.replaceAll(",", ""))];
    const named = new Set(catalogue.groups.filter((group) => group.words.includes(word)));
    rows = rows.filter(
      (row) =>
        inTask[catalogue.task_numbers[row]] ||
        [catalogue.numbers[row], catalogue.lengths[row]].includes(number) ||
        groupsOf[row].some((group) => named.has(group)),
    );
  }
  return rows;
}

const SORT_KEYS = new Map([
  ["episode", (row) => row],
  ["instruction", (row) => foldedTasks[catalogue.task_numbers[row]]],
  ["length", (row) => catalogue.lengths[row]],
  ["outcome", (row) => ofKind(row, "outcome")[0]?.name ?? ""],
  ["flags", (row) => ofKind(row, "flag").length],
  ["findings", (row) => 100 * ofKind(row, "problem").length + ofKind(row, "note").length],
]);

// `sort` is a column's name, after a minus sign if it descends.
function sorted(rows, sort) {
  const key = SORT_KEYS.get(sort.replace(/^-/, ""));
  if (!key) return rows;
  const [keys, sign] = [allRows.map(key), sort.startsWith("-") ? -1 : 1];
  return rows.toSorted((a, b) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])));
}

function groupPill(group) {
  const tone = { problem: "bad", note: "caution", success: "good", failure: "bad" }[group.kind === "outcome" ? group.name : group.kind];
  const href = `#show=${group.kind}:${encodeURIComponent(group.name)}`;
  return element("a", { class: `pill ${tone ?? ""}`, href, title: `${group.means} ${group.advice}`.trim() }, group.title);
}
