// Making elements. Text from a dataset only ever becomes a text node or an attribute's value.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const thousands = (number) => number.toLocaleString("en");

function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "path", "rect"].includes(tag);
  const made = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const instruction = (text) => (text.trim() ? element("bdi", {}, text) : element("i", { class: "quiet" }, "no instruction"));

function embeddedJson(id) {
  const holder = document.getElementById(id);
  return holder && JSON.parse(holder.textContent);
}

// Scrolls to a part of the page, and takes the keyboard along.
function reveal(target) {
  const folded = target.closest("details");
  if (folded) folded.open = true;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}
