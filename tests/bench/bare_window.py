"""The baseline: an empty Qt window, which reports its first paint."""

import sys
import time

from PySide6.QtWidgets import QApplication, QMainWindow


class Bare(QMainWindow):
    painted = False

    def paintEvent(self, event):
        if not self.painted:
            self.painted = True
            print(f'{{"at": {time.monotonic()}, "cpu": {time.process_time()}}}', flush=True)


if __name__ == "__main__":
    app = QApplication([])
    window = Bare()
    window.resize(1200, 800)
    window.show()
    sys.exit(app.exec())
