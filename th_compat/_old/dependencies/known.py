"""What is known of the packages that old programs import."""

from __future__ import annotations

import re

# In these tables, `module=name` gives a package whose name on PyPI is not that of its module.
# Where there are several, the first is the usual one.

# These are never replaced or given the old meaning.
FOUNDATION = frozenset({"torch", "torchvision", "numpy", "th-compat"})

# Today's version of these serves old programs: it has kept its interface, or rules restore that.
# Their old versions mostly fail on today's Python or NumPy.
_STEADY = """
    absl=absl-py attr=attrs boto3 botocore bs4=beautifulsoup4 certifi cffi chardet click cloudpickle
    colorama cv2=opencv-python,opencv-python-headless,opencv-contrib-python cycler Cython
    dateutil=python-dateutil decorator dill docopt easydict editdistance faiss=faiss-cpu filelock
    fire fsspec ftfy future git=gitpython google=protobuf graphviz grpc=grpcio h5py idna imageio
    importlib_metadata ipdb IPython ipython_genutils ipywidgets jinja2 joblib jsonschema jupyter
    jupyter_core Levenshtein lmdb lxml matplotlib mock more_itertools mpl_toolkits=matplotlib
    msgpack natsort nbformat networkx nibabel ninja nltk numba onnx packaging pandas past=future
    PIL=pillow pip plyfile prettytable progress progressbar=progressbar2 psutil pycocotools
    pydot pygame pygments pylab=matplotlib pyparsing pytest pytz regex requests rich scipy seaborn
    sentencepiece setproctitle setuptools shapely SimpleITK simplejson six skimage=scikit-image
    sklearn=scikit-learn soundfile sympy tabulate tensorboard tensorboardX tensorflow termcolor
    terminaltables toml torchaudio tornado tqdm traitlets typing_extensions ujson unidecode urllib3
    visdom wandb wheel wrapt yaml=pyyaml zmq=pyzmq
"""
_OF_THEIR_DAY = """
    accelerate addict albumentations allennlp configargparse datasets dominate efficientnet_pytorch
    einops fairscale fairseq fvcore gensim gym huggingface_hub hydra=hydra-core
    ignite=pytorch-ignite imgaug inflect iopath jieba kornia librosa lpips mmcv=mmcv,mmcv-full mmdet
    mmseg=mmsegmentation munch omegaconf plotly pretrainedmodels ptflops pyarrow pybullet pyglet
    pyro=pyro-ppl pytorch_lightning pytorch_msssim pytorch_pretrained_bert pytorch_transformers
    sacrebleu sacred sacremoses segmentation_models_pytorch seqeval spacy stable_baselines3 submitit
    tensorboard_logger texttable thop timm tokenizers torch_geometric torch_scatter torch_sparse
    torchcrf=pytorch-crf torchfile torchmetrics torchnet torchsummary torchtext transformers yacs
"""

# Old packages ask for these, which are now part of Python.
BACKPORTS = frozenset(
    {"argparse", "dataclasses", "enum34", "functools32", "futures", "pathlib", "typing"}
)
# On PyPI, these names are missing, or belong to another project or to a much older one.
SOURCES = {
    "apex": "https://github.com/NVIDIA/apex",
    "baselines": "https://github.com/openai/baselines",
    "caffe": "https://github.com/BVLC/caffe",
    "clip": "https://github.com/openai/CLIP",
    "detectron2": "https://github.com/facebookresearch/detectron2",
    "warpctc_pytorch": "https://github.com/SeanNaren/warp-ctc",
}
# Later versions are published only as wheels that are linked to one release of torch.
LAST_USABLE = {"torchtext": "0.6.0"}
# Earlier versions import lib2to3, which Python has removed. Later ones fail in mmcv.
ONLY_USABLE = {"yapf": "0.40.1"}


def normal(name: str) -> str:
    """The one spelling of a package's name, as in PEP 503."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _names(table: str) -> dict[str, list[str]]:
    rows = (each.partition("=") for each in table.split())
    return {module: normal(names or module).split(",") for module, _, names in rows}


NAMES = _names(_STEADY + _OF_THEIR_DAY)  # by module
STEADY = FOUNDATION.union(*_names(_STEADY).values())


def names_of(module: str) -> list[str]:
    return NAMES.get(module, [normal(module)])
