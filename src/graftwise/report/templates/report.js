"use strict";
// Folded sections open for a link to them, and for printing.
const unfold = (section) => { if (section instanceof HTMLDetailsElement) section.open = true; };
const follow = () => unfold(document.getElementById(location.hash.slice(1)));
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(unfold));
follow();
