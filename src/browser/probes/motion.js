// Follows the page's timers, to tell what a press has changed from what changes by itself, such as a toast or a clock.

/** The delays of the timers that have yet to fire. @type {Map<number, number>} */
const timers = new Map();
/** The timers that the last press has set, and that may bring its answer. @type {Set<number>} */
const answerTimers = new Set();
/** Timers that go on setting timers are a clock, which nobody waits for. */
const MAX_TIMER_CHAIN = 3;
/** A framework draws a moment after the timer that changed its state. */
const MOTION_TIME = 20;
const MAX_TICKERS = 20;
const MAX_TICKS_KEPT = 20;
/** The labels of controls that may do no more than set how something runs. */
const STEERING = /\d|start|play|resume|speed|fast|slow|reverse|mode/i;
let timerChain = 0;

/** @typedef {{texts: string[], ticks: number}} Ticker */
/** The elements that a repeating timer changes. @type {Map<Element, Ticker>} */
const tickers = new Map();

/**
 * Says what the changes from now on come of: a timer from before the press that fires once or repeats, or else the press.
 * @param {"once" | "loop"} [kind]
 * @param {number} [delay]
 */
function setMotion(kind, delay) {
  if (kind) state.beforeMotion?.();
  const motion = kind && { kind, delay };
  state.motion = motion;
  if (kind) later.call(window, () => state.motion === motion && setMotion(), MOTION_TIME);
}

/** The press that is the cause of what runs now, or 0. */
const currentPress = () => (state.motion ? 0 : state.press);
/** @param {number} press */
const isBeingWatched = (press) => press !== 0 && press === state.press;

window.setTimeout = new Proxy(later, {
  apply(original, _, [callback, delay, ...rest]) {
    if (typeof callback !== "function") return original.call(window, callback, delay, ...rest);
    const chain = timerChain + 1;
    const press = currentPress();
    const repeats = Boolean(state.motion) && (state.motion.delay === delay || chain >= MAX_TIMER_CHAIN);
    if (repeats) state.motion.kind = "loop";
    const fire = () => {
      timers.delete(id);
      timerChain = chain;
      setMotion(isBeingWatched(press) ? undefined : repeats ? "loop" : "once", delay);
      try {
        callback.apply(window, rest);
      } finally {
        timerChain = 0;
      }
    };
    const id = original.call(window, fire, delay);
    if (chain <= MAX_TIMER_CHAIN) timers.set(id, Number(delay) || 0);
    if (isBeingWatched(press)) answerTimers.add(id);
    return id;
  },
});

window.setInterval = new Proxy(window.setInterval, {
  apply(original, _, [callback, delay, ...rest]) {
    if (typeof callback !== "function") return original.call(window, callback, delay, ...rest);
    const press = currentPress();
    // Starting a clock is an effect, though its first tick is a second away.
    if (press !== 0) notice();
    const fire = () => {
      setMotion(isBeingWatched(press) ? undefined : "loop", delay);
      callback.apply(window, rest);
    };
    return original.call(window, fire, delay);
  },
});
for (const name of ["clearTimeout", "clearInterval"]) after(window, name, (_, [id]) => timers.delete(id));
// What is drawn frame by frame may follow any variable that a press has set.
window.requestAnimationFrame = new Proxy(onFrame, {
  apply: (original, _, [callback]) => original.call(window, (time) => (setMotion(), callback(time))),
});
for (const type of ["pointerdown", "pointerup", "click", "keydown", "input", "submit"]) listen.call(window, type, () => setMotion(), true);

/** @param {number} delay */
const hasTimerWithin = (delay) => [...timers.values()].some((each) => each <= delay);
/** @param {number} delay */
probe.hasAnswerWithin = (delay) => [...answerTimers].some((id) => timers.get(id) <= delay);

/**
 * Returns whether the page has made these changes by itself.
 * @param {MutationRecord[]} records
 */
function noteMotion(records) {
  if (!state.motion) return false;
  const changed = new Set();
  for (const record of state.motion.kind === "loop" ? records : []) {
    const element = record.target instanceof Element ? record.target : record.target.parentElement;
    if (!element || (!tickers.has(element) && tickers.size === MAX_TICKERS)) return false;
    const ticker = tickers.get(element) ?? { texts: [], ticks: 0 };
    tickers.set(element, ticker);
    const text = element.textContent;
    if (changed.has(ticker) || (record.type !== "attributes" && text === ticker.texts.at(-1))) continue;
    ticker.texts = [...ticker.texts.slice(1 - MAX_TICKS_KEPT), text];
    ticker.ticks++;
    changed.add(ticker);
  }
  state.motions++;
  state.afterMotion?.(changed);
  return true;
}

/**
 * It counts in even steps, or shows other words each time.
 * @param {Ticker} ticker
 */
function isSteady({ texts }) {
  const steps = (values) => values.slice(1).map((value, index) => [values[index], value]);
  const wordings = steps(texts.map((text) => text.replace(/\d+/g, "0")));
  if (wordings.every(([before, now]) => before !== now)) return true;
  const valueOf = (text) => (text.match(/\d+/g) ?? []).reduce((sum, part) => sum * (text.includes(":") ? 60 : 10 ** part.length) + Number(part), 0);
  const sizes = new Set(steps(texts.map(valueOf)).map(([before, now]) => now - before));
  return wordings.every(([before, now]) => before === now) && sizes.size === 1 && !sizes.has(0);
}

/**
 * A press may only set a variable that the next tick shows. So it is made again, between ticks whose pace is known.
 * @param {Element} control
 * @param {Ticker[]} running
 */
async function maySteer(control, running) {
  const tickTwice = () => {
    const before = running.map(({ ticks }) => ticks);
    return comesTrue(() => running.every(({ ticks }, index) => ticks >= before[index] + 2), 4000);
  };
  if (STEERING.test(labelOf(control)) || !(await tickTwice())) return true;
  control.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
  return !(await tickTwice()) || !running.every(isSteady);
}
