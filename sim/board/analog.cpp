#include "analog.h"

#include <simavr/avr_adc.h>

#include <cmath>

namespace sim {
namespace {

constexpr uint32_t supplyMillivolts = 5000;
constexpr double swingMillivolts = 500;
constexpr uint32_t noiseMillivolts = 20;
constexpr double periodSeconds = 60;

}  // namespace

AnalogInputs::AnalogInputs(avr_t& avr, uint32_t seed) : avr_(avr), random_(seed) {
  avr.vcc = avr.avcc = avr.aref = supplyMillivolts;
  avr_irq_register_notify(
      avr_io_getirq(&avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER),
      [](avr_irq_t*, uint32_t, void* self) { static_cast<AnalogInputs*>(self)->sample(); }, this);
}

void AnalogInputs::sample() {
  const double phase = 2 * M_PI * static_cast<double>(avr_.cycle) / clockHz / periodSeconds;
  const auto level = std::lround(supplyMillivolts / 2.0 + swingMillivolts * std::sin(phase));
  for (int pin = ADC_IRQ_ADC0; pin < ADC_IRQ_TEMP; pin++) {
    avr_raise_irq(avr_io_getirq(&avr_, AVR_IOCTL_ADC_GETIRQ, pin),
                  level + random_() % noiseMillivolts);
  }
}

}  // namespace sim
