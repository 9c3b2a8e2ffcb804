// The least firmware for the example adapter. While it has power, it sends each request back with the
// id plus 8, and every 250 ms the number of its starts on id 0x300.
#include "adapter.h"

enum { CYCLE = 250 };
static bool powered;
static unsigned ticks, starts;

void ecu_power(bool on) { powered = on, starts += on; }

void ecu_tick(void) {
  if (++ticks % CYCLE == 0 && powered) can_send(&(can_frame){.id = 0x300, .length = 1, .data = {starts}});
}

void ecu_receive(const can_frame *frame) {
  can_frame reply = *frame;
  reply.id += 8;
  if (powered && frame->id >= 0x700) can_send(&reply);
}

unsigned ecu_quiet_ms(void) { return CYCLE - 1 - ticks % CYCLE; }
