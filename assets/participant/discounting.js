// Money today or more money later. x is the delay in days, y the ratio of the two, and 1 takes the money today.

import { element } from "./screens.js";

export const instructions = `You will choose between two amounts of money: one today, and one after a wait.

There are no right answers. Choose as if the money were real, and certain to be paid.

Press ← or →, or tap the one that you prefer.`;

export function stimulus({ x, y }, { amount, currency, x_is_level }) {
  const [today, later] = [amount * y, amount].map((sum) => Math.round(sum * 100) / 100);
  const days = x_is_level ? x : Math.round(x);
  const offer = (name, sum, when, response) => {
    const digits = { minimumFractionDigits: Number.isInteger(sum) ? 0 : 2 };
    const content = [element("strong", {}, currency + sum.toLocaleString("en", digits)), element("span", {}, when)];
    return { name, content, response };
  };
  const offers = [offer("today", today, "today", 1), offer("later", later, wait(days), 0)];
  const side = Math.random() < 0.5 ? "left" : "right";
  if (side === "right") offers.reverse();
  return {
    nodes: [element("h1", {}, "Which would you rather have?")],
    choices: offers.map((choice, i) => ({ ...choice, key: ["ArrowLeft", "ArrowRight"][i] })),
    shown: { x: days, y: Number((today / later).toPrecision(12)), amount_today: today, amount_later: later, today_side: side },
  };
}

function wait(days) {
  if (!days) return "today";
  const [count, unit] = days % 365 ? [days, "day"] : [days / 365, "year"];
  return `in ${count} ${unit}${count === 1 ? "" : "s"}`;
}
