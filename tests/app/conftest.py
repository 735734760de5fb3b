"""A real server on a port of its own, with an HTTP client and a Chromium tab that are let in."""

import re
import shutil
import socket
import threading
import time
from dataclasses import dataclass

import httpx
import pandas as pd
import pytest
import tomlkit
import uvicorn
from axe_playwright_python.sync_playwright import Axe

from graftwise.app.guards import Guard
from graftwise.app.jobs import Runner
from graftwise.app.server import create_app
from graftwise.app.workspace import StudyFolder, Workspace

PATIENCE = 600_000  # ms for a job: after a fresh install, the first compiles its kernels

# Playwright acts on a control as soon as it shows, which no person is quick enough to do.
HIDDEN_UNTIL_LOADED = """
const veil = new CSSStyleSheet();
veil.replaceSync("body { pointer-events: none } select { visibility: hidden }");
document.adoptedStyleSheets = [veil];
addEventListener("readystatechange", () => {
  if (document.readyState === "complete") document.adoptedStyleSheets = [];
}, true);
"""


@dataclass
class Served:
    workspace: Workspace
    guard: Guard
    client: httpx.Client
    runner: Runner

    def get(self, address, **options):
        return self.client.get(address, **options)

    def post(self, address, fields=None, **options):
        """Send a form as one of the app's pages would, and follow where it leads."""
        return self.client.post(address, data={"csrf": self.guard.csrf} | (fields or {}), **options)

    def add_study(self, table, name="study", **content):
        """A study's folder, from a frame or a file and the tables of its study file."""
        folder = self.workspace.new_folder(name)
        (folder / "data").mkdir()
        if isinstance(table, pd.DataFrame):
            table.to_csv(folder / (file := "data/table.csv"), index=False)
        else:
            shutil.copy(table, folder / (file := f"data/{table.name}"))
        content["data"] = {"file": file} | content.get("data", {})
        (folder / "study.toml").write_text(tomlkit.dumps({"format": 2} | content), "utf-8")
        return StudyFolder(folder, self.workspace)


@pytest.fixture
def served(tmp_path):
    (folder := tmp_path.resolve() / "workspace").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        workspace, guard = Workspace(folder), Guard(listener.getsockname()[1])
        runner = Runner(folder, jobs=1, warm=False)
        app = create_app(workspace, guard, runner)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        with httpx.Client(
            base_url=guard.origin, follow_redirects=True, trust_env=False, timeout=120
        ) as client:
            client.get(guard.address)
            yield Served(workspace, guard, client, runner)
        server.should_exit = True
        thread.join()


@pytest.fixture
def tab(browser, served):
    """A small laptop's window. The test fails if a page errs, or asks for anything elsewhere."""
    context = browser.new_context(
        base_url=served.guard.origin, viewport={"width": 1280, "height": 720}
    )
    context.set_default_timeout(120_000)
    context.add_init_script(HIDDEN_UNTIL_LOADED)
    page, faults = context.new_page(), []

    def heard(message):
        # A form that is refused answers with a status that Chromium mentions.
        if message.type == "error" and not re.search(r"status of 4\d\d", message.text):
            faults.append(message.text)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", heard)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda r: r.url.startswith(served.guard.origin) or faults.append(r.url))
    page.goto(served.guard.address)
    yield page
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def settled():
    """Wait until a tab has saved its changes and fetched all that it was waiting for."""

    def wait(page):
        page.wait_for_load_state()
        page.locator("body:not([data-saving], :has([data-load]))").wait_for()

    return wait


@pytest.fixture(scope="session")
def accessible():
    """Fail on a serious finding of axe, or on a page that is wider than its window."""

    def check(page):
        page.wait_for_load_state()
        found = Axe().run(page).response["violations"]
        serious = [own for own in found if own["impact"] in ("serious", "critical")]
        assert not [(own["id"], [node["html"] for node in own["nodes"][:3]]) for own in serious]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check


class User:
    """Works a tab by labels and roles alone, and has axe look at each screen before leaving it."""

    def __init__(self, tab, settled, accessible):
        self.tab, self._settled, self._accessible, self.addresses = tab, settled, accessible, set()
        tab.context.on("request", lambda request: self.addresses.add(request.url))

    def _within(self, group):
        return self.tab.get_by_role("group", name=group).last if group else self.tab

    def _do(self, action, *arguments):
        action(*arguments)
        self._settled(self.tab)

    def look(self):
        self._settled(self.tab)
        self._accessible(self.tab)

    def read(self):
        self._settled(self.tab)
        return " ".join(self.tab.get_by_role("main").inner_text().split())

    def drop(self, label, file):
        self.look()
        with self.tab.expect_navigation():
            self.tab.get_by_label(label).set_input_files(file)

    def press(self, name, role="button"):
        """A button or link that leads to another screen. It may have to wait for a job."""
        control = self.tab.get_by_role(role, name=name, exact=True).first
        control.wait_for(timeout=PATIENCE)
        self.look()
        with self.tab.expect_navigation():
            control.click()

    def follow(self, name):
        self.press(name, "link")

    def choose(self, label, value):
        self._do(self.tab.get_by_role("combobox", name=label).first.select_option, value)

    def tick(self, label, group=None, on=True):
        self._do(self._within(group).get_by_label(label).first.set_checked, on)

    def type(self, label, text):
        (box := self.tab.get_by_role("textbox", name=label, exact=True).last).fill(str(text))
        self._do(box.blur)

    def unfold(self, words):
        summary = self.tab.locator("summary", has_text=words).first
        if not summary.evaluate("own => own.parentNode.open"):
            summary.click()

    def download(self, name):
        link = self.tab.get_by_role("link", name=name, exact=True)
        link.wait_for(timeout=PATIENCE)
        with self.tab.expect_download() as started:
            link.click()
        return started.value.path()


@pytest.fixture
def user(tab, settled, accessible):
    return User(tab, settled, accessible)
