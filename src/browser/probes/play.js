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
    (element) => !/high|best|final/i.test(kindOf(element)) && /^\D*\d+(\D*|\s*\/\s*\d+\D*)$/.test(element.textContent) && element.textContent.length < 60);
  return named.find((element) => !named.some((other) => other !== element && element.contains(other)));
}

function score() {
  const text = scoreElement()?.textContent ?? drawnScore ?? document.body?.innerText.match(/(?<!high |best )\bscore\W{0,3}\d+/i)?.[0];
  return text?.match(/\d+/)[0] ?? null;
}

const INPUT = [...PRESSES, "keydown", "keyup", "keypress", "mousemove", "pointermove", "submit", "input"];

probe.isGame = () => {
  const hasKeys = [window, document, document.body ?? document].some((target) => listens(target, ["keydown", "keyup"]));
  const hasCanvas = Boolean(document.querySelector("canvas"));
  return score() === null ? hasKeys && hasCanvas : Number(score()) === 0 && (hasKeys || hasCanvas || controls().length > 0);
};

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
