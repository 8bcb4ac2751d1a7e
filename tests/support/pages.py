"""What passes too quickly on a page to be caught in real time."""

import re

from playwright.async_api import expect


async def told(page, words, *, exact=False):
    """Waits until the toasts have held these words; if `exact`, and no others."""
    pattern = f"^{re.escape(words)}$" if exact else re.escape(words)
    await expect(page.locator("#toasts")).to_have_attribute("data-told", re.compile(pattern, re.MULTILINE))


async def stop_the_clock(page):
    """The installed one. It can only stop in its future."""
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000") + 30)
