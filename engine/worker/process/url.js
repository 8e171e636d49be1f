// URL and URLSearchParams, for a script's own use: the engine parses every URL again before it
// decides anything. They follow the WHATWG standard, but only for URLs that have a host, and a host
// is put in lower case without being folded any further.
(function () {
  "use strict";

  const pairsOf = (source) =>
    Array.from(source[Symbol.iterator] ? source : Object.entries(source), ([key, value]) => [`${key}`, `${value}`]);

  // What each part encodes, beyond all that is not printable ASCII.
  const IN_FRAGMENT = /[^!-~]|["<>`]/gu;
  const IN_QUERY = /[^!-~]|["#<>']/gu;
  const IN_PATH = /[^!-~]|["#<>?^`{}]/gu;
  const IN_LOGIN = /[^!-~]|["#<>?^`{}/:;=@[\\\]|]/gu;
  const IN_FORM = /[^\w*.-]/gu;

  const percent = (character) =>
    character < "\x80"
      ? `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`
      : encodeURIComponent(character.toWellFormed());
  const encode = (text, set) => text.replace(set, percent);
  const encodeForm = (text) => encode(text, IN_FORM).replaceAll("%20", "+");

  // A leading byte of UTF-8 with as many others as it may take, or any byte alone.
  const ESCAPED_CHARACTER =
    /%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](?:%[89ab][\da-f]){1,2}|%f[0-4](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}/gi;

  function decodeCharacter(escapes) {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return "\ufffd";
    }
  }

  const decodeForm = (text) => text.replaceAll("+", " ").replace(ESCAPED_CHARACTER, decodeCharacter);
  const parseForm = (text) =>
    text.split("&").filter(Boolean).map((pair) => /^([^=]*)=?(.*)$/s.exec(pair).slice(1).map(decodeForm));

  let spellingOf, respell;

  class URLSearchParams {
    #pairs;
    #spelling = null; // of a URL's query, which keeps it until the pairs change
    static {
      spellingOf = (params) => params.#spelling ?? (params.size ? `?${params}` : "");
      respell = (params, search) => {
        params.#pairs = parseForm(search.slice(1));
        params.#spelling = search;
      };
    }
    constructor(source) {
      source ??= "";
      this.#pairs = typeof source === "object" ? pairsOf(source) : parseForm(`${source}`.replace(/^\?/, ""));
    }
    #change() {
      this.#spelling = null;
      return this.#pairs;
    }
    #named = (name, value) => (pair) => pair[0] === `${name}` && (value === undefined || pair[1] === `${value}`);
    get size() { return this.#pairs.length; }
    getAll(name) { return this.#pairs.filter(this.#named(name)).map(([, value]) => value); }
    get(name) { return this.getAll(name)[0] ?? null; }
    has(name, value) { return this.#pairs.some(this.#named(name, value)); }
    append(name, value) { this.#change().push([`${name}`, `${value}`]); }
    delete(name, value) { this.#pairs = this.#change().filter((pair) => !this.#named(name, value)(pair)); }
    set(name, value) {
      const first = this.#pairs.findIndex(this.#named(name));
      this.delete(name);
      this.#pairs.splice(first < 0 ? this.size : first, 0, [`${name}`, `${value}`]);
    }
    sort() { this.#change().sort(([left], [right]) => (left > right) - (left < right)); }
    forEach(visit) { this.#pairs.forEach(([key, value]) => visit(value, key, this)); }
    keys() { return this.#pairs.map(([key]) => key).values(); }
    values() { return this.#pairs.map(([, value]) => value).values(); }
    entries() { return this.#pairs.map((pair) => [...pair]).values(); }
    [Symbol.iterator]() { return this.entries(); }
    toString() { return this.#pairs.map((pair) => pair.map(encodeForm).join("=")).join("&"); }
  }

  const SCHEME = /^[a-z][a-z\d+.-]*:/i;
  const HOST = /^(\[[\da-f:.]+\]|[^\0- #%/:<>?@[\\\]^|\x7f]+)(?::(\d*))?$/i;
  const DEFAULT_PORTS = { "ftp:": "21", "http:": "80", "https:": "443", "ws:": "80", "wss:": "443" };
  const LAST_PORT = 65535;

  const withoutBreaks = (text) => `${text}`.replace(/[\t\n\r]/g, "");
  const marked = (mark, text) => text && (text.startsWith(mark) ? text : mark + text);

  function removeDots(path) {
    const kept = [];
    const segments = path.split("/").slice(1);
    for (const [index, segment] of segments.entries()) {
      const dots = /^(\.|%2e)(\.|%2e)?$/i.exec(segment);
      if (dots?.[2]) kept.pop();
      if (!dots || index === segments.length - 1) kept.push(dots ? "" : segment);
    }
    return kept.map((segment) => `/${segment}`).join("");
  }

  class URL {
    #protocol; #username; #password; #hostname; #port; #pathname; #hash;
    #params = new URLSearchParams();

    constructor(reference, base) { this.#parse(reference, base === undefined ? null : new URL(base)); }
    static parse(reference, base) {
      try {
        return new URL(reference, base);
      } catch {
        return null;
      }
    }
    static canParse(reference, base) { return URL.parse(reference, base) !== null; }

    #parse(reference, base) {
      const text = withoutBreaks(reference).replace(/^[\0- ]+|(?<![\0- ])[\0- ]+$/g, "");
      const scheme = SCHEME.exec(text)?.[0].toLowerCase() ?? "";
      const protocol = scheme || base?.protocol;
      const special = protocol in DEFAULT_PORTS;
      const [, front, search, hash] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(text.slice(scheme.length));
      const rest = special ? front.replaceAll("\\", "/") : front;
      const relative = protocol === base?.protocol && (special || !scheme) && !rest.startsWith("//");
      const whole = relative ? `//${base.#authority}${base.#resolve(rest)}` : rest;
      const [, login = "", host = "", path] =
        (special ? /^\/*(?:([^/]*)@)?([^/]*)(.*)$/s : /^\/\/(?:([^/]*)@)?([^/]*)(.*)$/s).exec(whole) ?? [];
      const [, hostname, port = ""] = HOST.exec(host) ?? [];
      if (!protocol || !hostname || port > LAST_PORT) throw new TypeError("Invalid URL");
      this.#protocol = protocol;
      const [, username, password] = /^([^:]*):?(.*)$/s.exec(login);
      Object.assign(this, { username, password, hostname, port, pathname: path, hash: hash ?? "" });
      this.search = search ?? (relative && !rest ? spellingOf(base.#params) : "");
    }
    #resolve(path) {
      if (!path || path.startsWith("/")) return path || this.#pathname;
      return (this.#pathname.slice(0, this.#pathname.lastIndexOf("/") + 1) || "/") + path;
    }
    get #special() { return this.#protocol in DEFAULT_PORTS; }
    get #authority() {
      const login = this.#username + (this.#password && `:${this.#password}`);
      return (login && `${login}@`) + this.host;
    }

    // As in the standard, a setter ignores a value that cannot stand in its place.
    get protocol() { return this.#protocol; }
    set protocol(text) {
      const scheme = SCHEME.exec(`${text}:`)?.[0].toLowerCase();
      if (scheme && scheme in DEFAULT_PORTS === this.#special) this.#protocol = scheme;
      this.port = this.#port;
    }
    get username() { return this.#username; }
    set username(text) { this.#username = encode(`${text}`, IN_LOGIN); }
    get password() { return this.#password; }
    set password(text) { this.#password = encode(`${text}`, IN_LOGIN); }
    get hostname() { return this.#hostname; }
    set hostname(text) {
      const [, name, port] = HOST.exec(`${text}`.split(/[/?#\\]/)[0]) ?? [];
      if (name && port === undefined) this.#hostname = this.#special ? name.toLowerCase() : name;
    }
    get port() { return this.#port; }
    set port(text) {
      const port = text === "" ? "" : Number(/^\d+/.exec(text)?.[0]);
      if (port <= LAST_PORT) this.#port = `${port}` === DEFAULT_PORTS[this.#protocol] ? "" : `${port}`;
    }
    get host() { return this.#hostname + (this.#port && `:${this.#port}`); }
    set host(text) {
      const [, hostname, port] = HOST.exec(`${text}`.split(/[/?#\\]/)[0]) ?? [];
      if (hostname) Object.assign(this, { hostname, port: port || this.#port });
    }
    get pathname() { return this.#pathname; }
    set pathname(text) {
      const path = this.#special ? withoutBreaks(text).replaceAll("\\", "/") || "/" : withoutBreaks(text);
      this.#pathname = removeDots(marked("/", encode(path, IN_PATH)));
    }
    get searchParams() { return this.#params; }
    get search() { return spellingOf(this.#params).replace(/^\?$/, ""); }
    set search(text) { respell(this.#params, marked("?", encode(withoutBreaks(text), IN_QUERY))); }
    get hash() { return this.#hash.replace(/^#$/, ""); }
    set hash(text) { this.#hash = marked("#", encode(withoutBreaks(text), IN_FRAGMENT)); }
    get origin() { return this.#special ? `${this.#protocol}//${this.host}` : "null"; }
    get href() { return `${this.#protocol}//${this.#authority}${this.#pathname}${spellingOf(this.#params)}${this.#hash}`; }
    set href(text) { this.#parse(text, null); }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  return { URL, URLSearchParams, pairsOf };
})();
