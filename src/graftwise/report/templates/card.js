"use strict";
// Before printing, the card is sized to one page, unless that would make it too small to read.
const PAGE = { width: 180, height: 245, pixels: 96 / 25.4 };  // mm, that both A4 and Letter have
const SMALLEST = 0.72, LARGEST = 1.2;

addEventListener("beforeprint", () => {
  const root = document.documentElement;
  root.classList.add("measuring");
  let fit = LARGEST;
  for (; fit >= SMALLEST; fit -= 0.02) {
    root.style.setProperty("--paper", `${PAGE.width / fit}mm`);
    if (document.body.offsetHeight * fit <= PAGE.height * PAGE.pixels) break;
  }
  root.style.setProperty("--fit", fit >= SMALLEST ? fit : 1);
  root.classList.remove("measuring");
});
