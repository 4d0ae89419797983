// Land and borders, from the rings of geovw.land.
// Below this width of the world, outlines drop the points that a screen could not tell apart.
const DETAILED_FROM_PX = 5000;

class Land {
  constructor({ rings, stepsPerDegree }) {
    this.shapes = rings.map((steps) => {
      const shape = { fine: new Path2D(), coarse: new Path2D(), left: 9, right: -9, top: 9, bottom: -9 };
      let [lon, lat, last] = [0, 0, null];
      for (let at = 0; at < steps.length; at += 2) {
        lon += steps[at];
        lat += steps[at + 1];
        const { x, y } = project(lat / stepsPerDegree, lon / stepsPerDegree);
        shape.fine.lineTo(x, y);
        if (!last || at + 2 === steps.length || Math.hypot(x - last.x, y - last.y) * DETAILED_FROM_PX > 3) {
          shape.coarse.lineTo(x, y);
          last = { x, y };
        }
        [shape.left, shape.right] = [Math.min(shape.left, x), Math.max(shape.right, x)];
        [shape.top, shape.bottom] = [Math.min(shape.top, y), Math.max(shape.bottom, y)];
      }
      return shape;
    });
  }

  // The pen is in the plane's units, and `seen` is the part of the plane that is on the screen.
  draw(pen, seen, worldPx, colours) {
    const paths = this.shapes
      .filter((it) => it.right > seen.left && it.left < seen.right && it.bottom > seen.top && it.top < seen.bottom)
      .map((it) => (worldPx < DETAILED_FROM_PX ? it.coarse : it.fine));
    Object.assign(pen, { fillStyle: colours.land, strokeStyle: colours.border, lineWidth: 0.8 / worldPx });
    for (const path of paths) pen.fill(path);
    for (const path of paths) pen.stroke(path);
  }
}
