"""Assertions that say what they found."""

from contextlib import contextmanager


def expect(found, expected):
    assert found == expected, f"expected {expected!r}, found {found!r}"


@contextmanager
def refused(kind, text=""):
    try:
        yield
    except kind as refusal:
        assert text in str(refusal), f"expected {text!r} in {refusal!r}"
    else:
        raise AssertionError(f"expected {kind.__name__}")
