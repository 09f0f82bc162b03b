"""Reads the figures of Scoria's view in a browser, for the tests of the simulated and the live page."""

import os
import unittest
from pathlib import Path

from lab.browser import Browser
from lab.mixed_cluster import QUEUES, STATES, MixedCluster

WIDTHS = {"desktop": 1400, "tablet": 1024, "phone": 390}


def picture(browser: Browser, name: str) -> None:
    """Saves one if SCORIA_SCREENSHOTS names a folder."""
    if folder := os.environ.get("SCORIA_SCREENSHOTS"):
        (Path(folder) / f"{name}.png").write_bytes(browser.screenshot())


def figures(browser: Browser, selector: str) -> list[float]:
    return [float(text.split()[0].replace(",", "")) for text in browser.texts(selector)]


def cards_by_model(browser: Browser) -> dict[str, dict[str, float]]:
    if browser.texts("#models > button"):
        browser.click("#models > button")
    columns = [figures(browser, f"#models td.{state}") for state in STATES]
    rows = zip(browser.texts("#models td.subject"), *columns, strict=True)
    return {model: dict(zip(STATES, amounts, strict=True)) for model, *amounts in rows}


def cut_off(browser: Browser) -> list[str]:
    """The elements that leave the window or overflow, and so need scrolling or hovering to be read."""
    return list(
        browser.evaluate("""[...document.querySelectorAll('body, body *')].filter(e => e.checkVisibility() &&
            (e.getBoundingClientRect().right > document.documentElement.clientWidth + 1 ||
             (e.clientWidth > 20 && e.scrollWidth > e.clientWidth + 1)))
            .map(e => e.outerHTML.slice(0, 200))""")
    )


def check_totals(test: unittest.TestCase, browser: Browser, cluster: MixedCluster) -> None:
    """The page must be on its Queues tab. It has two decimals, and each node is rounded to three."""
    expected = cluster.by_model()
    expected["All models"] = {state: sum(each[state] for each in expected.values()) for state in STATES}  # type: ignore[misc]
    shown = cards_by_model(browser)
    test.assertCountEqual(shown, expected)
    for model, states in expected.items():
        for state, amount in states.items():
            test.assertAlmostEqual(shown[model][state], float(amount), delta=0.02, msg=f"{state} {model}")
    test.assertEqual(
        figures(browser, "#models td.number:not(.free, .used, .reserved, .unusable)")[-1],
        sum(cards.total for cards in cluster.nodes.values()),
    )
    held = dict(zip(browser.texts(".queue:has(.held) h2"), figures(browser, ".queue .held"), strict=True))
    for queue in QUEUES:
        test.assertAlmostEqual(held.get(queue, 0), float(cluster.used_by(queue)), delta=0.02, msg=queue)

    free = cluster.wholly_free()
    test.assertEqual(browser.texts("#models td.whole")[-1], f"{len(free)} of {len(cluster.nodes)}")
    browser.click("#tab-nodes")
    browser.click("[id='only-wholly free']")
    test.assertEqual(browser.texts(".node h2"), free)
