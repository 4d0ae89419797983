// The map: many answers as marks, and one chosen answer with its radius and alternatives.
const MARK_SPACING_PX = 6;
const MARGIN_PX = 40;
const MAX_WORLD_PX = 2 ** 20;
// A closer first view would often show no coast or border to find one's bearings by.
const MAX_FITTED_WORLD_PX = 2 ** 14;
const COLOURS = ["sea", "land", "border", "ink", "paper", "brand", "answer", "low", "middle", "high"];

const confidenceBand = (confidence) => (confidence < 0.4 ? "low" : confidence < 0.8 ? "middle" : "high");

class WorldMap {
  points = [];
  chosen = null;
  view = { x: 0.5, y: 0.42, worldPx: 0 };
  #gathered = {};
  #drawn = [];
  #frame = 0;

  // onHover and onPick are given the rows under the pointer.
  constructor(canvas, scaleBar, land, { onHover, onPick }) {
    Object.assign(this, { canvas, scaleBar, land, onHover, onPick, pen: canvas.getContext("2d") });
    listenForGestures(canvas, this);
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  showRows(rows) {
    this.points = rows.filter((row) => row.lat !== null).map((row) => ({ ...project(row.lat, row.lon), row }));
    this.#gathered = {};
    this.#redraw();
  }

  // `answers` is the answer and then its alternatives, each with lat, lon, place and confidence.
  choose(answers, radiusKm) {
    const pins = answers.map((answer) => ({ ...answer, ...project(answer.lat, answer.lon) }));
    this.chosen = pins.length ? { pins, edge: disc(pins[0].lat, pins[0].lon, radiusKm) } : null;
    this.#redraw();
  }

  fit() {
    const likely = this.chosen?.pins.filter((pin) => pin.confidence >= 0.05);
    const points = this.points.length || !this.chosen ? this.points : [...this.chosen.edge, ...likely];
    const box = points.length ? narrowestBox(points) : { x: 0.5, y: 0.42, width: 1, height: 0 };
    const across = (this.canvas.clientWidth - 2 * MARGIN_PX) / box.width;
    const down = (this.canvas.clientHeight - 2 * MARGIN_PX) / box.height;
    // A radius needs some of its surroundings.
    const share = this.points.length ? 1 : 0.75;
    this.view = { x: box.x, y: box.y, worldPx: Math.min(share * across, share * down, MAX_FITTED_WORLD_PX) };
    this.#redraw();
  }

  reveal({ lat, lon }) {
    const point = project(lat, lon);
    const { x, y } = this.#onScreen(point);
    const inside = (at, size) => at > MARGIN_PX && at < size - MARGIN_PX;
    if (!inside(x, this.canvas.clientWidth) || !inside(y, this.canvas.clientHeight)) Object.assign(this.view, point);
    this.#redraw();
  }

  pan(rightPx, downPx) {
    this.view.x -= rightPx / this.view.worldPx;
    this.view.y -= downPx / this.view.worldPx;
    this.hover(null);
    this.#redraw();
  }

  zoom(factor, about) {
    const before = this.view.worldPx;
    this.view.worldPx *= factor;
    this.#confine();
    const shift = 1 - this.view.worldPx / before;
    if (!about) return this.pan(0, 0);
    this.pan((about.x - this.canvas.clientWidth / 2) * shift, (about.y - this.canvas.clientHeight / 2) * shift);
  }

  hover(position) {
    const rows = position ? this.#rowsAt(position) : [];
    this.canvas.classList.toggle("pointing", rows.length > 0);
    this.onHover(rows, position);
  }

  pick(position) {
    this.onPick(this.#rowsAt(position));
  }

  #rowsAt({ x, y }) {
    let [nearest, nearestPx] = [[], 14];
    for (const drawn of this.#drawn) {
      const px = Math.hypot(drawn.x - x, drawn.y - y);
      if (px <= nearestPx) [nearest, nearestPx] = [drawn.mark.members, px];
    }
    return nearest.map(({ row }) => row);
  }

  #confine() {
    const { view, canvas } = this;
    view.worldPx = clamp(view.worldPx, canvas.clientWidth, MAX_WORLD_PX);
    const halfHeight = Math.min(canvas.clientHeight / 2 / view.worldPx, 0.5);
    view.y = clamp(view.y, halfHeight, 1 - halfHeight);
    view.x -= Math.floor(view.x);
  }

  // The world repeats sideways, and a point is shown in its copy nearest to the middle.
  #onScreen({ x, y }) {
    const east = x - this.view.x - Math.round(x - this.view.x);
    const { worldPx } = this.view;
    return { x: this.width / 2 + east * worldPx, y: this.height / 2 + (y - this.view.y) * worldPx };
  }

  #redraw() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.#confine();
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.width) this.#draw();
    });
  }

  #draw() {
    const { canvas, pen, width, height } = this;
    const style = getComputedStyle(canvas);
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { fillStyle: this.colours.sea, lineJoin: "round", textBaseline: "middle" });
    pen.fillRect(0, 0, width, height);
    this.#inEachCopy((seen) => this.land.draw(pen, seen, this.view.worldPx, this.colours));
    this.#drawMarks();
    if (this.chosen) {
      this.#inEachCopy(() => this.#drawRadius());
      this.#drawPins(style.fontFamily);
    }
    this.#showScale();
  }

  #inEachCopy(draw) {
    const { pen, view } = this;
    const [halfWidth, halfHeight] = [this.width / 2 / view.worldPx, this.height / 2 / view.worldPx];
    for (const x of [view.x - 1, view.x, view.x + 1]) {
      const seen = { left: x - halfWidth, right: x + halfWidth, top: view.y - halfHeight, bottom: view.y + halfHeight };
      pen.save();
      pen.scale(view.worldPx, view.worldPx);
      pen.translate(-seen.left, -seen.top);
      draw(seen);
      pen.restore();
    }
  }

  #drawMarks() {
    // The grid changes only at each half step of zoom, so marks stay put while the map is dragged.
    const squares = Math.round(2 ** (Math.floor(2 * Math.log2(this.view.worldPx / MARK_SPACING_PX)) / 2));
    if (this.#gathered.squares !== squares) this.#gathered = { squares, marks: gather(this.points, squares) };
    const { marks } = this.#gathered;
    const fullest = Math.max(marks.at(-1)?.members.length ?? 0, 10);
    const leastPx = marks.length > 150 ? 2.2 : 4.5;
    this.#drawn = [];
    for (const mark of marks) {
      const at = this.#onScreen(mark);
      if (at.x < -10 || at.y < -10 || at.x > this.width + 10 || at.y > this.height + 10) continue;
      const radiusPx = leastPx + 5 * Math.sqrt((mark.members.length - 1) / fullest);
      this.#dot(at, radiusPx, this.colours[confidenceBand(mark.confidence)], 0.7);
      this.#drawn.push({ ...at, mark });
    }
  }

  #drawRadius() {
    const { pen, colours } = this;
    pen.beginPath();
    for (const { x, y } of this.chosen.edge) pen.lineTo(x, y);
    pen.closePath();
    Object.assign(pen, { fillStyle: colours.answer, strokeStyle: colours.answer, lineWidth: 1.5 / this.view.worldPx });
    pen.stroke();
    pen.globalAlpha = 0.09;
    pen.fill();
  }

  #drawPins(fontFamily) {
    const { pen, colours } = this;
    const pins = this.chosen.pins.map((pin, rank) => ({ ...this.#onScreen(pin), name: pin.place ?? "", rank }));
    for (const pin of pins.toReversed()) {
      this.#dot(pin, pin.rank ? 9.5 : 7, pin.rank ? colours.brand : colours.answer, 2);
      Object.assign(pen, { font: `600 11px ${fontFamily}`, textAlign: "center", fillStyle: colours.paper });
      if (pin.rank) pen.fillText(pin.rank + 1, pin.x, pin.y + 0.5);
      // The card names every alternative by its number, so a crowded one can do without a label.
      const crowds = (other) => other !== pin && Math.abs(other.x - pin.x) < 110 && Math.abs(other.y - pin.y) < 18;
      if (pin.rank && pins.some(crowds)) continue;
      pen.font = pin.rank ? `13px ${fontFamily}` : `600 16px ${fontFamily}`;
      const side = pin.x < this.width && pin.x + pen.measureText(pin.name).width + 20 > this.width ? -1 : 1;
      Object.assign(pen, { textAlign: side > 0 ? "left" : "right", lineWidth: 4, fillStyle: colours.ink });
      pen.strokeText(pin.name, pin.x + side * 14, pin.y);
      pen.fillText(pin.name, pin.x + side * 14, pin.y);
    }
  }

  #dot({ x, y }, radiusPx, fillStyle, lineWidth) {
    const pen = Object.assign(this.pen, { fillStyle, lineWidth, strokeStyle: this.colours.paper });
    pen.beginPath();
    pen.arc(x, y, radiusPx, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }

  #showScale() {
    const kmPerPx = worldWidthKm(this.view.y) / this.view.worldPx;
    const power = 10 ** Math.floor(Math.log10(140 * kmPerPx));
    const km = power * [5, 2, 1].find((digit) => digit * power <= 140 * kmPerPx);
    this.scaleBar.textContent = `${km.toLocaleString("en")} km`;
    this.scaleBar.style.width = `${km / kmPerPx}px`;
  }
}
