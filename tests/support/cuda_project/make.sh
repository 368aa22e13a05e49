# In the manner of 2018: an architecture and an include folder that are both gone.
set -e
cd src
nvcc -c -o rows_kernel.cu.o rows_kernel.cu -x cu -Xcompiler -fPIC -std=c++11 -arch=sm_35 \
  -I/usr/lib/python2.7/torch/lib/include/THC
cd ..
"$PYTHON" build.py
