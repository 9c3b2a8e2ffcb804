// What adapter.c needs from firmware that is built for the host, and what it offers in return.
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint32_t id;
  bool extended, fd;
  uint8_t length, data[64];
} can_frame;

// The firmware provides these.
void ecu_power(bool on);                  // also called once at the start, with true
void ecu_tick(void);                      // one millisecond passes, with or without power
void ecu_receive(const can_frame *frame); // a frame has arrived
unsigned ecu_quiet_ms(void);              // how long it will surely send nothing unasked; more is faster

// The firmware's CAN driver calls this. It returns false if the queue is full.
bool can_send(const can_frame *frame);
