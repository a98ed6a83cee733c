import time

import pytest

from pdscope.core.threads import ordered_map


@pytest.mark.parametrize(("workers", "backlog"), [(1, 0), (3, 4)])
def test_results_keep_their_order_and_the_input_is_read_only_a_backlog_ahead(workers, backlog):
    read = []

    def slower_at_first(number):
        time.sleep(0.01 * (number < 2))
        return number

    items = (read.append(number) or number for number in range(20))
    for expected, result in enumerate(ordered_map(slower_at_first, items, workers, backlog)):
        assert (result, len(read)) == (expected, min(expected + backlog + 1, 20))
    assert result == 19
