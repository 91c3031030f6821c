"""The page for keys: other people's, one's own, and those in the directory."""

from PySide6.QtWidgets import QTabWidget

from identitylm.desktop.screens.contacts import ContactsTab
from identitylm.desktop.screens.directory import DirectoryTab
from identitylm.desktop.screens.own_key import OwnKeyTab
from identitylm.desktop.session import Session
from identitylm.desktop.ui.panel import Panel


class KeysPage(Panel):
    def __init__(self, session: Session) -> None:
        about = "Your key signs. Its public half is safe to share, and lets others check your mail."
        super().__init__(session, "Keys and contacts", about)
        self.tabs = QTabWidget()
        self.contacts, self.own = ContactsTab(session), OwnKeyTab(session)
        self.directory = DirectoryTab(session)
        for tab, name in (
            (self.contacts, "Contacts"),
            (self.own, "My key"),
            (self.directory, "Directory"),
        ):
            tab.frame.setContentsMargins(0, 14, 0, 0)
            self.tabs.addTab(tab, name)
        self.first = self.tabs
        self.add(self.tabs)

    def enter(self) -> None:
        super().enter()
        self.session.reload()
