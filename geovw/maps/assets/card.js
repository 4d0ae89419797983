// One row in words, and its pins on the map.
const QUOTED_CHARACTERS = 5000;
const LEAST_ALTERNATIVE = 0.01;
const KIND_NOTES = {
  country: "whole country",
  region: "whole region",
  district: "district",
  feature: "natural feature",
};

const isSameSpot = (a, b) => a.lat === b.lat && a.lon === b.lon;

// A text with each of `names` marked. Their offsets count code points, which a JavaScript string does not.
function markedText(text, names, mark) {
  const characters = Array.from(text.slice(0, 2 * QUOTED_CHARACTERS)).slice(0, QUOTED_CHARACTERS);
  const pieces = [];
  let done = 0;
  for (const name of names) {
    if (name.start < done || name.end > characters.length) continue;
    pieces.push(
      characters.slice(done, name.start).join(""),
      mark(name, characters.slice(name.start, name.end).join("")),
    );
    done = name.end;
  }
  return [...pieces, characters.slice(done).join(""), characters.join("").length < text.length && "…"];
}

class Card {
  // `row.names` are the place names in its text, if it has been tagged. `onPlace(place)` is told of each that is chosen.
  constructor(row, table, onPlace) {
    Object.assign(this, { row, table, onPlace });
    // Unless the user asked for so many, those without a chance are left out.
    this.alternatives = alternativesOf(row).filter(
      ({ confidence }) => table.about.options.top || confidence >= LEAST_ALTERNATIVE,
    );
    this.predicted = predictedOf(row);
    this.names = row.names ?? (table.kind === "names" ? [row] : []);
  }

  // What the map shows of it. `lit` is the place that was last chosen.
  onMap(lit) {
    const { row, predicted } = this;
    const pins = [];
    const pin = (place, className, text, name = shortName(place, this.table.towns)) => {
      if (!hasPoint(place) || pins.some((other) => isSameSpot(other, place))) return;
      const looks = [className, isArea(place) && "area", lit && isSameSpot(lit, place) && "lit"].filter(Boolean);
      pins.push({
        lat: place.lat,
        lon: place.lon,
        className: looks.join(" "),
        text,
        name,
        onclick: () => this.onPlace(place),
      });
    };
    if (predicted) {
      pin(row, "answer", "", "Stated");
      pin(predicted, "alternative", "?", "Predicted");
      return { pins, link: [row, predicted], circle: [predicted, row.radius_km] };
    }
    pin(row, "answer", "");
    this.alternatives.forEach((alternative, at) => pin(alternative, "alternative", `${at + 2}`));
    for (const name of this.names) pin(name, "named", "");
    return { pins, circle: hasPoint(row) && [row, row.radius_km] };
  }

  // What a view of this row alone takes in. An unlikely alternative on another continent would spoil it.
  get extent() {
    const LIKELY = 0.15;
    const { row } = this;
    const circle = hasPoint(row) && row.radius_km ? disc(this.predicted ?? row, row.radius_km).ring : [];
    const likely = this.alternatives.filter(({ confidence }) => confidence >= LIKELY);
    return [row, ...circle, ...likely, ...this.names, this.predicted ?? {}].filter(hasPoint);
  }

  // `withInput` adds the text and the row's other columns, for when they are not already before the reader.
  contents({ withInput, lit }) {
    const { row, table } = this;
    const part = (title, tag, className, children) =>
      children.length ? [element("h3", {}, title), element(tag, { className, dir: "auto" }, ...children)] : [];
    const chips = (list, className) => (list?.split("; ") ?? []).map((word) => span(className, word));
    const quoted =
      row.text && (withInput || this.names.length) ? markedText(row.text, this.names, this.#marker(lit)) : [];
    const inputs = withInput ? table.inputs(row) : [];
    return [
      ...this.#headline(),
      ...part(this.names.length ? "Places in the text" : "Text", "blockquote", "", quoted),
      this.names.includes(lit) && element("p", { className: "quiet", id: "named" }, this.#describe(lit)),
      ...part("Places named", "div", "chips", this.names.length ? [] : chips(row.place_names, "name")),
      ...part("Words that mattered", "div", "chips", chips(row.words, "word")),
      ...part(
        "Alternatives",
        "ol",
        "alternatives",
        this.alternatives.map((each, at) => this.#alternative(each, at + 2)),
      ),
      element(
        "dl",
        {},
        ...inputs.flatMap(([name, value]) => [element("dt", {}, name), element("dd", { dir: "auto" }, value)]),
      ),
    ];
  }

  #describe(name) {
    return `${fullName(name, this.table.towns)}: ${percent(name.confidence)} sure`;
  }

  #marker(lit) {
    return (name, text) => {
      const className = lit && isSameSpot(lit, name) ? "lit" : "";
      const mark = element("mark", { className, title: this.#describe(name), role: "button", tabIndex: 0 }, text);
      mark.onclick = () => this.onPlace(name);
      mark.addEventListener("keydown", ({ key }) => key === "Enter" && this.onPlace(name));
      return mark;
    };
  }

  #alternative(place, rank) {
    const name = fullName(place, this.table.towns);
    const parts = [span("rank", `${rank}`), element("span", { title: name }, name), quiet(percent(place.confidence))];
    return element("li", {}, element("button", { onclick: () => this.onPlace(place) }, ...parts));
  }

  #headline() {
    const { row, table } = this;
    if (!hasPoint(row)) {
      const why =
        typeof row.confidence === "number"
          ? `Its confidence, ${percent(row.confidence)}, is too low.`
          : "The text is blank, or tells of no place.";
      return [element("h2", {}, "No answer"), element("p", { className: "quiet" }, why)];
    }
    const where = [KIND_NOTES[row.place_kind], surroundings(row).join(", "), row.place && coordinates(row)].filter(
      Boolean,
    );
    const figures = this.#figures().map(([value, meaning]) =>
      element("div", {}, element("b", {}, value), quiet(meaning)),
    );
    return [
      element("h2", {}, shortName(row, table.towns)),
      element("p", { className: "quiet" }, where.join(" · ")),
      element("div", { className: "figures" }, ...figures),
      this.predicted &&
        element(
          "p",
          {},
          "The text suggests ",
          link(fullName(this.predicted, table.towns), () => this.onPlace(this.predicted)),
        ),
    ];
  }

  #figures() {
    const { row, table } = this;
    if (table.kind === "audit") {
      return [
        [percent(row.suspicion), "suspicion score"],
        this.predicted && [kilometres(row.error_km), "from the prediction"],
      ].filter(Boolean);
    }
    const confidence = [percent(row.confidence), `sure to within ${table.about.options.near_km || DEFAULT_NEAR_KM} km`];
    return row.radius_km ? [confidence, [kilometres(row.radius_km), "radius, 80% sure"]] : [confidence];
  }
}
