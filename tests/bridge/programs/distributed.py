"""Trains on two gloo processes, and compares each step's gradients with those of one process."""

import copy
import os

import bridge_probe as probe
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel


class Square(torch.autograd.Function):
    def __init__(self, scale):
        self.scale = scale

    def forward(self, input):
        self.save_for_backward(input)
        output = input.new()
        probe.square_forward(input, output, self.scale)
        return output

    def backward(self, grad_output):
        grad_input = grad_output.new()
        probe.square_backward(self.saved_tensors[0], grad_output, grad_input, self.scale)
        return grad_input


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = torch.nn.Linear(3, 4), torch.nn.Linear(4, 2)
        self.square = None

    def forward(self, x):
        return self.square(self.second(self.square(self.first(x)))).mean()


def train(rank, meeting_place):
    dist.init_process_group("gloo", init_method=meeting_place, rank=rank, world_size=2)
    torch.manual_seed(0)
    model = Model()
    single = copy.deepcopy(model)
    model.square, single.square = Square(0.5), lambda x: 0.5 * x * x
    parallel = DistributedDataParallel(model)
    optimizer = torch.optim.SGD([*model.parameters(), *single.parameters()], lr=0.1)
    for batch in torch.randn(5, 8, 3):
        optimizer.zero_grad()
        parallel(batch.chunk(2)[rank]).backward()
        single(batch).backward()
        for ours, expected in zip(model.parameters(), single.parameters(), strict=True):
            torch.testing.assert_close(ours.grad, expected.grad)
        optimizer.step()
    dist.barrier()
    dist.destroy_process_group()
    print(f"rank {rank} agrees")


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.multiprocessing.start_processes(
        train, (f"file://{os.path.abspath('meeting')}",), nprocs=2, start_method="fork"
    )
