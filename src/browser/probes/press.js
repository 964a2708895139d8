// Finds controls, fills fields, and tells what a press came to.

const CONTROLS = `button, input:is([type=button], [type=submit], [type=image]), [role=button], [role=tab], [onclick],
  a:is([href="#"], [href=""], [href^="javascript:" i]), summary, input:is([type=checkbox], [type=radio])`;
const NOT_PRESSABLE = ":disabled, [aria-disabled=true], .disabled, .disabled > *, [inert] *, [aria-current], [aria-selected=true], [type=radio]:checked";
/** The crawl follows these. */
const REAL_LINKS = 'a[href]:not([href=""], [href^="#"], [href^="javascript:" i])';
const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart", "touchend"];
const SAMPLES = {
  email: "test@example.com", url: "https://example.com", tel: "5550100123", password: "Correct-horse-9",
  date: "2030-01-15", time: "12:00", month: "2030-01", week: "2030-W03", "datetime-local": "2030-01-15T12:00",
};
/** More of one kind in a list show nothing new. */
const MAX_ALIKE = 3;

/** @type {Element | undefined} */
let chosen;
/** A label that changes with each press gives its control a new key. */
const pressed = new WeakSet();
let lookBeforeHover = "";
/** @type {{effects: number, look: string, sent?: Promise<unknown>}} */
let armed;

/** @param {Element} element */
const isShown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
/** @param {Element} element */
const labelOf = (element) =>
  (element.getAttribute("aria-label") || (element.matches("form, html, ul, ol") ? "" : element.innerText) ||
    (element.matches("[type=button], [type=submit]") && element.value) || element.getAttribute("title") || "")
    .trim().replace(/\s+/g, " ").slice(0, 40);
/** @param {Element} element */
const kindOf = (element) => `${element.localName}.${element.getAttribute("class") ?? ""}#${element.getAttribute("id") ?? ""}`;

/** @param {Element} element */
function describe(element) {
  const [label, id, name] = [labelOf(element), element.getAttribute("id"), element.getAttribute("name")];
  const noun = element.matches("a") ? "link" : element.matches("button, form, input") ? element.localName : `<${element.localName}>`;
  const tag = element.outerHTML.match(/^<[^>]*>/)?.[0] ?? "";
  const source = element.getAttribute("src");
  const clues = [id && `id="${id}"`, label && `${tag}${label}`, name && `name="${name}"`, label && `>${label}<`, tag, source, label, id];
  const which = label ? `“${label}”` : id ? `#${id}` : name ?? source?.split("/").pop().slice(0, 40) ?? "";
  const key = `${kindOf(element)} ${label} ${element.getAttribute("onclick") ?? ""}`;
  return { key, name: `the ${noun} ${which}`.trim(), clues: [...clues, `<${element.localName}`].filter(Boolean) };
}

/** @param {Element} element */
const isSentByEnter = (element) =>
  element.matches("form") && !element.querySelector("button, [type=submit], [type=image]") &&
  element.querySelectorAll("input:not([type=hidden], [type=checkbox], [type=radio])").length === 1;

function controls() {
  const isControl = (element) =>
    element.matches(CONTROLS) || isSentByEnter(element) ||
    (!element.matches("a[href], form, input, select, textarea, canvas") && !element.querySelector(`${CONTROLS}, a`) && listens(element, ["click"]));
  return [...document.querySelectorAll("body *")].filter(
    (element) => isControl(element) && isShown(element) && !element.matches(`${NOT_PRESSABLE}, ${REAL_LINKS}`),
  );
}

/**
 * Through the prototype, since frameworks shadow `value` to tell their own writes from a person's.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
function setValue(field, value) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
}

function fillFields() {
  for (const field of document.querySelectorAll(":is(input, textarea, select):enabled:not([readonly])")) {
    if (!isShown(field)) continue;
    if (field.matches("[type=checkbox], [type=radio]")) {
      if (field.required && !field.validity.valid) field.click();
    } else if (field.value || field.matches("[type=file], [type=button], [type=submit], [type=reset], [type=image]")) {
      continue;
    } else if (field.options) {
      setValue(field, [...field.options].find((option) => option.value && !option.disabled)?.value ?? "");
    } else {
      const type = /mail/i.test(field.name + field.id) && field.type === "text" ? "email" : field.type;
      setValue(field, type === "number" ? field.min || "2" : SAMPLES[type] ?? "Test".padEnd(field.minLength, "t"));
    }
  }
}

/** @param {string[]} done */
probe.nextControl = (done) => {
  fillFields();
  const isNew = (element) =>
    !pressed.has(element) && !done.includes(describe(element).key) &&
    (!element.className || done.filter((key) => key.startsWith(`${kindOf(element)} `)).length < MAX_ALIKE ||
      !listens(element, PRESSES));
  chosen = controls().find(isNew);
  if (chosen) pressed.add(chosen);
  return chosen ? describe(chosen) : null;
};

/** @param {string} key */
probe.choose = (key) => (fillFields(), Boolean((chosen = controls().find((element) => describe(element).key === key))));

probe.aim = () => {
  lookBeforeHover = look();
  if (chosen.matches("form")) return null;
  chosen.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = chosen.getBoundingClientRect();
  const [across, down] = chosen.matches("canvas") ? [Math.random(), Math.random()] : [0.5, 0.5];
  const point = [box.left + box.width * across, box.top + box.height * down];
  return chosen.contains(document.elementFromPoint(...point)) ? point : null;
};

probe.activate = () => {
  if (chosen.matches("form")) chosen.requestSubmit();
  else chosen.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
};

/** What changes without touching the document: styles that follow focus, and the values of fields. */
const look = () =>
  document.body.innerText + document.cookie + JSON.stringify([localStorage, sessionStorage]) + [...document.querySelectorAll("input, textarea, select")].map((field) => `${field.value}${field.checked}`);

/** @param {string} address */
const textAt = (address) => plainFetch(address).then((response) => response.text());

/**
 * Sends the form as the browser would have, without leaving the page.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function send(form, submitter) {
  const attribute = (name) => submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? "";
  const [action, fields] = [new URL(attribute("action"), document.baseURI), new FormData(form, submitter)];
  if (action.origin !== location.origin || form.matches("[netlify], [data-netlify]")) return;
  const isToItself = /^#?$/.test(attribute("action").trim());
  if (attribute("method").toLowerCase() === "post") {
    const body = /multipart/i.test(attribute("enctype")) ? fields : new URLSearchParams(fields);
    const { status } = await plainFetch(action, { method: "POST", body });
    return isToItself && [404, 405, 501].includes(status);
  }
  action.search = new URLSearchParams(fields);
  const answer = await textAt(action);
  if (!isToItself || answer !== (await textAt(location.pathname))) return;
  const scripts = await Promise.all([...document.scripts].map((script) => (script.src ? textAt(script.src).catch(() => "") : script.text)));
  return !scripts.some((text) => /location\.search|searchParams/i.test(text));
}

/** @param {SubmitEvent} event */
function takeSubmission(event) {
  if (event.defaultPrevented || event.target.getAttribute("method") === "dialog") return;
  event.preventDefault();
  const form = describe(event.target);
  armed.sent = send(event.target, event.submitter).then((isLost) => (isLost ? { form_goes_nowhere: form } : "something"), () => "something");
}

probe.arm = async () => {
  state.isHeld = true;
  // Last in line, so that the page's own handlers come first.
  window.removeEventListener("submit", takeSubmission);
  listen.call(window, "submit", takeSubmission);
  // The scroll that brought the control into view is reported with the next frame.
  await Promise.race([new Promise(requestAnimationFrame), pause(100)]);
  armed = { effects: state.effects, look: look() };
};

/** A link to nowhere only jumps to the top, which is no effect unless it says that it will. */
listen.call(window, "click", (event) => {
  if (state.isHeld && event.target.closest?.('a[href="#"], a[href=""]') && !/\btop\b|home|↑/i.test(chosen.outerHTML)) {
    event.preventDefault();
  }
});

probe.effect = async () => {
  const path = [window, document];
  for (let element = chosen; element; element = element.parentElement) path.push(element);
  const form = chosen.matches("form") ? chosen : chosen.matches("[type=button]") ? null : chosen.form;
  const isHeard = path.some((target) => listens(target, form ? [...PRESSES, "submit"] : PRESSES));
  const isNative = form || chosen.matches("summary, input:not([type=button]), [popovertarget], [commandfor], a[href] *, label *, a[href^='javascript:' i]:not([href*='void'], [href='javascript:;'])");
  // A menu that opens as the mouse arrives needs no click.
  if (!form && armed.look.length > lookBeforeHover.length && !isHeard) return "something";
  const hasChanged = () => state.effects > armed.effects || look() !== armed.look;
  if (!isHeard && !isNative && !chosen.matches("a")) return look() !== armed.look && state.effects === armed.effects ? "something" : "unwired";
  for (let waited = 0; waited < 700 && !armed.sent && !hasChanged(); waited += 25) await pause(25);
  if (armed.sent) return armed.sent;
  // Anything else that listens may be doing so for its children.
  if (!hasChanged() && (!chosen.matches(`${CONTROLS}, form`) || armed.look.length > lookBeforeHover.length)) return "something";
  if (!hasChanged()) return isHeard ? "nothing" : isNative ? "something" : "unwired";
  for (let waited = 0; waited < 2000 && (waited === 0 || state.requests > 0); waited += 25) await pause(25);
  return "something";
};

/** @param {string} target */
probe.pointAt = (target) => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter(isShown);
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
  if (element === document.body) return "body";
  const alike = [...element.parentElement.children].filter((other) => other.localName === element.localName);
  const position = alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "";
  return `${selectorOf(element.parentElement)} > ${element.localName}${position}`;
}

probe.read = () => {
  const shown = [...new Set([...controls(), ...document.querySelectorAll("a[href], input, select, textarea, canvas")])].filter(isShown);
  const line = (element) => `- ${describe(element).name} ${element.getAttribute("href") ?? element.value ?? ""}: ${selectorOf(element)}`;
  const { score, peak } = probe.reading();
  const game = score !== null || peak > 0 ? `\nScore: ${score}. Sound has come out: ${peak > 0.001 ? "yes" : "no"}` : "";
  return `${location.pathname}${location.search}${location.hash}, “${document.title}”${game}\n\n${document.body.innerText.slice(0, 4000)}\n\nControls:\n${shown.slice(0, 60).map(line).join("\n")}`;
};

probe.violations = async () => {
  const options = { runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], resultTypes: ["violations"], iframes: false, elementRef: true, preload: false };
  return (await window.axe.run(document, options)).violations.map(({ id, help, impact, nodes }) => ({
    id, help, is_critical: impact === "critical", advice: nodes[0].failureSummary ?? "",
    elements: nodes.map((node) => describe(node.element)),
  }));
};
