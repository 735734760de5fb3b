"use strict";
// Before printing, a long card shrinks to one page, unless that would make it hard to read.
const PAGE = { width: 180, height: 245, pixels: 96 / 25.4 };  // mm, that both A4 and Letter have
const SMALLEST = 0.72;

addEventListener("beforeprint", () => {
  const root = document.documentElement;
  root.classList.add("measuring");
  let fit = 1;
  for (; fit >= SMALLEST; fit -= 0.02) {
    root.style.setProperty("--paper", `${PAGE.width / fit}mm`);
    if (document.body.offsetHeight * fit <= PAGE.height * PAGE.pixels) break;
  }
  root.style.setProperty("--fit", fit >= SMALLEST ? fit : 1);
  root.classList.remove("measuring");
});
