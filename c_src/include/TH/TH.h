/* All of TH. Compiles as C99 and as C++. */
#ifndef TH_INC
#define TH_INC

#include "THGeneral.h"
#include "THAtomic.h"
#include "THSize.h"
#include "THStorage.h"
#include "THTensor.h"
#include "THTensorDimApply.h"
#include "THBlas.h"
#include "THLapack.h"
#include "THVector.h"
#include "THLogAdd.h"
#include "THMath.h"
#include "THFile.h"
#include "THDiskFile.h"
#include "THMemoryFile.h"

#endif
