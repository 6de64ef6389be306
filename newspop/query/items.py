"""Find live items by id or by URL."""

from collections.abc import Sequence

from newspop_stream.engine.working_set import decode_item, decode_target
from newspop_stream.rules.item import Item
from newspop_stream.rules.links import LinkRules
from newspop_stream.stores.keys import URL, item_key
from newspop_stream.stores.protocol import Store


async def find_items(store: Store, names: Sequence[tuple[str | None, str | None]]) -> list[Item | None]:
    """Each by its id, else by its canonical URL. Of several at one link, the best of those that have it exactly."""

    async def read(keys: list[str]) -> dict[str, bytes]:
        return {key: value for key, value in zip(keys, await store.records(keys), strict=True) if value}

    documents = await read([item_key(item_id) for item_id, _ in names if item_id])
    links = {link for item_id, link in names if link and item_key(item_id or "") not in documents}
    rules = LinkRules.from_description((await store.meta()).get("links") if links else None)
    keys = {link: URL + rules.key(link) for link in links}
    addresses = await read(list(set(keys.values())))
    at_link = {key: [*map(item_key, decode_target(value).items)] for key, value in addresses.items()}
    documents |= await read([key for listed in at_link.values() for key in listed])

    def find(item_id: str | None, link: str | None) -> Item | None:
        if document := documents.get(item_key(item_id or "")):
            return decode_item(document)
        listed = at_link.get(keys.get(link or "", ""), [])
        found = [decode_item(documents[key]) for key in listed if key in documents]
        return max(found, key=lambda item: (link in item.links, item.score or 0), default=None)

    return [find(*name) for name in names]
