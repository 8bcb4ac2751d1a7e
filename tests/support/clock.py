"""An event loop whose time jumps to the next timer, so that races take no time and always run the same way."""

import asyncio
import functools
import selectors
from concurrent.futures import ThreadPoolExecutor


class _JumpingSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting for ever"
        self.now += timeout
        assert self.now < 3600, "an hour has passed"
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _JumpingSelector()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.now

    def run_in_executor(self, executor, work, *args):
        """Work for a thread takes no time here: the loop waits for it, or the clock would jump meanwhile."""

        async def run():
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(work, *args).result()

        return self.create_task(run())


def now():
    return asyncio.get_running_loop().time()


def on_virtual_clock(test):
    """Run an async test in virtual time. It fails if a task is left running, or if a task or callback crashed."""

    async def checked(*args, **kwargs):
        await test(*args, **kwargs)
        await asyncio.sleep(0.001)
        assert asyncio.all_tasks() == {asyncio.current_task()}, "leaked tasks"

    @functools.wraps(test)
    def run(*args, **kwargs):
        crashes = []
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.get_loop().set_exception_handler(lambda _, context: crashes.append(context))
            runner.run(checked(*args, **kwargs))
        assert not crashes

    return run
