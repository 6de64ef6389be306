"""Match each entry of a poll to an entry that the same feed has listed before."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from newspop.sources.feeds.items.memory import History
from newspop.sources.feeds.parsing.entries import Entry
from newspop.sources.feeds.parsing.signatures import (
    Signature,
    are_a_day_apart,
    have_similar_titles,
    is_correction,
    is_next_bulletin,
)

_SHORTEST_RANDOM_GUID = 16

Key = Callable[[Signature], Hashable]
"""The part of a signature by which an earlier entry is looked up."""
Test = Callable[[Signature, Entry], bool]


class Matcher:
    """Its methods give pairs of an entry's index and an earlier id, the surest first."""

    def __init__(self, history: History, entries: Sequence[Entry]) -> None:
        self._history = history
        self._entries = entries
        self._guids = Counter(entry.signature.guid for entry in entries)
        self._links = Counter(entry.signature.link for entry in entries)
        self._pages = Counter(entry.signature.page for entry in entries)
        self._dates = Counter(entry.signature.date for entry in entries)
        self._guids_are_positions = _are_list_positions([entry.guid for entry in entries])
        self._judge_guids()

    def unchanged(self) -> Iterator[tuple[int, str]]:
        return self._pairs(lambda signature: (signature.link, signature.title, signature.date), lambda _, __: True)

    def changed(self) -> Iterator[tuple[int, str]]:
        yield from self._pairs(
            lambda signature: (signature.path, signature.title, signature.date), self._has_only_new_parameters
        )
        yield from self._pairs(lambda signature: (signature.guid, signature.title), self._has_kept_guid_and_title)
        yield from self._pairs(lambda signature: signature.link, self._is_edit_at_link)
        yield from self._pairs(lambda signature: signature.page, self._is_edit_at_page)
        yield from self._pairs(lambda signature: signature.guid, self._is_edit_under_guid)
        yield from self._pairs(lambda signature: (signature.link, signature.date), self._has_only_its_date)

    def has_own_guid(self, entry: Entry) -> bool:
        return bool(entry.guid) and self._guids[entry.signature.guid] == 1

    def _pairs(self, key: Key, test: Test) -> Iterator[tuple[int, str]]:
        earlier = self._history.entries
        ids = {key(signature): item_id for item_id, signature in earlier.items()}
        for index, entry in enumerate(self._entries):
            item_id = ids.get(key(entry.signature))
            if item_id and test(earlier[item_id], entry):
                yield index, item_id

    def _judge_guids(self) -> None:
        """Guids are unstable once more entries have changed or swapped theirs than have kept them."""
        by_text = {
            (signature.path, signature.title, signature.lead): signature for signature in self._history.entries.values()
        }
        by_guid = {signature.guid: signature for signature in self._history.entries.values()}
        kept = changed = replaced = 0
        for new in (entry.signature for entry in self._entries if self.has_own_guid(entry)):
            twin = by_text.get((new.path, new.title, new.lead))
            holder = by_guid.get(new.guid)
            if twin and twin.guid != new.guid and not are_a_day_apart(twin.date, new.date):
                changed += 1
            elif holder and ((new.link and holder.link == new.link) or have_similar_titles(holder, new)):
                kept += 1
            elif holder:
                replaced += 1
        # One alone may be a correction.
        changed += replaced if replaced > 1 else 0
        if kept or changed:
            self._history.has_stable_guids = kept >= changed

    def _has_own_link(self, entry: Entry) -> bool:
        return bool(entry.link) and not entry.is_front_page and self._links[entry.signature.link] == 1

    def _has_own_date(self, entry: Entry) -> bool:
        return bool(entry.signature.date) and self._dates[entry.signature.date] == 1

    def _has_only_new_parameters(self, old: Signature, entry: Entry) -> bool:
        return bool(old.date) or old.lead == entry.signature.lead

    def _has_kept_guid_and_title(self, old: Signature, entry: Entry) -> bool:
        if old.link == entry.signature.link and self._has_own_link(entry):
            return self._is_edit_at_link(old, entry)
        is_next_edition = self._guid_is_position(entry) and old.date != entry.signature.date
        return self.has_own_guid(entry) and not is_next_edition

    def _is_edit_at_link(self, old: Signature, entry: Entry) -> bool:
        is_guid_telling = self._history.has_stable_guids and self.has_own_guid(entry) and not entry.guid_repeats_link
        has_new_guid = is_guid_telling and old.guid not in (0, entry.signature.guid)
        is_next = is_next_bulletin(
            old, entry.signature, has_new_guid=has_new_guid, is_standing_page=entry.is_standing_page
        )
        return self._has_own_link(entry) and not is_next

    def _is_edit_at_page(self, old: Signature, entry: Entry) -> bool:
        """A page is only a guess at the link, so the title or the date must agree."""
        new = entry.signature
        has_same_title = old.title == new.title and not are_a_day_apart(old.date, new.date)
        has_same_date = old.date == new.date and self._has_own_date(entry)
        return self._pages[new.page] == 1 and (has_same_title or has_same_date) and self._is_edit_at_link(old, entry)

    def _is_edit_under_guid(self, old: Signature, entry: Entry) -> bool:
        if not self.has_own_guid(entry) or not self._history.has_stable_guids:
            return False
        if old.date == entry.signature.date and self._has_own_date(entry):
            return True
        if old.link == entry.signature.link and self._has_own_link(entry):
            return self._is_edit_at_link(old, entry)
        if self._guid_is_position(entry):
            return False
        has_serial = len(entry.guid) >= _SHORTEST_RANDOM_GUID or any(map(str.isdigit, entry.guid))
        return is_correction(old, entry.signature, is_guid_specific=has_serial and not self._guids_are_positions)

    def _has_only_its_date(self, _: Signature, entry: Entry) -> bool:
        return self._has_own_date(entry) and not self.has_own_guid(entry) and not self._has_own_link(entry)

    def _guid_is_position(self, entry: Entry) -> bool:
        return self._guids_are_positions and entry.guid.isdecimal()


def _are_list_positions(guids: Sequence[str]) -> bool:
    """
    >>> _are_list_positions(["item-0", "item-1"]), _are_list_positions(["2", "1"]), _are_list_positions(["41", "42"])
    (True, True, False)
    """
    endings = [re.search(r"(?<!\d)\d{1,5}$", guid) for guid in guids]
    numbers = sorted(int(ending[0]) for ending in endings if ending)
    return numbers in (list(range(len(guids))), list(range(1, len(guids) + 1)))
