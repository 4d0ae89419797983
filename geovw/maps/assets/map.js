// The map of answers: marks that gather into clusters, and the pins, radius and lines of a chosen one.
const MAX_ZOOM = 17;
const CLOSEST_FIT_ZOOM = 10;
const WHEREABOUTS_FROM_ZOOM = 7.5;
// So many of the fullest areas have their counts on the map, however small they are drawn.
const ALWAYS_COUNTED = 8;
const MARK_PX = 18;
const PIN_PX = 22;
const MARGIN_PX = 68;
const WORLD = L.latLngBounds([-50, -170], [75, 190]);

const band = (share) => (share >= 0.8 ? "high" : share >= 0.4 ? "middle" : "low");
const shortCount = (n) => (n < 1000 ? `${n}` : `${Number((n / 1000).toFixed(n < 10_000 ? 1 : 0))}k`);

class AnswerMap {
  #clusters = null;
  #counts = [];
  #chosen = { pins: [] };
  #links = [];
  #marks = L.layerGroup();
  #isRevealing = false;

  // `on` has: view(), when the user moves the map; pick(rows), for a mark; tip(row, n), which gives a mark's tooltip.
  constructor(overview, towns, on) {
    const limits = {
      maxZoom: MAX_ZOOM,
      maxBounds: [
        [-90, -36_000],
        [90, 36_000],
      ],
      maxBoundsViscosity: 1,
    };
    const map = L.map("leaflet", { ...limits, zoomSnap: 0.25, zoomControl: false, attributionControl: false });
    Object.assign(this, { map, towns, on, areas: overview.labels });
    map.setMinZoom(this.#wholeWorldZoom()).setView([0, 0], 0);
    this.basemap = new Basemap(map, overview);
    this.labels = new Labels(map, overview.labels, towns);
    this.streets = new Streets(map, () => this.#draw());
    this.#marks.addTo(map);
    L.control.scale({ imperial: false }).addTo(map);
    map.on("resize", () => map.setMinZoom(this.#wholeWorldZoom()));
    map.on("moveend", () => {
      this.#draw();
      if (!this.#isRevealing) on.view();
    });
    byId("zoom-in").onclick = () => map.zoomIn();
    byId("zoom-out").onclick = () => map.zoomOut();
  }

  get holds() {
    return holder(this.map.getBounds());
  }

  // A mark's colour is its rows' mean `measure`. Each of `links` is two points to join.
  showMarks(rows, measure, links) {
    [this.#clusters, this.#counts, this.#links] = [new Clusters(rows, measure), [], links];
    this.basemap.shade(null);
    this.#draw();
  }

  // In place of marks. Each of `areas`, largest first, has a key, a name, a count and a shade.
  showShading(layer, areas) {
    const points = new Map(this.areas.toReversed().map((area) => [area.key, area]));
    this.#counts = areas
      .filter(({ key }) => points.has(key))
      .map(({ key, name, count }) => ({ ...points.get(key), kind: "count", name: `${name} ${number(count)}` }));
    [this.#clusters, this.#links] = [null, []];
    this.basemap.shade({ layer, shades: new Map(areas.map(({ key, shade }) => [key, shade])) });
    this.#draw();
  }

  // A pin has a point, a className, a name, and perhaps a `text` to bear and an `onclick`. The first is the answer.
  showChosen(chosen) {
    this.#chosen = chosen;
    this.#draw();
  }

  fit(points) {
    const bounds = points.length ? narrowestBounds(points) : WORLD;
    this.map.invalidateSize().fitBounds(bounds, { ...this.#padding(), maxZoom: CLOSEST_FIT_ZOOM, animate: false });
  }

  // Bring some points into view, which does not count as the user's moving the map.
  reveal(...points) {
    this.#isRevealing = true;
    if (points.length > 1) this.fit(points);
    else this.map.panInside(this.#onMap(points[0]), { ...this.#padding(), animate: false });
    this.#isRevealing = false;
  }

  #wholeWorldZoom() {
    return Math.floor(4 * Math.log2(byId("map").clientWidth / TILE_PX)) / 4;
  }

  #onMap({ lat, lon }) {
    return L.latLng(clamp(lat, -EDGE_LATITUDE, EDGE_LATITUDE), lonBeside(lon, this.map.getCenter().lng));
  }

  // Where some elements of the page lie over the map, in its pixels.
  #covered(selector) {
    const frame = byId("map").getBoundingClientRect();
    return [...document.querySelectorAll(selector)]
      .map((it) => it.getBoundingClientRect())
      .map(({ left, top, right, bottom }) =>
        L.bounds([left - frame.left, top - frame.top], [right - frame.left, bottom - frame.top]),
      )
      .filter((box) => box.overlaps(L.bounds([1, 1], this.map.getSize().subtract([1, 1]))));
  }

  #padding() {
    const margin = Math.min(MARGIN_PX, this.map.getSize().x / 13);
    const cardPx = this.#covered("#card")[0]?.max.x ?? 0;
    return { paddingTopLeft: [cardPx + margin, MARGIN_PX], paddingBottomRight: [margin, MARGIN_PX] };
  }

  #draw() {
    this.#marks.clearLayers();
    const { pins, circle, link } = this.#chosen;
    for (const ends of this.#links) this.#drawLink(ends, "link-line");
    if (link) this.#drawLink(link, "link-line chosen");
    if (circle?.[1]) this.#drawRadius(...circle);
    this.#sayWhereabouts();
    const boxes = [
      ...pins.map((pin, at) => this.#drawPin(pin, at)),
      ...this.#drawClusters(),
      ...this.#covered("#card, .over-map, .leaflet-control"),
    ];
    const names = pins.map((pin, at) => ({ ...pin, kind: at ? "pinned" : "answer", isPin: true }));
    const counts = this.#counts.filter(({ zoom }, at) => at < ALWAYS_COUNTED || zoom <= this.map.getZoom() + 0.5);
    const withTowns = !this.#counts.length || this.map.getZoom() >= WHEREABOUTS_FROM_ZOOM;
    this.labels.draw([...names, ...counts], boxes, { withPlaces: !this.streets.isShown, withTowns });
  }

  #drawRadius(centre, radiusKm) {
    const { ring, rim } = disc(centre, radiusKm);
    const nearest = this.#onMap(centre).lng - centre.lon;
    const copies = (line) => [-360, 0, 360].map((shift) => line.map(({ lat, lon }) => [lat, lon + nearest + shift]));
    L.polygon(copies(ring), { className: "radius", stroke: false, interactive: false }).addTo(this.#marks);
    L.polyline(rim.flatMap(copies), { className: "rim", smoothFactor: 0, interactive: false }).addTo(this.#marks);
  }

  #drawLink(ends, className) {
    L.polyline(
      ends.map((end) => this.#onMap(end)),
      { className, interactive: false },
    ).addTo(this.#marks);
  }

  #drawMark(point, className, text, sizePx, zIndexOffset = 0) {
    const icon = L.divIcon({ html: span("", text), className, iconSize: [sizePx, sizePx] });
    const marker = L.marker(this.#onMap(point), { icon, keyboard: false, zIndexOffset }).addTo(this.#marks);
    return { marker, box: boxAbout(this.map.latLngToContainerPoint(marker.getLatLng()), sizePx, sizePx) };
  }

  #drawPin(pin, at) {
    const ABOVE_MARKS = 10_000;
    const { marker, box } = this.#drawMark(
      pin,
      `pin ${pin.className}`,
      pin.text,
      PIN_PX,
      at ? ABOVE_MARKS : 2 * ABOVE_MARKS,
    );
    if (pin.onclick) marker.on("click", pin.onclick);
    return box;
  }

  #drawClusters() {
    const marks = this.#clusters?.within(this.map.getBounds().pad(0.1), this.map.getZoom()) ?? [];
    return marks.map(({ lat, lon, n, mean, isOfAreas, rows }) => {
      const className = `mark ${band(mean)} ${isOfAreas ? "area" : ""}`;
      const sizePx = n === 1 ? MARK_PX : Math.round(MARK_PX + 4 + 4.5 * Math.log10(n));
      const { marker, box } = this.#drawMark({ lat, lon }, className, n > 1 && shortCount(n), sizePx);
      marker.bindTooltip(() => this.on.tip(rows(1)[0], n), { direction: "auto", offset: [sizePx / 2, 0] });
      marker.on("click", () => this.#open(rows(Infinity)));
      return box;
    });
  }

  // A cluster that would part is zoomed to, and the texts of any other mark are listed.
  #open(rows) {
    const bounds = narrowestBounds(rows);
    const ONE_SPOT_DEGREES = 0.01;
    if (
      Math.max(bounds.getNorth() - bounds.getSouth(), bounds.getEast() - bounds.getWest()) < ONE_SPOT_DEGREES ||
      this.map.getZoom() === MAX_ZOOM
    ) {
      return this.on.pick(rows);
    }
    const FURTHEST_STEP = 4;
    const zoom = this.map.getZoom();
    const fitted = this.map.getBoundsZoom(bounds, false, L.point(2 * MARGIN_PX, 2 * MARGIN_PX));
    const { lat, lng } = bounds.getCenter();
    this.map.setView(this.#onMap({ lat, lon: lng }), clamp(fitted, zoom + 1, zoom + FURTHEST_STEP));
  }

  // Close in, no country's or region's name is in view, so the largest town's are given.
  #sayWhereabouts() {
    const MIDDLE = -0.2;
    const isClose = this.map.getZoom() >= WHEREABOUTS_FROM_ZOOM;
    const largest = (pad) => this.towns.within(this.map.getBounds().pad(pad), 0).next().value;
    const town = isClose && (largest(MIDDLE) ?? largest(0) ?? largest(2));
    const region = town && this.areas.find(({ key }) => key === town.region)?.name;
    fill(
      "whereabouts",
      town && `Around ${[...new Set([town.name, region, countryName(town.country)])].filter(Boolean).join(", ")}`,
    );
  }
}
