/* What torch needs to lay out and launch a recurrent layer of floats. It computes nothing. */
#include <cudnn.h>
#include <stdlib.h>

#define DONE CUDNN_STATUS_SUCCESS

long null_gpu_rnn_math = -1; /* the cudnnMathType_t of the latest layer */

struct cudnnTensorStruct {
  int count;
};
struct cudnnRNNStruct {
  int gates, inputs, hidden, directions, parts; /* a part is one direction of one layer */
};

size_t cudnnGetVersion(void) { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion(void) { return CUDART_VERSION; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType which, int *value) {
  return *value = (int[]){CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL}[which], DONE;
}

#define CREATES(function, Handle)                                    \
  cudnnStatus_t function(Handle *handle) {                           \
    return *handle = calloc(1, sizeof(struct cudnnRNNStruct)), DONE; \
  }
CREATES(cudnnCreate, cudnnHandle_t)
CREATES(cudnnCreateTensorDescriptor, cudnnTensorDescriptor_t)
CREATES(cudnnCreateDropoutDescriptor, cudnnDropoutDescriptor_t)
CREATES(cudnnCreateRNNDescriptor, cudnnRNNDescriptor_t)
CREATES(cudnnCreateRNNDataDescriptor, cudnnRNNDataDescriptor_t)

cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t layer, cudnnRNNAlgo_t algorithm,
                                       cudnnRNNMode_t cell, cudnnRNNBiasMode_t bias,
                                       cudnnDirectionMode_t direction,
                                       cudnnRNNInputMode_t input_mode, cudnnDataType_t type,
                                       cudnnDataType_t precision, cudnnMathType_t math,
                                       int32_t inputs, int32_t hidden, int32_t projected,
                                       int32_t layers, cudnnDropoutDescriptor_t dropout,
                                       uint32_t flags) {
  int gates = cell == CUDNN_LSTM ? 4 : cell == CUDNN_GRU ? 3 : 1;
  int directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1;
  *layer = (struct cudnnRNNStruct){gates, inputs, hidden, directions, layers * directions};
  null_gpu_rnn_math = math;
  return DONE;
}

static long inputs_of(cudnnRNNDescriptor_t layer, int part) {
  return part < layer->directions ? layer->inputs : layer->hidden * layer->directions;
}

/* Each part has its gates' input weights, their hidden weights, and then two biases for each. */
static long weights_before(cudnnRNNDescriptor_t layer, int part) {
  long count = 0;
  while (part-- > 0)
    count += layer->gates * layer->hidden * (inputs_of(layer, part) + layer->hidden + 2);
  return count;
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t layer,
                                         size_t *nbytes) {
  return *nbytes = sizeof(float) * weights_before(layer, layer->parts), DONE;
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t layer,
                                      int32_t part, size_t nbytes, const void *weights,
                                      int32_t index, cudnnTensorDescriptor_t matrix,
                                      void **matrix_data, cudnnTensorDescriptor_t bias,
                                      void **bias_data) {
  long gates = layer->gates, hidden = layer->hidden, inputs = inputs_of(layer, part);
  float *start = (float *)weights + weights_before(layer, part);
  if (matrix) {
    matrix->count = hidden * (index < gates ? inputs : hidden);
    *matrix_data = start + hidden * (index < gates ? index * inputs
                                                   : gates * inputs + (index - gates) * hidden);
  }
  if (bias) {
    bias->count = hidden;
    *bias_data = start + hidden * (gates * (inputs + hidden) + index);
  }
  return DONE;
}

cudnnStatus_t cudnnGetTensorNdDescriptor(const cudnnTensorDescriptor_t tensor, int most,
                                         cudnnDataType_t *type, int *rank, int sizes[],
                                         int strides[]) {
  *type = CUDNN_DATA_FLOAT, *rank = 3;
  sizes[0] = sizes[2] = 1, sizes[1] = tensor->count;
  return DONE;
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t layer,
                                        cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t input,
                                        size_t *work, size_t *reserve) {
  if (work) *work = 16;
  if (reserve) *reserve = 16;
  return DONE;
}

cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t handle, size_t *nbytes) {
  return *nbytes = 16, DONE;
}
