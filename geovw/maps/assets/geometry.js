// The Mercator plane, in which a radius looks round. x runs east from 0 to 1 and repeats; y runs south from 0 to 1.
const EARTH_RADIUS_KM = 6371;
const EDGE_LATITUDE = 85.05;
const RADIANS = Math.PI / 180;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function project(lat, lon) {
  const y = Math.asinh(Math.tan(clamp(lat, -EDGE_LATITUDE, EDGE_LATITUDE) * RADIANS));
  return { x: lon / 360 + 0.5, y: 0.5 - y / (2 * Math.PI) };
}

const worldWidthKm = (y) => (2 * Math.PI * EARTH_RADIUS_KM) / Math.cosh((0.5 - y) * 2 * Math.PI);

// The edge of all that lies within radiusKm, found a parallel at a time so that it may take in a pole.
function disc(lat, lon, radiusKm) {
  const STEPS = 90;
  const reach = Math.min(radiusKm / EARTH_RADIUS_KM, Math.PI);
  const centre = clamp(lat, -89.99, 89.99) * RADIANS;
  const south = Math.max(centre - reach, -Math.PI / 2);
  const north = Math.min(centre + reach, Math.PI / 2);
  const east = [];
  const west = [];
  for (let step = 0; step <= STEPS; step++) {
    const parallel = south + ((north - south) * (1 - Math.cos((Math.PI * step) / STEPS))) / 2;
    const cosine = (Math.cos(reach) - Math.sin(centre) * Math.sin(parallel)) / (Math.cos(centre) * Math.cos(parallel));
    const halfWidth = Math.acos(clamp(cosine, -1, 1)) / RADIANS;
    east.push(project(parallel / RADIANS, lon + halfWidth));
    west.unshift(project(parallel / RADIANS, lon - halfWidth));
  }
  return [...east, ...west];
}

// The narrowest box about some points. It leaves out their widest gap in longitude, so Fiji stays in one piece.
function narrowestBox(points) {
  const xs = Float64Array.from(points, ({ x }) => x - Math.floor(x)).sort();
  let [left, gap] = [xs[0], xs[0] + 1 - xs.at(-1)];
  for (let at = 1; at < xs.length; at++) {
    if (xs[at] - xs[at - 1] > gap) [left, gap] = [xs[at], xs[at] - xs[at - 1]];
  }
  // Points all around the world look best on the map that everyone knows.
  if (gap < 0.15) [left, gap] = [0, 0];
  const top = points.reduce((least, { y }) => Math.min(least, y), 1);
  const bottom = points.reduce((most, { y }) => Math.max(most, y), 0);
  return { x: left + (1 - gap) / 2, y: (top + bottom) / 2, width: 1 - gap, height: bottom - top };
}

// One mark for the points in each square of a grid, the fullest last so that they are drawn on top.
function gather(points, squaresAcross) {
  const squares = new Map();
  for (const point of points) {
    const key = Math.floor(point.y * squaresAcross) * (squaresAcross + 1) + Math.floor((point.x % 1) * squaresAcross);
    if (squares.has(key)) squares.get(key).push(point);
    else squares.set(key, [point]);
  }
  const marks = Array.from(squares.values(), (members) => {
    const mean = (of) => members.reduce((sum, point) => sum + of(point), 0) / members.length;
    return { members, x: mean(({ x }) => x % 1), y: mean(({ y }) => y), confidence: mean(({ row }) => row.confidence) };
  });
  return marks.sort((a, b) => a.members.length - b.members.length);
}
