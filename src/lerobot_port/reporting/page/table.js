// The table of all episodes. Only one page of it is ever in the document.

const PAGE_ROWS = 15;

class EpisodeTable {
  constructor(section, canPlay) {
    Object.assign(this, { section, canPlay, search: find("input", section), shown: null });
    this.search.oninput = () => this.change({ q: this.search.value });
    find(".previous", section).onclick = () => this.turnTo(this.page - 1);
    find(".next", section).onclick = () => this.turnTo(this.page + 1);
    for (const button of findAll("th button", section)) {
      const first = button.value; // Flags and findings begin with the most.
      const second = first.startsWith("-") ? first.slice(1) : `-${first}`;
      button.onclick = () => this.change({ sort: this.sort === first ? second : first });
    }
  }

  change(changes) {
    writeAddress(changes);
    this.show(readAddress());
  }

  show({ show = "", q = "", sort = "episode" }) {
    const wanted = JSON.stringify([show, q, sort]);
    if (wanted === this.shown) return;
    const chosen = chosenRows(show);
    const rows = sorted(matching(chosen.rows, q), sort);
    const exact = rows.indexOf(catalogue.numbers.indexOf(parseInt(q, 10)));
    const pinned = exact > 0 && sort === "episode" ? [rows[exact], ...rows.toSpliced(exact, 1)] : rows;
    Object.assign(this, { shown: wanted, sort, chosen, rows: pinned });
    if (this.search.value !== q) this.search.value = q;
    for (const button of findAll("th button", this.section)) {
      const own = button.value.replace("-", "") === sort.replace("-", "");
      button.parentNode.setAttribute("aria-sort", own ? (sort.startsWith("-") ? "descending" : "ascending") : "none");
    }
    const note = find(".chosen", this.section);
    note.hidden = !chosen.title;
    find("span", note).replaceChildren(element("b", {}, chosen.title), ` ${chosen.means ?? ""} ${chosen.advice ?? ""}`);
    this.turnTo(0);
  }

  turnTo(page) {
    const [first, count] = [page * PAGE_ROWS, this.rows.length];
    const rows = this.rows.slice(first, first + PAGE_ROWS);
    this.page = page;
    find("tbody", this.section).replaceChildren(...rows.map((row) => this.line(row)));
    const range = `${thousands(first + 1)}–${thousands(first + rows.length)} of ${thousands(count)}`;
    find("output", this.section).value = count ? range : "No episode matches";
    find(".previous", this.section).disabled = !page;
    find(".next", this.section).disabled = first + PAGE_ROWS >= count;
  }

  line(row) {
    const number = catalogue.numbers[row];
    const step = stepOf(this.chosen.steps ? this.chosen : ofKind(row, "problem")[0], row) ?? 0;
    const pills = (...kinds) => element("td", { class: "pills" }, ...ofKind(row, ...kinds).map(groupPill));
    const link = { href: episodeLink(number, step), class: this.canPlay(0, number) ? "plays" : "" };
    return element(
      "tr",
      {},
      element("td", {}, element("a", link, String(number))),
      element("td", { class: "task" }, instruction(taskOf(row))),
      element("td", { class: "number", "data-unit": "steps" }, thousands(catalogue.lengths[row])),
      pills("outcome"),
      pills("flag"),
      pills("problem", "note"),
    );
  }
}
