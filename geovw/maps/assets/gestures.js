// Mouse, touch and keyboard, as calls of a map's pan, zoom, hover and pick. Positions are in the canvas's pixels.
const CLICK_SLACK_PX = 5;
const KEY_STEP_PX = 80;

function listenForGestures(canvas, map) {
  const pressed = new Map();
  let travelledPx = 0;
  const position = (event) => ({ x: event.offsetX, y: event.offsetY });
  const apart = (a, b) => Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelledPx = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, position(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), position(event)];
    if (!from) return map.hover(to);
    const otherFinger = [...pressed.values()].find((finger) => finger !== from);
    if (otherFinger) map.zoom(apart(to, otherFinger) / apart(from, otherFinger), otherFinger);
    else map.pan(to.x - from.x, to.y - from.y);
    travelledPx += apart(from, to);
    pressed.set(event.pointerId, to);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && travelledPx < CLICK_SLACK_PX) map.pick(position(event));
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => map.hover(null));
  canvas.addEventListener("dblclick", (event) => map.zoom(2, position(event)));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a trackpad arrives as a slow wheel with Ctrl held; some mice count lines, not pixels.
    const perUnit = event.deltaMode ? 0.1 : event.ctrlKey ? 0.02 : 0.004;
    map.zoom(2 ** clamp(-event.deltaY * perUnit, -1, 1), position(event));
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (event.ctrlKey || event.metaKey || !(direction || factor)) return;
    event.preventDefault();
    if (factor) map.zoom(factor);
    else map.pan(direction[0] * KEY_STEP_PX, direction[1] * KEY_STEP_PX);
  });
}
