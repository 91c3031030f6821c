"""Multi-bit watermarks for generated text (docs/watermarks.md). Reading never imports torch."""

from identitylm.watermarks.decoding import Candidate
from identitylm.watermarks.gumbel import Gumbel
from identitylm.watermarks.key import WatermarkKey
from identitylm.watermarks.layers import BiMark, WeaveMark
from identitylm.watermarks.mpac import MPAC
from identitylm.watermarks.reading import Reading
from identitylm.watermarks.sampling import Sampling
from identitylm.watermarks.scheme import Scheme
from identitylm.watermarks.watermark import Watermark

SCHEMES: dict[str, type[Scheme]] = {kind.name: kind for kind in (Gumbel, MPAC, BiMark, WeaveMark)}

__all__ = [
    "MPAC",
    "SCHEMES",
    "BiMark",
    "Candidate",
    "Gumbel",
    "Reading",
    "Sampling",
    "Scheme",
    "Watermark",
    "WatermarkKey",
    "WeaveMark",
]
