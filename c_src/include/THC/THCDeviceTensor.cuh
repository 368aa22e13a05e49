/* A strided view that a kernel takes by value and indexes as tensor[i][j]. It owns nothing. */
#ifndef THX_THC_DEVICE_TENSOR_CUH
#define THX_THC_DEVICE_TENSOR_CUH

#include <assert.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <stddef.h>

#include "../TH/THGeneral.h"

template <bool>
struct THCStaticAssert;
template <>
struct THCStaticAssert<true> {};
#define thc_static_assert(condition) (THCStaticAssert<(condition) != 0>())

template <typename T>
struct DefaultPtrTraits {
  typedef T *PtrType;
};
template <typename T>
struct RestrictPtrTraits {
  typedef T *__restrict__ PtrType;
};

template <typename T, int Dim, typename IndexT = int,
          template <typename> class PtrTraits = DefaultPtrTraits>
class THCDeviceTensor;

#define THX_BOTH_SIDES __host__ __device__ inline

namespace thx {
/* Raises on the host. A kernel cannot raise, so there it stops, whether or not NDEBUG is set. */
THX_BOTH_SIDES void require(bool condition, const char *message) {
  if (condition) return;
#ifdef __CUDA_ARCH__
  printf("%s\n", message);
  __trap();
#else
  THError("%s", message);
#endif
}

/* What a view and each of its slices can do with the address of their first element. */
template <typename T>
class device_cursor {
 public:
  THX_BOTH_SIDES explicit device_cursor(T *data) : data_(data) {}
  THX_BOTH_SIDES T *data() const { return data_; }
  template <typename U>
  THX_BOTH_SIDES U *dataAs() const {
    return reinterpret_cast<U *>(data_);
  }
  template <typename U>
  THX_BOTH_SIDES U &as() const {
    return *dataAs<U>();
  }
  THX_BOTH_SIDES T ldg() const { return ldgAs<T>(); }
  template <typename U>
  THX_BOTH_SIDES U ldgAs() const {
#ifdef __CUDA_ARCH__
    return __ldg(dataAs<U>());
#else
    return as<U>();
#endif
  }

 private:
  T *data_;
};
}  // namespace thx

namespace detail {
/* The last SubDim dimensions of a view, which must outlive it. */
template <typename Tensor, int SubDim, template <typename> class PtrTraits>
class THCDeviceSubTensor : public thx::device_cursor<typename Tensor::DataType> {
  typedef typename Tensor::DataType T;
  typedef typename Tensor::IndexType Index;

 public:
  THX_BOTH_SIDES THCDeviceSubTensor(const Tensor &whole, T *at)
      : thx::device_cursor<T>(at), whole_(whole) {}
  THX_BOTH_SIDES THCDeviceSubTensor<Tensor, SubDim - 1, PtrTraits> operator[](Index index) const {
    return {whole_, this->data() + index * whole_.getStride(Tensor::NumDim - SubDim)};
  }
  THX_BOTH_SIDES T *operator&() const { return this->data(); }
  THX_BOTH_SIDES THCDeviceTensor<T, SubDim, Index, PtrTraits> view() const {
    return whole_.template view<SubDim>(this->data());
  }

 private:
  const Tensor &whole_;
};

/* One element, which behaves as a reference to it. */
template <typename Tensor, template <typename> class PtrTraits>
class THCDeviceSubTensor<Tensor, 0, PtrTraits>
    : public thx::device_cursor<typename Tensor::DataType> {
  typedef typename Tensor::DataType T;

 public:
  THX_BOTH_SIDES THCDeviceSubTensor(const Tensor &, T *at) : thx::device_cursor<T>(at) {}
  THCDeviceSubTensor(const THCDeviceSubTensor &) = default;
  THX_BOTH_SIDES operator T &() const { return *this->data(); }
  THX_BOTH_SIDES T *operator&() const { return this->data(); }
  THX_BOTH_SIDES const THCDeviceSubTensor &operator=(T value) const {
    *this->data() = value;
    return *this;
  }
  THX_BOTH_SIDES const THCDeviceSubTensor &operator=(const THCDeviceSubTensor &other) const {
    return *this = *other.data();
  }
#define THX_UPDATE(op)                                                  \
  THX_BOTH_SIDES const THCDeviceSubTensor &operator op(T value) const { \
    *this->data() op value;                                             \
    return *this;                                                       \
  }
  THX_UPDATE(+=)
  THX_UPDATE(-=)
  THX_UPDATE(*=)
  THX_UPDATE(/=)
#undef THX_UPDATE
};
}  // namespace detail

template <typename T, int Dim, typename IndexT, template <typename> class PtrTraits>
class THCDeviceTensor : public thx::device_cursor<T> {
  template <int OtherDim>
  using WithRank = THCDeviceTensor<T, OtherDim, IndexT, PtrTraits>;

 public:
  enum { NumDim = Dim };
  typedef T DataType;
  typedef IndexT IndexType;
  typedef typename PtrTraits<T>::PtrType DataPtrType;
  typedef THCDeviceTensor TensorType;

  THX_BOTH_SIDES THCDeviceTensor() : thx::device_cursor<T>(NULL) {
    for (int d = 0; d < Dim; d++) size_[d] = 0, stride_[d] = 1;
  }
  /* Contiguous unless `strides` is given. */
  THX_BOTH_SIDES THCDeviceTensor(T *data, const IndexT *sizes, const IndexT *strides = NULL)
      : thx::device_cursor<T>(data) {
    for (int d = Dim - 1; d >= 0; d--) {
      size_[d] = sizes[d];
      stride_[d] = strides ? strides[d] : extent(d + 1);
    }
  }

  THX_BOTH_SIDES detail::THCDeviceSubTensor<TensorType, Dim - 1, PtrTraits> operator[](
      IndexT index) const {
    return {*this, this->data() + index * stride_[0]};
  }

  THX_BOTH_SIDES IndexT getSize(int dim) const { return size_[dim]; }
  THX_BOTH_SIDES IndexT getStride(int dim) const { return stride_[dim]; }
  THX_BOTH_SIDES const IndexT *sizes() const { return size_; }
  THX_BOTH_SIDES const IndexT *strides() const { return stride_; }
  THX_BOTH_SIDES ptrdiff_t numElements() const {
    ptrdiff_t count = 1;
    for (int d = 0; d < Dim; d++) count *= size_[d];
    return count;
  }

  THX_BOTH_SIDES bool isContiguous() const {
    ptrdiff_t expected = 1;
    for (int d = Dim - 1; d >= 0; expected *= size_[d--]) {
      if (size_[d] != 1 && stride_[d] != expected) return false;
    }
    return true;
  }
  /* Whether `dim` steps exactly over the next dimension. The last one always counts. */
  THX_BOTH_SIDES bool isContiguousDim(int dim) const {
    return dim == Dim - 1 || stride_[dim] == extent(dim + 1);
  }
  /* Whether `dim` fits within one step of the dimension before it. */
  THX_BOTH_SIDES bool isConsistentlySized(int dim) const {
    return stride_[dim] > 0 && size_[dim] > 0 && (dim == 0 || stride_[dim - 1] >= extent(dim));
  }
  THX_BOTH_SIDES bool isConsistentlySized() const {
    for (int d = 0; d < Dim; d++) {
      if (!isConsistentlySized(d)) return false;
    }
    return true;
  }
  template <int OtherDim>
  THX_BOTH_SIDES bool isSameSizeAndStride(const WithRank<OtherDim> &other) const {
    bool same = Dim == OtherDim;
    for (int d = 0; same && d < Dim; d++) {
      same = size_[d] == other.getSize(d) && stride_[d] == other.getStride(d);
    }
    return same;
  }

  template <typename U>
  THX_BOTH_SIDES THCDeviceTensor<U, Dim, IndexT, PtrTraits> cast() const {
    static_assert(sizeof(U) == sizeof(T), "a cast keeps the size of the elements");
    return {this->template dataAs<U>(), size_, stride_};
  }
  THX_BOTH_SIDES TensorType transpose(int dim0, int dim1) const {
    thx::require(dim0 >= 0 && dim0 < Dim && dim1 >= 0 && dim1 < Dim,
                 "THCDeviceTensor: a dimension to transpose is out of bounds");
    TensorType result = *this;
    result.size_[dim0] = size_[dim1], result.stride_[dim0] = stride_[dim1];
    result.size_[dim1] = size_[dim0], result.stride_[dim1] = stride_[dim0];
    return result;
  }
  /* The last SubDim dimensions, starting at `at`. */
  template <int SubDim>
  THX_BOTH_SIDES WithRank<SubDim> view(T *at) const {
    static_assert(SubDim >= 1 && SubDim <= Dim, "a view cannot have more dimensions");
    return {at, size_ + Dim - SubDim, stride_ + Dim - SubDim};
  }
  template <int SubDim>
  THX_BOTH_SIDES WithRank<SubDim> view() const {
    return view<SubDim>(this->data());
  }

  /* These add dimensions of size 1 at one end. */
  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> upcastOuter() const {
    return padded<NewDim>(NewDim - Dim);
  }
  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> upcastInner() const {
    return padded<NewDim>(0);
  }
  /* These merge dimensions at one end, and raise unless the strides allow it. */
  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> downcastOuter() const {
    return merged<NewDim>(0);
  }
  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> downcastInner() const {
    return merged<NewDim>(NewDim - 1);
  }

  void zero(cudaStream_t stream = 0) const {
    thx::require(isContiguous(), "THCDeviceTensor: can only zero contiguous tensors");
    cudaMemsetAsync(this->data(), 0, numElements() * sizeof(T), stream);
  }

 private:
  THX_BOTH_SIDES IndexT extent(int dim) const { return dim < Dim ? size_[dim] * stride_[dim] : 1; }

  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> padded(int leading) const {
    static_assert(NewDim >= Dim, "an upcast cannot remove dimensions");
    IndexT sizes[NewDim], strides[NewDim];
    for (int d = 0; d < NewDim; d++) {
      const int source = d - leading;
      const bool added = source < 0 || source >= Dim;
      sizes[d] = added ? 1 : size_[source];
      strides[d] = added ? extent(source < 0 ? 0 : Dim) : stride_[source];
    }
    return {this->data(), sizes, strides};
  }

  template <int NewDim>
  THX_BOTH_SIDES WithRank<NewDim> merged(int first) const {
    static_assert(NewDim >= 1 && NewDim <= Dim, "a downcast cannot add dimensions");
    const int last = first + Dim - NewDim;
    IndexT sizes[NewDim], strides[NewDim];
    for (int d = 0; d < NewDim; d++) {
      const int source = d < first ? d : d + last - first;
      sizes[d] = size_[source];
      strides[d] = stride_[source];
    }
    for (int d = last - 1; d >= first; d--) {
      if (sizes[first] == 1) strides[first] = stride_[d];
      thx::require(size_[d] == 1 || stride_[d] == sizes[first] * strides[first],
                   "THCDeviceTensor: can only downcast contiguous tensors");
      sizes[first] *= size_[d];
    }
    return {this->data(), sizes, strides};
  }

  IndexT size_[Dim];
  IndexT stride_[Dim];
};

#undef THX_BOTH_SIDES

#endif
