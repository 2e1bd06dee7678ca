/** What a search has found: where agents ended, the archive, and the Pareto front. */

import { h } from "./dom.js";
import { COLOURS, literal } from "./plots.js";
import { counted, number } from "./wording.js";

const [BLUE, ORANGE] = COLOURS;
const [INK, GRID] = ["#8a93a1", "#8888882e"];

/** A heat map's cells along one behaviour. A single behaviour gets one row. */
const along = ({ starts, widths }, axis) => ({
  [`${"xy"[axis]}0`]: (starts[axis] ?? 0) + (widths[axis] ?? 1) / 2,
  [`d${"xy"[axis]}`]: widths[axis] ?? 1,
});

const place = (names) =>
  names.map((name, axis) => `${literal(name)} %{${"xy"[axis]}:.4~g}`).join(", ");

function endingsPlot(endings) {
  const { names, counts, clipped } = endings;
  const total = counts.flat().reduce((sum, count) => sum + count);
  const trace =
    names.length === 1
      ? { type: "bar", y: counts[0], marker: { color: BLUE } }
      : {
          type: "heatmap",
          z: counts.map((row) => row.map((count) => (count ? Math.log(count) : null))),
          ...along(endings, 1),
          colorscale: [
            [0, BLUE],
            [1, ORANGE],
          ],
          showscale: false,
          hoverongaps: false,
        };
  const shown = names.length === 1 ? counts[0] : counts;
  const hovertemplate = `${place(names)}: %{customdata:,} agents<extra></extra>`;
  const notes = [
    `all ${number(total)} so far`,
    names.length > 1 && "orange is crowded",
    clipped && "any beyond the bounds are at the edge",
  ];
  return {
    title: "Where agents ended",
    note: notes.filter(Boolean).join("; "),
    names: names.length === 1 ? [names[0], "agents"] : names,
    traces: [{ ...trace, ...along(endings, 0), customdata: shown, hovertemplate }],
  };
}

function archivePlot(archive) {
  const { names, shape, columns, rows, elites, cells } = archive;
  const table = (values) => {
    const squares = Array.from({ length: shape[1] ?? 1 }, () => Array(shape[0]).fill(null));
    for (const [at, value] of values.entries()) squares[rows[at]][columns[at]] = value;
    return squares;
  };
  // An elite's own behaviour, which may lie far beyond an outermost square.
  const own = (values) => names.map((name, axis) => `${literal(name)} ${number(values[axis])}`);
  const trace = {
    type: "heatmap",
    z: table(archive.fitness),
    text: table(archive.values.map((values) => own(values).join(", "))),
    customdata: table(archive.numbers),
    ...along(archive, 0),
    ...along(archive, 1),
    colorscale: "Viridis",
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: "fitness", side: "right" } },
    hoverongaps: false,
    hovertemplate: "Elite %{customdata}: fitness %{z:.5~g}<br>%{text}<extra></extra>",
  };
  return {
    title: "Archive",
    note: `${counted(elites, "elite")} in ${counted(cells, "cell")}`,
    names,
    traces: [trace],
    elites: archive.numbers.map((each, at) => [each, columns[at], rows[at]]),
  };
}

function frontPlot({ names, values, numbers }) {
  const plain = names.map((name) => name.replace(/^-/, ""));
  const third = values[2] && {
    color: values[2],
    colorscale: "Viridis",
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: literal(plain[2]), side: "right" } },
  };
  const text = numbers.map((_, at) =>
    plain.map((name, axis) => `${literal(name)} ${number(values[axis][at])}`).join("<br>"),
  );
  const trace = {
    x: values[1],
    y: values[0],
    customdata: numbers,
    text,
    mode: third ? "markers" : "lines+markers",
    line: { color: INK, width: 1, dash: "dot" },
    marker: { color: BLUE, size: 10, ...third },
    hovertemplate: "Elite %{customdata}<br>%{text}<extra></extra>",
  };
  const label = (axis) => `${plain[axis]} (${names[axis][0] === "-" ? "less" : "more"} is better)`;
  return {
    title: "Pareto front",
    note: `${counted(numbers.length, "elite")} that nothing has beaten in training`,
    names: [label(1), label(0)],
    traces: [trace],
    elites: numbers.map((each) => [each, each, 0]),
    isFront: true,
  };
}

/** The world's walls, over a picture of places. */
function shapesOf({ lines, circles }) {
  const path = lines.map((points) => `M${points.join("L")}`).join("");
  return [
    { type: "path", path, line: { color: INK, width: 2 } },
    ...circles.map(([x, y, radius, colour]) => ({
      type: "circle",
      ...{ x0: x - radius, x1: x + radius, y0: y - radius, y1: y + radius },
      line: { color: colour.slice(0, 7), width: 2 },
    })),
  ];
}

function layout({ names, isFront }, outlines) {
  const map = outlines && !isFront;
  const axis = (name) => ({
    visible: name !== undefined,
    title: { text: literal(name ?? ""), standoff: 6 },
    ...{ automargin: true, showgrid: Boolean(isFront), gridcolor: GRID, zeroline: false },
    ...(map && { constrain: "domain" }),
  });
  return {
    margin: { l: 44, r: 10, t: 12, b: 36 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    font: { family: "system-ui, sans-serif", size: 11 },
    xaxis: axis(names[0]),
    yaxis: { ...axis(names[1]), ...(map && { autorange: "reversed", scaleanchor: "x" }) },
    shapes: map ? shapesOf(outlines) : [],
    hovermode: "closest",
    dragmode: false,
    showlegend: false,
  };
}

export class SearchPictures {
  element = h("section.charts.search", { "aria-label": "Search", hidden: true });
  #cards = new Map();
  #sizes = new ResizeObserver(() => this.#draw());

  /**
   * @param {Promise<any>} plotly the library
   * @param {((elite: number) => void) | null} play for a click on an elite, if any can be played
   * @param {(elite: number) => boolean} [canPlay] otherwise a click plays the nearest that can
   */
  constructor(plotly, play, canPlay = () => true) {
    this.plotly = plotly;
    this.play = play;
    this.canPlay = canPlay;
  }

  /** @param {any} pictures from reports/search_data.py */
  show(pictures) {
    const { endings, archive, front, outlines } = pictures ?? {};
    /** @type {any[]} */
    const plots = [
      endings && endingsPlot(endings),
      archive && archivePlot(archive),
      front && frontPlot(front),
    ].filter(Boolean);
    this.element.hidden = !plots.length;
    for (const plot of plots) {
      const card = this.#cards.get(plot.title) ?? this.#addCard(plot.title);
      const isWhole = plot.elites?.every(([elite]) => this.canPlay(elite));
      const hint = isWhole ? "; click one to play it" : "; a click plays the nearest recorded one";
      card.note.textContent = plot.note + (plot.elites && this.play ? hint : "");
      Object.assign(card, { plot, outlines });
    }
    this.#draw();
  }

  #addCard(title) {
    const area = h("div.plot", { role: "img", "aria-label": `Chart of ${title}` });
    const card = { area, note: h("span"), listening: false };
    const caption = h("figcaption", {}, h("h3", {}, title), card.note);
    this.element.append(h("figure.card.chart", {}, caption, area));
    this.#sizes.observe(area);
    this.#cards.set(title, card);
    return card;
  }

  async #draw() {
    const plotly = await this.plotly;
    for (const card of this.#cards.values()) {
      const { area, plot, outlines } = card;
      if (!area.clientWidth) continue;
      const size = { width: area.clientWidth, height: area.clientHeight };
      const options = { displayModeBar: false, showTips: false };
      await plotly.react(area, plot.traces, { ...layout(plot, outlines), ...size }, options);
      if (!card.listening && plot.elites && this.play)
        area.on("plotly_click", ({ points }) => this.#pick(card.plot, points[0]?.customdata));
      card.listening = true;
    }
  }

  #pick({ elites }, wanted) {
    const [, x, y] = elites.find(([elite]) => elite === wanted) ?? [];
    if (x === undefined) return;
    const gap = ([, across, down]) => Math.hypot(across - x, down - y);
    const [nearest] = elites
      .filter(([elite]) => this.canPlay(elite))
      .sort((a, b) => gap(a) - gap(b));
    if (nearest) this.play?.(nearest[0]);
  }
}
