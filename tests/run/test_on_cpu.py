"""Programs for several GPUs, under `--cpu`."""


def test_sync_batch_norm_takes_its_statistics_from_all_processes(program):
    source = """
        import os, torch, torch.distributed as dist
        from torch import nn

        def step(net, x):
            x = x.clone().requires_grad_()
            y = net(x)
            y.pow(3).sum().backward()
            return y, x.grad

        rank, x = int(os.fork() == 0), torch.arange(60.0).view(5, 3, 4).sin()
        part = [slice(2), slice(2, 5)][rank]
        group = "file://" + os.path.abspath("group")
        dist.init_process_group("nccl", group, rank=rank, world_size=2)
        torch.cuda.set_device(rank % torch.cuda.device_count())
        whole = nn.BatchNorm1d(3)
        shared = nn.SyncBatchNorm.convert_sync_batchnorm(nn.BatchNorm1d(3)).cuda()
        ours = step(nn.parallel.DistributedDataParallel(shared, device_ids=[0]), x[part])
        pairs = [(a, b[part]) for a, b in zip(ours, step(whole, x))]
        pairs += [(shared.running_var, whole.running_var), (shared.eval()(x), whole.eval()(x))]
        pairs += [(shared.weight.grad * 2, whole.weight.grad)]
        os.write(1, b"%r\\n" % all(torch.allclose(a, b, atol=1e-4) for a, b in pairs))
        dist.barrier()
        os._exit(0)
    """
    assert program.lines(source, "--cpu", "--torch", "1.4") == ["True", "True"]
