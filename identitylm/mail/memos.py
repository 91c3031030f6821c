"""What tells a memo's From, To and Subject lines from those of a forwarded mail."""

import re
from collections.abc import Iterable

_WORDS = (
    "memo|memorandum|mémo|mémorandum|memorando|memorándum|aktennotiz|aktenvermerk"
    "|vermerk|hausmitteilung|mitteilung|note de service|note interne|nota interna|nota interior"
    "|comunicação interna|comunicazione interna|promemoria|notitie|notat|notatka|служебная записка"
    "|докладная записка|меморандум|备忘录|備忘錄|メモ|覚書|메모|مذكرة"
)
_BEFORE = (
    "internal|interoffice|office|staff|confidential|interne|intern|internt|内部|內部|社内|업무"
)
_AFTER = r"for the record|for record|to file|interno|interne|służbowa|داخلية|(?:no|nr|n)?\d+"
_TITLE = re.compile(f"(?:{_BEFORE})?(?:{_WORDS})(?:{_AFTER})?".replace(" ", ""))
_IN_TITLE = re.compile(rf"(?i)\b(?:{_WORDS})\b")
_LONGEST_TITLE = 80
_SENT = re.compile(
    "(?i)sent|gesendet|envoyé|enviad[oa](?: e[lm])?|inviato|verzonden|skickat|sendt|wysłano"
    "|wysłane|отправлено|发送时间|寄件日期|送信日時|보낸 ?날짜|تم الإرسال"
)
_CLOCK = re.compile(r"\d[:：]\d\d|(?<![\d.])\d\d?[.h]\d\d(?![.\d])")
_SENTENCE_END = re.compile(r"[^\W_]{4}[.!?](?:\s|\Z)|[。！？]")


def is_title(line: str) -> bool:
    """As in "MEMORANDUM", "** M E M O **" or "Acme Internal Memo", but not "see the memo"."""
    if len(line) > _LONGEST_TITLE:
        return False
    is_heading = line.isupper() or line.istitle()
    letters = "".join(filter(str.isalnum, line)).lower()
    return bool(_TITLE.fullmatch(letters) or (is_heading and _IN_TITLE.search(line)))


def has_sentence(line: str) -> bool:
    """A letterhead has none. The stop of "Inc." or "St." does not count."""
    return bool(_SENTENCE_END.search(line))


def is_stamped(fields: Iterable[tuple[str, str]]) -> bool:
    """A mail program says when a mail was sent, with the day and the time. A memo gives a day."""
    return any(
        _SENT.fullmatch(label) or (_CLOCK.search(value) and len(re.findall(r"\d+", value)) > 2)
        for label, value in fields
    )
