/** Small parts that several pages use. */

import { button, fill, h, icon, notice, withCode } from "../shared/dom.js";
import { call, save } from "./api.js";

export const runLink = (name) => h("a.name", { href: `#/run/${encodeURIComponent(name)}` }, name);

/** Build the present page afresh. */
export const reopenPage = () => dispatchEvent(new Event("hashchange"));

export function heading(title, words, ...actions) {
  document.title = `${title} · Evodrome`;
  return h(
    "header.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p.hint", {}, words)),
    h("div.row", {}, actions),
  );
}

/**
 * A label over a control, with help and room for an error beneath.
 * @param {string} label @param {any} control @param {import("../shared/dom.js").Child} [help]
 */
export function field(label, control, help = "") {
  const id = `field-${crypto.randomUUID()}`;
  const input = control.matches("input, select, textarea")
    ? control
    : control.querySelector("select, input");
  Object.assign(input, { id }).setAttribute("aria-describedby", `${id}-error ${id}-help`);
  const error = h("p.problem", { id: `${id}-error`, "aria-live": "polite" });
  const element = h(
    "div.field",
    {},
    h("label", { for: id }, label),
    control,
    error,
    h("p.hint", { id: `${id}-help` }, help),
  );
  const showError = (problem) => {
    input.ariaInvalid = Boolean(problem);
    fill(
      error,
      problem && [
        icon("warning"),
        h("span", {}, withCode(problem[0].toUpperCase() + problem.slice(1))),
      ],
    );
  };
  return { element, input, showError };
}

/**
 * @param {string[][]} choices each one's value and text
 * @param {string} [value]
 * @param {(event: any) => void} [onchange]
 */
export function select(choices, value, onchange) {
  const options = choices.map(([each, text]) =>
    h("option", { value: each, selected: each === value }, text),
  );
  return h("select", { onchange }, options);
}

/** Buttons of which one is pressed. @param {any[][]} choices value, icon and text */
export function segments(label, choices, value, choose) {
  const buttons = choices.map(([option, sign, text]) =>
    Object.assign(
      button(sign, text, () => choose(option)),
      { ariaPressed: option === value },
    ),
  );
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

/** A button that opens a list of buttons. @param {any[][]} items text and action */
export function menu(sign, label, items) {
  const close = () => (element.open = false);
  const entries = items.map(([text, act]) =>
    button(null, text, () => {
      close();
      act();
    }),
  );
  const element = h(
    "details.menu",
    {},
    h("summary.button", {}, icon(sign), label),
    h("div.card", {}, entries),
  );
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());
  element.addEventListener(
    "focusout",
    (event) => event.relatedTarget && !element.contains(event.relatedTarget) && close(),
  );
  return element;
}

/** @param {(files: File[]) => void} take */
export function uploadButton(label, multiple, take) {
  const input = h("input", { type: "file", multiple, hidden: true });
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  });
  return h(
    "span.upload",
    {},
    button("upload", label, () => input.click()),
    input,
  );
}

/** A place that says what is being done, and why it failed if it does. */
export class Messages {
  element = h("div.stack");

  async attempt(task, doing = "") {
    fill(this.element, doing && h("p.toast", { role: "status" }, doing));
    try {
      await task();
      fill(this.element);
    } catch (error) {
      fill(this.element, notice(error));
    }
  }

  download(name, request, content) {
    return this.attempt(async () => save(name, await call(request, content)), `Making ${name}…`);
  }
}

/** A browser may refuse to store a value, which costs only that. @param {Storage} storage */
const keptIn = (storage) => ({
  get: (key) => JSON.parse(storage.getItem(`evodrome.${key}`)),
  set(key, value) {
    try {
      storage.setItem(`evodrome.${key}`, JSON.stringify(value));
    } catch {
      storage.removeItem(`evodrome.${key}`);
    }
  },
});

/** What survives a reload. */
export const memory = keptIn(localStorage);
/** The same, until the tab is closed. */
export const tabMemory = keptIn(sessionStorage);
