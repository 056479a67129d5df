from sums import add, one


def test_adds():
    assert add(1, 2) == 3


def test_is_one():
    assert one() == 1
