"""A widget above the composer that is mounted when it first shows, to keep it out of start-up."""

from textual.widgets import Static


class Panel(Static):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.display = False

    def set_shown(self, is_shown: bool) -> None:
        if is_shown and not self.is_attached:
            self.app.screen.mount(self, before="Composer")
        self.display = is_shown
