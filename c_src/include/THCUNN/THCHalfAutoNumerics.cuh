/* It is beside THC, so that it is found with and without this folder's name. */
#include "../THC/THCHalfAutoNumerics.cuh"
