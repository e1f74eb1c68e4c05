import sys
import time
from typing import ClassVar, Dict

_LEVELS = {"DEBUG": 0, "INFO": 1, "WARN": 2, "WARNING": 2, "ERROR": 3, "CRITICAL": 3}


class Logger:
    """Writes to the script's output, without the secrets that format() has seen."""

    # Maps a text to what is shown in its place.
    sensitive_strings: ClassVar[Dict[str, str]] = {}
    _threshold = _LEVELS["INFO"]

    @staticmethod
    def set_level(level: str) -> None:
        Logger._threshold = _LEVELS.get(level.upper(), _LEVELS["INFO"])

    @staticmethod
    def filter_text(text: str) -> str:
        # The longest first, or hiding one secret could leave the rest of another that contains it.
        for secret in sorted(Logger.sensitive_strings, key=len, reverse=True):
            text = text.replace(secret, Logger.sensitive_strings[secret])
        return text

    @staticmethod
    def debug(text: object) -> None:
        Logger._write("DEBUG", text)

    @staticmethod
    def info(text: object) -> None:
        Logger._write("INFO", text)

    @staticmethod
    def warning(text: object) -> None:
        Logger._write("WARNING", text)

    @staticmethod
    def error(text: object) -> None:
        Logger._write("ERROR", text)

    @staticmethod
    def exception(text: object) -> None:
        import traceback

        Logger._write("ERROR", f"{text}\n{traceback.format_exc().rstrip()}")

    @staticmethod
    def _write(level: str, text: object) -> None:
        if _LEVELS[level] >= Logger._threshold:
            line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {level} {Logger.filter_text(str(text))}\n"
            # The locale may be ASCII, and a log line must never be what fails a script.
            encoding = sys.stdout.encoding or "ascii"
            sys.stdout.write(line.encode(encoding, "backslashreplace").decode(encoding))
            sys.stdout.flush()
