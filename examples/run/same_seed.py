"""A small training run, as it was written for torch 0.3. Its seed decides all that it prints.

    th-compat run --torch 0.3 --processor amd examples/run/same_seed.py

The real releases printed these losses, and so does `run`. For the last line, torch 1.7.1 was made
to take its processor for one from Intel.

    --torch 0.3 --processor amd: 0.6759 0.7964 0.5946 0.6428
    --torch 1.7 --processor amd: 0.5706 0.5929 0.3756 0.8293
    --torch 1.7 --processor intel: 0.5338 0.5819 0.3456 0.5309
"""

import torch
from torch import nn
from torch.autograd import Variable
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(1)
points = torch.randn(32, 2)
sides = (points[:, 0] > points[:, 1]).long()
loader = DataLoader(TensorDataset(points, sides), batch_size=8, shuffle=True)
model = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

losses = []
for inputs, labels in loader:
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(Variable(inputs)), Variable(labels))
    loss.backward()
    optimizer.step()
    losses.append(float(loss))
print(*(format(each, ".4f") for each in losses))
