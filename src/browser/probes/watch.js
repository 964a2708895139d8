// Runs before the page's own scripts, and counts everything that a person could notice.

/** A frame reports to the page around it, if that is of its own origin. */
function outerState() {
  try {
    return window.top.__quorate?.state;
  } catch {
    return undefined;
  }
}

/**
 * While `isHeld`, the page is kept from leaving, and `wasHeld` says that it tried.
 * `outputs` counts the effects that go beyond the document, such as a request or a sound, and `sends` those that may carry data.
 * `motions` counts the effects that came by themselves, `questions` the alerts and prompts, and `press` numbers the press that is watched.
 * @type {{effects: number, outputs: number, sends: number, motions: number, questions: number, press: number, motion?: {kind: string, delay?: number}, beforeMotion?: () => void, afterMotion?: (tickers: Set<Ticker>) => void, onChange?: (records: MutationRecord[], isMotion: boolean) => void, isHeld: boolean, wasHeld: boolean, isStatic?: boolean, isDisposable?: boolean, listened: WeakMap<EventTarget, Set<string>>, shadows: WeakMap<Element, ShadowRoot>}}
 */
const state = outerState() ?? { effects: 0, outputs: 0, sends: 0, motions: 0, questions: 0, press: 0, isHeld: false, wasHeld: false, listened: new WeakMap(), shadows: new WeakMap() };
probe.state = state;
const { setTimeout: later, fetch: plainFetch } = window;
const { addEventListener: listen } = EventTarget.prototype;
const notice = () => void state.effects++;
function noticeOutput() {
  state.outputs++;
  notice();
}
/** @param {number} time */
const pause = (time) => new Promise((resume) => later.call(window, resume, time));

/** Set while a probe only reads the page, which cannot change meanwhile. @type {Map<Function, Map<unknown, unknown>> | undefined} */
let memos;

/**
 * @template T
 * @param {() => T} read
 */
function withMemos(read) {
  if (memos) return read();
  memos = new Map();
  try {
    return read();
  } finally {
    memos = undefined;
  }
}

/**
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
const memoized = (compute) => (key) => {
  if (!memos) return compute(key);
  if (!memos.has(compute)) memos.set(compute, new Map());
  const known = memos.get(compute);
  if (!known.has(key)) known.set(key, compute(key));
  return known.get(key);
};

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
 * React listens to everything at its root, and keeps the real handlers in each element's props.
 * @param {EventTarget} target
 */
const reactProps = (target) => target[Object.keys(target).find((key) => key.startsWith("__reactProps$"))] ?? {};

/** @param {EventTarget} target */
function reactHandlers(target) {
  const props = reactProps(target);
  const names = Object.keys(props).filter((name) => /^on[A-Z]/.test(name) && props[name]);
  return names.map((name) => name.slice(2).toLowerCase().replace("double", "dbl").replace(/capture$/, ""));
}

/**
 * `__click` and `$$click` are where Svelte and Solid keep a handler.
 * @param {EventTarget} target
 * @param {string[]} types
 */
function listens(target, types) {
  const handlers = target instanceof Window ? [] : reactHandlers(target);
  const has = (type) => state.listened.get(target)?.has(type) || target[`on${type}`] || target[`__${type}`] || target[`$$${type}`];
  return types.some((type) => has(type) || handlers.includes(type));
}

after(EventTarget.prototype, "addEventListener", (self, [type]) => {
  const target = self ?? window;
  state.listened.set(target, (state.listened.get(target) ?? new Set()).add(type));
});

/** Stands in for a window that the page opens, and takes whatever is done to it. */
const inert = new Proxy(() => {}, {
  get: (_, name) => (name === "then" ? undefined : name === Symbol.toPrimitive ? () => "" : inert),
  set: () => true,
  apply: () => inert,
});

// Each of these would stop the page, or open something outside it.
for (const [name, answer] of Object.entries({ alert: undefined, confirm: true, prompt: "Test", print: undefined, open: inert })) {
  window[name] = () => (noticeOutput(), answer);
}
for (const name of ["alert", "prompt"]) after(window, name, () => state.questions++);
listen.call(window, "beforeunload", (event) => event.stopImmediatePropagation(), true);

for (const [owner, names] of [
  [Storage.prototype, ["setItem", "removeItem", "clear"]],
  [CanvasRenderingContext2D.prototype, ["fill", "stroke", "fillRect", "clearRect", "drawImage", "putImageData"]],
  [WebGLRenderingContext.prototype, ["clear", "drawArrays", "drawElements"]],
  [WebGL2RenderingContext.prototype, ["clear", "drawArrays", "drawElements"]],
  [HTMLMediaElement.prototype, ["play", "pause"]],
  [AudioScheduledSourceNode.prototype, ["start", "stop"]],
  [HTMLElement.prototype, ["click"]],
  [Element.prototype, ["scrollIntoView", "scrollTo", "scrollBy", "animate", "requestFullscreen", "attachShadow"]],
  [History.prototype, ["back", "forward", "go"]],
  [Document.prototype, ["execCommand"]],
  [window.Clipboard?.prototype, ["write", "writeText"]],
  [window.SpeechSynthesis?.prototype, ["speak", "cancel"]],
  [window.Geolocation?.prototype, ["getCurrentPosition", "watchPosition"]],
  [window.MediaDevices?.prototype, ["getUserMedia"]],
  [WebSocket.prototype, ["send"]],
  [XMLHttpRequest.prototype, ["send"]],
  [Worker.prototype, ["postMessage"]],
  [IDBDatabase.prototype, ["transaction"]],
  [Navigator.prototype, ["share", "sendBeacon"]],
  [HTMLInputElement.prototype, ["showPicker"]],
  [window, ["scrollTo", "scrollBy", "scroll", "postMessage", "fetch"]],
]) {
  for (const name of names) after(owner, name, noticeOutput);
}
for (const [owner, name] of [
  [window, "fetch"], [XMLHttpRequest.prototype, "send"], [WebSocket.prototype, "send"], [Navigator.prototype, "sendBeacon"],
  [Worker.prototype, "postMessage"], [IDBDatabase.prototype, "transaction"],
]) {
  after(owner, name, () => state.sends++);
}
after(HTMLElement.prototype, "focus", notice);
after(HTMLInputElement.prototype, "select", notice);
for (const type of ["scroll", "change", "reset"]) listen.call(window, type, notice, true);
for (const type of ["invalid", "toggle", "error", "unhandledrejection"]) listen.call(window, type, noticeOutput, true);

const CHANGES = { subtree: true, childList: true, attributes: true, attributeOldValue: true, characterData: true };
// A framework that draws the same thing again sets attributes to what they were.
const changes = new MutationObserver((records) => {
  const isFirst = (record, index) => records.findIndex((other) => other.target === record.target && other.attributeName === record.attributeName) === index;
  const isReal = (record, index) => record.type !== "attributes" || (record.oldValue !== record.target.getAttribute(record.attributeName) && isFirst(record, index));
  if (records.length <= 200 && !records.some(isReal)) return;
  notice();
  const isMotion = noteMotion(records);
  state.onChange?.(records, isMotion);
});
changes.observe(document, CHANGES);
after(Element.prototype, "attachShadow", (host, _, root) => {
  state.shadows.set(host, root);
  changes.observe(root, CHANGES);
});

let isLeaving = false;
listen.call(navigation, "navigate", (event) => {
  // A new fragment is no effect by itself: the page must make something of it.
  if (!event.hashChange) noticeOutput();
  if (event.destination.sameDocument || event.downloadRequest !== null) return;
  const isAway = new URL(event.destination.url).origin !== location.origin;
  if (event.cancelable && (state.isHeld || (isAway && navigator.userActivation.hasBeenActive))) {
    event.preventDefault();
    state.wasHeld = true;
  } else {
    isLeaving = true;
  }
});

const { requestAnimationFrame: onFrame, scheduler } = window;
/** Resolves once a frame was drawn and the page's queued work is done. */
async function nextFrame() {
  await Promise.race([new Promise((resume) => onFrame.call(window, resume)), pause(200)]);
  await Promise.race([scheduler.postTask(() => {}, { priority: "background" }), pause(500)]);
}

function finishAnimations() {
  for (const animation of document.getAnimations()) {
    // A long one is a countdown, such as a message's, and not a transition.
    const isTransition = animation.effect?.getComputedTiming().endTime <= 2000;
    if (isTransition && animation.playState === "running" && animation.playbackRate !== 0) animation.finish();
  }
}

/** Waits for the load, for short timers and for the page to stop changing, each within reason. */
probe.quiet = async () => {
  const started = performance.now();
  for (;;) {
    const before = state.effects;
    finishAnimations();
    await nextFrame();
    const waited = performance.now() - started;
    const isBusy = isLeaving || document.readyState !== "complete" || hasTimerWithin(1000);
    if (isBusy ? waited > 1500 : before === state.effects || waited > 250) break;
  }
  isLeaving = false;
  timers.forEach((delay, id) => delay <= 1000 && timers.delete(id));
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
