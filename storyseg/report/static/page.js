// What every page uses. These are classic scripts with shared globals, because a page on disk cannot load modules.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const fromTemplate = (selector) => byId("parts").content.querySelector(selector).cloneNode(true);
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

function say(message) {
  Object.assign(byId("message"), { textContent: message, hidden: !message });
}

// A key runs its function here, or else works the control whose data-key it is.
const keys = {};
addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || byId("keys").open) return;
  if (event.target.isContentEditable || event.target.type === "search") {
    if (event.key === "Escape" && event.target.type) {
      event.preventDefault(); // it would empty the box
      event.target.blur();
    }
    return;
  }
  const shortcut = event.key.toLowerCase() === "z" ? (event.shiftKey ? "U" : "u") : null;
  const key = event.ctrlKey || event.metaKey ? shortcut : event.key;
  const control = [...document.querySelectorAll("[data-key]:not([hidden])")].find((each) => each.dataset.key === key);
  if (!keys[key] && !control) return;
  event.preventDefault();
  if (keys[key]) keys[key]();
  else if (control.type === "search") control.focus();
  else control.click();
});
byId("show-keys").addEventListener("click", () => byId("keys").showModal());
byId("message").addEventListener("click", () => say(""));
