// Build flags choose the signer, which is LiteQS unless one of these is given:
//   -DSENSOR_SIGNER=MumHors     or MumHors256
//   -DSENSOR_TVPD_BITS=64       for TvpdHors<64>
#pragma once

#include <TinyHORS.h>

#if defined(SENSOR_TVPD_BITS)
using Signer = tinyhors::TvpdHors<SENSOR_TVPD_BITS>;
#elif defined(SENSOR_SIGNER)
using Signer = tinyhors::SENSOR_SIGNER;
#else
using Signer = tinyhors::LiteQS;
#endif
