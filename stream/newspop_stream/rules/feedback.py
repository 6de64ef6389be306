"""Rules 1 to 3 for one item: what its readings make of its count, its trail and its state."""

from newspop_models.data.ages import NO_POSITION, POINT_SIZE, extend_trail
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.counting.counts import (
    DECIMALS,
    AnyReading,
    add_reading,
    is_lower_bound,
    share_of,
    share_shown_by,
    total_count,
)
from newspop_stream.rules.counting.silence import Activity
from newspop_stream.rules.counting.traffic import Traffic
from newspop_stream.rules.counting.trail import count_at, is_in_order, with_point, with_reading
from newspop_stream.rules.item import Item, age_at, is_settled, link_keys
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules


def take_reading(item: Item, platform: str, reading: AnyReading, rules: Rules, traffic: Traffic) -> bool:
    """Add a reading to the item's tallies, count and trail. Says whether rule 1 accepts it."""
    if item.was_too_old and reading.observed < item.published - CLOCK_SKEW:
        # It was sent along with the old date, and comes again with the new one.
        return False
    tallies = item.tallies
    horizon = item.published + rules.horizon
    unweighted_before = share_of(tallies.get(platform), 1)
    if not add_reading(tallies, platform, reading, horizon, rules.grace):
        return False
    tally = tallies[platform]
    if reading.is_total:
        traffic.note_gain(platform, share_of(tally, 1) - unweighted_before, reading.arrival)
    if is_settled(item):
        # `update_state` gives it its count, and its trail is complete.
        return True

    weight = rules.weights.get(platform, 1.0)
    share_before = weight * unweighted_before
    if len(tallies) > 1 and item.trail and not any(other.trail for other in tallies.values()):
        _begin_platform_trails(item, platform, round(share_before, DECIMALS), rules)
    count_before = item.count or 0
    item.count = total_count(tallies, rules.weights)
    if item.count is None or reading.arrival >= horizon:
        return True

    # A trail says what was known when, so it goes by arrival.
    age = age_at(item, reading.arrival)
    trail = item.trail if len(tallies) == 1 else tally.trail
    total = 0.0
    if reading.is_total and not is_in_order(trail, age, round(share_before, DECIMALS)):
        total = share_shown_by(tally, round(weight * reading.value, DECIMALS), count_at(trail, age))
    if len(tallies) == 1:
        item.trail = with_reading(item.trail, age, reading.position, count_before, item.count, total)
        return True

    # With several platforms, the reading goes in its platform's trail, and the item's follows the difference.
    share = round(share_of(tally, weight), DECIMALS)
    old = tally.trail
    new = tally.trail = with_reading(old, age, None, round(share_before, DECIMALS), share, total)
    if is_in_order(item.trail, age, count_before):
        extend_trail(item.trail, age, item.count, reading.position)
    else:
        item.trail = with_point(item.trail, age, reading.position, lambda at: count_at(new, at) - count_at(old, at))
    return True


def _begin_platform_trails(item: Item, platform: str, share_before: float, rules: Rules) -> None:
    """Give each platform a trail of its own, as it was before the reading from `platform` that is being taken.

    If one platform has made the item's trail, it gets a copy. If several have, each gets only its present share.
    """
    shares = {name: share_of(tally, rules.weights.get(name, 1.0)) for name, tally in item.tallies.items()}
    shares[platform] = share_before
    shares = {name: share for name, share in shares.items() if share}
    last_age = item.trail[-POINT_SIZE]
    for name, share in shares.items():
        last_point = [last_age, round(share, DECIMALS), NO_POSITION]
        item.tallies[name].trail = item.trail.copy() if len(shares) == 1 else last_point


def update_state(item: Item, now: int, rules: Rules, activity: Activity) -> None:
    """Bring the item's state up to date. From the horizon on, also its count and whether that is partial."""
    if now < item.published + rules.horizon and not is_settled(item):
        item.state = "forecast" if item.trail and rules.forecast else "predicted"
        return

    sites = [site for site in map(site_of, link_keys(item)) if site]
    count = total_count(item.tallies, rules.weights)
    if count is None and (
        item.state == "observed"
        or rules.missing_is_zero
        or (not item.is_miscounted and activity.silence_means_zero(sites, item.published, now))
    ):
        count = 0
    item.count = count
    item.state = "unobserved" if count is None else "observed"
    weighted = {platform: tally for platform, tally in item.tallies.items() if rules.weights.get(platform, 1.0)}
    item.partial = count is not None and (
        item.is_miscounted
        or any(map(is_lower_bound, weighted.values()))
        or activity.cut_short(weighted, sites, item.published, now)
    )
