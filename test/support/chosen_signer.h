// For firmware that takes the sensor's build flags to choose its `Signer`.
#pragma once

#include "../../src/sensor_signer.h"
