// A client for fastdash's HTTP API. The server must allow this page's origin: fastdash serve --allow-origin ORIGIN

class Fastdash {
  constructor({ url = "http://127.0.0.1:5006", token, id, patience = 60 } = {}) {
    Object.assign(this, { url, token, id, patience });
  }

  // `design` is a preset's name, an object, or the address of a design file.
  async start(design, fields = {}) {
    const source = /\.toml$/.test(design) ? { toml: await (await fetch(design)).text() } : { design };
    this.id = (await this.#send("", { ...source, ...fields }, 0)).id;
  }

  ask(fields = {}) {
    return this.call("ask", fields);
  }

  // Resolves once the trial is on disk. Fields other than x and y become columns.
  tell(trial, response, fields = {}) {
    return this.call("tell", { ...fields, trial_id: trial.trial_id, response });
  }

  estimate() {
    return this.call("");
  }

  // Any call of the API. It is repeated for `patience` seconds, which outlasts a restart of the server.
  call(name, fields) {
    return this.#send(`/${encodeURIComponent(this.id)}/${name}`, fields, Date.now() + 1000 * this.patience);
  }

  async #send(path, fields, deadline) {
    const headers = { "Content-Type": "application/json", ...(this.token && { Authorization: `Bearer ${this.token}` }) };
    const request = { method: fields ? "POST" : "GET", headers, body: JSON.stringify(fields) };
    for (;;) {
      const reply = await fetch(`${this.url}/api/sessions${path}`, request).catch(() => null);
      const content = await reply?.json().catch(() => null);
      if (reply?.ok && content) return content;
      const refused = content && reply.status < 500 && reply.status !== 429;
      if (refused || Date.now() > deadline) {
        throw new Error(content?.error ?? `No answer. Start: fastdash serve --allow-origin ${location.origin}`);
      }
      await new Promise((resume) => setTimeout(resume, 500));
    }
  }
}
