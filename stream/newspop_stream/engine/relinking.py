"""List stored items and readings under the keys that the present link rules give them.

This runs when an upgrade or a setting has changed those rules. Doing it twice changes nothing.
"""

from collections.abc import Iterator
from copy import deepcopy

from newspop_stream.engine.target_index import TargetIndex
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.item import Item, link_keys, set_link_keys
from newspop_stream.stores.keys import ITEM, URL


def keys_needed(working_set: WorkingSet) -> Iterator[str]:
    """The records that those in the working set are tied to, by the old rules or the new."""
    for item in working_set.items.values():
        yield from (URL + key for key in (*link_keys(item), *_right_keys(item, working_set)))
        yield from (URL + working_set.link_keys[key] for key in link_keys(item))
    for key, record in working_set.targets.items():
        if key.startswith(URL):
            yield _right_key(key, working_set)
            yield from (ITEM + item_id for item_id in (*record.items, *record.crowded_out))


def relink(working_set: WorkingSet, targets: TargetIndex, at: int) -> list[str]:
    """Returns the keys of the items whose counts this has changed. All of `keys_needed` must have been loaded."""
    items = working_set.items
    before = {key: (deepcopy(item.tallies), item.is_miscounted) for key, item in items.items()}
    _merge_targets(working_set, targets, at)
    _relist_items(working_set, targets, at)
    return [key for key, item in items.items() if (item.tallies, item.is_miscounted) != before[key]]


def _merge_targets(working_set: WorkingSet, targets: TargetIndex, at: int) -> None:
    for key in sorted(working_set.targets):
        if key.startswith(URL) and _right_key(key, working_set) != key and key in working_set.targets:
            targets.merge(key, _right_key(key, working_set), at)


def _relist_items(working_set: WorkingSet, targets: TargetIndex, at: int) -> None:
    for item_key, item in working_set.items.items():
        listed = {working_set.link_keys[key] for key in link_keys(item)}
        right = _right_keys(item, working_set)
        for key in sorted(listed.difference(right)):
            targets.unlist_item(URL + key, item)
            # It has had the feedback of other articles.
            item.is_miscounted |= bool(item.tallies)
        for key in sorted(set(right) - listed):
            targets.list_item(URL + key, item, at)
        item.links = _own_links(item)
        set_link_keys(item, right)
        working_set.touched.add(item_key)


def _right_key(key: str, working_set: WorkingSet) -> str:
    return URL + working_set.link_keys[key.removeprefix(URL)]


def _right_keys(item: Item, working_set: WorkingSet) -> list[str]:
    return list(dict.fromkeys(working_set.link_keys[link] for link in (*_own_links(item), *item.aliases)))


def _own_links(item: Item) -> list[str]:
    """The item's links, with the `#/route` that format 1 dropped put back."""
    present = canonical_url(item.url or "")
    if present in item.links:
        return item.links
    return [present if link == present.partition("#")[0] else link for link in item.links]
