// Checks that a clock which Pause has stopped runs again after Resume.

const CLOCK = /^\D{0,12}\d+:\d\d(:\d\d)?(\.\d+)?$/;
/** The clock that ran until the last press, which was of Pause. @type {Element | undefined} */
let pausedClock;

/**
 * @param {Element} clock
 * @param {number} time
 */
function isRunning(clock, time) {
  const shown = clock.textContent;
  return comesTrue(() => clock.textContent !== shown || !clock.isConnected, time);
}

/**
 * Before Pause is pressed, sees whether a clock runs. Returns a function that tells whether Resume has restarted it.
 * @param {Element} control
 */
async function watchClock(control) {
  const paused = pausedClock;
  const words = labelOf(control) || kindOf(control);
  pausedClock = undefined;
  if (!paused && /(?<!un)pause|⏸/i.test(words)) {
    const clock = elementsIn(document).find((element) => CLOCK.test(ownText(element)) && isVisible(element));
    // A recording may come to its end.
    if (clock && all("audio, video").length === 0 && (await isRunning(clock, 2000))) pausedClock = clock;
  }
  if (!paused || !/resume|unpause|continue/i.test(words)) return () => {};
  const element = describe(control);
  return async () => {
    // A game may first count down from three.
    if (isVisible(paused) && !(await isRunning(paused, 5000))) witnessed.push({ kind: "stopped_clock", text: ownText(paused), element });
  };
}
