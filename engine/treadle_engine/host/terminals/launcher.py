"""A script that makes stdin its controlling terminal and then becomes the program it is given.

The engine has threads, so it cannot safely do this itself between fork and exec.
"""

import fcntl
import os
import signal
import sys
import termios


def main(command: list[str]) -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # An ignored signal stays ignored across exec. Python ignores some, and so does nohup.
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command[0], command)
    except OSError as error:
        print(f"{command[0]} could not be started: {error.strerror}.", file=sys.stderr)
        sys.exit(126)


if __name__ == "__main__":
    main(sys.argv[1:])
