from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

flags = {"nvcc": ["--std", "c++11", "-gencode", "arch=compute_35,code=sm_35"]}
extension = CUDAExtension("old_cuda_ops", ["ops.cu", "mended.cu"], extra_compile_args=flags)
setup(name="old_cuda_ops", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
