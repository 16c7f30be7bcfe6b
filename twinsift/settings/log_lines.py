"""Log lines that users' text cannot forge.

The settings name this module, so it imports nothing of Django.
"""

import logging

CONTROLS = {
    code: repr(chr(code))[1:-1]
    for code in (*range(32), *range(127, 160), 0x2028, 0x2029)
}


class OneLine(logging.Formatter):
    """A message cannot start another line, or steer the terminal.

    A traceback still follows on its own lines.
    """

    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record).translate(CONTROLS)
