"""Long work, done in turn by one separate process, so that pages stay quick.

A screen gives the `Runner` an `Order`, which becomes a `Job`: a file in the `.jobs` of a study's or
a use's folder (`records`, `store`). The runner hands each job to the process (`link`, `process`),
which looks its kind up in `tasks`, and reports back through a `Work`. Only the server writes job
files. While the process has nothing to do, it gets ready for a fit (`warming`).
"""

from graftwise.app.jobs.records import Job, Order, Step
from graftwise.app.jobs.runner import Runner
from graftwise.app.jobs.work import Work

__all__ = ["Job", "Order", "Runner", "Step", "Work"]
