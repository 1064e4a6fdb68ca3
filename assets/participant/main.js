// The order of a run. The server holds all of its state, so a reload carries on.

import { calibration, forget } from "./calibration.js";
import * as discounting from "./discounting.js";
import * as grating from "./grating.js";
import * as muller_lyer from "./muller_lyer.js";
import { confirm, hideProgress, show, showProgress } from "./screens.js";
import { call, deliver, keep } from "./server.js";
import { acknowledge, present } from "./trial.js";

const TASKS = { discounting, grating, muller_lyer };
const PAUSED = ["Paused", "The trial was interrupted, so it does not count. Keep this page in view while you answer."];

async function run() {
  await deliver();
  const setup = await call("setup");
  const task = TASKS[setup.task];
  let interlude = (next) => opening(next, setup.instructions ?? task.instructions);
  while (!setup.finished) {
    const screen = task.needsCalibration ? await calibration(setup.frequencies) : undefined;
    task.prepare?.(screen);
    const trial = await call("ask", { screen });
    if (trial.finished) break;
    showProgress(trial);
    const message = interlude?.(trial);
    if (message) {
      await confirm(...message);
      interlude = null;
      continue; // the trial or the screen may have changed while the reader rested
    }
    const answer = await present(task.stimulus(trial, setup, screen), setup.task);
    if (answer) {
      keep("tell", { trial_id: trial.trial_id, ...answer });
      await Promise.all([deliver(), acknowledge(trial.practice && task.verdict?.(answer))]);
      interlude = (next) => between(trial, next, setup.break_every);
    } else {
      keep("skip", { trial_id: trial.trial_id });
      show(...PAUSED);
      await deliver();
      interlude = () => PAUSED;
    }
  }
  hideProgress();
  show("Thank you", "You have finished, and all your answers are saved.");
}

function opening({ practice, done }, instructions) {
  if (done) return ["Welcome back", `${instructions}\n\nYour answers so far are saved.`];
  return ["Instructions", instructions + (practice ? "\n\nA few practice trials come first." : ""), "Start"];
}

function between(last, next, breakEvery) {
  if (last.practice && !next.practice) return ["Practice is over", "From now on your answers count.", "Begin"];
  if (next.practice || !breakEvery || next.done % breakEvery) return null;
  return ["Take a break", `You have done ${next.done} trials. Rest for as long as you like.`];
}

run().catch(async (error) => {
  hideProgress();
  await confirm("The experiment cannot go on", `${error.message[0].toUpperCase()}${error.message.slice(1)}\n\nAny answers that you gave are kept.`, "Try again");
  forget();
  location.reload();
});
