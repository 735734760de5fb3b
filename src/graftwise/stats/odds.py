"""Risks as log-odds."""

import numpy as np
from scipy.special import logit

from graftwise._types import Floats

CLIP = 1e-8
"""Risks are held within [CLIP, 1 - CLIP] wherever a logarithm or an odds is taken."""


def log_odds(risk: Floats) -> Floats:
    return logit(np.clip(risk, CLIP, 1 - CLIP))
