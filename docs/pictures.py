"""Renew the pictures of the app, by following the tutorial on its simulated example.

    python docs/pictures.py

It needs the `test` extra and Chromium. It fails if a button that the tutorial presses has gone.
"""

import io
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from graftwise.api.examples import TABLE, write_example

WIDTH, HEIGHT = 1280, 720
PICTURES = Path(__file__).parent / "pictures"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def started() -> Iterator[str]:
    """The private address of an app that has no studies."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "graftwise", "app", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                yield next(line.strip() for line in app.stdout or () if line.startswith("http"))
            finally:
                app.terminate()


def settle(page: Page) -> None:
    page.wait_for_load_state()
    page.locator("body:not([data-saving], :has([data-load]))").wait_for()


def press(page: Page, name: str, role: str = "button") -> None:
    page.get_by_role(role, name=name, exact=True).first.click()
    settle(page)


def picture(page: Page, name: str, height: int = HEIGHT) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    # The first screen names its folder, which here is a temporary one.
    page.locator(".place").evaluate_all("found => found.forEach(own => own.remove())")
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    small = image.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)
    small.save(PICTURES / f"{name}.png", optimize=True)
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def follow(page: Page) -> None:
    picture(page, "start")
    press(page, "A first look")
    for step in ("table", "outcome", "patients", "columns", "scores", "check"):
        page.wait_for_url(f"**/{step}")
        settle(page)
        if step in ("table", "outcome", "columns"):
            picture(page, step)
        page.locator("a, button").get_by_text("Continue", exact=True).first.click()
    page.wait_for_url("**/run")
    settle(page)
    press(page, "Run the study")
    page.get_by_role("link", name="Work on the card").wait_for()
    picture(page, "result", 1200)
    press(page, "Work on the card", "link")
    page.locator("#tools details:has(button[value=drop]) > summary").last.click()
    press(page, "Drop it")
    page.get_by_role("button", name="Save as a new run").wait_for()
    picture(page, "card")
    press(page, "Save as a new run")
    press(page, "See its result", "link")
    press(page, "Take away", "link")
    with page.expect_download():
        page.get_by_role("link", name="Download the manuscript").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the calculator").click()
    calculate(opened.value)


def calculate(page: Page) -> None:
    """For an invented patient, whose values lie well within the ranges that the page states."""
    page.wait_for_load_state()
    for field in page.locator(".field:has(input[type=text])").all():
        low, high = map(float, re.findall(r"\d+\.?\d*", field.locator(".hint").inner_text())[:2])
        value = math.sqrt(max(low, 0.1) * high)
        field.locator("input").fill(f"{value:.0f}" if value > 5 else f"{value:.1f}")
    picture(page, "calculator", 815)


def be_asked(page: Page) -> None:
    """The example raises no question, so bring its table with 999 in some cells."""
    press(page, "Studies", "link")
    with tempfile.TemporaryDirectory() as folder:
        study, table = write_example("first", Path(folder)), Path(folder, TABLE)
        patients = pd.read_csv(table)
        patients.loc[::20, "ast_adm"] = 999
        patients.to_csv(table, index=False)
        page.locator("input[type=file]").set_input_files([study, table])
        page.wait_for_url("**/table")
    page.locator("a[href$='/check']").first.click()
    page.get_by_text("It means missing").wait_for()
    picture(page, "check", 560)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with started() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}).new_page()
        page.set_default_timeout(900_000)  # the first run compiles the searches
        page.goto(address)
        follow(page)
        be_asked(page)


if __name__ == "__main__":
    main()
