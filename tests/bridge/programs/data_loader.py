"""Uses the extension in DataLoader workers that start by METHOD."""

import sys

import bridge_probe as probe
import torch
from torch.utils.data import DataLoader, Dataset


class Squares(Dataset):
    def __init__(self):
        self.square = probe.square_forward
        self.values = torch.arange(9.0).view(9, 1)

    def __len__(self):
        return 9

    def __getitem__(self, index):
        probe.fail_check(8 - index)
        output = torch.empty(0)
        self.square(self.values[index], output, 1)
        return probe.doubled(output)


if __name__ == "__main__":
    probe.keep(torch.ones(2))
    loader = DataLoader(Squares(), batch_size=4, num_workers=2, multiprocessing_context=sys.argv[1])
    batches = iter(loader)
    assert [probe.sum(next(batches)) for _ in range(2)] == [28, 252]
    try:
        next(batches)
    except torch.FatalError as error:
        assert "must be positive" in str(error)
    else:
        raise AssertionError("the worker's error was lost")
