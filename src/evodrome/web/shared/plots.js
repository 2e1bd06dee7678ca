/** The charts of one run or several, as Plotly traces. reports/chart_data.py gives the columns. */

import { number, titled } from "./wording.js";

/**
 * @typedef {{name: string, columns: Record<string, any>}} Run
 *
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} [note]
 * @property {Record<string, any>[]} traces
 * @property {boolean} [whole] whether its values are whole numbers
 * @property {boolean} [share] whether its values are shown as percentages
 * @property {boolean} [fromZero] whether its axis must reach zero
 * @property {boolean} [bare] without a vertical axis
 * @property {boolean} [keyless] without a legend
 */

// Mid-tones that read on a light page and on a dark one.
export const COLOURS = [
  "#3987e5",
  "#e2762d",
  "#1fa97a",
  "#c865b8",
  "#b79a1c",
  "#7d78e8",
  "#dd5560",
  "#3aa7b8",
];
export const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const [BLUE, ORANGE, GREEN, , , VIOLET] = COLOURS;

/** Plotly reads tags and entities in a trace's name. */
export const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function line(x, y, name, color, style = {}) {
  const mode = x.length > 1 ? "lines" : "markers";
  return {
    x,
    y,
    name: literal(name),
    mode,
    connectgaps: true,
    line: { color, width: 2, ...style },
  };
}

/** @param {number[]} x @param {Run["columns"]} columns */
function band(x, { mean, spread }) {
  const edge = (sign) =>
    mean.map((middle, row) => (middle === null ? null : middle + sign * spread[row]));
  const plain = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", legendgroup: "spread" };
  return [
    { ...plain, y: edge(-1), showlegend: false },
    { ...plain, y: edge(1), name: "± 1 s.d.", fill: "tonexty", fillcolor: `${ORANGE}2a` },
  ];
}

/** Bands stacked about a middle line, each outlined so that neighbours differ without colour. */
function stream(x, species) {
  const floor = x.map((_, row) => -species.reduce((sum, { sizes }) => sum + sizes[row], 0) / 2);
  const plain = { x, mode: "lines", stackgroup: "species", showlegend: false };
  const bands = species.map(({ id, sizes }) => ({
    ...plain,
    y: sizes,
    name: id === null ? "others" : `species ${id}`,
    fillcolor: id === null ? "#88888866" : `${COLOURS[id % COLOURS.length]}cc`,
    line: { width: 0.6, color: "#ffffff88" },
    hoveron: "fills",
    hoverinfo: "name",
  }));
  return [
    { ...plain, y: floor, fillcolor: "#0000", line: { width: 0 }, hoverinfo: "skip" },
    ...bands,
  ];
}

/** @param {Run} run @returns {Plot[]} */
export function plotsOfOne({ columns }) {
  const x = columns.generation;
  // Without this, a population that never finishes would seem to belie a champion that does.
  const limit = columns.trainingSteps && `${number(columns.trainingSteps)} steps`;
  const single = (title, note, y, style) =>
    y && { title, note, fromZero: true, traces: [line(x, y, title.toLowerCase(), VIOLET, style)] };
  return [
    single("Rating", "of the champion, by matches against earlier ones", columns.rating, {
      shape: "hv",
    }),
    {
      title: "Fitness",
      note: columns.rating
        ? "against opponents that improve too"
        : `in training episodes${limit ? ` of up to ${limit}` : ""}`,
      traces: [
        ...band(x, columns),
        line(x, columns.mean, "mean", ORANGE, { dash: "dot" }),
        line(x, columns.best, "best", BLUE),
      ],
    },
    !columns.rating && {
      title: "Validation",
      note: `a ${limit ? "longer" : "separate"} test, which picks the champion`,
      traces: [
        {
          ...line(x, columns.validation, "challenger", BLUE),
          mode: "markers",
          marker: { color: BLUE, size: x.length > 60 ? 3 : 5 },
        },
        line(x, columns.champion, "champion", GREEN, { shape: "hv" }),
      ],
    },
    single("Diversity", "mean distance between two genomes", columns.diversity),
    columns.species.length && {
      title: "Species",
      note: "a band for each, by its size",
      traces: stream(x, columns.species),
      bare: true,
    },
    columns.links && {
      title: "Network size",
      note: "mean of the population",
      traces: [
        line(x, columns.links, "links", BLUE),
        line(x, columns.nodes, "nodes", ORANGE, { dash: "dot" }),
      ],
    },
    columns.stage && {
      ...single("Curriculum stage", "the conditions in force", columns.stage, { shape: "hv" }),
      whole: true,
      fromZero: false,
    },
    ...Object.entries(columns.curves).map(([name, y]) =>
      single(`Curriculum: ${name}`, "the value in force", y),
    ),
    single("Coverage", "the share of cells that have an elite", columns.coverage),
    single("Summed fitness", "of all elites", columns.summed_fitness),
    single("Step size", "how far the search reaches", columns.step_size),
    ...Object.entries(columns.metrics).map(([name, y]) => ({
      ...single(
        `Mean ${titled(name).toLowerCase()}`,
        `of the population${limit ? `, within ${limit}` : ""}`,
        y,
      ),
      share: columns.shares.includes(name) && y.every((value) => value >= 0 && value <= 1),
    })),
  ].filter(Boolean);
}

/**
 * A comparison's medians, each in its band. comparison/stored.py gives the curves.
 * @param {{name: string, curves: any}[]} variants @param {Record<string, string>} titles
 * @returns {Plot[]}
 */
export function plotsOfVariants(variants, titles) {
  const traces = (column) =>
    variants.flatMap(({ name, curves }, index) => {
      const [[x, lower, median, upper], colour] = [curves[column], COLOURS[index % COLOURS.length]];
      const edge = {
        x,
        mode: "lines",
        line: { width: 0 },
        hoverinfo: "skip",
        showlegend: false,
      };
      return [
        { ...edge, y: lower },
        { ...edge, y: upper, fill: "tonexty", fillcolor: `${colour}2a` },
        line(x, median, name, colour, { dash: DASHES[index % DASHES.length] }),
      ];
    });
  return Object.entries(titles).map(([column, title]) => ({
    title: titled(title),
    traces: traces(column),
    keyless: true,
  }));
}

/** @param {Run[]} runs @param {"generation" | "evaluations"} across @returns {Plot[]} */
export function plotsOfSeveral(runs, across) {
  const overlay = (title, name, style) => ({
    title,
    whole: name === "stage",
    keyless: true,
    traces: runs.flatMap(({ name: run, columns }, index) => {
      const look = { dash: DASHES[index % DASHES.length], ...style };
      return columns[name]
        ? [line(columns[across], columns[name], run, COLOURS[index % COLOURS.length], look)]
        : [];
    }),
  });
  return [
    overlay("Champion’s rating, within its own run", "rating", { shape: "hv" }),
    overlay("Champion’s validation fitness", "champion", { shape: "hv" }),
    overlay("Best fitness", "best"),
    overlay("Mean fitness", "mean"),
    overlay("Diversity", "diversity"),
    overlay("Links in a network", "links"),
    overlay("Curriculum stage", "stage", { shape: "hv" }),
  ].filter(({ traces }) => traces.length);
}
