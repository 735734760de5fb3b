"""From an upload to a result and a comparison, with no pointer."""

import re

import pytest

from graftwise.analyses.catalogue import ANALYSES

MOST_TABS = 80
PATIENCE = 600_000  # ms for a job
# What has the focus can be seen: it is outlined, in the window, and not under the bar at the top.
IS_SEEN = """() => {
  const own = document.activeElement, box = own.getBoundingClientRect();
  const bar = document.querySelector(".bar");
  const top = bar.contains(own) ? 0 : bar.getBoundingClientRect().bottom;
  return own === document.body || (getComputedStyle(own).outlineStyle !== "none"
    && box.bottom > top && box.top < innerHeight && box.width > 1);
}"""


class Keys:
    def __init__(self, tab, settled):
        self.tab, self.settled = tab, settled

    def reach(self, control):
        control.wait_for(timeout=PATIENCE)
        self.settled(self.tab)
        for _ in range(MOST_TABS):
            if control.evaluate("own => own === document.activeElement"):
                return
            self.tab.keyboard.press("Tab")
            assert self.tab.evaluate(IS_SEEN), self.tab.evaluate("document.activeElement.outerHTML")
        pytest.fail(f"Tab does not reach {control}")

    def go(self, name, role="button"):
        self.reach(self.tab.get_by_role(role, name=name, exact=True).first)
        with self.tab.expect_navigation():
            self.tab.keyboard.press("Enter")

    def change(self, control, typed):
        """Saving must leave the focus where it was."""
        self.reach(control)
        self.tab.keyboard.type(typed)
        self.settled(self.tab)
        assert control.evaluate("own => own === document.activeElement")


def test_a_study_by_keyboard_alone(served, tab, settled, accessible, patients, tmp_path):
    patients(200).to_csv(file := tmp_path / "ours.csv", index=False)
    keys = Keys(tab, settled)
    tab.on("filechooser", lambda _: None)  # Playwright takes a moment to start catching them
    keys.reach(tab.get_by_label("Drop your table here"))
    with tab.expect_file_chooser() as chooser:
        tab.keyboard.press("Space")
    with tab.expect_navigation():
        chooser.value.set_files(file)
    keys.go("Continue")
    keys.change(tab.get_by_role("combobox", name="The column that shows the event"), "died")
    for _ in ("Outcome", "Patients", "Columns", "Scores"):
        keys.go("Continue")
    (study,) = served.workspace.studies()
    assert study.content()["outcome"]["column"] == "died"
    with study.editing() as content:  # only to be quick
        content["analyses"], content["models"] = dict.fromkeys(ANALYSES, False), {"run": ["score"]}
        content["validation"] = {"folds": 2, "repeats": 1}
    keys.go("Continue", "link")
    keys.go("Run the study")
    keys.reach(tab.get_by_role("link", name="Download the zip"))
    with tab.expect_download():
        tab.keyboard.press("Enter")

    keys.go("Run", "link")
    keys.change(tab.get_by_label("Size of the card"), "At most 1")
    keys.go("Run the study")
    keys.go("Compare it with other runs", "link")
    keys.go("Compare")
    tab.locator("#paired").get_by_text(re.compile("Ranks patients|No clear")).wait_for(
        timeout=PATIENCE
    )
    accessible(tab)
    tab.set_viewport_size({"width": 390, "height": 800})
    accessible(tab)
