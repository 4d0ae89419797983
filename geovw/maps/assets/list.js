// A list of any length. Only the rows in sight exist as elements.
const ROW_PX = 50;
// Browsers cut taller elements short, so a longer list scrolls by more than a pixel for each pixel of its bar.
const TALLEST_PX = 6_000_000;

class RowList {
  #rows = [];
  #chosen = null;

  // `contents(row)` gives a row's children. Rows are in the order of their `index`.
  constructor(contents, onChoose) {
    Object.assign(this, { contents, onChoose, frame: byId("rows") });
    this.frame.onscroll = () => this.#draw();
    this.frame.onkeydown = (event) => this.#step(event);
    new ResizeObserver(() => this.#draw()).observe(this.frame);
  }

  // The row at the top stays there, or else the next that is still listed takes its place.
  show(rows, { keepPlace }) {
    const offset = this.#offsetPx;
    const top = keepPlace ? this.#rows[Math.floor(offset / ROW_PX)] : null;
    this.#rows = rows;
    byId("rows-height").style.height = `${Math.min(rows.length * ROW_PX, TALLEST_PX)}px`;
    const at = top && offset ? rows.findIndex((row) => row.index >= top.index) : -1;
    this.#offsetPx = at < 0 ? 0 : at * ROW_PX + (offset % ROW_PX);
  }

  choose(row) {
    this.#chosen = row;
    const top = this.#rows.indexOf(row) * ROW_PX;
    this.#offsetPx = top < 0 ? this.#offsetPx : clamp(this.#offsetPx, top + ROW_PX - this.frame.clientHeight, top);
  }

  get #stretch() {
    const [height, whole] = [this.frame.clientHeight, this.#rows.length * ROW_PX];
    return whole > TALLEST_PX ? (whole - height) / (TALLEST_PX - height) : 1;
  }

  get #offsetPx() {
    return this.frame.scrollTop * this.#stretch;
  }

  set #offsetPx(offset) {
    this.frame.scrollTop = offset / this.#stretch;
    this.#draw();
  }

  #step(event) {
    const at = this.#rows.indexOf(this.#chosen);
    const page = Math.floor(this.frame.clientHeight / ROW_PX);
    const targets = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 0,
      End: Infinity,
    };
    if (!(event.key in targets) || !this.#rows.length) return;
    event.preventDefault();
    this.onChoose(this.#rows[clamp(targets[event.key], 0, this.#rows.length - 1)]);
  }

  #draw() {
    const offset = this.#offsetPx;
    const first = Math.max(Math.floor(offset / ROW_PX), 0);
    const items = this.#rows.slice(first, Math.ceil((offset + this.frame.clientHeight) / ROW_PX)).map((row, at) => {
      const place = {
        ariaPosInSet: first + at + 1,
        ariaSetSize: this.#rows.length,
        ariaSelected: row === this.#chosen,
      };
      const item = element("div", { id: `row-${row.index}`, role: "option", ...place }, ...this.contents(row));
      item.onclick = () => this.onChoose(row);
      item.style.height = `${ROW_PX}px`;
      item.style.top = `${(first + at) * ROW_PX - offset + this.frame.scrollTop}px`;
      return item;
    });
    byId("rows-height").replaceChildren(...items);
    this.frame.setAttribute("aria-activedescendant", this.#chosen ? `row-${this.#chosen.index}` : "");
  }
}
