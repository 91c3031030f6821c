"""The vectors of `words-1`."""

from identitylm.text.standard import quote_unit
from tests.vectors.parties import Case

# NFC replaces F900, so FA0E stands for its range.
_UNSPACED = (
    "\u3001\u3003\u3005\u3011\u3014\u301b\u3041\u3096\u309d\u30ff\u31f0\u31ff\u3400\u4dbf\u4e00"
    "\u9fff\ufa0e\ufaff\uff08\uff09\uff0c\uff1b\uff61\uff9f\U00020000\U0003ffff"
)
_SPACED = (
    "\u3004\u3012\u3013\u301c\u3040\u3097\u309c\u3100\u31ef\u3200\u33ff\u4dc0\u4dff\ua000\uf8ff"
    "\ufb00\uff02\uff07\uff0a\uff0b\uff0d\uff19\uff1c\uff1e\uff20\uff60\uffa0\U0001ffff\U00040000"
)
WORDS: list[tuple[str, str, list[str]]] = [
    ("empty", "", []),
    ("only white space and invisibles", " \r\n\u200b\ufeff\u00a0", []),
    ("each stop", "a. b! c? d: e/ f", ["a.", "b!", "c?", "d:", "e/", "f"]),
    ("a stop needs a space", "4.50 a/b 10:30?x", ["4.50 a/b 10:30?x"]),
    ("other marks end nothing", "a, b; c - d", ["a, b; c - d"]),
    ("closers", 'a.") b!]} c?\u00bb d" e', ['a.")', "b!]}", "c?\u00bb", 'd" e']),
    ("a closer after a space", 'a. " b', ["a.", '" b']),
    ("an opener is no closer", "a.( b", ["a.( b"]),
    ("curly closers", "\u201cGo.\u201d \u2018No!\u2019 x", ['"Go."', "'No!'", "x"]),
    ("ellipsis", "wait\u2026 go", ["wait...", "go"]),
    ("line breaks end nothing", "a\r\n\r\nb\u2028c\x85d\x0be", ["a b c d e"]),
    ("wide and narrow spaces", "a\u00a0\u2003\u202f\u3000b", ["a b"]),
    ("Ogham space is bound", "a\u16805", ["a\u16805"]),
    ("hair space and low quote are bound", "a\u200ab 1\u201a250", ["a\u200ab 1\u201a250"]),
    ("separators 1C to 1F are bound", "a\x1cb\x1f", ["a\x1cb\x1f"]),
    ("invisibles", "\ufeffpa\u00ady\u200b.\u2060 x", ["pay.", "x"]),
    ("invisibles go before NFC", "e\u200b\u0301", ["\u00e9"]),
    ("NFC, not NFKC", "e\u0301 10\u00b2 \ufb01 \u212b", ["\u00e9 10\u00b2 \ufb01 \u00c5"]),
    ("Hangul composes", "\u1112\u1161\u11ab", ["\ud55c"]),
    ("hyphens", "\u2010\u2011\u2012\u2013\u2212\u2014", ["-----\u2014"]),
    ("joiners and direction are bound", "a\u200d\u200c\u202eb", ["a\u200d\u200c\u202eb"]),
    ("Han spaces", "你 好，\n世 界 A 界", ["你好，世界 A 界"]),
    ("Korean spaces", "안녕 하세요", ["안녕 하세요"]),
    ("wide stops", "好。 A！B？？x：y", ["好。", "A！", "B？", "？", "x：", "y"]),
    ("a bracket after a wide stop", "「好。」次", ["「好。", "」次"]),
    ("quoted lines", "a > b\n \ufeff> c  d\r>\u2028e\n>> f", ["a > b > c d > e >> f"]),
    ("a voicing mark keeps its space", "か \u3099", ["か \u3099"]),
    ("the other spaces", "a\tb\u205fc\x0cd\u2029e\u2000f\u2009g", ["a b c d e f g"]),
    ("the other closer", "a.\u203a b", ["a.\u203a", "b"]),
    ("the other quotes", "\u201ba\u201eb\u201f", ['\'a"b"']),
    ("the ends of each unspaced range", " ".join(f"一{_UNSPACED}一"), [f"一{_UNSPACED}一"]),
    ("the neighbours of each", " 一 ".join(_SPACED), [" 一 ".join(_SPACED)]),
    ("wide stops are unspaced", "一 。一 ！一 ：一 ？", ["一。", "一！", "一：", "一？"]),
    ("Kana", "ひら がな\nカタ カナ ｶ ﾅ", ["ひらがなカタカナｶﾅ"]),
]


def make() -> Case:
    cases = [{"name": n, "text": t, "units": u, "quote_unit": quote_unit(t)} for n, t, u in WORDS]
    return {"cases": cases}
