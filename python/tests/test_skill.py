"""The review claims skill, and gives advice, only as often as it says. It still finds a fault that is planted."""

from functools import partial

import numpy as np
import pandas as pd
import profit
import pytest

TICKS, RUNS = 2000, 300
DRIFT = 0.0004


def noise(random, size=TICKS):
    """Fat-tailed returns of about 1%, in calm and in wild spells."""
    return 0.007 * random.standard_t(4, size) * np.repeat(random.lognormal(0, 0.3, size // 50), 50)


def prices_of(returns):
    return np.round(100 * np.cumprod(1 + np.clip(returns, -0.3, 0.3)), 4)


def walk(random):
    return prices_of(DRIFT + noise(random))


def crossing(prices, fast=10, slow=40):
    means = [pd.Series(prices).rolling(span).mean() for span in (fast, slow)]
    return np.sign(means[0] - means[1]).fillna(0).to_numpy()


def review_of(prices, position, **arguments):
    return profit.review(prices, position=position, suspect_rows="keep", **arguments)


def crossover(random):
    prices = walk(random)
    return review_of(prices, crossing(prices))


def buying_dips(random):
    prices = walk(random)
    has_dipped = pd.Series(prices).pct_change(3) < -0.02
    return review_of(prices, has_dipped.rolling(5, min_periods=1).max().to_numpy())


def target_with_no_stop(random):
    """Nearly every round trip wins, and the last one hides the loss."""
    prices, position, entry, free_from = walk(random), np.zeros(TICKS), None, 0
    for at, price in enumerate(prices):
        if entry is None and at >= free_from:
            entry = price
        elif entry is not None and price >= 1.01 * entry:
            entry, free_from = None, at + 5
        position[at] = entry is not None
    return review_of(prices, position)


def day_trader(random):
    """In at the open and out at the close of one bar, on the side of the night's move."""
    path = prices_of(DRIFT / 2 + noise(random))
    opens, closes = path[::2], path[1::2]
    sides = np.where(opens >= np.r_[100, closes[:-1]], 1, -1)
    bars = {"open": opens, "high": np.maximum(opens, closes), "low": np.minimum(opens, closes), "close": closes}
    fills = {"tick_index": np.arange(TICKS) // 2, "quantity": np.c_[sides, -sides].ravel(), "price": path}
    return profit.review(bars, fills=fills, suspect_rows="keep")


def correlated_portfolio(random):
    market = DRIFT + noise(random)
    prices = [prices_of(market + 0.4 * noise(random)) for _ in range(4)]
    panel = {"symbol": np.repeat(list("ABCD"), TICKS), "close": np.concatenate(prices)}
    return review_of(panel, np.concatenate([np.maximum(crossing(each), 0) for each in prices]), by="symbol").total


@pytest.mark.parametrize("strategy", [crossover, buying_dips, target_with_no_stop, day_trader, correlated_portfolio])
def test_no_skill_is_seldom_praised_or_advised(strategy):
    reviews = [strategy(np.random.default_rng(seed)) for seed in range(RUNS)]
    skill = np.mean([review.luck.p_value <= 0.05 for review in reviews])
    advice = np.mean([review.what_ifs.advised.any() for review in reviews])
    print(f"{strategy.__name__}: skill {skill:.1%}, advice {advice:.1%}")
    assert np.mean([len(review.what_ifs) > 0 for review in reviews]) > 0.8
    assert skill <= 0.08 and advice <= 0.08


def test_the_best_of_a_sweep_is_seldom_praised_though_alone_it_would_be():
    together, alone = [], []
    for seed in range(RUNS // 2):
        prices = walk(np.random.default_rng(seed))
        variants = {
            (fast, slow): crossing(prices, fast, slow) for fast in (2, 3, 5, 8) for slow in (10, 20, 40, 80, 160)
        }
        best = profit.compare(prices, positions=variants, suspect_rows="keep").iloc[0]
        together.append(best.p_value <= 0.05)
        alone.append(review_of(prices, variants[best.variant], what_ifs="time-stop=1").luck.p_value <= 0.05)
    print(f"a sweep: skill {np.mean(together):.1%}, alone {np.mean(alone):.1%}")
    assert np.mean(together) <= 0.08 < np.mean(alone)


def planted(random, entry_shift=0, exit_shift=0):
    """Every 40 ticks the price drifts one way for 16 ticks, and the other way for the 4 before and the 4 after."""
    returns, position = DRIFT + noise(random), np.zeros(TICKS)
    for start in range(10, TICKS - 30, 40):
        side = random.choice([-1, 1])
        returns[start - 3 : start + 21] += 0.004 * side * np.r_[[-1] * 4, [1] * 16, [-1] * 4]
        position[start + entry_shift : start + 16 + exit_shift] = side
    return review_of(prices_of(returns), position)


@pytest.mark.parametrize(
    ("strategy", "advice", "least"),
    [
        (partial(planted, entry_shift=-4), "enter_later", 0.6),
        (partial(planted, exit_shift=-4), "exit_later", 0.6),
        (planted, None, 0.95),
    ],
)
def test_a_planted_fault_is_named_and_right_timing_is_left_alone(strategy, advice, least):
    reviews = [strategy(np.random.default_rng(seed)) for seed in range(100)]
    advised = [next(iter(review.what_ifs.query("advised").kind), None) for review in reviews]
    print(f"{advice}: {advised.count(advice)} of 100")
    assert np.mean([review.luck.p_value <= 0.05 for review in reviews]) >= 0.9
    assert advised.count(advice) >= 100 * least


def test_entry_labels_show_no_skill_on_a_random_walk_where_positions_do():
    prices = prices_of(np.random.default_rng(1).normal(0, 0.01, 40_000))
    labels = profit.label(prices, fee_rate=0.005, suspect_rows="keep")
    # A model that knows only the last two returns.
    ranks = pd.Series(prices).pct_change(2).rank()

    def area_under_curve(is_positive):
        return 0.5 + (ranks[is_positive].mean() - ranks[~is_positive].mean()) / ranks.count()

    by_position, by_entry = area_under_curve(labels.position > 0), area_under_curve(labels.long_entry_advantage > 0)
    print(f"AUC: position {by_position:.3f}, entry {by_entry:.3f}")
    assert by_position > 0.6 and abs(by_entry - 0.5) < 0.015
