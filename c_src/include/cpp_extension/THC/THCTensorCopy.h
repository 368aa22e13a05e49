/* Often included for nothing but the rest of THC, which it brought in. */
#pragma once

#include "THC.h"
