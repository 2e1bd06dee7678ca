/** A track as it is being drawn: what each tool does with a click and with a drag. */

import { handlesOf, isClosed } from "./handles.js";
import { bearing, crosses, distance, distanceToSegment, foot, midpoint, nearest } from "./plane.js";
import { SavedDrawing } from "./saved_drawing.js";

/**
 * @typedef {number[]} Point
 * @typedef {{move: (to: Point) => void, end?: () => void}} Drag
 */

const WALL_STEP = 30; // units between the points of a freehand wall
const DETOUR = 3; // how much longer a way is taken to be if a wall stands in it

const segmentsOf = (walls) =>
  walls.flatMap((wall) => wall.slice(1).map((b, index) => ({ wall, index, a: wall[index], b })));

export class TrackDrawing extends SavedDrawing {
  /** @type {"point" | "wall" | "gate" | "start" | "erase" | "pan"} */
  tool = "point";
  /** Whether the last wall, gate or start awaits another click. */
  open = false;
  /** Whether a freehand stroke is under way. */
  stroking = false;
  #strokeEnd = null;

  constructor() {
    super();
    this.settle();
  }

  /** Whether faults are still to be expected, and so not worth showing. */
  get unfinished() {
    const { mode, closed } = this.state;
    return this.stroking || (mode === "line" ? !closed : this.open);
  }

  /** Drop whatever is half made, and take up a tool that the mode has. */
  settle() {
    const { state } = this;
    const [own, others] = state.mode === "line" ? ["point", ["wall", "gate"]] : ["wall", ["point"]];
    if (others.includes(this.tool)) this.tool = /** @type {"point" | "wall"} */ (own);
    this.open = false;
    state.walls = state.walls.filter((wall) => wall.length > 1);
    state.gates = state.gates.filter((gate) => gate.length > 1);
    state.closed &&= state.corners.length > 2;
  }

  /** Take up a tool, which finishes whatever was being drawn. */
  use(tool) {
    this.tool = tool;
    if (tool !== "pan" && tool !== "erase") this.state.closed ||= tool !== "point";
    this.settle();
  }

  finish() {
    this.state.closed ||= this.state.mode === "line";
    this.settle();
  }

  undo() {
    const { open } = this;
    const wall = this.state.walls.length;
    super.undo();
    const last = this.state.walls.at(-1);
    const goesOn = open && this.tool === "wall" && this.state.walls.length === wall;
    if (!goesOn || this.state.mode !== "walls" || isClosed(last)) this.settle();
  }

  redo() {
    super.redo();
    this.settle();
  }

  /** Call before each edit of the shape. */
  #change() {
    this.remember();
    this.state.current = [this.state.mode];
  }

  /** Set parts of the state, as one step that can be undone. */
  replace(changes) {
    this.settle();
    this.remember(Object.keys(changes));
    const mode = changes.mode ?? this.state.mode;
    if (changes.mode) this.tool = mode === "line" ? "point" : "wall";
    Object.assign(this.state, { current: [mode] }, structuredClone(changes));
    this.settle();
  }

  reverse() {
    const { mode, corners, gates, start } = this.state;
    const turned = start && [start[0], start[1], (start[2] + 180) % 360];
    this.replace(
      mode === "line"
        ? { corners: corners.toReversed() }
        : { gates: gates.toReversed(), start: turned },
    );
  }

  handles() {
    return handlesOf(this.state);
  }

  /** Gates end on walls, so a tool prefers its own part. @param {number} reach in units */
  #handleAt(point, reach, tool = this.tool) {
    const skipped = { gate: "wall", start: "wall" }[tool];
    const handles = this.handles().filter(({ part }) => part !== skipped);
    const preferred = tool === "erase" ? "gate" : tool;
    return nearest(handles, ({ at, part }) => distance(at, point) - +(part === preferred), reach);
  }

  erase(point, reach) {
    const handle = this.#handleAt(point, reach, "erase");
    if (!handle) return;
    this.#change();
    handle.erase();
    this.settle();
  }

  /** Apply the tool at a point. */
  click(point, reach) {
    const { state, tool, open } = this;
    if (tool === "pan") return;
    if (tool === "erase") return this.erase(point, reach);
    if (tool === "point") return this.#addCorner(point, reach);
    if (!open || tool === "wall") this.#change();
    if (tool === "wall") return this.#extendWall(point, reach);
    if (state.mode === "line") {
      // The cars start between the last point and the first.
      state.corners.push(...state.corners.splice(0, this.#edgeNear(point) ?? 0));
      return;
    }
    if (tool === "start")
      state.start = open
        ? [...state.start.slice(0, 2), bearing(state.start, point)]
        : [...point, 0];
    else if (open) this.#placeGate([state.gates.pop()[0], point], reach);
    else state.gates.push([point]);
    this.open = !open;
  }

  /** What a drag from this point would do, or null to pan. It changes nothing until it moves. */
  grab(point, reach) {
    const begin = this.tool === "pan" ? null : this.#dragFrom(point, reach);
    /** @type {?Drag} */
    let drag = null;
    const move = (to) => {
      if (!drag) this.#change();
      (drag ??= begin()).move(to);
    };
    const end = () => {
      this.stroking = false;
      drag?.end?.();
    };
    return begin && { move, end };
  }

  /** @returns {(() => Drag) | null} */
  #dragFrom(point, reach) {
    const { state, tool, open } = this;
    const handle = this.#handleAt(point, reach);
    const goesOn =
      handle &&
      (tool === "point"
        ? !state.closed && handle.at === this.#strokeEnd
        : tool === "wall" && open && handle.at === state.walls.at(-1).at(-1));
    if (handle && !goesOn) return () => handle;
    if (tool === "point" && !state.closed) return () => this.#strokeLine(point, reach);
    if (tool === "point" && this.#edgeNear(point, Math.max(reach, state.width / 2)) !== null)
      return () => this.#handleOf(this.#insertCorner(point, this.#edgeNear(point)));
    if (tool === "wall") {
      const near = !open && this.#wallNear(point, reach);
      if (!near) return () => this.#strokeWall(point, reach);
      return () => this.#handleOf(this.#insertVertex(point, near));
    }
    if (state.mode === "line" || tool === "erase" || open) return null;
    if (tool === "start")
      return () => ({ move: (to) => (state.start = [...point, bearing(point, to)]) });
    return () => {
      const gate = [point, point];
      state.gates.push(gate);
      this.stroking = true;
      return { move: (to) => (gate[1] = to), end: () => this.#placeGate(state.gates.pop(), reach) };
    };
  }

  #handleOf(point) {
    return this.handles().find(({ at }) => at === point);
  }

  /** The corner at which the nearest edge ends. An unfinished line has no closing edge. */
  #edgeNear(point, reach = Infinity) {
    const { corners, closed } = this.state;
    const ends = [...corners.keys()].slice(closed ? 0 : 1);
    return nearest(
      ends,
      (end) => distanceToSegment(point, corners.at(end - 1), corners[end]),
      reach,
    );
  }

  #insertCorner(point, edge) {
    const { corners } = this.state;
    const widths = [corners.at(edge - 1), corners[edge]].map((corner) => corner?.[2] ?? 1);
    const corner = [...point, (widths[0] + widths[1]) / 2];
    corners.splice(edge || corners.length, 0, corner);
    return corner;
  }

  /** A point goes last while the line is being drawn, unless it is on the line. */
  #addCorner(point, reach) {
    const { corners, closed } = this.state;
    const handle = this.#handleAt(point, reach);
    if (handle && (closed || handle.index > 0 || corners.length < 3)) return;
    this.#change();
    if (handle) this.finish();
    else this.#insertCorner(point, this.#edgeNear(point, closed ? Infinity : reach) ?? 0);
  }

  /**
   * Add a point to `line` whenever the pointer is `step` from the last. A stroke that ends at the
   * line's first point, or a little past it, calls `close`.
   * @returns {Drag}
   */
  #stroke(line, from, step, close) {
    if (!line.length || distance(line.at(-1), from) >= step) line.push(from);
    let [pointer, back] = [from, 0];
    this.stroking = true;
    const move = (to) => {
      // A quick hand leaves long strides, which are filled in.
      while (distance(line.at(-1), to) >= step) {
        const [last, share] = [line.at(-1), step / distance(line.at(-1), to)];
        const next = [0, 1].map((axis) => Math.round(last[axis] + share * (to[axis] - last[axis])));
        if (line.length > 4 && distance(next, line[0]) < step && back < line.length - 2)
          back = line.length;
        line.push(next);
      }
      pointer = to;
    };
    const end = () => {
      const overshot = back > 0 && line.length - back < 6;
      if (overshot) line.length = back;
      const closes = overshot || (line.length > 4 && distance(pointer, line[0]) < 2 * step);
      if (closes) close();
      else if (distance(pointer, line.at(-1)) > step / 2) line.push(pointer);
      this.#strokeEnd = line.at(-1);
    };
    return { move, end };
  }

  #strokeLine(point, reach) {
    const { corners, width } = this.state;
    return this.#stroke(corners, point, Math.max(width, reach), () => this.finish());
  }

  #strokeWall(point, reach) {
    const { walls } = this.state;
    if (!this.open) walls.push([]);
    const wall = walls.at(-1);
    this.open = true;
    return this.#stroke(wall, point, Math.max(WALL_STEP, 1.5 * reach), () => {
      wall.push([...wall[0]]);
      this.open = false;
    });
  }

  #wallNear(point, reach) {
    const segments = segmentsOf(this.state.walls);
    return nearest(segments, ({ a, b }) => distanceToSegment(point, a, b), reach);
  }

  #insertVertex(point, { wall, index, a, b }) {
    wall.splice(index + 1, 0, foot(point, a, b));
    return wall[index + 1];
  }

  #extendWall(point, reach) {
    const { walls } = this.state;
    const wall = walls.at(-1);
    const endsAt = (each) => [each[0], each.at(-1)].find((end) => distance(point, end) <= reach);
    const loose = walls.find(
      (each) => !isClosed(each) && endsAt(each) && !(this.open && each === wall),
    );
    if (!this.open) {
      const near = !loose && this.#wallNear(point, reach);
      if (near) return void this.#insertVertex(point, near);
      if (loose) walls.splice(walls.indexOf(loose), 1);
      // A click on a wall's end goes on from there.
      walls.push(!loose ? [point] : endsAt(loose) === loose[0] ? loose.toReversed() : loose);
      this.open = true;
    } else if (distance(point, wall.at(-1)) <= reach) this.settle();
    else if (loose || (wall.length > 2 && distance(point, wall[0]) <= reach)) {
      wall.push([...endsAt(loose ?? wall)]);
      this.open = false;
    } else wall.push(point);
  }

  /** The ends move onto walls nearby, and the gate goes where it lengthens the lap least. */
  #placeGate(ends, reach) {
    const { gates, walls } = this.state;
    const gate = ends.map((end) => {
      const near = this.#wallNear(end, Math.min(2 * reach, distance(ends[0], ends[1]) / 3));
      return near ? foot(end, near.a, near.b) : end;
    });
    const [segments, centre] = [segmentsOf(walls), midpoint(gate)];
    const way = (from, to) =>
      distance(from, to) * (segments.some(({ a, b }) => crosses(from, to, a, b)) ? DETOUR : 1);
    const added = (index) => {
      const [before, after] = [gates[index - 1], gates[index % gates.length]].map(midpoint);
      return way(before, centre) + way(centre, after) - way(before, after);
    };
    const places = gates.map((_, index) => gates.length - index);
    gates.splice(gates.length < 3 ? gates.length : nearest(places, added), 0, gate);
  }
}
