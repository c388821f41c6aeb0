"""Where the trajectory pipeline keeps things. trajectories/dvc.yaml names the same paths."""

from pathlib import Path

ROOT = Path("data/trajectories")
SIMULATED = ROOT / "simulated.zip"
COURSE = ROOT / "course"
ENCODER = ROOT / "encoder"
ACCURACY = ENCODER / "accuracy.json"
VECTORS = ROOT / "vectors.parquet"
PREDICTIONS = ROOT / "predictions.parquet"
METRICS = ROOT / "metrics.json"

FIGURE = ROOT / "accuracy_by_length.csv"
