import subprocess
import threading
import time
from decimal import Decimal

import grpc
import numpy as np
import pandas as pd
import profit
import pytest

PRICES = 1000.0 + np.random.default_rng(5).integers(-5, 6, 100_000).cumsum()


def joined(updates):
    return pd.concat([update.trades for update in updates], ignore_index=True)


def test_a_long_series_gives_the_same_frames(client):
    fills = {"tick_index": [5, 40_000, 99_999], "quantity": [1, -2, 1]}
    remote, local = (place.solve(PRICES, fills=fills, direction="both", frontier=True) for place in (client, profit))
    pd.testing.assert_frame_equal(remote.trades, local.trades)
    assert (repr(remote), remote.frontier) == (repr(local), local.frontier)
    pd.testing.assert_frame_equal(client.label(PRICES, fee=4), profit.label(PRICES, fee=4))
    pd.testing.assert_frame_equal(
        *(place.solve(PRICES, max_position=3, max_order=1).fills for place in (client, profit))
    )


def test_watch_tells_each_trade_once_and_raises_what_its_source_does(client):
    pd.testing.assert_frame_equal(joined(client.watch(PRICES[:300], fee=4)), profit.solve(PRICES[:300], fee=4).trades)
    with pytest.raises(ZeroDivisionError):
        list(client.watch(1 / number for number in [1, 0]))


def test_a_feed_and_a_follower_outlive_crashes(serve):
    server, updates = serve(), []
    with profit.Client(server.address) as client, client.feed("a", fee=4) as feed:
        follower = client.follow("a", end_index=3000)
        for index, price in enumerate(PRICES[:3000]):
            feed.append(price)
            if index % 1000 == 500:
                updates.append(next(follower))
                server.kill()
                feed.append([])
                server.start()
        expected = profit.solve(PRICES[:3000], fee=4)
        assert (feed.flush().profit, feed.flush().tick_count) == (expected.profit, 3000)
        columns = ["entry_index", "exit_index", "profit"]
        pd.testing.assert_frame_equal(joined([*updates, *follower])[columns], expected.trades[columns])
        assert client.feed("a", fee=4).offset == client.feed("a").offset == 3000


def test_a_tick_that_the_server_refuses_loses_none_before_it(client):
    with client.feed("stored") as feed:
        feed.append(PRICES[:60])
    with pytest.raises(ValueError, match="tick 50"), client.feed("stored", offset=0) as feed:
        for price in [*PRICES[:50], 1001.5, 1002]:
            feed.append(price)
    with pytest.raises(ValueError, match="beyond"), client.feed("huge") as feed:
        for price in [*range(50), 1e12, 60]:
            feed.append(price)
    assert (client.feed("stored").offset, client.feed("huge").offset) == (60, 50)


def test_a_feed_refuses_a_late_or_missing_tick_at_once_and_goes_on(client):
    start = 1_700_000_000
    with client.feed("late") as feed:
        feed.append(1, time=start + 10)
    with client.feed("late") as feed:
        with pytest.raises(ValueError, match="row 0: the time is earlier"):
            feed.append(9, time=start + 5)
        with pytest.raises(ValueError, match="row 1: the price is missing"):
            feed.append([2, None], time=[start + 11, start + 12])
        with pytest.raises(ValueError, match='no date; time="none"'):
            feed.append(2, time=30)
        feed.append(3, time=start + 20)
        assert (feed.flush().profit, feed.offset) == (2, 2)


def test_a_feed_stores_neither_a_placeholder_nor_a_price_that_would_round_away(client):
    with pytest.raises(ValueError, match="suspect_rows"), client.feed("gap") as feed:
        feed.append([100, 101, 102])
        feed.append([0, 103])
    with pytest.raises(ValueError, match="scale"), client.feed("coin") as feed:
        feed.append(1.2e-9)
    with client.feed("fine coin", scale=12) as feed:
        feed.append([1.2e-9, 1.7e-9])
        assert feed.flush().profit == Decimal("5e-10")
    assert (client.feed("gap").offset, client.feed("coin").offset) == (3, 0)


def test_a_stored_series_keeps_the_rules_that_are_not_given(client):
    with client.feed("zoned", fee=2, direction="both", session="1d", time_zone="America/New_York") as feed:
        feed.append(1, time="2025-03-03 09:30")
    with client.feed("zoned", fee=2) as feed:
        feed.append(8, time="2025-03-03 16:00")
    *_, last = client.follow("zoned", max_position=10, end_index=2)
    assert (last.profit, str(last.trades.exit_time[0])) == (50, "2025-03-03 16:00:00-05:00")
    with pytest.raises(ValueError, match="other rules"):
        client.feed("zoned", fee=3)


def test_an_amendment_corrects_in_place_and_is_raised_to_a_follower(client):
    with client.feed("amended") as feed:
        feed.append([1, 90, 2], time=["2026-03-02", "2026-03-03", "2100-01-01"])
    follower = client.follow("amended")
    next(follower)
    assert client.amend("amended", 9, offset=1).profit == 8
    with pytest.raises(profit.Revised) as revised:
        list(follower)
    assert (revised.value.revision, revised.value.changed_index, revised.value.first_index) == (1, 1, 0)
    with pytest.raises(profit.Revised):
        client.amend("amended", 2, offset=2, revision=0)
    with pytest.raises(ValueError, match="tick 3 is outside"):
        client.amend("amended", [2, 2], offset=2)
    assert client.amend("amended", {"time": "2026-03-04", "price": 2}, offset=2).revision == 2
    with client.feed("amended") as feed:
        feed.append(5, time="2026-03-05")
        assert feed.flush().profit == 11


def test_a_follower_does_not_resume_in_another_series_of_the_same_name(serve):
    server = serve()
    with profit.Client(server.address) as client:
        client.feed("a").flush()
        follower = client.follow("a")
        series_id = next(follower).series_id
        server.kill()
        elsewhere = serve()
        for command in ["delete a", "append a -"]:
            arguments = [server.command[0], "series", *command.split(), f"--server={elsewhere.address}"]
            subprocess.run(arguments, input=b"1\n2\n", check=True)
        server.start()
        for resumed in [follower, client.follow("a", series_id=series_id)]:
            with pytest.raises(profit.Revised) as revised:
                next(resumed)
            assert (revised.value.changed_index, revised.value.series_id) == (0, series_id + 1)


def test_a_feed_and_a_follower_wait_out_a_shortage_but_not_a_fixed_limit(serve, caplog):
    def make_room_once_refused():
        while "--max-streams" not in caplog.text:
            time.sleep(0.01)
        caplog.clear()
        crowd.close()

    with profit.Client(serve("--max-streams=1", "--max-work=10").address) as client:
        feed = client.feed("a")
        for work in [lambda: feed.append([1, 4]) or feed.flush(), lambda: list(client.follow("a", end_index=2))[-1]]:
            crowd = client.follow("a")
            next(crowd)
            caplog.clear()
            threading.Thread(target=make_room_once_refused, daemon=True).start()
            assert work().profit == 3
        with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
            with client.feed("costly", max_trades=100, reentry_delay=1) as feed:
                feed.append([1, 5, 3] * 200)


def test_tls_and_tokens(serve, tmp_path):
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"openssl req -x509 -newkey rsa:2048 -nodes {subject}".split(), cwd=tmp_path, check=True)
    (tmp_path / "tokens").write_text("t-0123456789\n")
    address = serve("--tls-cert=cert.pem", "--tls-key=key.pem", "--token-file=tokens").address
    assert profit.Client(address, token="t-0123456789", ca=tmp_path / "cert.pem").solve([1, 4]).profit == 3
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        profit.Client(address, ca=tmp_path / "cert.pem").solve([1, 4])


def test_a_token_goes_beyond_loopback_only_over_tls_or_on_request():
    """A client connects at its first call, so nothing is sent to these addresses."""
    for address in ["192.0.2.1:1", "http://desk.example", "localhost.example:1", "[::]:1", "localhost@desk.example"]:
        with pytest.raises(ValueError, match="allow_plaintext"):
            profit.Client(address, token="t")
        profit.Client(address).close()
        profit.Client(address, token="t", allow_plaintext=True).close()
    for address in ["127.0.0.1:1", "http://LOCALHOST:1", "[::1]:1", "unix:/run/profit", "HTTPS://desk.example"]:
        profit.Client(address, token="t").close()
    with pytest.raises(ValueError, match="unknown scheme"):
        profit.Client("grpcs://127.0.0.1:1", token="t")
