// The small part of the web's API that scripts get. JavaScriptCore brings none of it.
(function () {
  "use strict";

  const pairsOf = (source) =>
    Array.from(source[Symbol.iterator] ? source : Object.entries(source), ([key, value]) => [`${key}`, `${value}`]);

  class Headers {
    #values = new Map();
    constructor(source) {
      for (const [name, value] of pairsOf(source ?? {})) this.append(name, value);
    }
    get(name) { return this.#values.get(name.toLowerCase()) ?? null; }
    has(name) { return this.#values.has(name.toLowerCase()); }
    set(name, value) { this.#values.set(name.toLowerCase(), `${value}`); }
    append(name, value) { this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value); }
    delete(name) { this.#values.delete(name.toLowerCase()); }
    forEach(visit) { this.#values.forEach(visit); }
    entries() { return this.#values.entries(); }
    [Symbol.iterator]() { return this.entries(); }
  }

  class Response {
    #body;
    constructor(body, { status = 200, headers, url = "" } = {}) {
      this.#body = `${body ?? ""}`;
      Object.assign(this, { status, ok: status >= 200 && status < 300, headers: new Headers(headers), url });
    }
    async text() { return this.#body; }
    async json() { return JSON.parse(this.#body); }
  }

  function decodeForm(text) {
    const spaced = text.replaceAll("+", " ");
    try {
      return decodeURIComponent(spaced);
    } catch {
      return spaced;
    }
  }

  const percent = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  const encodeForm = (text) => encodeURIComponent(text).replace(/[!'()~]/g, percent).replaceAll("%20", "+");

  class URLSearchParams {
    #pairs;
    constructor(source = "") {
      this.#pairs = typeof source !== "string"
        ? pairsOf(source)
        : source.replace(/^\?/, "").split("&").filter(Boolean)
            .map((pair) => /^([^=]*)=?(.*)$/s.exec(pair).slice(1).map(decodeForm));
    }
    getAll(name) { return this.#pairs.filter(([key]) => key === name).map(([, value]) => value); }
    get(name) { return this.getAll(name)[0] ?? null; }
    has(name) { return this.get(name) !== null; }
    append(name, value) { this.#pairs.push([`${name}`, `${value}`]); }
    delete(name) { this.#pairs = this.#pairs.filter(([key]) => key !== name); }
    set(name, value) {
      const first = this.#pairs.findIndex(([key]) => key === name);
      this.delete(name);
      this.#pairs.splice(first < 0 ? this.#pairs.length : first, 0, [`${name}`, `${value}`]);
    }
    forEach(visit) { this.#pairs.forEach(([key, value]) => visit(value, key)); }
    entries() { return this.#pairs.values(); }
    [Symbol.iterator]() { return this.entries(); }
    toString() { return this.#pairs.map((pair) => pair.map(encodeForm).join("=")).join("&"); }
  }

  const ABSOLUTE = /^([a-z][a-z0-9+.-]*:)\/\/(?:([^/?#:]*)(?::([^/?#]*))?@)?(\[[^\]]*\]|[^/?#:\s]+)(?::(\d*))?(\/[^?#]*)?(\?[^#]*)?(#.*)?$/is;
  const DEFAULT_PORTS = { "http:": "80", "https:": "443", "ws:": "80", "wss:": "443" };
  const encodeLoose = (text) => text.replace(/[^!#-;=?-~]+/g, encodeURIComponent);

  function joinReference(reference, base) {
    if (/^[a-z][a-z0-9+.-]*:/i.test(reference)) return reference;
    if (reference.startsWith("//")) return base.protocol + reference;
    if (reference.startsWith("/")) return base.origin + reference;
    if (reference.startsWith("?")) return base.origin + base.pathname + reference;
    if (/^(#|$)/.test(reference)) return base.origin + base.pathname + base.search + reference;
    return base.origin + base.pathname.replace(/[^/]*$/, "") + reference;
  }

  function removeDots(path) {
    const kept = [];
    for (const segment of path.replace(/\/\.\.?$/, "$&/").split("/").slice(1)) {
      if (segment === "..") kept.pop();
      else if (segment !== ".") kept.push(segment);
    }
    return `/${kept.join("/")}`;
  }

  // For a script's own use. The engine parses every URL again before it decides anything.
  class URL {
    #query;
    constructor(reference, base) {
      const text = `${reference}`.trim();
      const parts = ABSOLUTE.exec(base === undefined ? text : joinReference(text, new URL(base)));
      if (!parts) throw new TypeError("Invalid URL");
      const [, protocol, username = "", password = "", hostname, port = "", path = "/", search = "", hash = ""] = parts;
      Object.assign(this, { protocol: protocol.toLowerCase(), username, password, hostname: hostname.toLowerCase() });
      this.port = port === DEFAULT_PORTS[this.protocol] ? "" : port;
      Object.assign(this, { pathname: encodeLoose(removeDots(path)), search, hash });
    }
    // The query keeps its spelling until searchParams changes it.
    get search() {
      const current = `${this.searchParams}`;
      const query = current === `${new URLSearchParams(this.#query)}` ? this.#query : current;
      return query && `?${query}`;
    }
    set search(text) {
      this.#query = encodeLoose(`${text}`.replace(/^\?/, ""));
      this.searchParams = new URLSearchParams(this.#query);
    }
    get host() { return this.hostname + (this.port && `:${this.port}`); }
    get origin() { return `${this.protocol}//${this.host}`; }
    get href() {
      const user = this.username + (this.password && `:${this.password}`);
      return `${this.protocol}//${user && `${user}@`}${this.host}${this.pathname}${this.search}${this.hash}`;
    }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  function btoa(text) {
    if (/[^\0-\xff]/.test(text)) throw new TypeError("btoa takes only characters up to U+00FF");
    return Uint8Array.from(`${text}`, (character) => character.charCodeAt(0)).toBase64();
  }

  const atob = (text) => Array.from(Uint8Array.fromBase64(`${text}`), (byte) => String.fromCharCode(byte)).join("");

  function describeRequest(url, { method = "GET", headers, body = null }) {
    const all = new Headers(headers);
    if (body instanceof URLSearchParams && !all.has("content-type"))
      all.set("content-type", "application/x-www-form-urlencoded");
    return { url, method: `${method}`.toUpperCase(), headers: Object.fromEntries(all), body: body === null ? null : `${body}` };
  }

  return { Headers, Response, URL, URLSearchParams, atob, btoa, describeRequest };
})();
