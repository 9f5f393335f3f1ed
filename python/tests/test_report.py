"""The report of a review, in a real browser. With SCREENSHOTS set to a folder, pictures of each are kept there."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import profit
import pytest
from playwright.sync_api import sync_playwright

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "<img src=x onerror=alert(1)></style>&\"'"
VIEWS = {
    "desk": {"viewport": {"width": 1000, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
# The labels of each plot that lie beyond the window, or on one another.
MISPLACED_LABELS = """() => [...document.querySelectorAll('.plot')].flatMap(plot => {
    const boxes = [...plot.querySelectorAll('text')].map(text => text.getBoundingClientRect()).filter(box => box.width);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    return boxes.filter(a => a.left < 0 || a.right > innerWidth || boxes.some(b => a !== b && meet(a, b)));
})"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def shown(browser, tmp_path, request):
    """Opens a report on a desk and on a phone, checks what holds for every report, and returns the desk's page."""

    def show(html):
        assert len(html.encode()) < 2_000_000
        (path := tmp_path / "report.html").write_text(html)
        pages, complaints, requests = {}, [], set()
        for name, view in VIEWS.items():
            page = pages[name] = browser.new_page(**view)
            for event in ["console", "pageerror", "dialog"]:
                page.on(event, lambda complaint: complaints.append(complaint))
            page.on("request", lambda sent: requests.add(sent.url))
            page.goto(path.as_uri(), wait_until="networkidle")
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{request.node.name}.{name}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert page.evaluate(MISPLACED_LABELS) == []
        colors = [
            page.locator(".profit-review").evaluate("e => getComputedStyle(e).backgroundColor")
            for page in pages.values()
        ]
        assert colors == ["rgb(255, 255, 255)", "rgb(18, 18, 18)"]
        assert (complaints, requests) == ([], {path.as_uri()})
        assert "NaN" not in html
        return pages["desk"]

    return show


def crossing(prices, fast, slow):
    return np.sign(prices.rolling(fast).mean() - prices.rolling(slow).mean()).fillna(0)


def test_one_symbol(shown, tmp_path):
    command = [os.environ["BINARY"], "review", EXAMPLES / "prices.csv", "--fills", EXAMPLES / "trades.csv"]
    subprocess.run([*command, "--report", tmp_path / "made.html"], check=True, capture_output=True)
    page = shown((tmp_path / "made.html").read_text())
    trades = pd.read_csv(EXAMPLES / "trades.csv")
    assert (
        f"You made {trades.PnL.sum():,.2f} in {len(trades)} round trips" in page.locator(".verdict").first.inner_text()
    )
    assert page.locator("h2").all_inner_texts() == [
        *["Your result over time", "Drawdown", "Price and trades", "What if", "Worst moment against result", "Months"],
        *["Best round trips", "Worst round trips"],
    ]
    assert page.locator(".worst-moments circle").count() == len(trades)
    assert page.locator(".price .plot .fill").count() == 2 * len(trades)
    assert page.locator(".what-ifs .error").count() == 18
    assert page.locator(".months td").last.inner_text() == f"{trades.PnL.sum():+,.0f}"
    assert f"{trades.PnL.min():,.2f}" in page.locator(".round-trips").last.locator("tbody tr").first.inner_text()


def test_eight_symbols(shown):
    days, random = pd.bdate_range("2021-01-04", periods=900), np.random.default_rng(8)
    symbols = [MARKUP, "BRK.B", "ETH/USDT", "7203", "日経225", "ES", "GLD", "XOM"]
    closes = {
        symbol: pd.Series(np.round(90 * np.cumprod(1 + random.normal(3e-4, 0.015, 900)), 2), days) for symbol in symbols
    }
    panel = pd.concat(
        pd.DataFrame({"symbol": symbol, "close": close, "held": 100 * crossing(close, 10, 40)})
        for symbol, close in closes.items()
    )
    reviews = profit.review(panel, by="symbol", position="held", fee_rate=0.001, periods="1y")
    page = shown(reviews.to_html(capital=100_000))
    assert page.locator(".symbols td.name").all_inner_texts() == symbols
    assert (page.locator(".price").count(), page.locator("img").count()) == (8, 0)
    assert "% of equity" in page.locator("dl").inner_text()
    assert reviews._repr_html_() in reviews.to_html()


def test_ten_million_ticks(shown):
    count = 10_000_000
    prices = pd.Series(np.round(5000 + np.cumsum(np.random.default_rng(10).integers(-5, 6, count)) / 100, 2))
    times = pd.date_range("2024-03-01 09:30", periods=count, freq="s", tz="America/New_York")
    review = profit.review({"time": times, "price": prices}, position=crossing(prices, 50, 200), fee=0.1)
    assert review.round_trip_count > 50_000
    assert f"{review.round_trip_count:,} round trips" in shown(review.to_html()).locator(".verdict").first.inner_text()


def test_three_trades(shown):
    page = shown(profit.review([10, 12, 11, 14, 13, 12, 15], position=[1, 0, 1, 0, 1, 1, 1]).to_html())
    assert page.locator("h1").inner_text() == "Too few trades to tell"
    assert (page.locator(".what-ifs").count(), page.locator(".round-trips tbody tr").count()) == (0, 3)
