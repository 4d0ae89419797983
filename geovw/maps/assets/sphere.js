// What Leaflet leaves out: bearings, true circles, and boxes across the antimeridian. A point is { lat, lon }.
const EARTH_RADIUS_KM = 6371;
const EDGE_LATITUDE = 85.05;
// The width of the world at zoom 0.
const TILE_PX = 256;
const RADIANS = Math.PI / 180;
const COMPASS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const distanceKm = (a, b) => L.latLng(a).distanceTo(b) / 1000;
// The same meridian, in the copy of the world that is nearest to `other`.
const lonBeside = (lon, other) => lon + 360 * Math.round((other - lon) / 360);

function compassPoint(from, to) {
  const [start, end, across] = [from.lat * RADIANS, to.lat * RADIANS, (to.lon - from.lon) * RADIANS];
  const east = Math.sin(across) * Math.cos(end);
  const north = Math.cos(start) * Math.sin(end) - Math.sin(start) * Math.cos(end) * Math.cos(across);
  return COMPASS.at(Math.round((Math.atan2(east, north) / (2 * Math.PI)) * COMPASS.length));
}

// All that lies within radiusKm, found a parallel at a time so that it may take in a pole: a ring to fill, and the two
// lines of its rim. Where a whole parallel is inside, the ring runs along the far meridian, which is no part of the rim.
function disc({ lat, lon }, radiusKm) {
  const STEPS = 36;
  const reach = Math.min(radiusKm / EARTH_RADIUS_KM, Math.PI);
  const centre = clamp(lat, -89.99, 89.99) * RADIANS;
  const south = Math.max(centre - reach, -Math.PI / 2);
  const north = Math.min(centre + reach, Math.PI / 2);
  const parallels = Array.from({ length: STEPS + 1 }, (_, step) => {
    const parallel = south + ((north - south) * (1 - Math.cos((Math.PI * step) / STEPS))) / 2;
    const cosine = (Math.cos(reach) - Math.sin(centre) * Math.sin(parallel)) / (Math.cos(centre) * Math.cos(parallel));
    return { lat: parallel / RADIANS, halfWidth: Math.acos(clamp(cosine, -1, 1)) / RADIANS };
  });
  const isCut = (parallel) => parallel?.halfWidth < 180 && Math.abs(parallel.lat) < EDGE_LATITUDE;
  const onRim = parallels.filter((_, at) => [at - 1, at, at + 1].some((near) => isCut(parallels[near])));
  const side = (some, sign) => some.map((parallel) => ({ lat: parallel.lat, lon: lon + sign * parallel.halfWidth }));
  return { ring: [...side(parallels, 1), ...side(parallels, -1).reverse()], rim: [side(onRim, 1), side(onRim, -1)] };
}

// The narrowest bounds of some points. They leave out the widest gap in longitude, so Fiji stays in one piece.
function narrowestBounds(points) {
  const lons = Float64Array.from(points, ({ lon }) => lonBeside(lon, 0)).sort();
  const lats = Float64Array.from(points, ({ lat }) => clamp(lat, -EDGE_LATITUDE, EDGE_LATITUDE)).sort();
  let [west, gap] = [lons[0], lons[0] + 360 - lons.at(-1)];
  for (let at = 1; at < lons.length; at++) {
    if (lons[at] - lons[at - 1] > gap) [west, gap] = [lons[at], lons[at] - lons[at - 1]];
  }
  // Points all round the world get the usual map of it.
  const LEAST_GAP_DEGREES = 100;
  const [left, right] = gap < LEAST_GAP_DEGREES ? [lons[0], lons.at(-1)] : [west, west + 360 - gap];
  return L.latLngBounds([lats[0], left], [lats.at(-1), right]);
}

// Whether a point lies in any copy of the world within some bounds. The map's edge stands for all beyond it.
function holder(bounds) {
  const [south, north, middle] = [bounds.getSouth(), bounds.getNorth(), bounds.getCenter().lng];
  const halfWidth = bounds.getEast() - middle;
  return (lat, lon) => {
    const drawnLat = clamp(lat, -EDGE_LATITUDE, EDGE_LATITUDE);
    return south <= drawnLat && drawnLat <= north && Math.abs(lonBeside(lon, middle) - middle) <= halfWidth;
  };
}
