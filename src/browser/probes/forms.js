// Tells when a form, a field or a checkbox takes no notice of what a person puts in.

/** The labels of controls that promise to keep what was typed. */
const KEEPING = /\b(add|save|send|post|create|submit|subscribe|comment|register|sign up|log ?in|sign in)\b/i;
/** Those among them after which the text should be on show somewhere. */
const ADDING = /\b(add|save|post|create)\b/i;
/** What is typed into a field for free text. */
const SAMPLE = /\btest\b/i;
/** The fields that stayed empty, whatever was typed. @type {WeakSet<Element>} */
const deafFields = new WeakSet();

/**
 * All that the page holds, but for what follows from the values of `own`.
 * @param {Element[]} own
 */
function contentBeside(own) {
  const attributes = (element) => [...element.attributes].filter(({ name }) => !/^(value|checked|disabled)$/.test(name)).map(({ name, value }) => name + value);
  const content = (element) => (own.includes(element) ? "" : `${ownText(element)}${element.value}${element.checked}`);
  return location.href + stored() + elementsIn(document).map((element) => element.localName + attributes(element) + content(element));
}

/**
 * Returns a function that tells whether anything but `own` has changed since, even for a moment.
 * Drawing the same page again is no change.
 * @param {Element[]} own
 * @returns {() => boolean}
 */
function watchBeside(own) {
  const { outputs } = state;
  let before = contentBeside(own);
  let hasChanged = false;
  const check = () => (hasChanged ||= state.outputs !== outputs || contentBeside(own) !== before);
  state.onChange = (_, isMotion) => {
    // A toast that goes is no answer to the press. A repeating timer may be what draws that answer.
    if (isMotion && state.motion.kind === "once") before = contentBeside(own);
    else check();
  };
  return check;
}

/**
 * Fills them in, and notes those that a script empties again.
 * @param {HTMLInputElement[]} fields
 * @param {Account} account
 */
async function fillAndCheck(fields, account) {
  const scripted = fields.filter((field) => field.matches(TEXT_FIELDS) && field.type !== "number" && !field.value && listens(field, ["input", "change"]));
  const hasChanged = scripted.length > 0 ? watchBeside(fields) : undefined;
  const before = state.effects;
  await fill(fields, account);
  if (state.effects !== before) await probe.quiet();
  for (const field of scripted) {
    if (field.isConnected && !field.value && !hasChanged()) deafFields.add(field);
  }
  state.onChange = undefined;
}

/**
 * For a checkbox, Back, or a control that is to keep what was typed: returns a function that tells whether its press came to nothing.
 * @param {Element} control
 * @returns {(() => "nothing" | "loses_input" | undefined) | undefined}
 */
function watchInput(control) {
  if (control.matches("[type=checkbox]:not([readonly], [aria-readonly=true])")) {
    const { checked } = control;
    const hasChanged = watchBeside([control]);
    return () => (control.checked === checked && !hasChanged() ? "nothing" : undefined);
  }
  if (RETREATING.test(labelOf(control))) {
    const hasChanged = watchBeside([]);
    return () => (hasChanged() ? undefined : "nothing");
  }
  if (!KEEPING.test(labelOf(control)) && !control.matches("form")) return undefined;
  const own = fieldsFor(control, openFields());
  const typed = own.filter((field) => filled.has(field) && field.value && field.matches(TEXT_FIELDS));
  const values = typed.map((field) => field.value);
  // A page may rightly refuse, in silence, what it already has and a form with a choice left open.
  const isKnown = () => values.some((value) => value.length > 3 && (stored() + document.body.innerText).includes(value));
  const isOpenChoice = (field) => field.type === "radio" && !own.some((other) => other.name === field.name && other.checked);
  if (typed.length === 0 || typed.some(isSearch) || own.some(isOpenChoice) || isKnown()) return undefined;
  const hasChanged = watchBeside(own);
  return () => {
    if (hasChanged()) return undefined;
    if (typed.every((field) => !field.value)) return "loses_input";
    return isSubmit(control) && !control.matches("form") && typed.every((field, index) => field.value === values[index]) ? "nothing" : undefined;
  };
}

/**
 * A form that asks only for an email address, and calls a good one invalid without asking a server.
 * @param {Element} control
 */
function watchAddress(control) {
  const [field, ...others] = fieldsFor(control, openFields());
  const complaints = () => document.body.innerText.match(/invalid (e-?mail|input|address)|enter a valid e-?mail/gi)?.length ?? 0;
  if (!filled.has(field) || others.length > 0 || !field.value.endsWith("@example.com")) return () => {};
  const before = complaints();
  const { sends } = state;
  const { value } = field;
  return () => {
    if (complaints() <= before || state.sends !== sends) return;
    const element = describe(control);
    witnessed.push(contradiction(`${element.name} refuses a valid address`, `the page calls ${value} invalid`, element));
  };
}

/**
 * @param {Element} control
 * @param {HTMLInputElement[]} fields
 */
function addsText(control, fields) {
  const nobody = { username: "", email: "", password: "" };
  const takesText = (field) => field.matches(TEXT_FIELDS) && !field.value && !field.pattern && SAMPLE.test(sampleFor(field, nobody, false));
  return ADDING.test(labelOf(control)) && !fields.some((field) => field.type === "password") && fields.some(takesText);
}

const showsSample = () => elementsIn(document).some((element) => !element.matches("script, style") && SAMPLE.test(`${ownText(element)} ${element.value}`));

/**
 * The browser leaves a field without a name out of what it sends.
 * @param {HTMLInputElement} field
 */
function isNeverSent(field) {
  const { form } = field;
  if (!form || field.name || !field.matches(`${TEXT_FIELDS}, select`) || /confirm|repeat|again|retype/.test(hintsOf(field))) return false;
  const hasAction = !/^(#|javascript:|$)/.test(form.getAttribute("action") ?? "");
  const isPosted = form.getAttribute("method")?.toLowerCase() === "post" && form.querySelector("[name]");
  const isScripted = () =>
    isHeard(form, ["submit", "formdata"]) || isHeard(field, ["input", "change", "keyup", "keydown", "blur"]) || [...form.querySelectorAll("button, [type=submit]")].some(isClickHeard);
  return Boolean(hasAction || isPosted) && !isScripted();
}

/** @returns {Symptom[]} */
function fieldSymptoms() {
  const found = [];
  for (const field of openFields()) {
    if (deafFields.has(field)) found.push({ kind: "deaf_field", text: "", element: describe(field) });
    if (isNeverSent(field)) found.push({ kind: "nameless_field", text: "", element: describe(field) });
  }
  return found;
}
