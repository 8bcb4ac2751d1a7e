"""The error that users get to read."""


class UserError(Exception):
    """A problem that the user can fix. Its message names the cause and the fix, and is shown with no traceback."""
