def add(a, b):
    return 0


def one():
    return 1
