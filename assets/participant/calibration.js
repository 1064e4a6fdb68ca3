// Pixels per degree, from a bank card and the viewing distance, and gamma. Pixels here are the screen's, not CSS's.

import { element, exactCanvas, hideProgress, show } from "./screens.js";
import { BASE } from "./server.js";

const CARD_CM = 8.56;
const USUAL = { card: (CARD_CM * 96) / 2.54, distance: 57, gamma: 2.2 }; // the card in CSS pixels
const REMEMBERED = "fastdash:calibration"; // offered to the next participant at this screen
const IN_USE = `fastdash:screen:${BASE}`;

// A new monitor or zoom changes this, and then the calibration no longer holds. Turning a tablet does not.
const display = () => `${Math.max(screen.width, screen.height)}x${Math.min(screen.width, screen.height)}@${devicePixelRatio}`;

const fits = (calibration) => calibration?.display === display();

function perDegree({ card, distance }) {
  return Number((((card * devicePixelRatio) / CARD_CM) * 2 * distance * Math.tan(Math.PI / 360)).toFixed(3));
}

// This run's, measured anew on another screen. `frequencies` holds the design's lowest and highest, and the most
// cycles that the server will put on a pixel.
export async function calibration(frequencies) {
  if (!fits(JSON.parse(localStorage.getItem(IN_USE)))) {
    localStorage.setItem(IN_USE, JSON.stringify(await calibrate(frequencies)));
  }
  return JSON.parse(localStorage.getItem(IN_USE));
}

// Forgets this run's calibration, so that a wrong one can be mended.
export const forget = () => localStorage.removeItem(IN_USE);

async function calibrate(frequencies) {
  hideProgress();
  const earlier = JSON.parse(localStorage.getItem(REMEMBERED));
  const values = fits(earlier) ? earlier : { ...USUAL, distance: "" };
  const calibrated = (await matchCard(values)) && (await askDistance(values, frequencies)) && (await matchGrey(values));
  if (calibrated) localStorage.setItem(REMEMBERED, JSON.stringify({ ...values, display: display() }));
  const used = calibrated ? values : USUAL;
  return { display: display(), calibrated, pixels_per_degree: perDegree(used), gamma: used.gamma, distance_cm: used.distance };
}

function matchCard(values) {
  const card = element("div", { className: "card" });
  const draw = () => (card.style.width = `${values.card}px`);
  const range = { type: "range", min: 150, max: 700, step: 1 };
  return step(1, "Hold a bank card against the screen. Move the slider until the blue card is exactly as wide.", [
    element("div", { className: "card-room" }, card),
    field("Card width", values, "card", range, draw),
  ]);
}

function askDistance(values, { lowest, highest, per_pixel }) {
  const advice = element("p", { role: "status" });
  const advise = (input) => {
    const limit = per_pixel * perDegree(values);
    const enough = Math.ceil((values.distance * highest) / limit);
    advice.textContent = limit && limit < highest ? `From there the finest stripes cannot be drawn, and will be left out. To see them all, sit at least ${enough} cm away.` : "";
    input.setCustomValidity(limit && limit <= lowest ? "No stripes can be drawn from there. Sit further away." : "");
  };
  const number = { type: "number", min: 10, max: 1000, step: "any", required: true };
  return step(2, "Measure the distance from your eyes to the screen, and keep to it until the end.", [
    field("Viewing distance (cm)", values, "distance", number, advise),
    advice,
  ]);
}

// Black and white lines give half of white's luminance whatever the gamma, so the grey that matches them reveals it.
function matchGrey(values) {
  const size = 2 * Math.round(100 * devicePixelRatio);
  const canvas = Object.assign(exactCanvas(size, size), { className: "match" });
  const pen = canvas.getContext("2d");
  const draw = () => {
    for (let row = 0; row < size; row++) {
      pen.fillStyle = row % 4 < 2 ? "#000" : "#fff";
      pen.fillRect(0, row, size, 1);
    }
    const level = Math.round(255 * 0.5 ** (1 / values.gamma));
    pen.fillStyle = `rgb(${level} ${level} ${level})`;
    pen.fillRect(size >> 2, size >> 2, size >> 1, size >> 1);
    for (const input of document.querySelectorAll("input:not(:focus)")) input.value = values.gamma;
  };
  const limits = { min: 1, max: 3.5, step: 0.01 };
  return step(3, "Lean back and squint until the lines blur. Move the slider until the square is as bright as they are.", [
    canvas,
    field("Brightness of the square", values, "gamma", { type: "range", ...limits }, draw),
    field("Or the gamma from a photometer", values, "gamma", { type: "number", required: true, ...limits }, draw),
  ]);
}

function field(label, values, name, properties, changed) {
  const input = element("input", { ...properties, value: values[name] });
  input.oninput = () => {
    values[name] = Number(input.value);
    changed(input);
  };
  changed(input);
  return element("label", {}, label, input);
}

// Resolves to false if the reader gives up on calibrating.
function step(number, text, content) {
  return new Promise((resolve) => {
    const next = element("button", { className: "primary" }, "Next");
    const skip = element("button", { type: "button", onclick: () => resolve(false) }, "Skip: run as a demonstration");
    const form = element("form", {}, ...content, element("div", { className: "actions" }, next, skip));
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(true);
    };
    show(`Set up the screen (${number} of 3)`, text, form);
    form.querySelector("input").focus({ preventScroll: true });
  });
}
