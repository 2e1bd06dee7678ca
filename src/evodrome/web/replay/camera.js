/** Which part of a world a canvas shows, and the gestures that change it. */

const MARGIN = 14; // pixels
const CLICK_SLACK = 5; // pixels that a click may wander
const CLOSEST = 400; // times the scale that fits

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  width = 1;
  height = 1;
  widest = 1;
  bounds = [0, 0, 1, 1];

  /** Pixels for each unit of the world. */
  get scale() {
    const [left, top, right, bottom] = this.bounds;
    const room = (pixels) => Math.max(pixels - 2 * MARGIN, pixels / 2);
    return (
      this.zoom * Math.min(room(this.width) / (right - left), room(this.height) / (bottom - top))
    );
  }

  /** Changes whenever the picture would. */
  get key() {
    return [this.x, this.y, this.scale, this.width, this.height].join();
  }

  fit(bounds = this.bounds) {
    this.bounds = bounds;
    this.x = (bounds[0] + bounds[2]) / 2;
    this.y = (bounds[1] + bounds[3]) / 2;
    this.zoom = 1;
  }

  /** @returns {[number, number]} */
  toWorld(x, y) {
    return [
      this.x + (x - this.width / 2) / this.scale,
      this.y + (y - this.height / 2) / this.scale,
    ];
  }

  /** @returns {[number, number]} */
  toScreen(x, y) {
    return [
      (x - this.x) * this.scale + this.width / 2,
      (y - this.y) * this.scale + this.height / 2,
    ];
  }

  pan(across, down) {
    this.x -= across / this.scale;
    this.y -= down / this.scale;
  }

  /** Zoom, keeping the pixel (x, y) on the same place. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const place = this.toWorld(x, y);
    this.zoom = Math.min(Math.max(this.zoom * factor, this.widest), CLOSEST);
    const moved = this.toScreen(...place);
    this.pan(x - moved[0], y - moved[1]);
  }

  /**
   * Drag to pan; pinch or turn the wheel to zoom. The wheel is left to the page until the canvas
   * has the focus.
   *
   * @param {HTMLCanvasElement} canvas
   * @param {object} handlers
   * @param {(x: number, y: number) => void} handlers.click
   * @param {(panned: boolean) => void} handlers.change
   * @param {(x: number, y: number) => ((x: number, y: number) => void) | null} [handlers.grab]
   *   may take over a drag
   */
  attach(canvas, { click, change, grab }) {
    const pointers = new Map();
    /** @type {[number, number]} */
    let start;
    let dragging, holder;
    /** @returns {[number, number]} */
    const placeOf = (event) => [event.offsetX, event.offsetY];
    const spread = ([a, b] = pointers.values()) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;

    new ResizeObserver(() => {
      [this.width, this.height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
      change(false);
    }).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, (start = placeOf(event)));
      dragging = pointers.size > 1;
      holder = dragging ? null : grab?.(...start);
    });
    canvas.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      const [x, y] = placeOf(event);
      if (!before || !(dragging ||= Math.hypot(x - start[0], y - start[1]) > CLICK_SLACK)) return;
      const apart = pointers.size > 1 && spread();
      pointers.set(event.pointerId, [x, y]);
      if (apart) this.zoomBy(spread() / apart);
      else if (holder) holder(x, y);
      else this.pan(x - before[0], y - before[1]);
      change(!apart && !holder);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && !dragging) click(...start);
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    const turn = (event) => {
      if (!event.ctrlKey && document.activeElement !== canvas) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-Math.max(-120, Math.min(pixels, 120)) / 300), ...placeOf(event));
      change(false);
    };
    canvas.addEventListener("wheel", turn, { passive: false });
  }
}
