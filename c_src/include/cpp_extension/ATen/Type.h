/* This header has moved. */
#pragma once

#include <ATen/core/DeprecatedTypeProperties.h>
