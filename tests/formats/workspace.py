"""Work in the app as a user would, so that its folder holds every kind of file that it writes."""

import re
import socket
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import tomlkit
import uvicorn

from graftwise import load_model
from graftwise.app.guards import Guard
from graftwise.app.jobs import Runner
from graftwise.app.screens.card.entered import key_of_column
from graftwise.app.screens.models.column_choices import field_name
from graftwise.app.screens.simulations.folders import lists_in
from graftwise.app.server import create_app
from graftwise.app.workspace import Workspace, key_of

ANSWER = r'name="answer" value="(\w+)"[^>]*>No, leave'
STUDY = {
    "title": "Simulated transplants, in the app",
    "data": {"simulated": True, "patient": "id"},
    "outcome": {"column": "status", "event": 1},
    "models": {"run": ["score"]},
    "validation": {"folds": 2, "repeats": 1},
    "analyses": dict.fromkeys(("stability", "sizes", "subgroups", "table_one", "survival"), False),
}


class App:
    """The app on a folder, with a client that is let in."""

    def __init__(self, client, guard, workspace, runner):
        self.client, self.guard, self.workspace, self.runner = client, guard, workspace, runner

    def get(self, address):
        """A page, once it waits for nothing more."""
        while "data-load" in (page := self.client.get(address)).text and address.endswith("check"):
            pass
        return page

    def post(self, address, fields=None, files=None):
        """Send a form, and wait for any job that it starts."""
        page = self.client.post(
            address, data={"csrf": self.guard.csrf} | (fields or {}), files=files
        )
        assert page.is_success, re.sub(r"<[^>]*>|\s+", " ", page.text)
        for job in self.runner.everywhere():
            job = self.runner.wait(job, 600)
            assert job.state == "done", job.error or job.stored.trace
        return page


@contextmanager
def opened(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        workspace, guard = Workspace(folder.resolve()), Guard(listener.getsockname()[1])
        runner = Runner(workspace.path, jobs=1, warm=False)
        config = uvicorn.Config(create_app(workspace, guard, runner), log_level="warning")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        options = {"follow_redirects": True, "trust_env": False, "timeout": 120}
        try:
            with httpx.Client(base_url=guard.origin, **options) as client:
                client.get(guard.address)  # which waits at the socket until the server has started
                yield App(client, guard, workspace, runner)
        finally:
            server.should_exit = True
            thread.join()


def _upload(field, path):
    return field, (path.name, path.read_bytes())


def _study(app, root, number):
    """A study with an answer, another kind of outcome, a run, an edit of it and a comparison."""
    table = pd.read_csv(root / "tables/patients.csv")
    table = table[["id", "age", "creatinine", "ward", "days", "status"]]
    rng = np.random.default_rng(0)
    done = rng.random(len(table)) < 0.04 + 0.8 * (table.status == 1)  # so it is asked about
    table = table.assign(swab=np.where(done, rng.integers(1, 40, len(table)), np.nan))
    files = [("files", ("simulated.csv", table.to_csv(index=False)))]
    files.append(("files", ("study.toml", tomlkit.dumps({"format": number} | STUDY))))
    app.post("/studies", files=files)
    (study,) = app.workspace.studies()
    while found := re.search(ANSWER, app.get(f"{study.url}/check").text):
        app.post(f"{study.url}/check/answer", {"answer": found[1]})
    app.post(f"{study.url}/outcome", {"kind": "time"})
    timing = {"time": "days", "time-unit": "days", "horizon0": "1", "horizon0-unit": "years"}
    app.post(f"{study.url}/outcome", timing)
    app.get(f"{study.url}/check")
    app.post(f"{study.url}/run", {"start": "yes"})
    (run,) = study.runs()
    card, last = f"{study.run_url(run)}/card", load_model(run).card.items[-1].variable.name
    for fields in ({"part": key_of_column(last), "do": "drop"}, {"do": "save"}):
        version = re.search(r'"version" value="(\w+)', app.get(card).text)[1]
        app.post(card, fields | {"version": version})
    app.post(f"{study.url}/compare", {"run": [key_of(own) for own in study.runs()]})


def _uses(app, root):
    """A typed model on the shelf, with a validation, a scored table and an offer."""
    model = app.post("/models", files=[_upload("model", root / "typed/table.toml")]).url.path
    table = pd.read_csv(root / "tables/patients.csv").head(120)
    table = table[["id", "age", "ward", "crp", "status"]].to_csv(index=False)
    for kind in ("score", "validate"):
        use = app.post(f"{model}/use", {"kind": kind}).url.path.removesuffix("/files")
        app.post(f"{use}/files", files=[("table", ("simulated.csv", table))])
        if kind == "validate":
            for fields in ({"outcome": "yes-no"}, {"column": "status"}, {"events": "1"}):
                app.post(f"{use}/match", fields)
        assert app.post(f"{use}/start").url.path == f"{use}/result"


def _waiting_list(app, root):
    """A simulation, and an offer by its model of benefit to a donor who is typed in."""
    (own,) = lists_in(app.workspace)
    app.post(f"{own.url}/policies", {"start-run": "yes"})
    use = app.post(f"{own.run_url(own.runs()[0])}/rank").url.path.removesuffix("/files")
    waiting = pd.read_csv(root / "tables/candidates.csv").drop(columns=["code", "oldest"])
    waiting = waiting.rename(columns={"Grupo": "blood_group"}).to_csv(index=False)
    app.post(f"{use}/files", files=[("table", ("simulated.csv", waiting))])
    donor = {"donor_blood_group": "A", "donor_age": "50", "donor_dcd": "0"}
    app.post(f"{use}/donor", {field_name("donor", name): text for name, text in donor.items()})
    assert app.post(f"{use}/start").url.path == f"{use}/result"


def work_in(root, number):
    with opened(root / "workspace") as app:
        _study(app, root, number)
        _uses(app, root)
        _waiting_list(app, root)
