// The small part of the web's API that scripts get. JavaScriptCore brings none of it.
// It is called with what url.js gives.
(function (urls) {
  "use strict";
  const { URL, URLSearchParams, pairsOf } = urls;

  class Headers {
    #values = new Map();
    constructor(source) {
      for (const [name, value] of pairsOf(source ?? {})) this.append(name, value);
    }
    get(name) { return this.#values.get(name.toLowerCase()) ?? null; }
    has(name) { return this.#values.has(name.toLowerCase()); }
    set(name, value) { this.#values.set(name.toLowerCase(), `${value}`.trim()); }
    append(name, value) { this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value); }
    delete(name) { this.#values.delete(name.toLowerCase()); }
    #sorted() { return new Map([...this.#values].sort(([left], [right]) => (left < right ? -1 : 1))); }
    forEach(visit) { this.#sorted().forEach((value, name) => visit(value, name, this)); }
    keys() { return this.#sorted().keys(); }
    values() { return this.#sorted().values(); }
    entries() { return this.#sorted().entries(); }
    [Symbol.iterator]() { return this.entries(); }
  }

  class Response {
    #body;
    constructor(body, { status = 200, statusText = "", headers, url = "" } = {}) {
      this.#body = `${body ?? ""}`;
      Object.assign(this, { status, statusText, ok: status >= 200 && status < 300, headers: new Headers(headers), url });
    }
    async text() { return this.#body; }
    async json() { return JSON.parse(this.#body); }
  }

  function btoa(text) {
    if (/[^\0-\xff]/.test(text)) throw new TypeError("btoa takes only characters up to U+00FF");
    return Uint8Array.from(`${text}`, (character) => character.charCodeAt(0)).toBase64();
  }

  const atob = (text) => Array.from(Uint8Array.fromBase64(`${text}`), (byte) => String.fromCharCode(byte)).join("");

  function describeRequest(url, { method = "GET", headers, body = null }) {
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body))
      throw new TypeError("fetch takes a body of text here, not bytes");
    const all = new Headers(headers);
    if (body instanceof URLSearchParams && !all.has("content-type"))
      all.set("content-type", "application/x-www-form-urlencoded");
    return { url, method: `${method}`.toUpperCase(), headers: Object.fromEntries(all), body: body === null ? null : `${body}` };
  }

  return { Headers, Response, URL, URLSearchParams, atob, btoa, describeRequest };
});
