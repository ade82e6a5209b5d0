import os

import pytest

import sqlprep as sp

# Every URL here is tested, and one that cannot be reached fails: no engine is ever skipped.
URLS = [":memory:", *os.environ.get("SQLPREP_TEST_DATABASES", "").split()]
NAMES = {":memory:": "duckdb", "postgresql": "postgres", "sc": "spark", "chdb": "chdb"}


def engine_name(url):
    return NAMES.get(url.split("://")[0], url.split("://")[0])


@pytest.fixture(scope="session")
def databases():
    from support import Scratch

    opened = {}
    yield lambda url: opened.get(url) or opened.setdefault(url, Scratch(sp.connect(url), url))
    for scratch in opened.values():
        scratch.close()


@pytest.fixture(params=URLS, ids=engine_name)
def engine(request, databases):
    """Each engine under test. `engine.load(data)` gives a Table there, and `engine.db` is the connection."""
    return databases(request.param)


@pytest.fixture(params=URLS[1:], ids=engine_name)
def other_engine(request, databases):
    """Each engine but DuckDB."""
    return databases(request.param)


def pytest_collection_modifyitems(items):
    if len(URLS) == 1:
        items[:] = [item for item in items if "other_engine" not in item.fixturenames]
