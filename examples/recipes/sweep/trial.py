"""One trial of a sweep over learning rates. It saves a checkpoint now and then and on SIGTERM, and resumes from it.

Usage: python trial.py FOLDER [SECONDS_PER_STEP]
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

import torch

RATES = [0.001, 0.05]
STEPS = 60
SAVE_EVERY = 25

index = int(os.environ["ALLOT_INDEX"])
checkpoint = Path(sys.argv[1], f"{index}.pt")
checkpoint.parent.mkdir(parents=True, exist_ok=True)
# Stands in for the time that a real model's step takes.
pause = float(sys.argv[2]) if len(sys.argv) > 2 else 0

torch.manual_seed(0)
model = torch.nn.Linear(3, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=RATES[index], momentum=0.5)
step, loss = 0, None
if checkpoint.exists():
    saved = torch.load(checkpoint)
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    torch.set_rng_state(saved["random"])
    step, loss = saved["step"], saved["loss"]


def save():
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "random": torch.get_rng_state()}
    # A kill in the middle of the write leaves the last checkpoint whole.
    draft = checkpoint.with_suffix(f".{os.environ['ALLOT_ATTEMPT']}.draft")
    torch.save({**state, "step": step, "loss": loss}, draft)
    draft.replace(checkpoint)


warnings = []
signal.signal(signal.SIGTERM, lambda number, _: warnings.append(number))
print(f"from step {step}", flush=True)

while step < STEPS:
    inputs = torch.randn(16, 3)
    error = torch.nn.functional.mse_loss(model(inputs), inputs @ torch.tensor([[2.0], [-1.0], [0.5]]))
    optimizer.zero_grad()
    error.backward()
    optimizer.step()
    time.sleep(pause)
    step, loss = step + 1, error.item()
    if warnings:
        save()
        print(f"saved step {step}", flush=True)
        # Not 0, which after any SIGTERM but Allot's would count as done.
        sys.exit(128 + signal.SIGTERM)
    if step % SAVE_EVERY == 0 or step == STEPS:
        save()

print(json.dumps({"rate": RATES[index], "loss": loss}))
