"""A feed into a durable series that survives lost connections and its own restart: python resume_feed.py [ADDRESS]."""

import sys
import time

import profit

PRICES = [1, 3, 2, 8, 4, 9] * 100

with profit.Client(*sys.argv[1:2]) as client, client.feed("example-feed", fee=2) as feed:
    for price in PRICES[feed.offset :]:
        feed.append(price)
        time.sleep(0.005)
    stored = feed.flush()
print(f"best profit {stored.profit} over {stored.tick_count} ticks")
