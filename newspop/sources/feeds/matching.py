"""Which of a feed's earlier entries each entry of a poll is."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from newspop.sources.feeds.entries import Entry
from newspop.sources.feeds.marks import (
    LearnerOffsets,
    are_a_day_apart,
    have_similar_titles,
    is_correction,
    is_next_bulletin,
)
from newspop.sources.feeds.memory import History

_SHORTEST_RANDOM_GUID = 16

Clue = Callable[[LearnerOffsets], Hashable]
"""What two sightings of an entry may have in common."""
Test = Callable[[LearnerOffsets, Entry], bool]


class Matcher:
    """Its methods give pairs of an entry's place and an earlier id, the surest first."""

    def __init__(self, history: History, entries: Sequence[Entry]) -> None:
        self._history, self._entries = history, entries
        self._guids = Counter(entry.marks.guid for entry in entries)
        self._links = Counter(entry.marks.link for entry in entries)
        self._pages = Counter(entry.marks.page for entry in entries)
        self._dates = Counter(entry.marks.date for entry in entries)
        self._guids_count_places = _count_places([entry.guid for entry in entries])
        self._judge_guids()

    def unchanged(self) -> Iterator[tuple[int, str]]:
        return self._pairs(lambda marks: (marks.link, marks.title, marks.date), lambda _, __: True)

    def changed(self) -> Iterator[tuple[int, str]]:
        yield from self._pairs(lambda marks: (marks.path, marks.title, marks.date), self._has_only_new_parameters)
        yield from self._pairs(lambda marks: (marks.guid, marks.title), self._has_kept_guid_and_title)
        yield from self._pairs(lambda marks: marks.link, self._is_edit_at_link)
        yield from self._pairs(lambda marks: marks.page, self._is_edit_at_page)
        yield from self._pairs(lambda marks: marks.guid, self._is_edit_under_guid)
        yield from self._pairs(lambda marks: (marks.link, marks.date), self._has_only_its_date)

    def has_own_guid(self, entry: Entry) -> bool:
        return bool(entry.guid) and self._guids[entry.marks.guid] == 1

    def _pairs(self, clue: Clue, test: Test) -> Iterator[tuple[int, str]]:
        earlier = self._history.entries
        ids = {clue(marks): item_id for item_id, marks in earlier.items()}
        for place, entry in enumerate(self._entries):
            item_id = ids.get(clue(entry.marks))
            if item_id and test(earlier[item_id], entry):
                yield place, item_id

    def _judge_guids(self) -> None:
        """Guids are unstable once more entries have changed or swapped theirs than have kept them."""
        by_text = {(marks.path, marks.title, marks.lead): marks for marks in self._history.entries.values()}
        by_guid = {marks.guid: marks for marks in self._history.entries.values()}
        kept = changed = replaced = 0
        for new in (entry.marks for entry in self._entries if self.has_own_guid(entry)):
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
        return bool(entry.link) and not entry.is_front_page and self._links[entry.marks.link] == 1

    def _has_own_date(self, entry: Entry) -> bool:
        return bool(entry.marks.date) and self._dates[entry.marks.date] == 1

    def _has_only_new_parameters(self, old: LearnerOffsets, entry: Entry) -> bool:
        return bool(old.date) or old.lead == entry.marks.lead

    def _has_kept_guid_and_title(self, old: LearnerOffsets, entry: Entry) -> bool:
        if old.link == entry.marks.link and self._has_own_link(entry):
            return self._is_edit_at_link(old, entry)
        is_next_edition = self._is_list_place(entry) and old.date != entry.marks.date
        return self.has_own_guid(entry) and not is_next_edition

    def _is_edit_at_link(self, old: LearnerOffsets, entry: Entry) -> bool:
        is_guid_telling = self._history.has_stable_guids and self.has_own_guid(entry) and not entry.guid_repeats_link
        has_new_guid = is_guid_telling and old.guid not in (0, entry.marks.guid)
        is_next = is_next_bulletin(old, entry.marks, has_new_guid=has_new_guid, is_standing_page=entry.is_standing_page)
        return self._has_own_link(entry) and not is_next

    def _is_edit_at_page(self, old: LearnerOffsets, entry: Entry) -> bool:
        """A page is only a guess at the link, so the title or the date must agree."""
        new = entry.marks
        has_same_title = old.title == new.title and not are_a_day_apart(old.date, new.date)
        has_same_date = old.date == new.date and self._has_own_date(entry)
        return self._pages[new.page] == 1 and (has_same_title or has_same_date) and self._is_edit_at_link(old, entry)

    def _is_edit_under_guid(self, old: LearnerOffsets, entry: Entry) -> bool:
        if not self.has_own_guid(entry) or not self._history.has_stable_guids:
            return False
        if old.date == entry.marks.date and self._has_own_date(entry):
            return True
        if old.link == entry.marks.link and self._has_own_link(entry):
            return self._is_edit_at_link(old, entry)
        if self._is_list_place(entry):
            return False
        has_serial = len(entry.guid) >= _SHORTEST_RANDOM_GUID or any(map(str.isdigit, entry.guid))
        return is_correction(old, entry.marks, is_guid_specific=has_serial and not self._guids_count_places)

    def _has_only_its_date(self, _: LearnerOffsets, entry: Entry) -> bool:
        return self._has_own_date(entry) and not self.has_own_guid(entry) and not self._has_own_link(entry)

    def _is_list_place(self, entry: Entry) -> bool:
        return self._guids_count_places and entry.guid.isdecimal()


def _count_places(guids: Sequence[str]) -> bool:
    """
    >>> _count_places(["item-0", "item-1"]), _count_places(["2", "1"]), _count_places(["41", "42"])
    (True, True, False)
    """
    endings = [re.search(r"(?<!\d)\d{1,5}$", guid) for guid in guids]
    numbers = sorted(int(ending[0]) for ending in endings if ending)
    return numbers in (list(range(len(guids))), list(range(1, len(guids) + 1)))
