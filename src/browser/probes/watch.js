// Runs before the page's own scripts, and counts everything that a person could notice.

/** @type {{effects: number, requests: number, isHeld: boolean}} */
const state = { effects: 0, requests: 0, isHeld: false };
/** @type {WeakMap<EventTarget, Set<string>>} */
const listened = new WeakMap();
const { setTimeout: later, fetch: plainFetch } = window;
const { addEventListener: listen } = EventTarget.prototype;
const notice = () => void state.effects++;
/** @param {number} time */
const pause = (time) => new Promise((resume) => later.call(window, resume, time));

/**
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => void} observe
 */
function after(owner, name, observe) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args);
      observe(self, args, result);
      return result;
    },
  });
}

/**
 * @param {EventTarget} target
 * @param {string[]} types
 */
const listens = (target, types) => types.some((type) => listened.get(target)?.has(type) || target[`on${type}`]);

after(EventTarget.prototype, "addEventListener", (self, [type]) => {
  const target = self ?? window;
  listened.set(target, (listened.get(target) ?? new Set()).add(type));
});

/** Stands in for a window that the page opens, and takes whatever is done to it. */
const inert = new Proxy(() => {}, {
  get: (_, name) => (name === "then" ? undefined : name === Symbol.toPrimitive ? () => "" : inert),
  set: () => true,
  apply: () => inert,
});

// Each of these would stop the page, or open something outside it.
for (const [name, answer] of Object.entries({ alert: undefined, confirm: true, prompt: "Test", print: undefined, open: inert })) {
  window[name] = () => (notice(), answer);
}
listen.call(window, "beforeunload", (event) => event.stopImmediatePropagation(), true);

for (const [owner, names] of [
  [Storage.prototype, ["setItem", "removeItem", "clear"]],
  [CanvasRenderingContext2D.prototype, ["fill", "stroke", "fillRect", "clearRect", "drawImage", "putImageData"]],
  [WebGLRenderingContext.prototype, ["clear", "drawArrays", "drawElements"]],
  [WebGL2RenderingContext.prototype, ["clear", "drawArrays", "drawElements"]],
  [HTMLMediaElement.prototype, ["play", "pause"]],
  [AudioScheduledSourceNode.prototype, ["start", "stop"]],
  [HTMLElement.prototype, ["focus", "click"]],
  [Element.prototype, ["scrollIntoView", "scrollTo", "scrollBy", "animate", "requestFullscreen", "attachShadow"]],
  [History.prototype, ["back", "forward", "go"]],
  [Document.prototype, ["execCommand"]],
  [window.Clipboard?.prototype, ["write", "writeText"]],
  [window.SpeechSynthesis?.prototype, ["speak", "cancel"]],
  [window.Geolocation?.prototype, ["getCurrentPosition", "watchPosition"]],
  [window.MediaDevices?.prototype, ["getUserMedia"]],
  [WebSocket.prototype, ["send"]],
  [window, ["scrollTo", "scrollBy", "scroll", "postMessage"]],
]) {
  for (const name of names) after(owner, name, notice);
}
for (const type of ["scroll", "change", "reset", "invalid", "toggle", "error", "unhandledrejection"]) {
  listen.call(window, type, notice, true);
}

const endRequest = () => void state.requests--;
after(window, "fetch", () => notice());
const countedFetch = window.fetch;
window.fetch = (...args) => (state.requests++, countedFetch(...args).finally(endRequest));
after(XMLHttpRequest.prototype, "send", (request) => {
  notice();
  state.requests++;
  listen.call(request, "loadend", endRequest);
});
new MutationObserver(notice).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

// While controls are pressed the page stays; where it would have gone is asked for instead.
listen.call(navigation, "navigate", (event) => {
  notice();
  if (!state.isHeld || event.destination.sameDocument || !event.cancelable) return;
  event.preventDefault();
  if (new URL(event.destination.url).origin === location.origin && !event.formData) {
    window.fetch(event.destination.url).catch(() => {});
  }
});

/** Waits for the load, for requests and for the page to stop changing, each within reason. */
probe.quiet = async () => {
  const started = performance.now();
  for (let before = -1; ; ) {
    const waited = performance.now() - started;
    const isBusy = document.readyState !== "complete" || state.requests > 0;
    if (isBusy ? waited > 3000 : before === state.effects || waited > 400) return true;
    before = state.effects;
    await pause(50);
  }
};

probe.optionalScripts = () => [...document.scripts].filter((script) => script.async).map((script) => script.src);

probe.holdStill = async () => {
  await document.fonts.ready;
  for (const image of document.images) image.loading = "eager";
  await Promise.race([Promise.allSettled([...document.images].map((image) => image.decode())), pause(3000)]);
  for (const animation of document.getAnimations()) {
    animation.effect.getComputedTiming().endTime === Infinity ? animation.cancel() : animation.finish();
  }
  document.documentElement.style.caretColor = "transparent";
};

Object.defineProperty(window, "__quorate", { value: probe });
