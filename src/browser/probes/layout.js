// Finds what is drawn in the wrong place: text under a bar or under other text, and a board that is not square.

const MAX_TEXTS_COMPARED = 200;
const BOARD_NAME = /(?<![a-z])(game-?)?board|sudoku|chess|puzzle|maze/i;

/**
 * The lines of an element's own words.
 * @param {Element} element
 */
function textBoxes(element) {
  const range = element.ownerDocument.createRange();
  const nodes = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return nodes.flatMap((node) => (range.selectNodeContents(node), [...range.getClientRects()]));
}

/**
 * Its rule in a style sheet, and else its markup.
 * @param {Element} element
 */
function describeStyled(element) {
  const own = describe(element);
  const rules = [element.id && `#${element.getAttribute("id")} {`, ...writtenClasses(element).map((name) => `.${name} {`), element.matches("nav, header") && `${element.localName} {`];
  return { ...own, clues: [...rules.filter(Boolean), ...own.clues] };
}

/**
 * At the top of the page, no scrolling brings out what a fixed bar hides.
 * @param {Element[]} texts
 * @returns {Symptom[]}
 */
function textsUnderBar(texts) {
  const top = scrollY === 0 && document.elementFromPoint(innerWidth / 2, 1);
  const bar = top && ancestry(top).find((each) => getComputedStyle(each).position === "fixed");
  if (!bar || !bar.matches("nav, header, [class*=nav i], [class*=header i]") || bar.querySelector("[aria-expanded=true]")) return [];
  const edge = bar.getBoundingClientRect();
  if (edge.height > innerHeight / 4 || channelsOf(getComputedStyle(bar).backgroundColor)[3] < 230) return [];
  const isInFlow = (each) => /static|relative/.test(getComputedStyle(each).position) && getComputedStyle(each).transform === "none" && each.scrollTop === 0;
  const isUnder = (box) => box.top >= 0 && edge.bottom - box.top > box.height * 0.4 && bar.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 1));
  const hidden = texts.find((each) => !bar.contains(each) && !each.matches("a[href^='#']") && textBoxes(each).some(isUnder) && ancestry(each).every(isInFlow) && !bar.innerText.includes(ownText(each)));
  if (!hidden) return [];
  const name = `the <${bar.localName}>`;
  return [{ kind: "hidden_text", text: describe(hidden).name, element: { ...describeStyled(bar), key: name, name } }];
}

/**
 * Whether both can be seen at a point where they meet, with `upper` placed there by `position: absolute`.
 * @param {Element} upper
 * @param {Element} lower
 * @param {number[]} point
 */
function isPrintedOver(upper, lower, point) {
  const layers = document.elementsFromPoint(...point);
  if (layers[0] !== upper || !layers.includes(lower) || ownText(upper) === ownText(lower)) return false;
  const apart = (one, other) => ancestry(one).filter((each) => !each.contains(other));
  const styles = [...apart(upper, lower), ...apart(lower, upper)].map((each) => getComputedStyle(each));
  const isClear = (style) => channelsOf(style.backgroundColor)[3] === 0 && style.backgroundImage === "none" && style.backdropFilter === "none";
  const isPlain = (style) => style.opacity === "1" && style.filter === "none" && !/fixed|sticky/.test(style.position) && style.animationName === "none";
  const [one, other] = [upper, lower].map((each) => getComputedStyle(each));
  // A watermark is pale or large, and an icon whose font was kept out shows its name.
  const isMeantToBeRead = (style) => channelsOf(style.webkitTextFillColor)[3] > 200 && !/icon|symbol/i.test(style.fontFamily);
  const sizes = [one, other].map((style) => parseFloat(style.fontSize));
  return (
    styles.some((style) => style.position === "absolute") && styles.every(isPlain) && [one, other].every(isMeantToBeRead) &&
    Math.max(...sizes) <= 2.5 * Math.min(...sizes) && !faintColours(lower, ancestry(lower)) &&
    layers.slice(0, layers.indexOf(lower)).every((layer) => isClear(getComputedStyle(layer)) && !layer.matches("img, svg, canvas, video"))
  );
}

/**
 * @param {Element[]} texts
 * @returns {Symptom[]}
 */
function overlappingTexts(texts) {
  const lines = texts.flatMap((element) => textBoxes(element).map((box) => ({ element, box }))).sort((one, other) => one.box.top - other.box.top);
  for (const [index, one] of lines.entries()) {
    for (const other of lines.slice(index + 1)) {
      if (other.box.top >= one.box.bottom) break;
      const left = Math.max(one.box.left, other.box.left);
      const width = Math.min(one.box.right, other.box.right) - left;
      const height = Math.min(one.box.bottom, other.box.bottom) - other.box.top;
      const isDeep = height > Math.min(one.box.height, other.box.height) / 2 && width > Math.max(16, Math.min(one.box.width, other.box.width) / 3);
      if (!isDeep || one.element.contains(other.element) || other.element.contains(one.element)) continue;
      const point = [left + width / 2, other.box.top + height / 2];
      const pair = [[one.element, other.element], [other.element, one.element]].find(([upper, lower]) => isPrintedOver(upper, lower, point));
      if (pair) return [{ kind: "overlapping_text", text: describe(pair[1]).name, element: describeStyled(pair[0]) }];
    }
  }
  return [];
}

/**
 * A board of 8 × 8 or 9 × 9 squares that is laid out with one column too many or too few.
 * @param {Element} board
 * @returns {Symptom[]}
 */
function raggedBoard(board) {
  const side = Math.sqrt(board.childElementCount);
  if (side < 3 || !Number.isInteger(side) || !BOARD_NAME.test(kindOf(board))) return [];
  const boxes = [...board.children].map((cell) => cell.getBoundingClientRect());
  const isSquare = (box) => box.width > 8 && Math.abs(box.width - boxes[0].width) <= 3 && Math.abs(box.height - box.width) <= 3;
  const columns = boxes.filter((box) => box.top < boxes[0].top + boxes[0].height / 2).length;
  // Cards that flow to fit the window have no fixed places.
  const isFixed = !/auto-fi/.test(board.computedStyleMap().get("grid-template-columns")) && getComputedStyle(board).display.includes("grid");
  if (!isFixed || !boxes.every(isSquare) || Math.abs(columns - side) !== 1) return [];
  const name = `the board ${board.id ? `#${board.getAttribute("id")}` : `.${writtenClasses(board)[0]}`}`;
  return [{ kind: "ragged_board", text: `its ${side} × ${side} squares are laid out in ${columns} columns`, element: { ...describeStyled(board), key: name, name } }];
}

/**
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function misplaced(visible) {
  const isText = (each) => each.getRootNode() === document && each instanceof HTMLElement && /\p{L}{2}/u.test(ownText(each)) && isInView(each) && !each.closest("[aria-hidden=true]");
  const texts = visible.filter(isText).slice(0, MAX_TEXTS_COMPARED);
  return [...textsUnderBar(texts), ...overlappingTexts(texts), ...(innerWidth > 500 ? visible.flatMap(raggedBoard) : [])];
}
