/* A thread's place in its warp, and bit fields. */
#ifndef THX_THC_ASM_UTILS_CUH
#define THX_THC_ASM_UTILS_CUH

/* `length` bits of an unsigned integer, from bit `first` up. */
template <typename T>
struct Bitfield {
  static __host__ __device__ T getBitfield(T word, int first, int length) {
    return word >> first & ones(length);
  }
  static __host__ __device__ T setBitfield(T word, T field, int first, int length) {
    return (word & ~(ones(length) << first)) | (field & ones(length)) << first;
  }

 private:
  static __host__ __device__ T ones(int length) {
    return length < static_cast<int>(8 * sizeof(T)) ? (T(1) << length) - 1 : ~T(0);
  }
};

__device__ inline int getLaneId() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}
__device__ inline unsigned getLaneMaskLt() { return (1u << getLaneId()) - 1; }
__device__ inline unsigned getLaneMaskLe() { return (2u << getLaneId()) - 1; }
__device__ inline unsigned getLaneMaskGt() { return ~getLaneMaskLe(); }
__device__ inline unsigned getLaneMaskGe() { return ~getLaneMaskLt(); }

#endif
