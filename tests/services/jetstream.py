"""A local Jetstream with synthetic posts, in the published format.

with LocalJetstream() as jetstream:  # newspop collect --bluesky --jetstream {jetstream.url}
    jetstream.wait_for_subscriber()
    jetstream.share("https://example.org/story", times=3)
"""

import asyncio
import json
import time
from itertools import count

from aiohttp import WSMsgType, web

from tests.servers import wait_for
from tests.services.local import LocalService

POSTS = "app.bsky.feed.post"
REPOSTS = "app.bsky.feed.repost"
_serial = count()


def now_us():
    return time.time_ns() // 1000


def facet(url):
    link = {"$type": "app.bsky.richtext.facet#link", "uri": url}
    return {"index": {"byteStart": 0, "byteEnd": 4}, "features": [link]}


def card(url):
    return {"$type": "app.bsky.embed.external", "external": {"uri": url, "title": "A title", "description": "A lead"}}


def quote(quoted, media=None):
    embed = {"$type": "app.bsky.embed.record", "record": reference(quoted)}
    return {"$type": "app.bsky.embed.recordWithMedia", "record": embed, "media": media} if media else embed


def reference(event):
    commit = event["commit"]
    return {"uri": f"at://{event['did']}/{commit['collection']}/{commit['rkey']}", "cid": commit["cid"]}


def commit(time_us, by, operation, collection, record):
    """With no `by`, it is from an account of its own."""
    number = next(_serial)
    change = {"rev": f"3l{number:011}", "operation": operation, "collection": collection, "rkey": f"3k{number:011}"}
    if operation != "delete":
        record = {"$type": collection, "createdAt": "2001-01-01T00:00:00.000Z"} | record
        change |= {"record": record, "cid": f"bafyrei{number:052}"}
    return {"did": f"did:plc:{by or number:0>24}", "time_us": time_us or now_us(), "kind": "commit", "commit": change}


def post(time_us=None, operation="create", collection=POSTS, by=None, **record):
    return commit(time_us, by, operation, collection, {"langs": ["en"], "text": "Look"} | record)


def repost(subject, time_us=None, by=None):
    return commit(time_us, by, "create", REPOSTS, {"subject": reference(subject)})


def deletion(event, time_us=None):
    deleted = commit(time_us, None, "delete", event["commit"]["collection"], None)
    return deleted | {"did": event["did"], "commit": deleted["commit"] | {"rkey": event["commit"]["rkey"]}}


def inactive(did, status):
    account = {"active": False, "did": did, "seq": next(_serial), "status": status, "time": "2001-01-01T00:00:00.000Z"}
    return {"did": did, "time_us": now_us(), "kind": "account", "account": account}


class LocalJetstream(LocalService):
    """It plays back from the cursor, inclusive, and with none sends only what is new."""

    def __init__(self):
        super().__init__()
        self.events = []
        self.drop_after = None
        """How many events each connection gets before it is cut."""
        self.subscribers = 0
        self.compresses = False
        self.has_compressed = False

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}/subscribe"

    def add(self, *events):
        """Bytes are sent as they are."""
        for event in events:
            raw = isinstance(event, bytes)
            self.events.append((now_us(), event) if raw else (event["time_us"], json.dumps(event).encode()))

    def share(self, url, times=1, time_us=None):
        self.add(*(post(time_us, facets=[facet(url)], embed=card(url)) for _ in range(times)))

    def wait_for_subscriber(self):
        wait_for(lambda: self.subscribers)

    async def answer(self, request):
        if request.path != "/subscribe":
            return web.Response(status=404)
        cursor = int(request.query.get("cursor", 0))
        place = next((i for i, (at, _) in enumerate(self.events) if cursor and at >= cursor), len(self.events))
        last = place + self.drop_after if self.drop_after else None
        socket = web.WebSocketResponse(compress=self.compresses)
        await socket.prepare(request)
        self.has_compressed = bool(socket.compress)
        self.subscribers += 1
        sending = asyncio.create_task(self._send(socket, request, place, last))
        try:
            await socket.receive()
        finally:
            sending.cancel()
            self.subscribers -= 1
        return socket

    async def _send(self, socket, request, place, last):
        while place != last:
            if place == len(self.events):
                await asyncio.sleep(0.005)
                continue
            try:
                await socket.send_frame(self.events[place][1], WSMsgType.TEXT)
            except ConnectionError:
                return
            place += 1
        request.transport.close()
