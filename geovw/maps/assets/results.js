// The one state of a page: a table and a filter, from which the map, list, counts, card and downloads all follow.
const SNIPPET_CHARACTERS = 160;
const MOST_LINKS = 100;
const NO_FILTER = { least: 0, search: "", area: null, unanswered: false };

class Results {
  table = null;
  // The rows that pass the filter, with those below its confidence blanked.
  shown = [];
  // The server's page may give a promise of more columns for a row that is chosen.
  detailsOf = () => null;
  #filter = NO_FILTER;
  #tab = "rows";
  #picked = null;
  #card = null;

  static async open() {
    const [overview, towns] = await Promise.all(["overview", "towns"].map(unpacked));
    return new Results(overview, new Towns(towns));
  }

  constructor(overview, towns) {
    this.towns = towns;
    this.list = new RowList(
      (row) => this.#rowContents(row),
      (row) => this.#choose(row),
    );
    this.map = new AnswerMap(overview, towns, {
      view: () => this.table && this.#listRows({ keepPlace: true }),
      pick: (rows) => this.#pick(rows),
      tip: (row, n) => this.#tip(row, n),
    });
    byId("fit").onclick = () => this.fit();
    byId("search").oninput = debounced(() => this.#narrow({ search: byId("search").value.trim() }));
    const slid = debounced(() => this.#change({ least: byId("least").value / 100 }));
    byId("least").oninput = () => {
      byId("least-shown").value = `${byId("least").value}%`;
      slid();
    };
    for (const tab of byId("tabs").children) tab.onclick = () => this.#showTab(tab.value);
    byId("save-counts").onclick = () => saveFile(this.fileName(`${this.#tab}.csv`), this.summary.csv());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.table?.rows.length > 1 && this.#choose(null));
  }

  // With `keepFilter`, the table is the last one under other options.
  show(columns, about, { keepFilter = false } = {}) {
    const table = (this.table = new AnswerTable(columns, about, this.towns));
    document.body.className = this.#isAlone ? "one" : "many";
    byId("many").hidden = this.#isAlone;
    byId("tabs").hidden = !table.own.includes("country");
    byId("tabs").firstElementChild.textContent = table.kind === "names" ? "Names" : "Texts";
    byId("least-name").textContent = `${table.measureName} at least`;
    if (!keepFilter) this.#tab = "rows";
    this.#change(keepFilter ? { area: null } : NO_FILTER);
    this.#choose(this.#isAlone ? this.shown[0] : null);
    this.fit();
  }

  get #isAlone() {
    return this.table?.rows.length === 1;
  }

  fit() {
    this.map.fit(this.#isAlone ? this.#card.extent : this.shown.filter(hasPoint));
  }

  // All that made the rows shown what they are: the question's options, and the filter.
  get options() {
    const { least, search, area, unanswered } = this.#filter;
    const { options } = this.table.about;
    const min_confidence = this.table.measure === "confidence" && Math.max(least, options.min_confidence ?? 0);
    return {
      ...options,
      min_confidence,
      search: search || options.search,
      area: area?.name ?? options.area,
      unanswered,
    };
  }

  // Such as "posts-only-in-India-at-least-50-sure-answers.csv".
  fileName(ending) {
    const MOST_CHARACTERS = 70;
    const stem = this.table.about.source.replace(/\.\w+$/, "");
    const options = optionPhrases(this.options)
      .join(" ")
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, MOST_CHARACTERS);
    return [stem, options.replace(/-$/, ""), ending].filter(Boolean).join("-");
  }

  #narrow(changes) {
    this.#change(changes);
    if (this.shown.some(hasPoint)) this.fit();
  }

  #change(changes) {
    const { table } = this;
    const { least, search, area, unanswered } = (this.#filter = { ...this.#filter, ...changes });
    if (byId("search").value.trim() !== search && "search" in changes) byId("search").value = search;
    if ("least" in changes)
      [byId("least").value, byId("least-shown").value] = [100 * least, `${Math.round(100 * least)}%`];
    const wanted = folded(search);
    const passes = (row) => !least || row[table.measure] >= least;
    const found = table.rows.filter(
      (row) => (!wanted || table.has(row, wanted)) && (!area || (passes(row) && hasPoint(row) && area.holds(row))),
    );
    const sure =
      table.kind === "audit" ? found.filter(passes) : found.map((row) => (passes(row) ? row : table.blanked(row)));
    this.shown = unanswered ? sure.filter((row) => !hasPoint(row)) : sure;
    this.#picked = null;
    if (this.#card && !this.shown.includes(this.chosen)) this.#choose(null);
    this.#describe();
    this.#showTab(this.#tab);
  }

  #describe() {
    const { table, shown } = this;
    const { area, unanswered } = this.#filter;
    const nBlank = shown.filter((row) => !hasPoint(row)).length;
    const all = counted(table.rows.length, table.noun);
    const removable = (text, changes) =>
      element(
        "button",
        { className: "chip", title: "Remove this filter", onclick: () => this.#narrow(changes) },
        `${text} ×`,
      );
    fill("source", table.about.source);
    fill("in-force", ...optionPhrases(table.about.options).map((phrase) => span("chip", phrase)));
    fill("summary", this.#isAlone ? "" : shown.length < table.rows.length ? `${number(shown.length)} of ${all}` : all);
    fill(
      "narrowed",
      area && removable(`in ${area.name}`, { area: null }),
      unanswered && removable("without an answer", { unanswered: false }),
      !unanswered && nBlank > 0 && link(`${number(nBlank)} without an answer`, () => this.#listUnanswered()),
    );
    this.onChange?.();
  }

  #listUnanswered() {
    this.#tab = "rows";
    this.#change({ unanswered: true });
  }

  #showTab(name) {
    const { table } = this;
    const located = this.#isAlone ? [] : this.shown.filter(hasPoint);
    this.#tab = name;
    for (const tab of byId("tabs").children) tab.ariaPressed = tab.value === name;
    byId("listing").hidden = name !== "rows";
    byId("counting").hidden = name === "rows";
    if (name !== "rows") return this.#showCounts(name);
    const links = table.kind === "audit" ? located.filter(predictedOf).slice(0, MOST_LINKS) : [];
    const key = (className, text) => span("", element("i", { className }), text);
    const bands = [key("low", "under 40%"), key("middle", "40–80%"), key("high", "80% and up")];
    const shapes = located.some(isArea) && key("area", "only a country or region");
    fill("legend", ...(located.length ? [element("b", {}, table.measureName), ...bands, shapes] : []));
    this.map.showMarks(
      located,
      table.measure,
      links.map((row) => [row, predictedOf(row)]),
    );
    this.#listRows({ keepPlace: false });
  }

  #showCounts(level) {
    this.#choose(null);
    this.summary = new Summary(level, this.shown.filter(hasPoint));
    const listArea = ({ key, name, within }) => {
      this.#tab = "rows";
      this.#narrow({
        area: { name: [name, within].filter(Boolean).join(", "), holds: (row) => LEVELS[level].keyOf(row) === key },
      });
    };
    byId("counts").replaceChildren(...this.summary.tableRows(listArea));
    fill("counted", `${counted(this.shown.filter(hasPoint).length, `answered ${this.table.noun}`)}`);
    fill("legend", element("b", {}, `Number of ${this.table.noun}s`), ...this.summary.legend());
    this.map.showShading(level, this.summary.areas);
  }

  // Those at the mark that was picked, or else those in view. Rows without an answer are in a view of everything.
  #listRows({ keepPlace }) {
    const { holds } = this.map;
    const isOutside = (row) => hasPoint(row) && !holds(row.lat, row.lon);
    if (this.#picked && isOutside(this.#picked[0])) this.#picked = null;
    const isWhole = !this.#picked && !this.shown.some(isOutside);
    const rows = isWhole ? this.shown : (this.#picked ?? this.shown.filter((row) => hasPoint(row) && !isOutside(row)));
    const showAll = () => (this.#picked ? this.#pick(null) : this.fit());
    const where = `${counted(rows.length, this.table.noun)} ${this.#picked ? "at this mark" : "in view"}. `;
    const hint = rows.length ? "The list follows the map." : "Nothing matches.";
    fill("listed", ...(isWhole ? [hint] : [where, link(this.#picked ? "Show all in view" : "Show all", showAll)]));
    this.list.show(rows, { keepPlace });
  }

  #pick(rows) {
    this.#picked = rows?.length > 1 ? rows.toSorted((a, b) => a.index - b.index) : null;
    this.#listRows({ keepPlace: !this.#picked });
    this.#choose(this.#picked?.[0] ?? rows?.[0] ?? this.chosen);
  }

  async #choose(row) {
    this.chosen = row;
    this.list.choose(row);
    this.#showCard(row);
    if (!row || !hasPoint(row)) return;
    this.map.reveal(...[row, predictedOf(row)].filter(Boolean));
    const details = await this.detailsOf(row);
    if (details && this.chosen === row) this.#showCard({ ...row, ...details });
  }

  #showCard(row) {
    const draw = (lit) => {
      const close = element(
        "button",
        { className: "close", ariaLabel: "Close", onclick: () => this.#choose(null) },
        "×",
      );
      const zoom = link("Zoom to it", () => this.map.fit(this.#card.extent));
      const frame = this.#isAlone ? [] : [close, row && hasPoint(row) && zoom];
      const scrolled = byId("card").querySelector("blockquote")?.scrollTop;
      fill("card", ...(row ? [...this.#card.contents({ withInput: !this.table.about.isTyped, lit }), ...frame] : []));
      this.map.showChosen(row ? this.#card.onMap(lit) : { pins: [] });
      if (!lit) return;
      byId("card").querySelector("blockquote")?.scrollTo(0, scrolled);
      byId("card").querySelector("mark.lit")?.focus();
      if (hasPoint(lit)) this.map.reveal(lit);
    };
    this.#card = row && new Card(row, this.table, draw);
    draw(null);
  }

  #snippet(row) {
    const names = this.table.kind === "names" ? [row] : [];
    const LEAD_CHARACTERS = 18;
    const skipped = Math.max((names[0]?.start ?? 0) - LEAD_CHARACTERS, 0);
    const text = Array.from((row.text ?? row.id ?? "").slice(0, 2 * (skipped + SNIPPET_CHARACTERS)))
      .slice(skipped)
      .join("");
    const shifted = names.map(({ start, end }) => ({ start: start - skipped, end: end - skipped }));
    const pieces = markedText(text, shifted, (_, name) => element("mark", {}, name));
    return element("span", { className: "quiet snippet", dir: "auto" }, skipped > 0 && "…", ...pieces);
  }

  #rowContents(row) {
    const measure = row[this.table.measure];
    const badge = element("i", { className: hasPoint(row) ? `${band(measure)} ${isArea(row) ? "area" : ""}` : "" });
    const title = this.table.title(row);
    return [
      badge,
      element("span", { className: "title", title }, title),
      quiet(measure === null ? "" : percent(measure)),
      this.#snippet(row),
    ];
  }

  #tip(row, n) {
    const more = n > 1 && quiet(`and ${counted(n - 1, `other ${this.table.noun}`)} near here`);
    return element("div", { className: "tip" }, element("b", {}, this.table.title(row)), this.#snippet(row), more);
  }
}
