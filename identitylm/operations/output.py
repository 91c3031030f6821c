"""How a front shows users' text safely, and writes files that appear whole or not at all."""

from identitylm.files import create, refuse_existing, replace
from identitylm.text.dates import date
from identitylm.text.display import as_signed, one_line, visible

__all__ = ["as_signed", "create", "date", "one_line", "refuse_existing", "replace", "visible"]
