"""Which tests are slow: those with a model, a server, a browser, a command or a download."""

import pytest

from identitylm.models import hub

# A test is slow if it uses one of these, even through another fixture.
_SLOW_FIXTURES = {
    "browser",
    "cli",
    "cluster",
    "installed",
    "judge",
    "mailbox",
    "old_server",
    "replaying",
}
# Most in these is slow. A quick run does not even collect them: torch and Qt take long to import.
_SLOW_PATHS = (
    "classic",
    "desktop",
    "directory/test_histories.py",
    "directory/test_mail.py",
    "mail/test_time.py",
    "models",
    "schemes/test_forgery.py",
    "signing/test_rewrites.py",
    "watermarks",
)


def _has_slow_path(path, config):
    return any(path.is_relative_to(config.rootpath / "tests" / name) for name in _SLOW_PATHS)


def pytest_ignore_collect(collection_path, config):
    if config.option.markexpr == "not slow" and _has_slow_path(collection_path, config):
        return True
    return None


def pytest_itemcollected(item):
    if _SLOW_FIXTURES & {*item.fixturenames} or _has_slow_path(item.path, item.config):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _no_model_unless_slow(request, monkeypatch):
    def refuse(model, *_):
        pytest.fail(f"this test loads {model}, so mark it `slow`")

    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(hub, "fetch", refuse)
