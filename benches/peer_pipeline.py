"""What a user of the fastest Python tools runs instead of `rf train` and `rf predict`: polars, oneDAL and pickle."""

import json
import pickle
import sys
from pathlib import Path

import polars as pl


def train(table: str, model_path: str, settings: str) -> None:
    from sklearnex import ensemble

    frame, options = pl.read_csv(table), json.loads(settings)
    kind = ensemble.RandomForestClassifier if options.pop("classes") else ensemble.RandomForestRegressor
    target = frame.drop_in_place("y").to_numpy()
    model = kind(oob_score=True, n_jobs=-1, random_state=1, **options).fit(frame.cast(pl.Float32).to_numpy(), target)
    assert hasattr(model, "_onedal_estimator"), "oneDAL fell back to scikit-learn"
    with Path(model_path).open("wb") as file:
        pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)


def predict(model_path: str, table: str, output: str) -> None:
    with Path(model_path).open("rb") as file:
        model = pickle.load(file)
    pl.DataFrame({"prediction": model.predict(pl.read_csv(table).drop("y").cast(pl.Float32).to_numpy())}).write_csv(output)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
