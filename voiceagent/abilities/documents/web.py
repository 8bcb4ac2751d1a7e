"""Fetches a document by its URL."""

import asyncio
from contextlib import suppress

import httpx2

from voiceagent.abilities.documents.locations import kind_of
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import BINARY, check_size
from voiceagent.core.files import decode

TIMEOUT_S = 60
MAX_REDIRECTS = 5
_KINDS = {"text/html": "HTML", "application/xhtml+xml": "HTML", "application/pdf": "PDF", "text/csv": "CSV"}
# Parts of a media type that count where the address does not end in a known suffix.
_HINTS = {"wordprocessingml": "Word", "msword": "Word", "spreadsheet": "Excel", "ms-excel": "Excel", "epub": "EPUB"}
_HINTS |= {"markdown": "Markdown", "tab-separated": "CSV"}
_HINTS |= dict.fromkeys(("image/jpeg", "image/png", "image/webp", "image/tiff"), "picture")


class Unreachable(Unreadable):
    """It may be back later, so the copy that was read before still stands."""


async def load_url(url: str) -> tuple[bytes, str]:
    try:
        async with asyncio.timeout(TIMEOUT_S), await asyncio.to_thread(httpx2.AsyncClient, timeout=15) as client:
            address = httpx2.URL(url)
            for _ in range(MAX_REDIRECTS + 1):
                async with client.stream("GET", address, headers={"User-Agent": "voiceagent"}) as response:
                    if response.next_request is None:
                        return await _body(response)
                    address = _same_site(address, response.next_request.url)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError, OverflowError) as error:
        raise Unreachable(f"it cannot be fetched ({str(error) or 'no answer in time'}). Check the address.") from None
    raise Unreachable("it redirects without end. Check the address.")


def _same_site(old: httpx2.URL, new: httpx2.URL) -> httpx2.URL:
    """Pages are fetched again unattended, and some devices in a home obey a mere GET."""
    if (old.host.removeprefix("www."), old.port) != (new.host.removeprefix("www."), new.port):
        raise Unreachable(f"it leads to another site. If you trust that, add {str(new)[:300]} instead.")
    return new


async def _body(response: httpx2.Response) -> tuple[bytes, str]:
    if not response.is_success:
        problem = Unreadable if response.status_code in (404, 410) else Unreachable
        raise problem(f"the server answered {response.status_code}. Check the address, or save the page and add that.")
    media = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    kind = _KINDS.get(media) or kind_of(response.url.path)
    kind = kind or next((hinted for hint, hinted in _HINTS.items() if hint in media), None)
    if not (kind := kind or ("text" if media.startswith("text/") else None)):
        raise Unreadable(f"it is {media[:60] or 'of no stated type'}, and not a kind of document that can be read.")
    raw = bytearray()
    async for chunk in response.aiter_bytes():
        raw += chunk
        check_size(kind, len(raw))
    if kind not in BINARY and response.charset_encoding:
        with suppress(UnicodeError):  # the reader says so
            return (await asyncio.to_thread(decode, bytes(raw), response.charset_encoding)).encode(), kind
    return bytes(raw), kind
