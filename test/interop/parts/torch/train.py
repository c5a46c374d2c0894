"""Trains one model on all ranks until a file named `enough` appears, and resumes from its checkpoint."""

import os
import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()

state = torch.load("checkpoint.pt") if os.path.exists("checkpoint.pt") else {"step": 0, "weight": torch.zeros(1)}
print(f"rank {rank} of {size} starts at step {state['step']}", flush=True)

enough = torch.zeros(1)
while not enough:
    gradient = torch.tensor([rank + 1.0])
    dist.all_reduce(gradient)
    state = {"step": state["step"] + 1, "weight": state["weight"] + gradient}
    if rank == 0:
        # A rename leaves a whole checkpoint, whenever the job is stopped.
        torch.save(state, "checkpoint.new")
        os.replace("checkpoint.new", "checkpoint.pt")
        enough[0] = os.path.exists("enough")
    dist.broadcast(enough, 0)
    time.sleep(0.2)

print(f"rank {rank} ends at step {state['step']} with weight {state['weight'].item():.0f}", flush=True)
dist.destroy_process_group()
