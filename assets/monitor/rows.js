// Monitor's table. Users' words only ever go in as text.

const HEAD = `<thead><tr><th>Session<th>Status<th>Progress
  <th title="The parameters' typical SD over trials, on a log scale, relative to the first summary">Precision
  <th aria-label="Actions"></thead>`;
const ROW = `<tr>
  <td><a class="name one-line" title="Watch it in Live"></a><small class="about one-line"></small>
  <td><span class="status"></span><small class="ago"></small>
  <td><div class="counts"><span class="trials"></span><small class="left one-line"></small></div><progress></progress>
  <td><div class="precision"><svg viewBox="0 0 80 28" aria-hidden="true"><polyline /><circle r="2.5" /></svg><small></small></div>
  <td class="actions"><button class="share" title="The participant's link">Link</button>
    <button class="unfollow" title="Stop following the table, and finish the session">Stop following</button>
    <a class="watch" title="Watch it in Live">Open</a>
    <a class="report" download title="One HTML file that works offline">Report</a>
    <a class="csv" download title="Every trial, with the estimates after it">CSV</a>
<tr><td colspan="5" class="alerts">`;

const create = (name, properties) => Object.assign(document.createElement(name), properties);

function ago(time) {
  const seconds = Date.now() / 1000 - time;
  if (seconds < 10) return "just now";
  if (seconds < 60) return `${Math.floor(seconds)} s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ago`;
  return new Date(1000 * time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

function plot(cell, points) {
  cell.hidden = points.length < 2;
  if (cell.hidden) return;
  const logs = points.map(([, share]) => Math.log10(share));
  const top = Math.max(...logs), span = Math.max(top - Math.min(...logs), 0.5);
  const [first] = points[0], [last, share] = points.at(-1);
  const places = points.map(([n], i) => [3 + (74 * (n - first)) / (last - first), 3 + (22 * (top - logs[i])) / span]);
  cell.querySelector("polyline").setAttribute("points", places.join(" "));
  cell.querySelector("circle").setAttribute("transform", `translate(${places.at(-1)})`);
  cell.querySelector("small").textContent = `SD × ${share.toPrecision(2)}`;
  cell.title = `The typical SD is ${share.toPrecision(2)} times what it was at trial ${first}`;
}

function fill(body, row) {
  const part = (name) => body.querySelector(`.${name}`);
  body.dataset.state = row.state;
  for (const name of ["name", "about", "status", "trials", "left"]) {
    if (part(name).textContent !== row[name]) part(name).textContent = row[name];
  }
  for (const name of ["watch", "report", "csv", "share", "unfollow"]) {
    part(name).hidden = !row[name];
    part(name).ariaLabel = `${part(name).textContent}: ${row.name}`;
    if (part(name).tagName === "A") part(name).href = row[name];
  }
  if (row.watch) part("name").href = row.watch;
  part("about").title = `${row.id}.jsonl: ${row.about}`;
  part("ago").title = `Last activity: ${new Date(1000 * row.time).toLocaleString()}`;
  Object.assign(body.querySelector("progress"), { hidden: row.done === null, value: row.done ?? 0, ariaLabel: "Progress" });
  plot(part("precision"), row.precision);
  const notes = row.notes ? [create("div", { textContent: row.notes, className: "notice info" })] : [];
  part("alerts").replaceChildren(...row.alerts.map((textContent) => create("div", { textContent, className: "notice" })), ...notes);
}

export function render({ model }) {
  const table = create("table", { innerHTML: HEAD, ariaLabel: "Sessions" });
  let bodies = new Map();

  function make(id) {
    const body = create("tbody", { innerHTML: ROW });
    for (const button of body.querySelectorAll("button")) button.onclick = () => model.send_msg({ action: button.className, id });
    return body;
  }

  function tick() {
    for (const row of model.rows) bodies.get(row.id).querySelector(".ago").textContent = ago(row.time);
  }

  function update() {
    const earlier = bodies;
    bodies = new Map(model.rows.map(({ id }) => [id, earlier.get(id) ?? make(id)]));
    for (const [id, body] of earlier) if (!bodies.has(id)) body.remove();
    model.rows.forEach((row, i) => {
      const body = bodies.get(row.id), text = JSON.stringify(row);
      if (table.tBodies[i] !== body) table.insertBefore(body, table.tBodies[i] ?? null);
      if (body.shown !== text) fill(body, row);
      body.shown = text;
    });
    table.hidden = !model.rows.length;
    tick();
  }

  update();
  model.on("rows", update);
  const timer = setInterval(tick, 1000);
  model.on("remove", () => clearInterval(timer));
  return table;
}
