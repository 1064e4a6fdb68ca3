// One trial: a pause, the stimulus, and a timed choice by key or touch.

import { element, pause, stage } from "./screens.js";

const LEAD_IN_MS = 400;
const CONFIRM_MS = 120;
const FEEDBACK_MS = 700;
const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

const frame = () => new Promise(requestAnimationFrame);
const tenths = (ms) => Math.round(ms * 10) / 10;

// A stimulus is {nodes, choices: [{name, key, content, response}], shown, duration?}. Without a duration it stays
// until the answer. Resolves to what should be recorded, or to null if the tab was hidden before the answer.
export async function present(stimulus, className) {
  if (document.hidden) return null;
  const buttons = stimulus.choices.map(({ name, key, content }) => {
    const button = element("button", {}, ...content, element("kbd", { ariaHidden: "true" }, KEY_SIGNS[key] ?? key));
    if (!button.textContent.slice(0, -1)) button.ariaLabel = name;
    return button;
  });
  const row = element("div", { className: "choices" }, ...buttons);
  stage.className = "waiting";
  stage.replaceChildren(element("div", { className: `trial ${className}` }, ...stimulus.nodes, row));

  const over = new AbortController();
  const { signal } = over;
  const hidden = new Promise((resolve) => document.addEventListener("visibilitychange", () => resolve(null), { signal }));
  try {
    return await Promise.race([hidden, play(stimulus, buttons, signal)]);
  } finally {
    over.abort();
  }
}

// A moment in which the choice is seen to have counted.
export async function acknowledge(verdict) {
  if (verdict) stage.append(element("p", { className: "feedback", role: "status" }, verdict));
  await pause(verdict ? FEEDBACK_MS : CONFIRM_MS);
}

async function play({ nodes, choices, shown, duration }, buttons, signal) {
  await pause(LEAD_IN_MS);
  const onset = await frame();
  if (signal.aborted) return null;
  stage.className = "showing";
  const [{ index, time, input }, offset] = await Promise.all([
    choose(choices, buttons, onset, signal),
    duration && removeAfter(nodes, onset, duration),
  ]);
  const { name, response } = choices[index];
  const timing = { reaction_time_ms: tenths(time - onset), duration_ms: tenths((offset || time) - onset) };
  return { ...shown, response, choice: name, input, ...timing };
}

// Ends on the frame nearest to the duration, and says when that was.
async function removeAfter(nodes, onset, duration) {
  let [now, interval] = [onset, 0];
  while (now + interval / 2 < onset + duration) {
    const next = await frame();
    [now, interval] = [next, next - now];
  }
  for (const node of nodes) node.remove();
  return now;
}

function choose(choices, buttons, onset, signal) {
  return new Promise((resolve) => {
    let open = true;
    const take = (index, event, input) => {
      if (!open || index < 0 || event.timeStamp < onset) return;
      event.preventDefault();
      open = false;
      buttons[index].classList.add("chosen");
      resolve({ index, time: event.timeStamp, input });
    };
    const onKey = (event) => {
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      // The number row of a French keyboard types no digits, so its position counts too.
      take(choices.findIndex(({ key }) => key === event.key || `Digit${key}` === event.code), event, "keyboard");
    };
    addEventListener("keydown", onKey, { signal });
    buttons.forEach((button, index) => {
      // A press is timed as it lands. Only a keyboard or a screen reader clicks with no press before it.
      button.onpointerdown = (event) => event.button === 0 && take(index, event, event.pointerType);
      button.onclick = (event) => event.detail === 0 && take(index, event, "keyboard");
    });
  });
}
