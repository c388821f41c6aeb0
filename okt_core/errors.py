"""The error that users see without a traceback."""


class OktError(Exception):
    """A fault that the user can mend. The message says where it is and what to do."""
