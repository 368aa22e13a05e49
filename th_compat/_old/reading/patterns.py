"""One rule for each change since 2018. The runner, the doctor and docs/run.md all read these.

A rule brings the old meaning back through its `aliases`, or through the code that names it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple


class Rule(NamedTuple):
    name: str  # also the `kind` in the doctor's JSON, so it cannot change once it is released
    ended: str  # the release that changed it
    then: str  # what the code meant before that
    silent: bool  # plain Python may give another result, and no error
    finds: str  # a pattern for the texts that reading/spellings.py makes of a file
    era: str  # "0.3" or "python2" if only such programs need it
    aliases: Mapping[str, str]  # an old dotted name, and the `module:attribute` that it gives
    advice: str  # what to do instead, if the old meaning cannot be had


RULES: list[Rule] = []


def _rule(name: str, ended: str, then: str, finds: str = "", **rest: Any) -> Rule:
    defaults: dict[str, Any] = {"silent": False, "era": "", "aliases": {}, "advice": ""}
    RULES.append(Rule(name, ended, then, finds=finds, **defaults | rest))
    return RULES[-1]


def _moved(old_module: str, new_module: str, names: str) -> dict[str, str]:
    """Aliases from a list of `name` or `old=new`. A module that starts with a dot is ours."""
    target = f"th_compat._old{new_module}" if new_module.startswith(".") else new_module
    pairs = (each.partition("=") for each in names.split())
    return {f"{old_module}.{old}": f"{target}:{new or old}" for old, _, new in pairs}


_F = r"^torch\.nn\.functional\."
_MASK = r"(\(_ [<>=!]=? [^()]*\)|\.(eq|ne|gt|ge|lt|le)\([^()]*\))"

# Python

PYTHON_SYNTAX = _rule(
    "python_syntax", "Python 3.0",
    "`print x`, `except E, e` and the rest of Python 2's syntax were valid, as were mixed tabs.",
)  # fmt: skip
ASYNC_ARGUMENT = _rule(
    "async_argument", "Python 3.7",
    "`async` was an ordinary name, as in `x.cuda(async=True)`.", r"^[\w.]+\(.*\basync=",
)  # fmt: skip
IMPLICIT_IMPORT = _rule(
    "implicit_import", "Python 3.0", "`import name` in a package found the file beside it."
)
PYTHON_DIVISION = _rule(
    "python_division", "Python 3.0", "`/` on two integers rounded down.",
    r"^\((?!\d+\.|builtins\.float\().* / (?!\d+\.|builtins\.float\().*\)$",
    silent=True, era="python2",
)  # fmt: skip
PYTHON_BUILTINS = _rule(
    "python_builtins", "Python 3.0",
    "`map`, `zip`, `range` and `d.keys()` gave lists, `round` and `math.ceil` gave floats, and "
    "`None` was less than any number.",
    r"^(builtins\.(map|filter|zip|round)|math\.(floor|ceil))\(|\.(keys|values|items)\(\)\[",
    silent=True, era="python2",
)  # fmt: skip
PYTHON_2_MODULES = {
    "cPickle": "pickle", "Queue": "queue", "ConfigParser": "configparser", "copy_reg": "copyreg",
    "__builtin__": "builtins", "thread": "_thread", "urlparse": "urllib.parse",
    "httplib": "http.client", "commands": "subprocess", "SocketServer": "socketserver",
    "HTMLParser": "html.parser", "Tkinter": "tkinter", "urllib2": "urllib.request",
    "StringIO": "io", "cStringIO": "io",
}  # fmt: skip
MOVED_MODULE = _rule(
    "moved_module", "Python 3.0 to torch 2.0",
    "`cPickle`, `Queue`, `urllib2`, `imp`, `torch._six` and others could be imported.",
    aliases={
        **{old: f"{new}:" for old, new in PYTHON_2_MODULES.items()},
        "imp": "th_compat._old.stand_ins.imp:",
        "torch._six": "th_compat._old.stand_ins.six:",
        "torch.utils.serialization": "th_compat._old.tensors.lua_files:",
    },
)  # fmt: skip
PYTHON_2_BUILTINS = {
    **_moved("builtins", "builtins", "xrange=range unicode=str basestring=str long=int"),
    **_moved("builtins", "builtins", "unichr=chr raw_input=input StandardError=Exception"),
    **_moved("builtins", "functools", "reduce"),
    **_moved("builtins", "sys", "intern"),
    **_moved("builtins", ".stand_ins.python2", "cmp apply reload file=open"),
    **_moved("builtins", ".running.loading", "execfile"),
}
REMOVED_NAME = _rule(
    "removed_name", "Python 3.0 to 3.11",
    "`xrange`, `d.iteritems()`, `it.next()`, `collections.Iterable`, `time.clock` and others "
    "existed.",
    r"(?<!six)\.(iteritems|itervalues|iterkeys|next)\(\)$|\.has_key\(",
    aliases={
        **PYTHON_2_BUILTINS,
        **_moved("collections", "collections.abc", "Callable Container Generator Hashable Iterable "
                 "Iterator Mapping MutableMapping MutableSequence MutableSet Sequence Set Sized "
                 "KeysView ItemsView ValuesView Reversible"),
        **_moved("itertools", "builtins", "izip=zip imap=map ifilter=filter"),
        **_moved("itertools", "itertools", "izip_longest=zip_longest ifilterfalse=filterfalse"),
        **_moved("urllib", "urllib.request", "urlopen urlretrieve"),
        **_moved("urllib", "urllib.parse", "quote unquote urlencode quote_plus"),
        **_moved("string", "string", "letters=ascii_letters lowercase=ascii_lowercase "
                 "uppercase=ascii_uppercase"),
        **_moved("time", "time", "clock=process_time"),
        **_moved("fractions", "math", "gcd"),
        **_moved("sys", "sys", "maxint=maxsize"),
        **_moved("sys", ".stand_ins.python2", "setdefaultencoding"),
        **_moved("operator", ".running.runtime", "div=classic_div idiv=classic_idiv"),
        **_moved("inspect", ".stand_ins.python2", "getargspec"),
        "os.errno": "errno:",
    },
)  # fmt: skip

# Other libraries

NUMPY_NAMES = _rule(
    "numpy_names", "NumPy 1.24 and 2.0",
    "`np.float`, `np.int`, `np.Inf`, `np.asscalar`, binary `np.fromstring` and others existed. "
    "`np.array` took rows of several lengths.",
    r"\.tostring\(",
    aliases={
        **_moved("numpy", "builtins", "float int object str complex unicode=str"),
        **_moved("numpy", "numpy", "bool8=bool_ float_=float64 complex_=complex128 int0=intp "
                 "string_=bytes_ unicode_=str_ Inf=inf Infinity=inf infty=inf PINF=inf NaN=nan "
                 "NAN=nan product=prod cumproduct=cumprod alltrue=all sometrue=any round_=round "
                 "row_stack=vstack rank=ndim mat=asmatrix"),
        **_moved("numpy.lib", "numpy", "pad"),
        **_moved("numpy", ".stand_ins.arrays", "asscalar asfarray fromstring in1d trapz NINF"),
        "numpy.math": "math:",
    },
)  # fmt: skip
SCIPY_IMAGES = _rule(
    "scipy_images", "SciPy 1.2 and 1.3",
    "`scipy.misc` read, resized and saved images, and stretched floats to 0 to 255 on the way.",
    aliases={
        "scipy.misc": "th_compat._old.stand_ins.images:",
        **_moved("scipy.ndimage", ".stand_ins.images", "imread"),
    },
)  # fmt: skip
PILLOW_NAMES = _rule(
    "pillow_names", "Pillow 7 and 10",
    "`Image.ANTIALIAS` and `textsize` existed, and `resize` took the nearest pixel by default.",
    r"\.textsize\(", silent=True,
    aliases={
        **_moved("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC"),
        **_moved("PIL", "PIL", "PILLOW_VERSION=__version__"),
    },
)  # fmt: skip
TORCHVISION_NAMES = _rule(
    "torchvision_names", "torchvision 0.2.2 to 0.13",
    "`transforms.Scale`, `RandomSizedCrop` and `model_urls` existed, `make_grid` took `range`, "
    "and `Normalize` ignored the means of channels that an image lacked.",
    r"^torchvision\.utils\.\w+\(.*\brange=",
    aliases={
        **{
            old: new
            for module in ("torchvision.transforms", "torchvision.transforms.transforms")
            for old, new in _moved(module, module, "Scale=Resize "
                                   "RandomSizedCrop=RandomResizedCrop").items()
        },
        **_moved("torchvision.transforms.functional", "torchvision.transforms.functional",
                 "scale=resize"),
        **{
            f"torchvision.models.{family}.model_urls": "th_compat._old.stand_ins.vision:model_urls"
            for family in ("alexnet", "densenet", "inception", "resnet", "squeezenet", "vgg")
        },
    },
)  # fmt: skip
YAML_LOAD = _rule(
    "yaml_load", "PyYAML 6.0",
    "`yaml.load(f)` needed no `Loader`. It now builds data only, and never runs code.",
    r"^yaml\.load(_all)?\([^,]*\)$",
)  # fmt: skip
CHECKPOINTS = _rule(
    "checkpoints", "NumPy 1.16 and torch 2.6",
    "`torch.load` and `np.load` opened whole models, other objects and files from Python 2.",
    r"^torch\.load\((?!.*weights_only)|^numpy\.load\(.*\)\.item\(",
)  # fmt: skip

# torch

SCALAR_INDEX = _rule(
    "scalar_index", "torch 1.0", "`loss.data[0]` gave the value of a loss.",
    r"(?<!^self)\.data(\.cpu\(\))?(\.numpy\(\))?\[0\]$",
)  # fmt: skip
NUMBERS = _rule(
    "numbers", "torch 0.4",
    "`x.sum()` and `x[i]` gave a Python number for a tensor, and one element for a Variable.",
    r"\.data\b.*\.(sum|mean|max|min|norm)\(\)$", silent=True, era="0.3",
)  # fmt: skip
VOLATILE = _rule(
    "volatile", "torch 0.4", "Nothing computed from a `volatile` Variable built a graph.",
    r"^[\w.]+\(.*\bvolatile=(?!False)|\.volatile$", silent=True, era="0.3",
)  # fmt: skip
TYPE_TESTS = _rule(
    "type_tests", "torch 0.4",
    "Variables and tensors were different classes, with one class for each element type.",
    r"^builtins\.isinstance\(.*Variable\)$|builtins\.type\(.*\) ([=!]=|is) .*(Variable|Tensor)\)$",
    silent=True, era="0.3",
)  # fmt: skip
EMPTY_TENSORS = _rule(
    "empty_tensors", "torch 0.4", "An empty tensor had no dimensions, and was false.",
    r"^if (not )?.*\.size\(\)$|(\.dim\(\)|len\(.*\.(size\(\)|shape)\)) [=!>]=? 0\)$",
    silent=True, era="0.3",
)  # fmt: skip
BYTE_MASKS = _rule(
    "byte_masks", "torch 1.2",
    "Comparisons gave ByteTensors, which could be added, subtracted and used as masks.",
    rf"{_MASK} [-+] |[-+] [\w.]*{_MASK}\)$", silent=True,
)  # fmt: skip
INTEGER_ARITHMETIC = _rule(
    "integer_arithmetic", "torch 1.3 to 1.7",
    "Integer tensors stayed integers: `/` dropped the remainder, and `x * 1.5` was `x * 1`.",
    r"(\.(long|int)\(\)|(Long|Int)Tensor\(.*\)|^\([\w.]*(ind(ex|ices|s)?|idx|correct\)?)) / ",
    silent=True,
)  # fmt: skip
INTEGER_GRADIENT = _rule(
    "integer_gradient", "torch 0.4.1",
    "An integer tensor could be a Parameter, and take a gradient from the program's Functions.",
    r"Parameter\([\w.]*((Byte|Char|Short|Int|Long)Tensor|\.(byte|int|long))\([^()]*\)\)$|"
    r"Variable\([\w.]*(Byte|Char|Short|Int|Long)Tensor\(.*requires_grad=True",
)  # fmt: skip
FACTORY_TYPES = _rule(
    "factory_types", "torch 0.4.1 to 1.7",
    "`torch.full` and `randint` gave floats, as did `arange` in 0.3.",
    r"^torch\.(arange|full|randint)\((?!.*(dtype|out)=).*\)$", silent=True,
)  # fmt: skip
CONTIGUOUS_RESULTS = _rule(
    "contiguous_results", "torch 1.5 to 1.7",
    "A new tensor was contiguous whatever its input, so `view` worked on it.",
    r"\[_\]\.view\(-1\)$",
)  # fmt: skip
SAME_COUNT = _rule(
    "same_count", "torch 0.4",
    "Tensors that did not broadcast were paired element by element, if they had as many.",
    era="0.3",
)  # fmt: skip
DATA_RESIZE = _rule(
    "data_resize", "torch 1.1", "`x.data.resize_(...)` changed the shape of `x` too.",
    r"\.data\.(resize_|resize_as_|set_|squeeze_|unsqueeze_|t_|transpose_)\(", silent=True,
)  # fmt: skip
ALIGN_CORNERS = _rule(
    "align_corners", "torch 0.4 and 1.3",
    "`grid_sample` and `affine_grid` aligned the corners, as did upsampling in 0.3.",
    rf"{_F}(grid_sample|affine_grid)\((?!.*align_corners)|"
    r"^torch\.nn\.[\w.]*[uU]psample\((?!.*align_corners).*linear'",
    silent=True,
)  # fmt: skip
CHANGED_DEFAULTS = _rule(
    "changed_defaults", "torch 0.4 to 1.7",
    "`F.dropout` was off unless told otherwise, and ties in `max` shared no gradient. In 0.3, "
    "`round` went away from zero and `F.avg_pool2d` left out the padding.",
    rf"{_F}(dropout(2d|3d)?\((?!.*training)[^,]*(,[^,]*)?\)$|avg_pool[23]d\(.*padding=)|"
    r"^torch\.round\(",
    silent=True,
)  # fmt: skip
INITIAL_WEIGHTS = _rule(
    "initial_weights", "torch 1.0 and 1.2",
    "BatchNorm's weight started uniform in 0 to 1, and convolutions scaled by all input channels.",
    r"^torch\.nn\.(BatchNorm|ConvTranspose)\dd\(", silent=True,
)  # fmt: skip
STATE_KEYS = _rule(
    "state_keys", "torch 0.4.1",
    "`state_dict` had no `num_batches_tracked`, and InstanceNorm kept running statistics.",
    r"\.state_dict\(\)\.(items|keys|values)\(", era="0.3",
)  # fmt: skip
LOSSES = _rule(
    "losses", "torch 0.4 to 1.11",
    "A target needed only as many elements as the input, BCE took any target, and a batch of "
    "ignored labels cost 0.",
    rf"{_F}binary_cross_entropy\(|^torch\.nn\.BCELoss\(", silent=True,
)  # fmt: skip
OPTIMIZERS = _rule(
    "optimizers", "torch 1.3 to 2.0",
    "`zero_grad` left zeros, `step` could come between two backward passes, and Adam added "
    "`eps` before its bias correction.",
    r"^torch\.optim\.Adam\(|\.zero_grad\(\)$", silent=True,
)  # fmt: skip
SCHEDULERS = _rule(
    "schedulers", "torch 1.1",
    "A scheduler's first `step` gave epoch 0, and each rate came from the initial one.",
    r"^torch\.optim\.lr_scheduler\.\w+LR\(", silent=True,
)  # fmt: skip
FUNCTIONS = _rule(
    "functions", "torch 0.4 to 1.5",
    "An autograd Function could be called as an instance, and torch checked less of what it did.",
    r"^class \w+\(torch\.autograd\.(function\.)?(Inplace)?Function\): def forward",
)  # fmt: skip
RESERVED_ATTRIBUTE = _rule(
    "reserved_attribute", "torch 1.0", "A Function could keep a value in `ctx.metadata`.",
    r"^ctx\.metadata$",
)  # fmt: skip
CONV_ARGUMENTS = _rule(
    "conv_arguments", "torch 1.1", "A subclass of `_ConvNd` passed no padding mode.",
    r"^class \w+\((.*\.)?_ConvNd\)",
)  # fmt: skip
PACKED_PAIRS = _rule(
    "packed_pairs", "torch 1.1", "A PackedSequence was a pair: the data and the batch sizes.",
    r"^torch\.nn\.utils\.rnn\.PackedSequence\(",
)  # fmt: skip
REMOVED_METHODS = (
    "gesv gels potrf potrs potri trtrs btrifact btrifact_with_info btrisolve symeig eig "
    "fft ifft rfft irfft"
)
REMOVED_FUNCTIONS = _rule(
    "removed_functions", "torch 0.4 to 2.0",
    "`gesv`, `potrf`, `symeig`, `rfft`, `load_lua`, `out=` on a method, `retain_variables` and "
    "others existed.",
    r"^(?!torch\.|numpy\.)[\w.]+\(.*\b(out|retain_variables)=",
    aliases={
        **_moved("torch", ".tensors.linear_algebra", REMOVED_METHODS + " btriunpack"),
        **_moved("torch", "torch", "_TensorBase=Tensor"),
        **_moved("torch.nn", ".tensors.losses", "NLLLoss2d=NLLLoss"),
        **_moved("torch.nn.modules.loss", ".tensors.losses", "_assert_no_grad"),
        **_moved("torch.nn.parallel", ".tensors.processes",
                 "DistributedDataParallelCPU=DistributedDataParallel"),
        **_moved("torch._utils", "itertools", "_accumulate=accumulate"),
        **_moved("torch.autograd.gradcheck", ".tensors.gradients", "zero_gradients"),
        **_moved("torch.utils.data.dataloader", ".tensors.data",
                 "numpy_type_map _use_shared_memory"),
        **_moved("torch.utils.data.dataloader", "torch.utils.data._utils.pin_memory",
                 "pin_memory_batch=pin_memory"),
        **_moved("torch.utils.data.sampler", ".stand_ins.six", "_int_classes=int_classes"),
        **_moved("torch.utils.model_zoo", "torch.hub", "HASH_REGEX urlparse "
                 "_download_url_to_file=download_url_to_file"),
        **_moved("torch.utils.data.dataloader", "builtins",
                 "DataLoaderIter=iter _DataLoaderIter=iter"),
        **_moved("torch.utils.data.dataloader", ".stand_ins.six", "string_classes int_classes"),
    },
)  # fmt: skip
DISTRIBUTED = _rule(
    "distributed", "torch 1.0 and 2.0",
    "There was a `tcp` backend, for which gloo stands in, and the launcher passed `--local_rank`.",
    r"init_process_group\(.*'tcp'|add_argument\('--local_rank'",
    aliases=_moved("torch.distributed", "torch.distributed", "reduce_op=ReduceOp"),
)  # fmt: skip
ON_CPU = _rule("on_cpu", "", "With `--cpu`, `.cuda()` and its kin stay on the CPU.")

# What cannot be brought back

REMOVED_MODULE = _rule(
    "removed_module", "torch 1.0 to 1.3",
    "`torch.legacy`, `torch._thnn`, `torch.nn._functions` and `torch.utils.trainer` could be "
    "imported.",
    r"^import torch\.(legacy|_thnn|nn\._functions|nn\.backends|utils\.trainer)\b",
    advice="Write these layers with torch.nn or torch.nn.functional.",
)  # fmt: skip
REINFORCE = _rule(
    "reinforce", "torch 0.3", "`action.reinforce(reward)` gave a sample its gradient.",
    r"\.reinforce\(", advice="Use torch.distributions, and minimise -log_prob(action) * reward.",
)  # fmt: skip
TENSORFLOW_1 = _rule(
    "tensorflow_1", "TensorFlow 2.0", "`tf.Session` and `tf.summary.FileWriter` existed.",
    r"^tensorflow\.(Session|Summary|placeholder|contrib|summary\.FileWriter)$",
    advice="Import tensorflow.compat.v1 as tf, or log with torch.utils.tensorboard.",
)  # fmt: skip
CYTHON_BUILD = _rule(
    "cython_build", "Cython 3 and NumPy 1.24", "Old `.pyx` files compiled as they were.",
    r"^import Cython\b",
    advice="Delete the generated .c files, write np.int64 and np.float64 for np.int and np.float "
    "in the .pyx files, and build again.",
)  # fmt: skip

ALIASES = {old: (rule, new) for rule in RULES for old, new in rule.aliases.items()}
