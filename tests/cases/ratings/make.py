"""Writes openskill.json: random matches, and the ratings that PyPI's openskill 6.2.0 gives for them."""

import json
import pathlib
import random

from openskill.models import BradleyTerryFull

ENTRIES = 12
MATCHES = 120

random.seed(1)
# These are skillratings' defaults.
model = BradleyTerryFull(tau=0, kappa=1e-6)
ratings = [model.rating() for _ in range(ENTRIES)]
matches = []
for _ in range(MATCHES):
    entries = random.sample(range(ENTRIES), random.choice([2, 2, 3, 5]))
    ranks = [random.randint(1, len(entries)) for _ in entries]
    rated = model.rate([[ratings[entry]] for entry in entries], ranks=ranks)
    for entry, (rating,) in zip(entries, rated):
        ratings[entry] = rating
    matches.append(list(zip(entries, ranks)))

sample = {"matches": matches, "ratings": [[rating.mu, rating.sigma] for rating in ratings]}
pathlib.Path(__file__).with_name("openskill.json").write_text(json.dumps(sample) + "\n")
