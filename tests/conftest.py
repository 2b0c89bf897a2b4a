"""Fails a test during which any process, however it ended, wrote a sanitizer's report."""

import re

import pytest

# What LeakSanitizer's helper says when a test kills a process during its check for leaks.
CUT_SHORT = re.compile(r"==\d+==Unable to get registers from thread \d+\.\n")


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
        reports.append(CUT_SHORT.sub("", file.read_text(errors="replace")))
        file.unlink()
    if any(reports):
        pytest.fail("\n".join(reports), pytrace=False)
