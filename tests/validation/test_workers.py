import gc
from functools import partial

from graftwise.validation.workers import Workers


def test_workers_freeze_their_libraries_and_the_callers_process_is_left_alone():
    def frozen(task):
        return gc.get_freeze_count()

    gc.unfreeze()
    assert max(Workers(2).map("", partial(frozen), range(6))) > 10_000
    assert Workers(1).map("", partial(frozen), range(2)) == [0, 0]
