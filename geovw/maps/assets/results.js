// Keeps the map, the card and the list of texts in step.
const ROWS_A_PAGE = 50;
const SNIPPET_CHARACTERS = 140;
const data = JSON.parse(byId("data").textContent);

const snippet = (row) => quiet((row.text ?? row.id).slice(0, SNIPPET_CHARACTERS), "snippet");

class Results {
  #rows = [];
  #matching = [];
  #listed = [];
  #chosen = null;

  // `detailed` may give a promise of more columns for a row that is chosen.
  constructor(detailed = () => null) {
    this.detailed = detailed;
    this.map = new WorldMap(document.querySelector("canvas"), byId("scale"), new Land(data.land), {
      onHover: (rows, position) => this.#showTip(rows, position),
      onPick: (rows) => this.#rows.length && this.#pick(rows),
    });
    byId("zoom-in").onclick = () => this.map.zoom(2);
    byId("zoom-out").onclick = () => this.map.zoom(0.5);
    byId("fit").onclick = () => this.map.fit();
    byId("more").onclick = () => this.#listMore();
    byId("show-all").onclick = () => this.#pick([]);
    byId("search").oninput = () => this.#search();
  }

  showOne(row) {
    this.#load([]);
    byId("many").hidden = true;
    this.#showCard(row, false);
    this.map.fit();
  }

  showMany(rows) {
    this.#load(rows);
    const nUnanswered = rows.length - this.map.points.length;
    const unanswered = nUnanswered ? quiet(` ${nUnanswered.toLocaleString("en")} without an answer`) : "";
    byId("summary").replaceChildren(counted(rows.length, "text"), unanswered);
    byId("many").hidden = false;
    if (rows.length === 1) {
      this.map.showRows([]);
      this.#choose(rows[0]);
    }
    this.map.fit();
  }

  #load(rows) {
    this.#rows = rows;
    byId("search").value = "";
    byId("legend").hidden = rows.length < 2;
    this.#search();
  }

  #search() {
    const wanted = byId("search").value.trim().toLowerCase();
    const has = (row) => [row.text, row.place, row.id].some((value) => value?.toLowerCase().includes(wanted));
    this.#matching = wanted ? this.#rows.filter(has) : this.#rows;
    this.map.showRows(this.#matching);
    this.#pick([]);
  }

  // List the rows of one mark, or with none, all that match the search.
  #pick(rows) {
    this.#listed = rows.length ? rows : this.#matching;
    const where = rows.length ? " at this mark." : this.#matching === this.#rows ? null : " found.";
    byId("listed").textContent = where ? counted(this.#listed.length, "text") + where : "Choose a text, or a mark on the map.";
    byId("show-all").hidden = !rows.length;
    byId("rows").replaceChildren();
    this.#listMore();
    this.#choose(rows[0] ?? null);
  }

  #listMore() {
    const first = byId("rows").children.length;
    for (const row of this.#listed.slice(first, first + ROWS_A_PAGE)) {
      const badge = element("i", { className: row.lat === null ? "" : confidenceBand(row.confidence) });
      const open = () => {
        this.#choose(row);
        if (row.lat !== null) this.map.reveal(row);
        byId("card").scrollIntoView({ block: "nearest" });
      };
      byId("rows").append(answerLine(badge, row, open, snippet(row)));
    }
    byId("more").hidden = first + ROWS_A_PAGE >= this.#listed.length;
  }

  async #choose(row) {
    this.#chosen = row;
    this.#showCard(row, true);
    const more = row && (await this.detailed(row));
    if (more && this.#chosen === row) this.#showCard({ ...row, ...more }, true);
  }

  #showCard(row, withInput) {
    const onAlternative = (answer) => this.map.reveal(answer);
    byId("card").hidden = !row;
    byId("card").replaceChildren(...(row ? cardContents(row, { withInput, onAlternative }) : []));
    this.map.choose(row ? rankedAnswers(row) : [], row?.radius_km);
  }

  #showTip(rows, position) {
    const tip = byId("tip");
    tip.hidden = !rows.length;
    if (tip.hidden) return;
    const more = rows.length > 1 ? `and ${counted(rows.length - 1, "other text")} here` : `${percent(rows[0].confidence)} sure`;
    tip.replaceChildren(element("b", {}, placeName(rows[0])), snippet(rows[0]), element("span", {}, more));
    const beside = (at, size, room) => `${Math.max(at + 14 + size > room ? at - 14 - size : at + 14, 0)}px`;
    tip.style.left = beside(position.x, tip.offsetWidth, this.map.width);
    tip.style.top = beside(position.y, tip.offsetHeight, this.map.height);
  }
}
