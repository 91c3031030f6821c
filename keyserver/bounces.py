"""Whether a mail server has refused one mail for good, or all mail until the operator acts.

Servers give both the same codes, and most put off refusing a sender until a recipient is named. So
their words count too, and in doubt a mail is kept.
"""

import re
import smtplib

# The statuses are those of RFC 3463, without their class.
_STATUS = re.compile(r"5\.(\d{1,3}\.\d{1,3})\b")
_OF_THE_RECIPIENT = {"1.1", "1.2", "1.3", "1.6", "1.10", "2.1"}
_OF_THE_OPERATOR = {"1.7", "1.8", "3.0", "3.2", "3.5", "4.5", "5.1"}
_OF_THE_CONTENT = {"7.0", "7.1"}
_OPERATORS_WORDS = re.compile(
    r"(?i)relay|rcpthosts|auth|log ?in|sender|\bfrom\b|send ?as|client|helo|\btls|starttls|verif"
    r"|quota|limit|spf|dkim|dmarc|(?:block|black) ?list|denied"
)


def is_final(error: Exception, recipient: str) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        ((code, reply),) = error.recipients.values()
    elif isinstance(error, smtplib.SMTPDataError):
        code, reply = error.smtp_code, error.smtp_error  # type: ignore[assignment]
    else:
        return False
    words = reply.decode("latin-1").replace(recipient, "")
    status = found[1] if (found := _STATUS.match(words)) else ""
    if code >= 500 and status in _OF_THE_RECIPIENT:
        return True
    if not 550 <= code <= 554 or status in _OF_THE_OPERATOR or _OPERATORS_WORDS.search(words):
        return False
    # A policy that refuses before it has seen the mail is about who sends it.
    has_seen = isinstance(error, smtplib.SMTPDataError)
    return not status.startswith("7.") or (has_seen and status in _OF_THE_CONTENT)
