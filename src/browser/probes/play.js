// Reads a game's score, and listens to what reaches the loudspeaker.

const SOUND_SWITCH = /mute|sound|audio|music|volume|[🔇🔈🔉🔊]/iu;
let peak = 0;
/** @type {string | null} */
let drawnScore = null;
/** @type {Map<BaseAudioContext, AnalyserNode>} */
const taps = new Map();
const { connect } = AudioNode.prototype;

/** @param {Float32Array} samples */
const loudest = (samples) => samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);

after(AudioNode.prototype, "connect", (node, [destination]) => {
  if (!(destination instanceof AudioDestinationNode && node.context instanceof AudioContext)) return;
  if (!taps.has(node.context)) {
    const [tap, samples] = [new AnalyserNode(node.context, { fftSize: 16384 }), new Float32Array(16384)];
    taps.set(node.context, tap);
    setInterval(() => (tap.getFloatTimeDomainData(samples), (peak = Math.max(peak, loudest(samples)))), 40);
  }
  connect.call(node, taps.get(node.context));
});

/** @param {HTMLMediaElement} media */
async function measure(media) {
  const volume = media.muted ? 0 : media.volume;
  const recording = await new OfflineAudioContext(1, 1, 44100).decodeAudioData(await (await plainFetch(media.currentSrc)).arrayBuffer());
  peak = Math.max(peak, volume * loudest(recording.getChannelData(0)));
}
after(HTMLMediaElement.prototype, "play", (media) =>
  listen.call(media, "playing", () => measure(media).catch(() => {}), { once: true }));

after(CanvasRenderingContext2D.prototype, "fillText", (_, [text]) => {
  noticeOutput();
  if (/^\W*(score|points)\W*\d/i.test(text)) drawnScore = String(text);
});

function scoreElement() {
  const named = [...document.querySelectorAll("[id*=score i], [class*=score i], [id*=points i]")].filter(
    (element) => !/high|best|final/i.test(kindOf(element)) && /^[^\d+]*\d+(\D*|\s*[/+]\s*\d+\D*)$/.test(element.textContent) && element.textContent.length < 60);
  return named.find((element) => !named.some((other) => other !== element && element.contains(other)));
}

function score() {
  const text = scoreElement()?.textContent ?? drawnScore ?? document.body?.innerText.match(/(?<!high |best )\bscore\W{0,3}\d+/i)?.[0];
  return text?.match(/\d+/)[0] ?? null;
}

const INPUT = [...PRESSES, "keydown", "keyup", "keypress", "mousemove", "pointermove", "submit", "input"];

function looksLikeGame() {
  const hasKeys = [window, document, document.body ?? document].some((target) => listens(target, ["keydown", "keyup"]));
  const hasCanvas = Boolean(document.querySelector("canvas"));
  return score() === null ? hasKeys && hasCanvas : Number(score()) === 0 && (hasKeys || hasCanvas || controls().length > 0);
}

/** @type {boolean | undefined} */
let isGame;
probe.isGame = () => (isGame ??= looksLikeGame());

probe.reading = () => ({
  score: score(),
  peak,
  takes_input: [window, document, ...document.querySelectorAll("*")].some((target) => listens(target, INPUT)),
  score_names: scoreElement()?.matches("[id], [class]") ? [scoreElement().id, ...scoreElement().classList].filter(Boolean) : [],
  has_audio_elements: Boolean(document.querySelector("audio")),
});

/** @param {RegExp} words */
const says = (words) => (element) => words.test(`${labelOf(element)} ${kindOf(element)}`);
const isStart = says(/start|play|begin|new.?game|retry|again/i);

/** @param {number} move */
probe.chooseTarget = (move) => {
  const isAside = says(/pause|reset|restart|quit|menu|help|setting/i);
  const targets = controls().filter((element) => !says(SOUND_SWITCH)(element) && !isAside(element) && !isStart(element));
  const boards = [...document.querySelectorAll("body *")].filter(
    (element) => isShown(element) && (element.matches("canvas") || (!element.matches("a, a *, button, button *") && getComputedStyle(element).cursor === "pointer")));
  const all = [...targets, ...boards.filter((element) => !says(SOUND_SWITCH)(element))];
  return Boolean((chosen = all[move % all.length]));
};

/** @param {number} move */
probe.chooseStart = (move) => {
  state.isHeld = true;
  chosen = controls().find((element) => isStart(element) && !says(SOUND_SWITCH)(element));
  return Boolean(chosen) || probe.chooseTarget(move);
};

probe.chooseSoundSwitch = () => Boolean((chosen = controls().find(says(SOUND_SWITCH))));

const ARROWS = [["ArrowLeft", 37], ["ArrowDown", 40], ["ArrowRight", 39], ["ArrowUp", 38]];
const MAX_FAST_PLAY = 6000;
/** It ends sooner once this many rounds of the arrows have brought no points. */
const MAX_IDLE_ROUNDS = 12;

const gameOverSign = () => withMemos(() => elementsIn(document).find((element) => /^game over\W*$/i.test(ownText(element)) && isVisible(element)));

/** Returns how often the score rose. */
async function playFast() {
  const started = performance.now();
  let rises = 0;
  for (let idle = 0; idle < MAX_IDLE_ROUNDS && performance.now() - started < MAX_FAST_PLAY && !gameOverSign(); idle++) {
    const before = Number(score());
    for (const [key, code] of ARROWS) {
      const target = document.activeElement ?? document.body;
      sendKey(target, key, code);
      target.dispatchEvent(new KeyboardEvent("keyup", { key, code: key, keyCode: code, bubbles: true }));
      await Promise.resolve();
    }
    await nextFrame();
    finishAnimations();
    const faint = withMemos(() => unreadableTexts(elementsIn(document).filter(isVisible)));
    witnessed.push(...faint.filter(({ text }) => !witnessed.some((known) => known.text === text)));
    if (Number(score()) > before) {
      rises++;
      idle = 0;
    }
  }
  return rises;
}

probe.playToTheEnd = async () => {
  state.isHeld = true;
  // A tally of games won may rightly go on. Points that the keys bring again and again belong to one game.
  if (!scoreElement() || (await playFast()) < 3) return;
  await probe.quiet();
  const offered = controls();
  const button = offered.find((each) => /^(new game|restart( game)?|start over)$/i.test(labelOf(each)) && isClickHeard(each));
  if (!button) return;
  const last = score();
  const sign = gameOverSign();
  const { effects } = state;
  state.wasHeld = false;
  button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
  await probe.quiet();
  // It may reload the page, or first ask whether it should.
  if (state.wasHeld || state.effects === effects || controls().some((each) => !offered.some((old) => labelOf(old) === labelOf(each)))) return;
  await comesTrue(() => score() !== last && !gameOverSign(), 3500);
  if (score() === last) witness("kept_score", button, last);
  if (sign && gameOverSign()) witnessed.push({ kind: "stale_game_over", text: describe(button).name, element: describeHolder(sign, ownText(sign)) });
};
