// What is shown between trials. Text only ever enters the page as text.

export const stage = document.getElementById("stage");

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A canvas with one of its pixels on each of the screen's, whatever the zoom.
export function exactCanvas(width, height) {
  const canvas = element("canvas", { width, height });
  canvas.style.width = `${width / devicePixelRatio}px`;
  canvas.style.height = `${height / devicePixelRatio}px`;
  return canvas;
}

export function show(title, ...content) {
  const nodes = content.map((part) => (typeof part === "string" ? element("p", {}, part) : part));
  stage.className = "";
  stage.replaceChildren(element("section", {}, element("h1", {}, title), ...nodes));
}

// Resolves when the reader goes on. The button has the focus, so Space and Enter press it.
export function confirm(title, text, label = "Continue") {
  return new Promise((resolve) => {
    const button = element("button", { className: "primary", onclick: resolve }, label);
    show(title, text, element("div", { className: "actions" }, button));
    button.focus({ preventScroll: true });
  });
}

export function notify(text) {
  Object.assign(document.getElementById("notice"), { textContent: text, hidden: !text });
}

export function showProgress({ practice, done, total, demonstration }) {
  document.getElementById("footer").hidden = false;
  Object.assign(document.getElementById("bar"), { hidden: !total, max: total || 1, value: done });
  const count = `${practice ? "Practice" : "Trial"} ${done + 1}${total ? ` of ${total}` : ""}`;
  document.getElementById("count").textContent = count + (demonstration ? " · demonstration" : "");
}

export function hideProgress() {
  document.getElementById("footer").hidden = true;
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
