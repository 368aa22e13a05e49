/* Often included for nothing but the rest of TH, which it brought in. */
#pragma once

#include "TH.h"
