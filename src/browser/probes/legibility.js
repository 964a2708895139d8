// Finds text that has all but vanished into its background, and a dialog that lies under its backdrop.

/** Pale text that was meant, such as white on yellow, goes down to about 1.4. */
const MIN_CONTRAST = 1.3;
const DIALOG_CLASS = /modal|dialog|drawer|popup/i;
/** @type {Map<string, number[]>} */
const knownColours = new Map();

/**
 * Red, green, blue and opacity, each from 0 to 255, however the colour is written.
 * @param {string} colour
 */
function channelsOf(colour) {
  if (!knownColours.has(colour)) {
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    knownColours.set(colour, [...pixel.getImageData(0, 0, 1, 1).data]);
  }
  return knownColours.get(colour);
}

/**
 * @param {number[]} top
 * @param {number[]} below
 */
const blend = (top, below) => below.map((channel, index) => Math.round(channel + ((top[index] - channel) * top[3]) / 255));

/** @param {number[]} channels */
function luminance(channels) {
  const [red, green, blue] = channels.map((each) => (each <= 10 ? each / 255 / 12.92 : ((each / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * The text's colours if they are too alike. Nothing if a picture or an effect has a part in them.
 * @param {Element} element
 * @param {Element[]} layers Itself, and what lies below it.
 */
function faintColours(element, layers) {
  const backgrounds = [];
  for (const layer of layers) {
    const style = getComputedStyle(layer);
    if (style.backgroundImage !== "none" || layer.matches("img, svg, svg *, canvas, video, iframe")) return undefined;
    backgrounds.push(channelsOf(style.backgroundColor));
    if (backgrounds.at(-1)[3] === 255) break;
  }
  const style = getComputedStyle(element);
  if (backgrounds.at(-1)[3] < 255 && style.colorScheme.includes("dark")) return undefined;
  const background = backgrounds.reduceRight((below, top) => blend(top, below), [255, 255, 255]);
  const ink = channelsOf(style.webkitTextFillColor);
  const text = blend(ink, background);
  const [dark, light] = [luminance(text), luminance(background)].sort((one, other) => one - other);
  const contrast = (light + 0.05) / (dark + 0.05);
  // See-through text is a watermark, or is hidden on purpose.
  if (contrast >= MIN_CONTRAST || ink[3] < 128 || style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return undefined;
  const isPlain = (layer) =>
    getComputedStyle(layer).filter === "none" && getComputedStyle(layer).mixBlendMode === "normal" &&
    ["::before", "::after"].every((part) => getComputedStyle(layer, part).position !== "absolute" || getComputedStyle(layer, part).content === "none");
  // A card that lies face down has its letter in the colour of its back.
  const isFaceDown = contrast === 1 && ownText(element).length <= 2;
  if (isFaceDown || !layers.slice(0, backgrounds.length).every(isPlain)) return undefined;
  const hex = (channels) => `#${channels.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
  return `${hex(text)} on ${hex(background)}, a contrast of ${contrast.toFixed(2)}`;
}

/**
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function unreadableTexts(visible) {
  const found = new Map();
  for (const element of visible) {
    if (!/[\p{L}\d]/u.test(ownText(element)) || !isInView(element) || !faintColours(element, ancestry(element))) continue;
    if (element.closest(`${DISABLED}, [aria-hidden=true], [class*=spoiler i], [class*=skeleton i], [class*=placeholder i]`)) continue;
    // What lies behind it need not be what is around it.
    const box = element.getBoundingClientRect();
    const layers = element.getRootNode().elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    const colours = layers[0] === element && faintColours(element, layers);
    if (!colours || found.has(colours)) continue;
    const own = describe(element);
    const classes = ancestry(element).slice(0, 2).flatMap(writtenClasses).sort((one, other) => other.includes(ownText(element)) - one.includes(ownText(element)));
    const rules = classes.flatMap((name) => [`.${name} `, `.${name}{`]);
    found.set(colours, { kind: "unreadable", text: colours, element: { ...own, key: colours, clues: [...rules, ...own.clues] } });
  }
  return [...found.values()];
}

/**
 * A dialog that is on show, while an empty layer that fills the window takes all its clicks.
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function buriedDialogs(visible) {
  const backdrop = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  const isFixed = (element) => getComputedStyle(element).position === "fixed";
  if (!backdrop || !coversWindow(backdrop) || !ancestry(backdrop).some(isFixed) || backdrop.childElementCount > 0 || ownText(backdrop) || backdrop.matches(MEDIA)) return [];
  const isFrame = (element) => element.closest("header, nav, footer, aside");
  const pressable = visible.filter((each) => each.matches(`${CONTROLS}, a[href], ${FIELDS}`) && isInView(each));
  const isDialog = (element) =>
    !element.contains(backdrop) && ancestry(element).some(isFixed) && !isFrame(element) &&
    (element.matches(DIALOGS) || DIALOG_CLASS.test(kindOf(element)) || element.previousElementSibling === backdrop);
  // With anything on top of the backdrop, it belongs to that.
  const isOnTop = (element) => !isFrame(element) && (ownText(element) || element.matches(MEDIA)) && isInView(element) && landing(element).point;
  const dialog = visible.find((element) => element !== backdrop && isDialog(element) && pressable.some((each) => element.contains(each) && landing(each).cover === backdrop));
  if (!dialog || visible.some(isOnTop) || pressable.some((each) => each.closest("nav, aside") && landing(each).point && !each.closest("header"))) return [];
  const own = describe(dialog);
  const classes = writtenClasses(dialog);
  const name = `the <${dialog.localName}>${classes.map((each) => ` .${each}`).slice(0, 2).join("")}`;
  return [{ kind: "buried_dialog", text: "", element: { key: name, name, clues: [...classes.map((each) => `.${each} {`), ...own.clues] } }];
}
