"""What a user does on a page."""

import csv
import io
import os
import shutil

import pytest
from playwright.sync_api import expect

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!--"
PHONE = {"width": 360, "height": 700}


def installed(*names):
    """The first of a browser's names that is on the PATH."""
    program = next(filter(None, map(shutil.which, names)), None)
    return program or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")


def download(page, label):
    """The file's name and bytes."""
    with page.expect_download() as started:
        page.get_by_role("button", name=label, exact=True).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def csv_rows(contents):
    assert contents.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(contents.decode("utf-8-sig"))))


def drop(page, name, contents):
    script = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [name, list(contents)])


def search(page, words, summary):
    page.fill("#search", words)
    expect(page.locator("#summary")).to_have_text(summary)


def rows(page):
    return page.locator("#rows [role=option]")


def label(page, name):
    return page.locator(".label").get_by_text(name, exact=True)


def boxes(page, selector):
    """Left, top, right and bottom."""
    script = "all => all.map((it) => it.getBoundingClientRect()).map((it) => [it.left, it.top, it.right, it.bottom])"
    return page.locator(selector).evaluate_all(script)


def overlap(a, b):
    slack = 1.5
    return min(a[2], b[2]) - max(a[0], b[0]) > slack and min(a[3], b[3]) - max(a[1], b[1]) > slack
