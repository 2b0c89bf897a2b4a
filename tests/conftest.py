"""Fails a test during which any process, however it ended, wrote a sanitizer's report."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def sanitizer_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            patch.setenv(name, f"log_path={folder}/report", prepend=":")
        yield folder
    fail_on_reports(folder)  # Of the processes that outlived their tests.


@pytest.fixture(autouse=True)
def sanitizer_reports(sanitizer_folder):
    yield
    fail_on_reports(sanitizer_folder)


def fail_on_reports(folder):
    reports = []
    for file in sorted(folder.iterdir()):
        reports.append(file.read_text(errors="replace"))
        file.unlink()
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)
