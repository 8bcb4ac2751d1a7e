"""What passes too quickly on a page to be caught in real time."""

import re

from playwright.async_api import expect


async def told(page, words):
    """Waits until a toast has held these words."""
    await expect(page.locator("#toasts")).to_have_attribute("data-told", re.compile(re.escape(words)))


async def stop_the_clock(page):
    """The installed one. It can only stop in its future."""
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000") + 30)
