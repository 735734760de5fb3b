import gc

from graftwise.validation.workers import Workers


def test_workers_freeze_their_libraries_and_the_callers_process_is_left_alone():
    def frozen(shared, task):
        return gc.get_freeze_count()

    gc.unfreeze()
    assert max(Workers(2).map("", frozen, None, range(6))) > 10_000
    assert Workers(1).map("", frozen, None, range(2)) == [0, 0]
