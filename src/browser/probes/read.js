// What the tester, a model, sees and does.

/** @param {string} target */
probe.pointAt = (target) => {
  const shown = (selector) => all(selector).filter(isShown);
  const isNamed = (element) =>
    [labelOf(element), element.placeholder, element.labels?.[0]?.innerText].some((name) => name?.trim().toLowerCase() === target.toLowerCase());
  chosen = shown(`${CONTROLS}, a, input, select, textarea`).find(isNamed) ?? (CSS.supports(`selector(${target})`) ? shown(target)[0] : undefined);
  return Boolean(chosen);
};

/** @param {string} text */
probe.enter = (text) => {
  if (!chosen.matches("input, textarea, select")) throw new Error("that is not a field");
  chosen.focus();
  setValue(chosen, [...(chosen.options ?? [])].find((option) => option.text === text)?.value ?? text);
};

/** @param {Element} element */
function selectorOf(element) {
  if (element.getAttribute("id")) return `#${CSS.escape(element.getAttribute("id"))}`;
  if (element === document.body || !element.parentElement) return element.localName;
  const alike = [...element.parentElement.children].filter((other) => other.localName === element.localName);
  const position = alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "";
  return `${selectorOf(element.parentElement)} > ${element.localName}${position}`;
}

probe.read = () => {
  const shown = [...new Set([...controls(), ...all("a[href], input, select, textarea, canvas")])].filter(isShown);
  const line = (element) => `- ${describe(element).name} ${element.getAttribute("href") ?? element.value ?? ""}: ${selectorOf(element)}`;
  const { score, peak } = probe.reading();
  const game = score !== null || peak > 0 ? `\nScore: ${score}. Sound has come out: ${peak > 0.001 ? "yes" : "no"}` : "";
  return `${location.pathname}${location.search}${location.hash}, “${document.title}”${game}\n\n${document.body.innerText.slice(0, 4000)}\n\nControls:\n${shown.slice(0, 60).map(line).join("\n")}`;
};
