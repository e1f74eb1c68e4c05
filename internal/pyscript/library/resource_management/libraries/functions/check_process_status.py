import os

from resource_management.core.exceptions import ComponentIsNotRunning

__all__ = ["check_process_status"]


def check_process_status(pid_file: str) -> None:
    """Raises ComponentIsNotRunning unless the file holds the id of a live process."""
    try:
        with open(pid_file or "", "rb") as file:
            text = file.read(64).strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise ComponentIsNotRunning(f"The pid file {pid_file} does not exist") from None
    if not text.isdigit() or not 0 < int(text) < 1 << 31:
        raise ComponentIsNotRunning(f"The pid file {pid_file} holds no process id")
    if not _alive(int(text)):
        raise ComponentIsNotRunning(f"The process {int(text)} of {pid_file} is not running")


def _alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        # A zombie takes signals, and stays for ever where nothing reaps orphans. Its other threads may still run.
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].split()[0] != b"Z" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except PermissionError:
        return True
    except (ProcessLookupError, FileNotFoundError):
        return False
